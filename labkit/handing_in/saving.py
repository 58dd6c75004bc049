"""Getting the open notebook onto the disk, and finding out which file it is.

A kernel knows neither its notebook's present name nor whether it is saved. So we show a random
word in the cell's output: the file that comes to hold it is this notebook, with every edit.
"""

import json
import os
import secrets
import time
from contextlib import suppress
from pathlib import Path

from IPython.display import display, update_display

from . import FIRST_FOLDER

WAIT_SECONDS = 60
PROMPT = "Saving... If this line stays, press Ctrl+S (Cmd+S on a Mac)."
# JupyterLab gives outputs no access to its commands, so this presses the keys.
PRESS_SAVE = """<script>setTimeout(() => {
  const mac = /Mac/.test(navigator.platform);
  document.body.dispatchEvent(new KeyboardEvent("keydown",
    {key: "s", code: "KeyS", keyCode: 83, ctrlKey: !mac, metaKey: mac, bubbles: true}));
}, 200)</script>"""


def save_and_find() -> Path | None:
    token = secrets.token_hex(8)
    shown = {"text/plain": f"{PROMPT} ({token})", "text/html": PROMPT + PRESS_SAVE}
    display(shown, raw=True, display_id=token)
    opened_in = Path(os.environ.get("JPY_SESSION_NAME", "")).parent
    folders = {FIRST_FOLDER, opened_in, Path(__file__).parents[2]}
    deadline = time.monotonic() + WAIT_SECONDS
    found = None
    while not found and time.monotonic() < deadline:
        time.sleep(0.25)
        # Jupyter keeps a hidden backup while it writes.
        notebooks = (path for folder in folders for path in folder.glob("[!.]*.ipynb"))
        found = next((path for path in notebooks if _holds(path, token)), None)
    update_display({"text/plain": "Saved." if found else "Not saved."}, raw=True, display_id=token)
    return found


def _holds(path: Path, token: str) -> bool:
    with suppress(OSError, ValueError):  # a file that is still being written does not count
        content = path.read_bytes()
        return token.encode() in content and bool(json.loads(content))
    return False
