import io
import json
import stat
from contextlib import suppress
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jupyterlab._version import version_info as jupyterlab_version
from nbconvert import HTMLExporter
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from pypdf import PdfWriter

from bayeslabs.notebooks.archives import BadArchive, entries
from bayeslabs.notebooks.reading import Unreadable, notebooks_in
from labkit import render
from labkit.handing_in import embedding, pdf
from tests.jupyterlab import browser_page, jupyterlab, run_menu

NOTEBOOK = new_notebook(
    cells=[
        new_markdown_cell("# Lab", id="title"),
        new_code_cell("def f(λ):\n\treturn λ < 1 and '<b>&amp;'  \n\n\nf(2)", id="f"),
        new_code_cell("", id="empty"),
        new_markdown_cell("YOUR ANSWER HERE", id="blank"),
        new_markdown_cell("As $a_1 * b < c_2$, it is **wider**:\n\n- one\n- two", id="why"),
        new_markdown_cell("`<p>` is a tag.\n\n| a | b |\n| --- | --- |\n| 1 | $x$ |", id="table"),
        new_code_cell("%%time\n!ls", id="magic", outputs=[new_output("stream", text="out")]),
    ]
)
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
IPYNB = nbformat.writes(NOTEBOOK).encode()
PAGE = render.page("lab", embedding.html_element(NOTEBOOK)).encode()
PDF = pdf.document("lab", ["<p>Lab</p>"], embedding.payload(NOTEBOOK))
EXPORTER = HTMLExporter()
EXPORT = EXPORTER.from_notebook_node(NOTEBOOK)[0].encode()


def zipped(files):
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def printed_pdf():
    writer, buffer = PdfWriter(), io.BytesIO()
    writer.add_blank_page(100, 100)
    writer.write(buffer)
    return buffer.getvalue()


def cells_in(content, fields=("id", "cell_type", "source")):
    [(_, notebook)] = notebooks_in("work.txt", content)
    return [[cell[field] for field in fields] for cell in notebook["cells"]]


def names_in(content, **limits):
    return [str(name) for name, _ in entries(io.BytesIO(content), **limits)]


