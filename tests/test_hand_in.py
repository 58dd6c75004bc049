import base64
import io
import json
import re
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image
from pypdf import PdfReader

from bayeslabs.files import HELPERS, LABKIT
from labkit import render
from labkit.handing_in import INSTEAD, embedding, hand_in, luggage, pdf, rerun, run, saving
from labkit.handing_in.outputs import outputs_from
from labkit.handing_in.unfinished import unfinished
from labkit.pictures import as_attachment
from labkit.provided import RECORD, Provided
from tests.firefox import firefox_page
from tests.jupyterlab import browser_page, jupyterlab, run_menu, wait_until_idle

IMPORT = "from labkit.handing_in import hand_in"
FALLBACK = "could not be typeset"


def save(path, *cells):
    cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
    return path


def answer(make, key, source):
    flags = {"grade_id": key, "solution": True, "points": 1}
    return make(source, id=key, metadata={"nbgrader": flags})


def carried(path):
    """The notebook inside a hand-in, read as the format says and not by our own reader."""
    if path.suffix == ".pdf":
        [payload] = PdfReader(path).attachments[embedding.NAME]
    else:
        packed = re.search(f'name="{embedding.NAME}" content="(.*?)"', path.read_text("utf-8"))[1]
        payload = zlib.decompress(base64.b64decode(packed))
    stored = json.loads(payload)
    assert stored["format"] == 2
    return stored["notebook"]


def sources(path):
    return [cell["source"] for cell in carried(path)["cells"]]


def files_in(path):
    files = carried(path)["metadata"]["bayeslabs"]["files"]
    return {name: base64.b64decode(content) for name, content in files.items()}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def photo(kind="png", size=(30, 20), **options):
    Image.new("RGB", size, "teal").save(content := io.BytesIO(), kind, **options)
    return content.getvalue()


def pdf_text(content):
    return "\n".join(page.extract_text() for page in PdfReader(io.BytesIO(content)).pages)


def typeset(*parts):
    return pdf_text(pdf.document("lab", list(parts), b"{}"))


@pytest.mark.parametrize("browser", [browser_page, firefox_page])
def test_handing_in_from_jupyterlab(tmp_path, browser):
    """Unsaved edits, a new name, another tab in front; then a restart, and the stop button."""
    for package in HELPERS, LABKIT:
        shutil.copytree(package, tmp_path / package.name)
    filler = new_markdown_cell("A paragraph.\n\n" * 100)
    wait = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.05)"
    leave = f"{IMPORT}\nos.chdir('helpers')"
    cells = ["x = 1", wait, leave, filler, "print(x * 111)", f"{IMPORT}\nhand_in()"]
    other = shutil.copy(save(tmp_path / "lab.ipynb", *cells), tmp_path / "a copy.ipynb")
    untouched = other.read_bytes()
    made = tmp_path / "Zoë's lab_hand_in.html"
    with jupyterlab(tmp_path, "lab.ipynb", browser) as page:
        page.locator(".cm-content", has_text="hand_in()").wait_for()  # cells are drawn at leisure
        accept = page.locator(".jp-Dialog .jp-mod-accept")
        run_menu(page, "File", "Rename Notebook…")
        page.locator(".jp-Dialog input").fill("Zoë's lab.ipynb")
        accept.click()
        page.locator(".jp-DirListing-itemText", has_text="Zoë's lab.ipynb").wait_for()
        page.locator(".jp-Notebook .cm-content").first.fill("x = 7")
        run_menu(page, "Run", "Run All Cells")
        page.locator(".jp-DirListing-itemText", has_text="a copy.ipynb").dblclick()
        other_in_front = page.locator(".lm-DockPanel-tabBar .jp-mod-current", has_text="a copy")
        other_in_front.wait_for()
        (tmp_path / "go").touch()
        result = page.locator(".jp-OutputArea-output", has_text="Upload this file")
        assert made.name in result.text_content()
        other_in_front.wait_for()
        assert other.read_bytes() == untouched
        assert sources(made)[0] == "x = 7"
        assert "777" in made.read_text(encoding="utf-8")

        first = made.read_bytes()
        (tmp_path / "go").unlink()  # so that the run from the top waits to be stopped
        page.locator(".lm-DockPanel-tabBar .lm-TabBar-tabLabel", has_text="Zoë").click()
        run_menu(page, "Kernel", "Restart Kernel and Clear Outputs of All Cells…")
        accept.click()
        result.wait_for(state="detached")
        wait_until_idle(page)
        run_menu(page, "Run", "Run Selected Cell")
        page.locator(".jp-OutputArea-output", has_text="in a fresh kernel").wait_for()
        run_menu(page, "Kernel", "Interrupt Kernel")
        assert "You stopped" in page.locator(".jp-OutputArea", has_text="No new").text_content()
        assert "Traceback" not in page.locator("#jp-main-dock-panel").text_content()
        assert made.read_bytes() == first


