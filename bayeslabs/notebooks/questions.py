"""A release's questions, each with a fingerprint of what its automatic mark depends on."""

import ast
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from bayeslabs.files import CHECKS, KIT, REFERENCE, digest
from bayeslabs.model.question import Question
from bayeslabs.model.release import Release
from bayeslabs.model.suite import Suite
from bayeslabs.notebooks.cells import (
    Notebook,
    exercise_key,
    grade_id,
    is_answer,
    is_marked_by_hand,
    is_test,
    points,
)
from bayeslabs.notebooks.schemes import scheme_of
from bayeslabs.notebooks.sections import sections


def questions_in(
    released: Mapping[str, Notebook], sources: Mapping[str, Notebook]
) -> tuple[Question, ...]:
    """Both go by the notebook's name. The sources supply the model answers and schemes."""
    found = []
    for name, notebook in released.items():
        written = {grade_id(cell): cell for cell in sources.get(name, notebook)["cells"]}
        for cell, section in sections(notebook).items():
            by_hand, weight = is_marked_by_hand(section.graded), points(section.graded)
            source = written.get(cell, section.graded)
            model_answer, scheme = scheme_of(source) if by_hand else ("", ())
            question = Question(
                name,
                cell,
                key=cell if by_hand else exercise_key(cell),
                title=section.title,
                weight=weight,
                by_hand=by_hand,
                test_out_of=weight or 1,
                model_answer=model_answer,
                scheme=scheme,
                worth=((f"{name}/{cell}", 1),),
                comment_cells=tuple(section.commentable),
            )
            found.append(question)
    uses = Counter(question.key for question in found)
    return tuple(q if uses[q.key] == 1 else replace(q, key=q.id) for q in found)


def with_tests(release: Release, released: Mapping[str, Notebook]) -> Release:
    """With each question's `test` worked out from the release's suites and files."""
    tests = {
        name: test_fingerprints(released[name], sheet.suite, release.files)
        for name, sheet in release.sheets.items()
    }
    asked = (replace(q, test=tests[q.notebook].get(q.cell, "")) for q in release.asked)
    return replace(release, asked=tuple(asked))


def test_fingerprints(released: Notebook, suite: Suite, files: Mapping[str, str]) -> dict[str, str]:
    """By grade_id. Weights, wording, comments and hints do not enter into them.

    Tests share their names, so each takes in the tests and the given code above it.
    """
    so_far, found, words = digest(repr(data_in(files))), {}, set[str]()
    for cell in released["cells"]:
        if is_test(cell):
            test = meaning(suite.tests[grade_id(cell)])
            words |= words_in(test)
            so_far = digest(so_far + test)
            numbers = _code_behind(words, suite.prelude)
            reached = words | words_in(numbers)
            reference = REFERENCE.read_text(encoding="utf-8") if "reference" in reached else ""
            found[grade_id(cell)] = digest(so_far + numbers + _code_behind(reached, reference))[:16]
        elif cell["cell_type"] == "code" and not is_answer(cell):
            so_far = digest(so_far + meaning(cell["source"]))
    return found


def data_in(files: Mapping[str, str]) -> dict[str, str]:
    """The instructor's own files, without the notebooks or what every lab is shipped with."""
    shipped = KIT if CHECKS in files else ()
    own = (name for name in sorted(files) if name.partition("/")[0] not in shipped)
    return {name: files[name] for name in own if not name.endswith(".ipynb")}


@lru_cache(maxsize=4096)
def meaning(source: str) -> str:
    """Code without its comments, layout or hints."""
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError):  # it uses IPython's magics
        return "\n".join(line for line in source.splitlines() if not re.match(r"\s*(#|$)", line))
    lines = (ast.unparse(statement) for statement in statements)
    return "\n".join(line for line in lines if not line.startswith("hints("))


def words_in(code: str) -> set[str]:
    return set(re.findall(r"\w+", code))


def _code_behind(words: set[str], source: str) -> str:
    """The statements of `source` that these words lead to."""
    definitions, used, reached = _definitions(source), dict[str, str](), words
    while new := (reached & definitions.keys()) - used.keys():
        used |= {name: definitions[name] for name in new}
        reached = words_in(" ".join(definitions[name] for name in new))
    return "\n".join(used[name] for name in sorted(used))


@lru_cache(maxsize=64)
def _definitions(source: str) -> dict[str, str]:
    """For each name, the top-level statements that give it its value."""
    found: dict[str, str] = {}
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.FunctionDef):
            statement.body = statement.body[ast.get_docstring(statement) is not None :]
        code = ast.unparse(statement)
        match statement:
            case ast.FunctionDef(name):
                found[name] = code
            case ast.Assign([ast.Name(name)], value) if name not in words_in(ast.unparse(value)):
                found[name] = code  # so a release's own numbers replace today's
            case ast.Import(aliases) | ast.ImportFrom(_, aliases):
                found |= {alias.asname or alias.name: code for alias in aliases}
            case ast.Assign(targets):
                for name in words_in(ast.unparse(targets[0])):
                    found[name] = found.get(name, "") + code
            case _:  # a loop, say, which may change any name in it
                names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
                found |= {name: found.get(name, "") + code for name in names}
    return found
