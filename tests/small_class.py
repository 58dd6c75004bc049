"""A made-up class for the tests of marking, feedback and the report. It is graded once."""

import functools
import io
import shutil
from dataclasses import replace

import nbformat
from matplotlib.figure import Figure
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from bayeslabs.build.command import build
from bayeslabs.grade.command import grade_class
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from demo.work import LAB1, bank, filled, mistaken
from tests.support import finished, insert_after, released, submit

WRITTEN = [key for key, exercise in bank(LAB1).items() if "written" in exercise]
SLIP = "simple_setup"
TRAPS = (
    "<script>top.ran=1</script><img src=x onerror='top.ran=1'>"
    "<a href='javascript:top.ran=1'>link</a>"
)


def drawing(kind):
    figure, file = Figure(figsize=(4, 2)), io.BytesIO()
    figure.text(0.1, 0.5, "My answers, on paper")
    figure.savefig(file, format=kind)
    return file.getvalue()


@functools.cache
def _graded_class(root):
    course = Course.open(shutil.copytree(root, root.with_name("a graded course")))
    exchange = {"timestamp.txt": "2030-01-02 12:00:00 UTC", "submission_secret.txt": "abc"}
    submit(course, "ada", {f"{LAB1}.ipynb": finished(course), **exchange})
    slips = dict.fromkeys(WRITTEN, "I am not sure about this.") | {"grid_conclusion": ""}
    slips[SLIP] = mistaken(LAB1, SLIP, bank(LAB1)[SLIP]["mistakes"][0])
    ben = insert_after(finished(course, **slips), "grid_conclusion", "later = 1")
    submit(course, "ben", ben)
    answer = f"Trapped answer {TRAPS} [link](javascript:top.ran=1) ![](sketch.png)"
    eve = finished(course, simple_conclusion=answer)
    shown = f"from IPython.display import *\ndisplay(HTML({TRAPS!r}), Javascript('top.ran=1'))"
    insert_after(eve, "simple_test", f"{shown}\nprint({TRAPS!r})")
    submit(course, "eve", {f"{LAB1}.ipynb": eve, "sketch.png": drawing("png")})
    submit(course, "scan", {"scan.pdf": drawing("pdf"), "page.html": f"<p>My page</p>{TRAPS}"})
    grade_class(course, LAB1)
    with course.gradebook() as gradebook:
        gradebook.update_or_create_student("eve", first_name=TRAPS)
        gradebook.update_or_create_student("scan", first_name=TRAPS)
    return course


def graded_class(built_course, tmp_path):
    return Course.open(
        shutil.copytree(_graded_class(built_course.root).root, tmp_path / "a course")
    )


def is_inert(page, selector):
    active = page.locator(selector).locator("script, [onerror], [href^='javascript' i]")
    return page.evaluate("window.ran") is None and active.count() == 0


def nbgrader_cell(make, source, name, points=None, **flags):
    given = {"grade": False, "solution": False, "locked": False, "task": False, **flags}
    given |= {"grade_id": name, "schema_version": 3} | ({"points": points} if points else {})
    return make(source, metadata={"nbgrader": given})


def ordinary_assignment(course):
    solution = "### BEGIN SOLUTION\n{}\n### END SOLUTION".format
    hidden = (
        "### BEGIN HIDDEN TESTS\nprint(4242)\nassert double(4242) == 8484\n### END HIDDEN TESTS"
    )
    task = "## A task\nDraw it.\n=== BEGIN MARK SCHEME ===\nTwo marks for a plot.\n=== END MARK SCHEME ==="  # noqa: E501
    code, text = (functools.partial(nbgrader_cell, m) for m in (new_code_cell, new_markdown_cell))
    cells = [
        new_markdown_cell("## Doubling"),
        code(solution("def double(x): return 2 * x"), "double", solution=True),
        code(f"assert double(2) == 4\n{hidden}", "hidden", 2, grade=True, locked=True),
        code("print('open', 'to all', double(2))", "open", 1, grade=True, locked=True),
        code(solution("style = 'good'"), "style", 3, grade=True, solution=True),
        text(task, "task", 2, task=True, locked=True),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    course.folder("source", "ps").mkdir()
    notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel})
    nbformat.write(notebook, course.folder("source", "ps") / "ps.ipynb")
    build(course, "ps")
    answers = {"double": "def double(x): return x + 2", "style": "style = 'mine'"}
    work = filled(released(course, "ps"), answers)
    submit(course, "ada", insert_after(work, "task", "print('my drawing')"), "ps")
    grade_class(course, "ps")


def words(element):
    return " ".join(element.get_text().split())


def tick(course, student, key, *positions, lab=LAB1):
    """Tick those points of the question's scheme, as a marker would."""
    with Book(course, lab) as book, book.changing([student]):
        (submission,) = book.submissions([student])
        mark = next(mark for mark in submission.marks if mark.question.key == key)
        ticks = tuple(mark.question.scheme[position].id for position in positions)
        book.add(replace(submission.judgement(mark), ticks=ticks), student)