@pytest.mark.parametrize("format", ["html", "pdf"])
def test_the_work_takes_what_it_uses_and_nothing_else(tmp_path, capsys, format):
    needed = {
        "mine.py": b"from lib import deep",
        "lib/deep.py": b"SIX = 6\ndef draw():\n    import plotnine\n",
        "later.py": b"",
        "data/waits é.csv": b"1,2\n",
        "my photo.png": photo(),
        "scan.jpg": photo("jpeg"),
        "working.txt": b"See here.",
    }
    unrelated = {"diary.txt": b"a", "unused.py": b"", "holiday.png": photo(), ".env": b"key"}
    given = {"given.csv": b"1", "given.png": photo(), "given_code.py": b"import pandas"}
    folder = tmp_path / "lab"
    write(folder, needed | unrelated | given | {RECORD: Provided(files=(*given,)).to_bytes()})
    write(tmp_path, {"far.csv": b"1"})
    subprocess.run([sys.executable, "-c", "import mine"], cwd=folder, check=True)  # cached
    note = {"bayeslabs": {"key": "a", "state": "right"}}
    path = save(
        folder / "lab.ipynb",
        "%time import os\nimport mine\ndef never():\n    import later, seaborn, given_code",
        "open('made.txt', 'w').close(); open('made.txt'); open('given.csv'); open('.env')",
        "import os; os.chdir('data'); open('waits é.csv'); open('../../far.csv')  # diary.txt",
        f"display({{'text/plain': 'Right'}}, raw=True, metadata={note}); print(mine.deep.SIX)",
        answer(new_markdown_cell, "a", "![](<my photo.png>) <img src='./scan.jpg' width=90>"),
        new_markdown_cell("[Working](working.txt) ![](lost.png) `![](holiday.png)`"),
        new_markdown_cell("![](given.png)", metadata={"editable": False}),
    )
    assert run(format, path) == 0
    made, said = folder / f"lab_hand_in.{format}", capsys.readouterr().out
    assert files_in(made) == needed
    assert all(f"  - {name}\n" in said for name in needed)
    assert re.findall(r"You import (\w+)", said) == ["plotnine", "seaborn"]
    assert re.findall(r"(\S+) cannot travel", said) == [str(tmp_path / "far.csv"), ".env"]
    assert re.findall(r"The picture (\S+)", said) == ["lost.png"]
    assert "Everything is answered" not in said
    outputs = [output for cell in carried(made)["cells"] for output in cell.get("outputs", [])]
    assert [output["data"]["text/plain"] for output in outputs] == ["Right"]
    if format == "pdf":
        drawn = b"".join(page.get_contents().get_data() for page in PdfReader(made).pages)
        assert drawn.count(b" Do") == 3
    else:
        assert made.read_text(encoding="utf-8").count('src="data:image/') == 3


def test_what_cannot_travel_is_said(tmp_path, monkeypatch):
    monkeypatch.setattr(luggage, "FILE_BYTES", 100)
    monkeypatch.setattr(luggage, "TOTAL_BYTES", 150)
    monkeypatch.setattr(luggage, "MOST_FILES", 3)
    sizes = {"big.csv": 101, "a.csv": 60, "b.csv": 70, "c.csv": 80, "helpers/mine.py": 1}
    files = {name: b"1" * size for name, size in sizes.items()} | {"helpers/plots.py": b""}
    record = Provided(files=("helpers/plots.py",)).to_bytes()
    write(tmp_path, files | {RECORD: record, "me.heic": b"?"})
    cells = [new_code_cell(f"open({str(tmp_path / 'a.csv')!r})"), new_markdown_cell("![](me.heic)")]
    packed = luggage.pack(cells, tmp_path, {tmp_path / name for name in files})
    assert list(packed.files) == ["a.csv", "b.csv", "me.heic"]
    starts = ["helpers/mine.py cannot", "c.csv cannot", "big.csv cannot"]
    starts += ["The picture me.heic cannot be shown", "Your code names the folder"]
    assert [w[: len(s)] for w, s in zip(packed.warnings, starts, strict=True)] == starts


