"""The system's own Firefox, which Playwright cannot drive, behind a few of Playwright's calls."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from marionette_driver import Wait
from marionette_driver.errors import StaleElementException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.jupyterlab import dead_end

SECONDS = 90
FIND = """const [css, text] = arguments;
return [...document.querySelectorAll(css)].find(element => element.textContent.includes(text));"""


@contextmanager
def firefox_page():
    with TemporaryDirectory() as profile, dead_end() as proxy_port:
        preferences = {
            "marionette.port": 0,
            "network.dns.disabled": True,
            "network.proxy.type": 1,
            "network.proxy.allow_bypass": False,
            "network.proxy.failover_direct": False,
        }
        for scheme in "http", "ssl":
            preferences[f"network.proxy.{scheme}"] = "127.0.0.1"
            preferences[f"network.proxy.{scheme}_port"] = proxy_port
        lines = [
            f'user_pref("{name}", {json.dumps(value)});' for name, value in preferences.items()
        ]
        Path(profile, "user.js").write_text("\n".join(lines))
        program = shutil.which("firefox-esr") or "firefox"
        line = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
        process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            port = Path(profile, "MarionetteActivePort")
            Wait(None, SECONDS).until(lambda _: port.exists() and port.read_text())
            driver = Marionette("127.0.0.1", port=int(port.read_text()))
            driver.start_session()
            driver.set_window_rect(width=1280, height=900)
            yield Page(driver)
            driver.delete_session()
        finally:
            process.terminate()
            process.wait()


@dataclass
class Page:
    driver: Marionette

    def goto(self, url):
        self.driver.navigate(url)

    def locator(self, css, has_text=""):
        return Locator(self.driver, css, has_text)


@dataclass
class Locator:
    driver: Marionette
    css: str
    text: str

    @property
    def first(self):
        return self

    def wait_for(self, state="attached"):
        def find(driver):
            element = driver.execute_script(FIND, [self.css, self.text])
            return element if state == "attached" else element is None

        patient = Wait(self.driver, SECONDS, ignored_exceptions=StaleElementException)
        return patient.until(find, message=f"{self.css} {self.text} {state}")

    def text_content(self):
        return self.wait_for().get_property("textContent")

    def click(self):
        self.wait_for().click()

    def dblclick(self):
        mouse = self.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.click(self.wait_for()).click().perform()

    def fill(self, text):
        element = self.wait_for()
        element.send_keys(Keys.CONTROL, "a")
        element.send_keys(text)
