"""Made-up classes with planted copies, for the report's comparison of work.

`python -m tests.look_alikes COURSE` measures it, in a course where lab 1 is built.
"""

import keyword
import random
import re
import sys
import tomllib
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

from bayeslabs.report.likeness import like_the_model, similar_pairs
from bayeslabs.report.phrases import Text
from bayeslabs.report.replies import questions_of
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from demo.work import LAB1, random_answers
from tests.written_class import written_class

DATA = Path(__file__).with_name("data")
WRITTEN = tomllib.loads((DATA / "written_answers.toml").read_text(encoding="utf-8"))
WORDS = " ".join(text for texts in WRITTEN.values() for text in texts).split()
WRITERS = 12


@cache
def code_bank():
    """By key, and then by whether the answer is right."""
    found = defaultdict(lambda: defaultdict(list))
    for answer in tomllib.loads((DATA / "answers/set_a.toml").read_text(encoding="utf-8"))[
        "answer"
    ]:
        if answer["lab"] == LAB1:
            found[answer["key"]][answer["right"]].append(answer["code"])
    return found


def unanswered(course):
    """Lab 1's questions, by key."""
    with Book(course, LAB1) as book:
        release = book.lab.latest
        replies = questions_of(release, book.notebooks(release))
    return {question.key: replies[question.id] for question in release.questions}


def as_work(questions, answers):
    return {
        key: replace(reply, text=Text(answers.get(key, ""), reply.text.is_code))
        for key, reply in questions.items()
    }


def independent_class(size, chance):
    """Each student favours one style of code, and gets one exercise in five wrong.

    Up to twelve have written answers of their own. In a larger class, each sentence is drawn
    from the twelve and a third of its words are changed.
    """
    writers = {key: chance.sample(texts, WRITERS) for key, texts in WRITTEN.items()}
    students = {}
    for number in range(size):
        style, answers = chance.randrange(6), {}
        for key, bank in code_bank().items():
            usual = bank[True][style % len(bank[True])]
            choices = usual, chance.choice(bank[True]), chance.choice(bank[False])
            answers[key] = chance.choices(choices, (0.5, 0.3, 0.2))[0]
        for key, texts in writers.items():
            answers[key] = texts[number] if size <= WRITERS else _recombined(texts, chance)
        students[f"s{number}"] = answers
    return students


def _recombined(texts, chance):
    sentences = [re.split(r"(?<=\.) ", chance.choice(texts)) for _ in range(3)]
    chosen = [each[min(place, len(each) - 1)] for place, each in enumerate(sentences)]
    return reworded(" ".join(chosen), 1 / 3, chance)


def reworded(text, share, chance):
    """That share of the words are dropped, replaced, or followed by another."""
    words = []
    for word in text.split():
        other = chance.choice(WORDS)
        words += chance.choice([[], [other], [word, other]]) if chance.random() < share else [word]
    return " ".join(words)


def renamed(code):
    """With every assigned variable renamed, other comments and other spacing."""
    targets = re.findall(r"^\s*([\w, ]+?) *= ", code, re.MULTILINE)
    for name in set(re.findall(r"[A-Za-z]\w*", " ".join(targets))) - set(keyword.kwlist):
        code = re.sub(rf"(?<![.\w]){name}\b", f"my_{name[::-1]}", code)
    return "# my own work\n" + re.sub(r"#.*", "", code).replace(" = ", "=").replace("\n", "\n\n")


def disguised(answers, share, chance):
    return {
        key: reworded(text, share, chance) if key in WRITTEN else renamed(text)
        for key, text in answers.items()
    }


def with_copies(questions, size, chance, share=0.15, part=lambda key: True):
    """s1 has `part` of s0's work, and s2 that of the lab's own answers."""
    students = independent_class(size, chance)
    model = {key: reply.model.source for key, reply in questions.items()}
    for copier, source in ("s1", students["s0"]), ("s2", model):
        students[copier] |= disguised({k: v for k, v in source.items() if part(k)}, share, chance)
    return students


def with_unusual_code(size, chance):
    """s0's code is from another bank than the class's, and s1 has it with other names."""
    students, other_bank = independent_class(size, chance), random_answers(LAB1, chance.random())
    code = {key: text for key, text in other_bank.items() if key not in WRITTEN}
    students["s0"] |= code
    students["s1"] |= disguised(code, 0, chance)
    return students


def with_stock_sentences(size, seed, chance):
    """The marking view's class, with a few wordings for each point. s1 has s0's work."""
    writers = written_class(int(size * 1.3) + 3, seed).values()
    independent = {id(answers): answers for answers in writers}.values()  # some work in pairs
    students = independent_class(size, chance)
    for student, answers in zip(students, list(independent)[:size], strict=True):
        students[student] |= {key: answer.text for key, answer in answers.items()}
    return students | {"s1": disguised(students["s0"], 0.15, chance)}


def listed(questions, students):
    works = {student: as_work(questions, answers) for student, answers in students.items()}
    return {match.students for match in [*similar_pairs(works), *like_the_model(works)]}


def measure(questions, size, classes):
    copies = {
        "everything": (0.15, lambda key: True),
        "everything, 30% reworded": (0.3, lambda key: True),
        "written only": (0.15, lambda key: key in WRITTEN),
        "code only": (0.15, lambda key: key not in WRITTEN),
    }
    counts = Counter()
    for seed in range(classes):
        chance = random.Random(f"{size} {seed}")
        alarms = listed(questions, independent_class(size, chance))
        counts["false pairs"] += sum(len(students) == 2 for students in alarms)
        counts["false matches to the lab"] += sum(len(students) == 1 for students in alarms)
        for name, how in copies.items():
            found = listed(questions, with_copies(questions, size, chance, *how))
            counts[f"pair found: {name}"] += ("s0", "s1") in found
            counts[f"lab's answers found: {name}"] += ("s2",) in found
    return counts


def measure_other_banks(questions, size, classes):
    counts = Counter()
    for seed in range(classes):
        chance = random.Random(f"{size} {seed} x")
        found = listed(questions, with_unusual_code(size, chance))
        counts["pair found: code that no third student has"] += ("s0", "s1") in found
        found = listed(questions, with_stock_sentences(size, seed, chance))
        counts["stock sentences, pair found"] += ("s0", "s1") in found
        counts["stock sentences, false alarms"] += len(found - {("s0", "s1")})
    return counts


if __name__ == "__main__":
    lab = unanswered(Course.open(Path(sys.argv[1])))
    for method, largest in (measure, 3), (measure_other_banks, 1):
        for size, classes in (12, 50), (100, 20), (1000, largest):
            print(f"{classes} classes of {size}")
            for what, count in sorted(method(lab, size, classes).items()):
                print(f"  {what}: {count}", flush=True)