def test_a_photo_is_shown_upright_and_small():
    on_its_side = Image.Exif()
    on_its_side[0x0112] = 6
    shown = as_attachment(photo("jpeg", (4000, 3000), exif=on_its_side))["image/jpeg"]
    assert Image.open(io.BytesIO(base64.b64decode(shown))).size == (1200, 1600)


@pytest.mark.parametrize("format", ["html", "pdf"])
def test_the_stored_sample_is_format_2(format):
    sample = Path(__file__).parent / "data" / "format-2" / f"hand_in.{format}"
    assert list(files_in(sample)) == ["mine.py", "photo.png"]
    assert carried(sample)["metadata"]["bayeslabs"]["lab"] == "lab1_bayes_factors"


def test_outputs_are_joined_updated_cleared_and_limited():
    def message(kind, **content):
        return {"msg_type": kind, "content": content}

    def shown(text, kind="display_data", **more):
        return message(kind, data={"text/plain": text}, metadata={}, **more)

    def texts(*messages):
        return list(map(render.output_text, outputs_from(messages)))

    bar, cleared = {"display_id": "bar"}, message("clear_output", wait=True)
    printed = [message("stream", name="stdout", text=text) for text in "ab"]
    update = shown("100%", "update_display_data", transient=bar)
    assert texts(shown("0%", transient=bar), *printed, update) == ["100%", "ab"]
    assert texts(shown("first"), cleared, shown("last"), cleared) == ["last"]
    many = texts(*(shown(str(n)) for n in range(500)))
    assert (len(many), many[-3:]) == (100, ["97", "[Some output is left out.]", "499"])


def test_colab_is_told_at_once_what_to_upload(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "google.colab", object())
    hand_in()
    assert "Download .ipynb" in capsys.readouterr().out


def test_without_typst_only_the_pdf_is_refused(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "typst", None)
    path = save(tmp_path / "lab.ipynb")
    assert run("pdf", path) == 1
    assert "Use hand_in()" in capsys.readouterr().out
    assert run("html", path) == 0


def test_does_nothing_unless_a_person_runs_it(tmp_path, capsys):
    path = save(tmp_path / "lab.ipynb", f"{IMPORT}\nhand_in(notebook='lab.ipynb')")
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook).execute(cwd=str(tmp_path))
    hand_in(notebook=path)
    assert notebook.cells[0].outputs[0].text == capsys.readouterr().out
    assert "only when you run" in notebook.cells[0].outputs[0].text
    assert list(tmp_path.iterdir()) == [path]


