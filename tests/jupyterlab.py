"""A real JupyterLab and a real browser, both cut off from the network and the user's settings."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, urljoin

from playwright.sync_api import sync_playwright

FORMGRADER = "/formgrader/manage_assignments"
SETTINGS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LanguageServerManager.autodetect=False",
]
CHROMIUM = [
    "--proxy-bypass-list=<-loopback>;127.0.0.1",  # none of its usual exceptions
    "--disable-gpu",  # there is none, and imitating one is slow
    "--disable-software-rasterizer",
]
PRIVATE_FOLDERS = [
    "IPYTHONDIR",
    "JUPYTER_CONFIG_DIR",
    "JUPYTER_DATA_DIR",
    "JUPYTER_RUNTIME_DIR",
    "JUPYTERLAB_SETTINGS_DIR",
    "JUPYTERLAB_WORKSPACES_DIR",
]


@contextmanager
def dead_end():
    """A port of ours where nothing listens: a browser's proxy for all that is not for loopback."""
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield unheard.getsockname()[1]


@contextmanager
def browser_page(width=1280, height=900):
    """A Chromium page that can reach only this machine's loopback address and files."""
    with dead_end() as port, sync_playwright() as playwright:
        options = [f"--proxy-server=127.0.0.1:{port}", *CHROMIUM]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options)
        context = browser.new_context(viewport={"width": width, "height": height})
        context.set_default_timeout(90_000)
        yield context.new_page()
        browser.close()


@contextmanager
def jupyterlab(folder, notebook=None, browser=browser_page):
    """Serve `folder` and yield a logged-in page, with `notebook` open and its kernel ready.

    With no notebook it shows the formgrader. Reach another address with `urljoin(page.url, ...)`.
    """
    with TemporaryDirectory() as home, Path(home, "log").open("w") as log:
        token = secrets.token_hex()
        private = {name: str(Path(home, name)) for name in PRIVATE_FOLDERS}
        # The question about Jupyter's news would cover part of the page.
        answer = Path(private["JUPYTERLAB_SETTINGS_DIR"], "@jupyterlab", "apputils-extension")
        answer.mkdir(parents=True)
        (answer / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *SETTINGS],
            cwd=folder,
            env={**os.environ, **private, "PATH": path, "JUPYTER_TOKEN": token},
            stdout=log,
            stderr=log,
        )
        try:
            with browser() as page:
                url = _address(server, Path(home))
                where = f"/lab/tree/{quote(str(notebook))}" if notebook else FORMGRADER
                page.goto(urljoin(url, f"{where}?token={token}"))
                if notebook:
                    page.locator(".jp-DirListing").wait_for()
                    wait_until_idle(page)
                    page.locator("#jupyterlab-splash").wait_for(state="detached")
                yield page
        finally:
            server.terminate()  # the server stops its kernels
            with suppress(subprocess.TimeoutExpired):
                server.wait(20)
            server.kill()


def wait_until_idle(page):
    page.locator(".jp-StatusBar-TextItem", has_text="| Idle").wait_for()


def run_menu(page, menu, item):
    """Each is the first whose label holds that text."""
    page.locator(".lm-MenuBar-itemLabel", has_text=menu).first.click()
    page.locator(".lm-Menu-itemLabel", has_text=item).first.click()


def _address(server, home):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        for record in home.glob("JUPYTER_RUNTIME_DIR/jpserver-*.json"):
            with suppress(ValueError):  # still being written
                return json.loads(record.read_text())["url"]
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{(home / 'log').read_text()}")
