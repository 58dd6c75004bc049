import io
import shutil
import subprocess
import sys

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from pypdf import PdfReader

from bayeslabs.files import HELPERS, LABKIT
from bayeslabs.notebooks.reading import notebooks_in
from labkit import render
from labkit.handing_in import command, hand_in, pdf, rerun, saving
from labkit.handing_in.unfinished import unfinished
from tests.jupyterlab import jupyterlab, run_menu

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


def sources(path):
    [(_, notebook)] = notebooks_in(path.name, path.read_bytes())
    return [cell["source"] for cell in notebook["cells"]]


def pdf_text(content):
    return "\n".join(page.extract_text() for page in PdfReader(io.BytesIO(content)).pages)


def typeset(*parts):
    return pdf_text(pdf.document("lab", list(parts), b"{}"))


def test_jupyterlab_hands_in_unsaved_edits_of_a_renamed_notebook(tmp_path):
    for package in HELPERS, LABKIT:
        shutil.copytree(package, tmp_path / package.name)
    filler = [new_markdown_cell(f"Paragraph {n}\n\n" * 5) for n in range(40)]
    leave = f"{IMPORT}\nimport os; os.chdir('helpers')"
    original = save(tmp_path / "lab.ipynb", "x = 1", leave, *filler, "print(x * 111)", "hand_in()")
    shutil.copy(original, tmp_path / "a copy.ipynb")
    with jupyterlab(tmp_path, "lab.ipynb") as page:
        run_menu(page, "File", "Rename Notebook…")
        page.locator(".jp-Dialog input").fill("Zoë's lab.ipynb")
        page.locator(".jp-Dialog .jp-mod-accept").click()
        page.locator(".jp-DirListing").get_by_text("Zoë's lab.ipynb").wait_for()
        page.locator(".jp-Notebook .cm-content").first.fill("x = 7")
        run_menu(page, "Run", "Run All Cells")
        result = page.get_by_text("Upload this file").or_(page.get_by_text("No new file"))
        assert "Zoë's lab_hand_in.html" in result.text_content()
    [made] = tmp_path.glob("*.html")
    assert sources(made)[0] == "x = 7"
    assert "777" in made.read_text(encoding="utf-8")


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
    assert command.run("html", save(tmp_path / "lab.ipynb", *cells)) == 0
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
    assert command.run(format, tmp_path / "lab.ipynb") == 1
    assert cause in capsys.readouterr().out


def test_a_notebook_that_is_never_saved_is_not_handed_in(tmp_path, monkeypatch, capsys):
    stale = save(tmp_path / "lab.ipynb", "x = 1")
    monkeypatch.setattr(saving, "FIRST_FOLDER", tmp_path)
    monkeypatch.setattr(saving, "WAIT_SECONDS", 0.3)
    assert command.run("html", None) == 1
    assert "was not saved" in capsys.readouterr().out
    assert list(tmp_path.iterdir()) == [stale]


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
        'Priors: the written answer "g" is empty',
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
