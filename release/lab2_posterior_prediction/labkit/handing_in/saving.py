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

from . import FIRST_FOLDER, INSTEAD, NotMade

# A hidden tab may not have drawn this cell yet, and is then saved by the autosave, every 120 s.
WAIT_SECONDS = 150
PROMPT = (
    "Saving... If this line stays, as it does in VS Code, press Ctrl+S (Cmd+S on a Mac). "
    f"If it still stays, press stop and {INSTEAD}."
)
# JupyterLab gives outputs no access to its commands, so this presses the keys. They save the tab
# that last had the focus, so ours is said to have it for a moment.
PRESS_SAVE = """<script>(script => setTimeout(() => {
  const focus = tab => tab?.dispatchEvent(new FocusEvent("focus"));
  const current = document.querySelector(".jp-MainAreaWidget:focus-within")
    ?? document.querySelector(".jp-MainAreaWidget:not(.lm-mod-hidden)");
  const mac = /Mac/.test(navigator.platform);
  focus(script?.closest(".jp-NotebookPanel"));
  document.body.dispatchEvent(new KeyboardEvent("keydown",
    {key: "s", code: "KeyS", keyCode: 83, ctrlKey: !mac, metaKey: mac, bubbles: true}));
  setTimeout(() => focus(current), 200);
}, 200))(document.currentScript)</script>"""


def save_and_find() -> Path:
    if not _notebooks():
        raise NotMade(f"This notebook is not in the lab's folder. Instead, {INSTEAD}.")
    token = secrets.token_hex(8)
    shown = {"text/plain": f"{PROMPT} ({token})", "text/html": PROMPT + PRESS_SAVE}
    display(shown, raw=True, display_id=token)
    deadline = time.monotonic() + WAIT_SECONDS
    found = None
    try:
        while not found and time.monotonic() < deadline:
            time.sleep(0.1)
            found = next((path for path in _notebooks() if _holds(path, token)), None)
    finally:
        outcome = {"text/plain": "Saved." if found else "Not saved."}
        update_display(outcome, raw=True, display_id=token)
    if not found:
        raise NotMade(
            f"This notebook was not saved in the lab's folder within {WAIT_SECONDS} seconds. "
            f'Save it, and name the file: hand_in(notebook="my_lab.ipynb"). Or {INSTEAD}.'
        )
    return found


def _notebooks() -> list[Path]:
    """Not the hidden backup that Jupyter keeps while it writes."""
    opened_in = Path(os.environ.get("JPY_SESSION_NAME", "")).parent
    folders = {FIRST_FOLDER, opened_in, Path(__file__).parents[2]}
    return [path for folder in folders for path in folder.glob("[!.]*.ipynb")]


def _holds(path: Path, token: str) -> bool:
    with suppress(OSError, ValueError):  # a file that is still being written does not count
        content = path.read_bytes()
        return token.encode() in content and bool(json.loads(content))
    return False