def test_no_cell_prevents_handing_in(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(rerun, "CELL_SECONDS", 5)
    cells = ["x = 6", "exit()", "import os; os._exit(1)", "while True: pass", "1 / 0", "input()"]
    cells += ["display({'text/plain': 1}, raw=True)", "print('y' * 5_000_000)", "print(x * 111)"]
    assert run("html", save(tmp_path / "lab.ipynb", *cells)) == 0
    made = tmp_path / "lab_hand_in.html"
    page = made.read_text(encoding="utf-8")
    assert sources(made) == cells
    assert "\n666</pre>" in page
    assert len(page) < 50_000
    said = capsys.readouterr().out
    assert said.count("A cell stopped Python") == 2
    assert "more than 5 seconds" in said
    assert "ZeroDivisionError" in said


def test_pdf_from_a_terminal(tmp_path):
    text = new_markdown_cell("# Título\n\n$$\\frac{\\lambda}{2}$$")
    path = save(tmp_path / "lab.ipynb", text, "print(6 * 111)")
    arguments = [sys.executable, "-m", "helpers.handing_in", path, "PDF"]
    said = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
    made = tmp_path / "lab_hand_in.pdf"
    assert "as saved on" in said
    assert sources(made) == [text.source, "print(6 * 111)"]
    assert all(word in pdf_text(made.read_bytes()) for word in ("Título", "𝜆", "666"))


@pytest.mark.parametrize(
    ("format", "content", "cause"),
    [("docx", "{}", "not a format"), ("html", '{"cells', "could not be read")],
)
def test_refusals_name_their_cause(tmp_path, capsys, format, content, cause):
    (tmp_path / "lab.ipynb").write_text(content)
    assert run(format, tmp_path / "lab.ipynb") == 1
    assert cause in capsys.readouterr().out


def test_a_notebook_that_is_never_saved_is_not_handed_in(tmp_path, monkeypatch, capsys):
    stale = save(tmp_path / "lab.ipynb", "x = 1")
    monkeypatch.setattr(saving, "FIRST_FOLDER", tmp_path)
    monkeypatch.setattr(saving, "WAIT_SECONDS", 0.3)
    assert run("html", None) == 1
    prompt, refusal = capsys.readouterr().out.split("No new file")
    assert INSTEAD in prompt
    assert "was not saved" in refusal
    assert list(tmp_path.iterdir()) == [stale]


def test_a_notebook_that_is_elsewhere_is_not_waited_for(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(saving, "FIRST_FOLDER", tmp_path)
    assert run("html", None) == 1
    assert f"not in the lab's folder. Instead, {INSTEAD}" in capsys.readouterr().out


def test_lists_what_is_unfinished():
    def exercise(key, state, optional=False):
        note = {"bayeslabs": {"key": key, "state": state, "optional": optional}}
        shown = new_output("display_data", {"text/plain": state}, metadata=note)
        return [answer(new_code_cell, key, ""), new_code_cell(outputs=[shown])]

    cells = [
        new_markdown_cell("## Priors"),
        *exercise("a", "right"),
        *exercise("b", "wrong"),
        *exercise("c", "blank"),
        *exercise("d", "form"),
        *exercise("e", "blank", optional=True),
        answer(new_code_cell, "f", "x = 1"),
        answer(new_markdown_cell, "g", "YOUR ANSWER HERE"),
        new_markdown_cell("The lab's next paragraph.", metadata={"editable": False}),
        answer(new_markdown_cell, "h", "YOUR ANSWER HERE"),
        new_markdown_cell("My answer."),
        answer(new_markdown_cell, "i", "YOUR ANSWER HERE: it is wider."),
    ]
    assert unfinished(cells) == [
        'Priors: "b" is not right yet',
        'Priors: "c" is not answered',
        'Priors: "f" could not be checked: its check cell is missing or failed',
        "Priors: the written answer is empty",
    ]


def test_pdf_keeps_text_as_text():
    text = '#panic("no") // ] @ref'
    assert typeset(render.markdown(text), render.code(text)).count("#panic(") == 2


def test_pdf_survives_a_broken_picture_or_formula():
    broken = render.output(new_output("display_data", {"image/png": "AAAA"}))
    odd = render.markdown("Kept <math><mfrac></mfrac></math>")
    text = typeset(broken, odd, render.markdown(r"Bad $\frac{$ and good $\alpha$"))
    assert text.count(FALLBACK) == 2
    assert all(word in text for word in ("Kept", r"$\frac{$", "𝛼"))


@pytest.mark.parametrize(
    "formula",
    [
        r"\begin{aligned} a &= \binom{n}{k} \\ &\propto \bigl(\tfrac12\bigr)^n \end{aligned}",
        r"\begin{cases} 1 & \text{if } x > 0 \\ 0 \end{cases} \boxed{\bar x} \hat\theta",
        r"\left[\sum_{i=1}^n \sqrt[3]{x_i'}\right] \underbrace{\log a}_{b} \int_0^\infty \, dx",
    ],
)
def test_pdf_typesets_ordinary_maths(formula):
    text = typeset(render.markdown(f"$${formula}$$"))
    assert FALLBACK not in text
    assert "\\" not in text


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.lists(st.sampled_from([*'$$\\{}[]^_#"|`*- \n\0é', "<table>", "<li>", r"\frac", "[a](b)"]))
)
def test_any_text_gives_a_pdf(pieces):
    assert "End" in typeset(render.markdown("".join(pieces)), render.markdown("End"))


def test_a_tables_heading_is_not_left_alone_at_the_foot_of_a_page():
    table = render.markdown("| Heading |\n|--|\n| Row |")
    for lines in range(28, 42):
        made = pdf.document("t", ["<pre>b</pre>" + "<p>a</p>" * lines, table], b"{}")
        first_page = PdfReader(io.BytesIO(made)).pages[0].extract_text()
        assert ("Heading" in first_page) == ("Row" in first_page)
