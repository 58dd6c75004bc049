"""Files that a release wrote stay readable. Never regenerate them; add a folder per new format."""

from pathlib import Path

import pytest
from bayeslabs.records.result import Result

from bayeslabs import CourseError
from bayeslabs.notebooks.reading import notebooks_in
from bayeslabs.store.receipt import Receipt
from demo.work import LAB1

FORMAT_1 = Path(__file__).parent / "data" / "format-1"


@pytest.mark.parametrize("name", ["hand_in.html", "hand_in.pdf"])
def test_a_hand_in(name):
    ((_, notebook),) = notebooks_in(name, (FORMAT_1 / name).read_bytes())
    assert [(c["id"], c["source"]) for c in notebook["cells"]] == [("summary", "x_mean = x.mean()")]


def test_a_result_and_a_receipt():
    result = Result.read(FORMAT_1)
    assert result.scores[LAB1] == {"f2_test": 1.5, "odds_conclusion": None}
    assert [(f.state, f.earned, f.named) for f in result.findings[LAB1]["f2_test"]] == [
        ("wrong", 1.5, True)
    ]
    assert Receipt.read(FORMAT_1).late


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "result.json").write_text('{"format": 2}')
    with pytest.raises(CourseError, match="newer bayeslabs"):
        Result.read(tmp_path)
