"""From a download of mixed file types to a filled sheet and a zip of feedback."""

import csv
import io
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbconvert import HTMLExporter

from bayeslabs.cli import main
from bayeslabs.notebooks import cells
from demo.downloads import canvas_download
from demo.work import LAB2, filled, right_answers
from labkit.handing_in import embedding, pdf
from tests.support import released

LAB = "lab1_bayes_factors"
GRADEBOOK = "Student;ID;SIS Login ID;Section;Lab 1 (41)\n    Points Possible;;;;10,00\n"
WORKSHEET = "Identifier;Full name;Grade;Maximum Grade;Last modified (grade)\n"
SYSTEMS = {
    "canvas": ("examplezoë_{0}_50{0}_", GRADEBOOK, "Example, Zoë;{0};zoe{0};A;\n", 4),
    "moodle": (
        "Zoë Example_{0}_assignsubmission_file_/",
        WORKSHEET,
        "Participant {0};Zoë Example;;10,00;-\n",
        2,
    ),
}


def hand_ins(course):
    """Five forms of the right code with no written answers, then a scan."""
    code = {key: text for key, text in right_answers(LAB).items() if "conclusion" not in key}
    work = nbformat.from_dict(filled(released(course), code))
    folder = io.BytesIO()
    with zipfile.ZipFile(folder, "w") as archive:
        archive.writestr(f"{LAB}/{LAB}.ipynb", nbformat.writes(work))
        archive.write(course.folder("release", LAB) / "README.md", f"{LAB}/README.md")
    return [
        ("mine.ipynb", nbformat.writes(work)),
        ("hand_in.html", f"<html>{embedding.html_element(work)}</html>"),
        ("hand_in.pdf", pdf.document(LAB, ["<p>My work</p>"], embedding.payload(work))),
        ("export.html", HTMLExporter().from_notebook_node(work)[0]),
        ("folder.zip", folder.getvalue()),
        ("scan.pdf", b"%PDF-1.4 a scan"),
    ]


def rows(path):
    return list(csv.reader(Path(path).read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize("system", SYSTEMS)
def test_round_trip(course, monkeypatch, capsys, system):
    monkeypatch.chdir(course.root)
    prefix, header, row, column = SYSTEMS[system]
    with zipfile.ZipFile("download.zip", "w") as archive:
        for number, (name, content) in enumerate(hand_ins(course), 1):
            archive.writestr(prefix.format(number) + name, content)
    sheet = header + "".join(row.format(number) for number in range(1, 8))
    Path("sheet.csv").write_text(sheet, "utf-8-sig")

    assert main(["collect", LAB, "download.zip"]) == 0
    assert main(["grade", LAB]) == 1  # the scan
    assert main(["export", LAB, "--to", "plain.csv"]) == 0
    assert main(["export", LAB, "--to", "filled.csv", f"--{system}", "sheet.csv"]) == 0

    graded = [c for c in released(course)["cells"] if cells.points(c)]
    earned = sum(cells.points(cell) for cell in graded if cells.is_test(cell))
    scaled = round(10 * earned / sum(map(cells.points, graded)), 2)
    assert [row[-4] for row in rows("plain.csv")[1:]] == [f"{earned:g}"] * 5 + [""]
    assert [row[column] for row in rows("filled.csv")[-7:]] == [f"{scaled:g}"] * 5 + ["", ""]
    assert "needs attention, left empty" in capsys.readouterr().out
    assert Path("sheet.csv").read_text("utf-8-sig") == sheet
    with zipfile.ZipFile("filled-feedback.zip") as archive:
        names = [f"{prefix.format(number)}{LAB}_feedback.html" for number in range(1, 6)]
        assert archive.namelist() == names
        assert b"</html>" in archive.read(names[0])

    clean = Path("filled.csv").read_bytes()
    for encoding in "cp1252", "utf-16":
        Path("sheet.csv").write_text(sheet, encoding)
        assert main(["export", LAB, "--to", "filled.csv", f"--{system}", "sheet.csv"]) == 0
        assert Path("filled.csv").read_bytes() == clean


def test_the_other_labs_download_is_refused(course, monkeypatch, capsys):
    monkeypatch.chdir(course.root)
    download = canvas_download(course.root, LAB2, {"exampleada_1": {}, "exampleben_2": {}})
    assert main(["collect", LAB, download.name]) == 1
    assert f"work on {LAB2}" in capsys.readouterr().err
    assert course.students(LAB) == []
