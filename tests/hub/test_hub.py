"""One lab on a real JupyterHub, set up as docs/jupyterhub.md says. `make hub` runs this, as root.

The tests are the steps of one term, in order.
"""

import csv
import grp
import json
import os
import pwd
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import requests

from demo.work import LAB1, LAB2, filled, right_answers
from tests.hub.keeper import GROUP_OF, documented, made_up
from tests.hub.people import Client, Person
from tests.support import insert_after

CHOSEN = {"course_id": "bayeslabs", "assignment_id": LAB1}
COMMENT = "A comment from the second marker"
MARK_EVERYTHING = f"""
from bayeslabs.mark.view import Marking

desk = Marking({LAB1!r}).desk
while desk.screen == "answer":
    scheme = next(iter(desk.shown.values())).mark.question.scheme
    ticks = {{f"tick-{{point.id}}": "on" for point in scheme}}
    desk.save(ticks | {{"twins": "on", "comment": {COMMENT!r}}})
"""


@pytest.fixture(scope="module")
def hub():
    assert os.geteuid() == 0, "This test makes system accounts. Run `sudo make hub`."
    command = [sys.executable, Path(__file__).with_name("keeper.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, start_new_session=True) as keeper:
        started = keeper.stdout.readline()
        assert started, "The documented set-up failed."
        term = join(**json.loads(started))
        term.keeper = psutil.Process(keeper.pid)
        yield term
    names = [user.pw_name for user in pwd.getpwall()] + [group.gr_name for group in grp.getgrall()]
    assert not set(names) & {made_up(term.root, name) for name in (*GROUP_OF, *GROUP_OF.values())}
    assert not term.root.exists()


def join(root, url, token):
    root, api = Path(root), Client(url, token)
    api.wait_for("/hub/api/")
    people = {name: Person(api, root, name) for name in GROUP_OF}
    for person in people.values():
        api.wait_for(person.record, lambda user: user["server"] and not user["pending"])
    return SimpleNamespace(root=root, course=root / "course", **people)


def hand_in(student, name, **answers):
    """Fetch the lab, work it under `name`, and submit it. Returns what Validate said."""
    student.ask("POST", "/assignments/fetch", CHOSEN)
    fetched, path = f"/api/contents/{LAB1}/{LAB1}.ipynb", f"{LAB1}/{name}.ipynb"
    if name != LAB1:
        student.ask("PATCH", fetched, {"path": path})
    saved = student.ask("GET", f"/api/contents/{path}")
    work = filled(saved["content"], right_answers(LAB1) | answers)
    student.ask("PUT", f"/api/contents/{path}", {"type": "notebook", "content": work})
    validated = student.ask("POST", "/assignments/validate", {"path": path})
    assert validated["success"], validated
    assert student.ask("POST", "/assignments/submit", CHOSEN)["success"]
    return validated["value"]


def fetched_feedback(student):
    student.ask("POST", "/assignments/fetch_feedback", CHOSEN)
    return student.shell(f"cat {LAB1}/feedback/*/*.html")


def solutions(hub):
    (packages,) = hub.root.glob("staff/env/lib/*/site-packages")
    starter = packages / "bayeslabs" / "starter" / "source" / LAB1 / f"{LAB1}.ipynb"
    return [starter, packages / "helpers" / "reference.py"]


def test_each_person_has_their_own_account_and_environment(hub):
    who = "import importlib.util, os, pwd\n"
    who += "print(pwd.getpwuid(os.getuid()).pw_name, bool(importlib.util.find_spec('bayeslabs')))"
    for name, group in GROUP_OF.items():
        person = getattr(hub, name)
        assert person.run(who).split() == [person.name, str(group == "markers")]
        connection = person.run(
            "from ipykernel import connect; print(connect.get_connection_file())"
        )
        assert json.loads(Path(connection.strip()).read_text())["curve_publickey"]


def test_everything_listens_on_loopback_alone(hub):
    ours = {process.pid for process in hub.keeper.children(recursive=True)}
    listening = [c for c in psutil.net_connections() if c.pid in ours and c.status == "LISTEN"]
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    assert len({each.pid for each in listening}) >= 2 + len(GROUP_OF)


def test_one_marker_builds_and_the_other_releases(hub):
    assert "Built" in hub.marker.shell(f"bayeslabs build {LAB1}")
    hub.lecturer.press(f"assignment/{LAB1}/release")


def test_students_fetch_rename_validate_and_submit(hub):
    assert hand_in(hub.ada, "my first lab") == {}
    said = hand_in(hub.ben, LAB1, composite_p0="p0 = f2(x, l0, 2, 4)")
    assert len(said["failed"]) == 1


def test_markers_take_turns_to_grade_mark_and_write_feedback(hub):
    hub.lecturer.press(f"assignment/{LAB1}/collect")
    assert "2  waiting for marking" in hub.lecturer.shell(f"bayeslabs grade {LAB1}")
    hub.lecturer.press(f"assignment/{LAB1}/generate_feedback")
    hub.lecturer.press(f"assignment/{LAB1}/release_feedback")
    assert COMMENT not in fetched_feedback(hub.ada)

    assert "1 graded in this run" in hub.marker.press(f"submission/{LAB1}/{hub.ada.name}/autograde")
    hub.marker.run(MARK_EVERYTHING)
    hub.marker.shell(f"bayeslabs feedback {LAB1}")
    hub.marker.press(f"assignment/{LAB1}/release_feedback")

    assert COMMENT in hub.lecturer.run(
        MARK_EVERYTHING + f"desk.student({hub.ada.name!r}); print(desk.html)"
    )
    hub.lecturer.shell(f"bayeslabs export {LAB1} --to marks.csv")
    rows = csv.DictReader((hub.course / "marks.csv").read_text("utf-8-sig").splitlines())
    totals = {row["student"]: row["total"] for row in rows}
    assert totals == {hub.ada.name: "46", hub.ben.name: "45"}


def test_each_student_fetches_their_own_feedback(hub):
    ada, ben = fetched_feedback(hub.ada), fetched_feedback(hub.ben)
    assert COMMENT in ada and COMMENT in ben
    assert "as in section 3" in ben
    assert "as in section 3" not in ada


def test_any_marker_can_change_whatever_another_made(hub):
    made = [hub.course, *hub.course.rglob("*")]
    assert {path.owner() for path in made} == {"root", hub.lecturer.name, hub.marker.name}
    locked = f"import os; print([p for p in {[*map(str, made)]} if not os.access(p, os.W_OK)])"
    assert hub.lecturer.run(locked) == hub.marker.run(locked) == "[]\n"


def test_no_student_can_read_solutions_marks_or_anothers_work(hub):
    hub.lecturer.shell("cp gradebook.db before-upgrade.zip")  # where an upgrade leaves its backup
    exchange = hub.root / "exchange" / "bayeslabs"
    # Only the sender knows the random name of what these two folders hold.
    for_staff = [exchange / "inbound", exchange / "feedback", *solutions(hub)]
    for_staff += [hub.course, *hub.course.rglob("*")]
    assert {"source", "gradebook.db", "submitted", "autograded", "feedback", "marking"} <= {
        path.name for path in hub.course.iterdir()
    }
    assert hub.marker.readable(for_staff) == [*map(str, for_staff)]
    for student, other in (hub.ada, hub.ben), (hub.ben, hub.ada):
        private = [*other.home.glob(f"{LAB1}/**/*.*"), other.home, hub.marker.home]
        assert student.readable([*for_staff, *private, hub.root / "private"]) == []
        search = f"find {hub.root} -readable -name '{LAB1}*' -o -readable -path '*/helpers/ref*'"
        found = [Path(line) for line in student.shell(f"{search} 2>/dev/null; :").splitlines()]
        assert found and all({student.home, exchange / "outbound"} & {*p.parents} for p in found)
        assert not any(path.name == "reference.py" for path in found)
        for server in other, hub.marker:
            with pytest.raises(requests.HTTPError, match="403"):
                Client(server.url, student.token).ask("GET", "/api/contents")


def test_submitted_code_cannot_read_them_either(hub):
    """It runs under a marker's account, in the environment that holds the solutions."""
    secrets = [*solutions(hub), hub.course / "gradebook.db"]
    tries = f"""
for path in {[*map(str, secrets)]}:
    try:
        print("opened", open(path, "rb").name)
    except OSError:
        print("kept out")"""
    path = f"/api/contents/{LAB1}/my first lab.ipynb"
    work = insert_after(hub.ada.ask("GET", path)["content"], "composite_p0", tries)
    hub.ada.ask("PUT", path, {"type": "notebook", "content": work})
    hub.ada.ask("POST", "/assignments/submit", CHOSEN)
    assert "Updating" in hub.marker.press(f"assignment/{LAB1}/collect")
    hub.marker.press(f"submission/{LAB1}/{hub.ada.name}/autograde")
    graded = hub.course / "autograded" / hub.ada.name / LAB1 / f"{LAB1}.ipynb"
    cells = json.loads(graded.read_text())["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert "kept out\n" * 3 in "".join("".join(output.get("text", "")) for output in outputs)


def test_the_next_year_starts_empty_with_fresh_numbers(hub):
    subprocess.run(["sh", "-ec", documented(hub.root)[3]], check=True)
    archive = hub.root / "private" / "last-year" / "course"
    for lab, is_same in (LAB1, False), (LAB2, True):
        old, new = (root / "release" / lab / f"{lab}.ipynb" for root in (archive, hub.course))
        assert (old.read_bytes() == new.read_bytes()) == is_same
    steps = f"cd {hub.course} && nbgrader release_assignment {LAB1} && nbgrader collect {LAB1}"
    assert "No submissions" in hub.marker.shell(steps)
    assert hub.marker.shell(f"test -w {hub.course}/gradebook.db && echo yes") == "yes\n"
    export = [hub.root / "staff/env/bin/bayeslabs", "export", LAB1, "--to", "again.csv"]
    subprocess.run(export, cwd=archive, check=True)
    assert (archive / "again.csv").read_text() == (archive / "marks.csv").read_text()
