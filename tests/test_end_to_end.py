"""One student and one instructor, each in a real browser."""

import zipfile
from urllib.parse import urljoin

from playwright.sync_api import expect

from demo.work import LAB1
from tests.jupyterlab import jupyterlab, run_menu
from tests.support import command, marks


def answer_first_exercise(page, source):
    """Type into the first answer cell, and run everything down to its check."""
    stub = page.locator(".jp-CodeCell .cm-content").nth(2)
    stub.click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(source)
    run_menu(page, "Run", "Run All Above Selected Cell")
    stub.click()
    for _ in range(2):
        page.keyboard.press("Shift+Enter")
    return page.locator(".check").first


def test_from_the_zip_to_the_formgrader(course, tmp_path):
    zipfile.ZipFile(course.root / "release" / f"{LAB1}.zip").extractall(tmp_path)
    laptop = tmp_path / LAB1
    answer = "x_mean = x.mean()\nx_sd = x.std()\nx_quartiles = np.quantile(x, np.arange(5) / 4)"
    with jupyterlab(laptop, f"{LAB1}.ipynb") as page:
        expect(answer_first_exercise(page, answer)).to_contain_text("divides by n", timeout=60_000)
        page.keyboard.press("Escape")
        page.keyboard.press("Control+End")
        page.locator(".jp-WindowedPanel-outer").evaluate("panel => panel.scrollTo(0, 1e6)")
        page.locator(".cm-content", has_text="hand_in()").last.click()
        page.keyboard.press("Control+Enter")
        page.get_by_text("Upload this file").wait_for()

    hand_in = laptop / f"{LAB1}_hand_in.html"
    assert (
        command(course, "bayeslabs", "collect", LAB1, hand_in, "--student", "ada").returncode == 0
    )
    with jupyterlab(course.root) as page:
        page.locator("tr", has_text=LAB1).locator("td.assign a").click()
        expect(page.locator("#success-modal")).to_contain_text("Built", timeout=90_000)
        page.goto(urljoin(page.url, f"/formgrader/manage_submissions/{LAB1}"))
        page.locator("td.autograde a").click()
        expect(page.locator("#success-modal")).to_contain_text("1 graded", timeout=90_000)
        page.reload()
        expect(page.locator("td.score")).to_have_text("2 / 46", timeout=30_000)
        page.goto(urljoin(page.url, f"/formgrader/gradebook/{LAB1}/{LAB1}"))
        page.get_by_text("Submission #1").click()
        expect(page.locator("#summary_test")).to_have_attribute("placeholder", "2", timeout=30_000)
        expect(page.get_by_text("Your standard deviation divides by n").last).to_be_visible()
    assert marks(course)["ada"].total == 2
