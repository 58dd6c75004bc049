"""The marking view in JupyterLab, by keyboard, in a window 1024 pixels wide."""

import os
from functools import partial
from pathlib import Path

from playwright.sync_api import expect

from bayeslabs.mark.claims import Claim
from bayeslabs.mark.command import write_notebook
from demo.work import LAB1
from tests.jupyterlab import browser_page, jupyterlab, wait_until_idle
from tests.small_class import graded_class, is_inert
from tests.support import marks
from tests.test_mark import desk_at, tick


class Marker:
    def __init__(self, page):
        self.page, self.view = page, page.locator("#desk")
        self.notice, self.comment = (
            self.view.locator("#notice"),
            self.view.locator("[name=comment]"),
        )

    def start(self):
        self.page.locator(".jp-CodeCell .cm-content").first.click()
        self.page.keyboard.press("Shift+Enter")
        expect(self.view).to_have_attribute("data-screen", "0", timeout=120_000)
        expect(self.view).to_be_focused()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def moves_on(self, *keys, button=None):
        before = self.view.get_attribute("data-screen")
        self.press(*keys)
        if button:
            self.view.get_by_role("button", name=button).first.press("Enter")
        expect(self.view).not_to_have_attribute("data-screen", before)
        assert is_inert(self.page, "#desk")

    def look(self, name):
        """Nothing is cut off at the side. SCREENSHOTS names a folder to keep pictures in."""
        for part in self.view.locator("#work, #panel:visible").all():
            assert part.evaluate("part => part.scrollWidth <= part.clientWidth"), name
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"))

    def item(self):
        return self.view.locator("form").evaluate("form => JSON.parse(form.dataset.draft)[1]")


def test_marking_in_jupyterlab(built_course, tmp_path):
    course = graded_class(built_course, tmp_path)
    notebook = write_notebook(course, LAB1, Claim(course)).relative_to(course.root)
    expect.set_options(timeout=30_000)

    def given():
        found = (m for s in marks(course).values() for m in s.marks if m.manual)
        return sorted((mark.score, mark.comment) for mark in found)

    with jupyterlab(course.root, notebook, partial(browser_page, 1024, 768)) as page:
        marker = Marker(page)
        marker.start()
        page.set_default_timeout(30_000)

        # A capital C, digits in a comment, and Enter twice.
        marker.moves_on("1", "C", *"Say why 2", "Enter")
        expect(marker.notice).to_have_text("Saved 1 of 2.")
        marker.press("Enter")
        page.wait_for_timeout(800)
        marker.press("Enter")
        expect(marker.notice).to_contain_text("press 0 for none")
        assert given() == [(1, "Say why 2")]

        # A score with a point in it, a saved comment, and a repeat.
        marker.press(*"1.5", "d")
        marker.look("answer")
        marker.moves_on("Enter")
        marker.moves_on("r", "Enter")
        assert given() == [(1, "Say why 2"), (1.5, "Say why 2"), (1.5, "Say why 2")]

        # Another marker gets there first.
        other = desk_at(course, marker="Second marker")
        other.answer(*marker.item())
        marker.press("0", "c", *"Mine")
        tick(other, 1, comment="Theirs")
        other.claim.drop()
        marker.moves_on("Enter")
        expect(marker.notice).to_contain_text("Not saved. Another marker")
        expect(marker.comment).to_have_value("Mine")
        marker.look("conflict")

        # A point is added in the middle of an answer.
        marker.moves_on("e")
        marker.press(*"Calls it a density", "Tab", *"-1")
        marker.look("scheme")
        marker.moves_on("Enter")
        expect(marker.comment).to_have_value("Mine")
        marker.moves_on("a", "4", "Enter")
        expect(marker.notice).to_contain_text("Saved 2 of 3")
        expect(marker.view.locator("#drafts")).to_be_hidden()
        marker.moves_on("m")
        marker.moves_on(button="With point 4")
        expect(marker.view.locator("#work")).to_contain_text("Mine")
        marker.look("marked")

        # A scan stays open from one question to the next.
        marker.moves_on("p")
        marker.look("students")
        marker.view.get_by_label("Find a student").fill("nobody")
        expect(marker.view.locator("#no-match")).to_be_visible()
        marker.view.get_by_label("Find a student").fill("sç")
        expect(marker.view.locator("#no-match")).to_be_hidden()
        marker.moves_on(*"an", "Enter")
        marker.view.get_by_role("button", name="page.html").press("Enter")
        expect(marker.view.locator("#viewer")).to_contain_text("My page")
        assert is_inert(page, "#desk")
        marker.press("x")
        marker.look("student")
        marker.moves_on("Enter")
        pdf = marker.view.locator("#viewer iframe[src^='blob:']")
        address = pdf.get_attribute("src")
        marker.press("9", "Enter")
        expect(marker.notice).to_have_text("Not saved. Give a number from 0 to 3.")
        marker.moves_on("Backspace", *"2.5", "Enter")
        assert marks(course)["scan"].so_far == 2.5 and pdf.get_attribute("src") == address
        marker.look("scan")

        # The kernel is stopped, and the draft outlives it.
        page.evaluate("""async () => {
            const {token} = JSON.parse(document.getElementById("jupyter-config-data").textContent);
            const headers = {Authorization: `token ${token}`};
            const [kernel] = await (await fetch("/api/kernels", {headers})).json();
            await fetch(`/api/kernels/${kernel.id}/restart`, {method: "POST", headers});
        }""")
        marker.press("1", "c", *"No title", "Enter")
        expect(marker.notice).to_contain_text("the kernel has not answered")
        marker.look("stopped")
        assert marks(course)["scan"].so_far == 2.5
        marker.press("Escape", "w")
        marker.look("small")
        wait_until_idle(page)
        marker.start()
        marker.moves_on(button="No title")
        expect(marker.comment).to_have_value("No title")
        marker.moves_on("s", "Enter")
        assert marks(course)["scan"].so_far == 3.5