FORMS = {
    "ipynb": IPYNB,
    "bom": b"\xef\xbb\xbf" + IPYNB,
    "crlf": IPYNB.replace(b"\n", b"\r\n").replace(b"\\n", b"\\r\\n"),
    "utf-16": IPYNB.decode().encode("utf-16"),
    "untyped": IPYNB.replace(b'"cell_type"', b'"kind"'),
    "page": PAGE,
    "pdf": PDF,
    "export": EXPORT,
    "export-crlf": EXPORT.replace(b"\n", b"\r\n"),
    "sanitised": HTMLExporter(sanitize_html=True).from_notebook_node(NOTEBOOK)[0].encode(),
    "classic": HTMLExporter(template_name="classic").from_notebook_node(NOTEBOOK)[0].encode(),
    "zip": zipped({"lab/lab.ipynb": IPYNB, "lab/helpers/a.py": "", "lab/data.json": "{}"}),
    "zip-in-zip": zipped({"inner.zip": zipped({"lab.pdf": PDF})}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_cells(form):
    assert cells_in(FORMS[form]) == [[c.id, c.cell_type, c.source] for c in NOTEBOOK.cells]


def test_forms_without_ids():
    fields = ("cell_type", "source")
    version_3 = nbformat.writes(nbformat.reads(IPYNB.decode(), 4), version=3).encode()
    assert cells_in(version_3, fields) == cells_in(IPYNB, fields)
    assert cells_in(EXPORT.replace(b' id="cell-id=', b' x="'), fields) == cells_in(IPYNB, fields)


def test_the_file_from_jupyterlabs_export_menu(tmp_path):
    nbformat.write(new_notebook(cells=NOTEBOOK.cells, metadata=KERNEL), tmp_path / "lab.ipynb")
    with jupyterlab(tmp_path, "lab.ipynb") as page, page.expect_download() as download:
        as_html = page.locator(".lm-Menu-itemLabel").get_by_text("HTML", exact=True)
        for _ in range(60):  # the formats come from the server, and an open menu does not gain them
            run_menu(page, "File", "Save and Export Notebook As")
            page.wait_for_timeout(500)
            if as_html.count():
                break
            page.keyboard.press("Escape")
            page.keyboard.press("Escape")
        as_html.click()
        if jupyterlab_version >= (4, 7):  # 4.5 exports without asking anything
            page.locator(".jp-Dialog .jp-mod-accept").click()
        assert cells_in(download.value.path().read_bytes()) == cells_in(IPYNB)


def test_a_page_survives_being_saved_by_a_browser(tmp_path):
    (tmp_path / "lab.html").write_bytes(PAGE)
    with browser_page() as page:
        page.goto((tmp_path / "lab.html").as_uri())
        assert cells_in(page.content().encode()) == cells_in(IPYNB)


@pytest.mark.parametrize("text", ["<div>", "</div></div>", "<table><tr><td>", "a <b", "<!--"])
def test_stray_html_in_an_answer_loses_no_later_cell(text):
    notebook = new_notebook(cells=[new_markdown_cell(text), *NOTEBOOK.cells])
    assert cells_in(EXPORTER.from_notebook_node(notebook)[0].encode())[1:] == cells_in(IPYNB)


def test_an_unclosed_comment_that_the_exporter_left_raw_loses_no_later_cell():
    notebook = new_notebook(cells=[new_markdown_cell("MARK"), *NOTEBOOK.cells])
    page = EXPORTER.from_notebook_node(notebook)[0].replace("<p>MARK</p>", "<!-- a note")
    assert cells_in(page.encode())[1:] == cells_in(IPYNB)


def test_a_zipped_folder_is_read_without_its_clutter():
    files = {"lab/lab.ipynb": IPYNB, "lab/env/pyvenv.cfg": "", "lab/env/x/example.ipynb": IPYNB}
    files |= {"__MACOSX/._lab.ipynb": "x", "lab/.ipynb_checkpoints/lab.ipynb": IPYNB}
    files["lab/.venv/big"] = bytes(101_000_000)
    assert [name for name, _ in notebooks_in("w.zip", zipped(files))] == ["w.zip/lab/lab.ipynb"]


@pytest.mark.parametrize("name", ["a.py", "README.md", "a.csv", "a.json"])
def test_other_files_are_not_work(name):
    assert notebooks_in(name, b'{"a": 1}') == notebooks_in(name, b"") == []


UNREADABLE = {
    "empty": ("a.ipynb", b""),
    "cut short or damaged": ("a.ipynb", IPYNB[:200]),
    "not a notebook": ("a.ipynb", b"{}"),
    "scanned or printed": ("a.pdf", printed_pdf()),
    "PDF is damaged": ("a.pdf", PDF[:500]),
    "neither hand_in": ("a.html", b"<html><p>My answers</p></html>"),
    "page is cut short": ("a.html", EXPORT[:-500]),
    "a .docx file": ("a.docx", zipped({"word/document.xml": ""})),
    "zip is damaged": ("a.zip", FORMS["zip"][:-30]),
    "no readable notebook": ("a.zip", zipped({"a.py": ""})),
    "done.ipynb": ("a.zip", zipped({"blank.ipynb": IPYNB, "done.ipynb": IPYNB[:200]})),
    "more than 100 MB": ("a.zip", zipped({"a": bytes(101_000_000)})),
    "nested": ("a.zip", zipped({"b.zip": FORMS["zip-in-zip"]})),
    "newer bayeslabs": ("a.pdf", pdf.document("lab", [], b'{"format": 3}')),
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_unreadable_work_names_its_cause(cause):
    with pytest.raises(Unreadable, match=cause):
        notebooks_in(*UNREADABLE[cause])


@pytest.mark.parametrize("name", ["../a", "/a", "a/../../b", "..\\a", "C:\\a"])
def test_entries_outside_the_folder_are_refused_before_any_is_read(name):
    with pytest.raises(BadArchive, match="outside"):
        next(entries(io.BytesIO(zipped({"fine": "", name: ""}))))


def test_limits_and_passwords():
    content = zipped({"a": "12345", "b": "12345"})
    assert names_in(content, max_bytes=10, max_entries=2) == ["a", "b"]
    for limit in ({"max_bytes": 9}, {"max_entries": 1}, {"max_file_bytes": 4}):
        with pytest.raises(BadArchive, match=r"more than|over"):
            names_in(content, **limit)
    locked = bytearray(content)
    locked[content.index(b"PK\1\2") + 8] |= 1
    with pytest.raises(BadArchive, match="password"):
        names_in(locked)


def test_links_are_skipped_and_accents_kept():
    link = ZipInfo("link")
    link.external_attr = stat.S_IFLNK << 16
    assert names_in(zipped({link: "a", "Zoe\u0308/a": ""})) == ["Zoë/a"]
    for encoding in ("utf-8", "cp437"):
        name = "Zoë".encode(encoding)
        unflagged = zipped({"#" * len(name): ""}).replace(b"#" * len(name), name)
        assert names_in(unflagged) == ["Zoë"]


def assert_tidy_or_unreadable(content):
    with suppress(Unreadable):
        [(_, notebook)] = notebooks_in("a.ipynb", content)
        for cell in notebook["cells"]:
            assert cell["cell_type"] in ("code", "markdown", "raw")
            assert isinstance(cell["metadata"], dict)
            assert b"\r" not in cell["source"].encode()


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(sorted(FORMS)), st.floats(0, 1), st.integers(0, 9), st.binary(max_size=9))
def test_damaged_bytes_never_crash(form, where, cut, patch):
    at = int(where * len(FORMS[form]))
    assert_tidy_or_unreadable(FORMS[form][:at] + patch + FORMS[form][at + cut :])


FIELDS = st.sampled_from(["cell_type", "source", "metadata", "id", "attachments", "level", "input"])
VALUES = st.recursive(
    st.sampled_from([None, 1, "code", "heading", "a\r\n", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(FIELDS, inner, max_size=2),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.dictionaries(FIELDS, VALUES), max_size=3))
def test_odd_fields_never_crash(cells):
    for notebook in ({"cells": cells}, {"worksheets": [{"cells": cells}]}):
        assert_tidy_or_unreadable(json.dumps(notebook).encode())


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.lists(st.text("ab_λ'\"<>&#%!?$\\{}( \t\n", max_size=40), min_size=1, max_size=8))
def test_an_export_keeps_code_exactly(sources):
    sources = [f"x{source}y" for source in sources]
    notebook = new_notebook(cells=[new_code_cell(source) for source in sources])
    export = EXPORTER.from_notebook_node(notebook)[0].encode()
    assert cells_in(export, ["source"]) == [[source] for source in sources]
