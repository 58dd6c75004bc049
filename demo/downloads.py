"""A made-up Canvas download, with every kind of file that students hand in."""

import io
import json
import zipfile
from pathlib import Path

import nbformat
from nbconvert import HTMLExporter
from pypdf import PdfWriter

from bayeslabs.notebooks.cells import Notebook, read_notebook
from demo.work import filled
from labkit import render
from labkit.handing_in import embedding, pdf

KINDS = ("html", "pdf", "ipynb", "export", "zip")


def canvas_download(course: Path, lab: str, students: dict[str, dict[str, str] | None]) -> Path:
    """`students` go by Canvas's prefix, such as exampleada_101. None hands in a scan."""
    released = read_notebook(course / "release" / lab / f"{lab}.ipynb")
    path, exporter = course / f"{lab}-submissions.zip", HTMLExporter()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as download:
        for number, (prefix, answers) in enumerate(students.items()):
            kind = "scan" if answers is None else KINDS[number % len(KINDS)]
            name, content = _hand_in(lab, filled(released, answers or {}), kind, exporter)
            download.writestr(f"{prefix}_{5000 + number}_{name}", content)
    return path


def _hand_in(
    lab: str, work: Notebook, kind: str, exporter: HTMLExporter
) -> tuple[str, bytes | str]:
    if kind == "ipynb":
        return f"{lab} (1).ipynb", json.dumps(work)
    if kind == "export":
        return f"{lab}.html", exporter.from_notebook_node(nbformat.from_dict(work))[0]
    if kind == "zip":
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as folder:
            folder.writestr(f"{lab}/{lab}.ipynb", json.dumps(work))
        return "my work.zip", buffer.getvalue()
    if kind == "scan":
        (scan := PdfWriter()).add_blank_page(595, 842)
        scan.write(buffer := io.BytesIO())
        return "scan.pdf", buffer.getvalue()
    # As hand_in writes them, but without its run from the top, which takes seconds.
    parts = list(map(render.cell, work["cells"]))
    if kind == "pdf":
        return f"{lab}_hand_in.pdf", pdf.document(lab, parts, embedding.payload(work))
    page = render.page(lab, "\n".join(parts))
    return f"{lab}_hand_in.html", page.replace("</head>", embedding.html_element(work) + "</head>")
