"""The class's answers. They are kept in memory, and only what has changed is read again."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from bayeslabs import CourseError
from bayeslabs.mark.alike import Gist, gist, saved_comments
from bayeslabs.mark.entry import Refused, Seen
from bayeslabs.mark.work import Work
from bayeslabs.model.grading import Grading
from bayeslabs.model.judgement import Judgement
from bayeslabs.model.marks import Mark
from bayeslabs.model.question import Question
from bayeslabs.model.standing import Submission
from bayeslabs.store.book import Book, signature


class Item(NamedTuple):
    """One student's answer to one question."""

    student: str
    question: str  # its id


def _joins_the_queue(mark: Mark, submission: Submission) -> bool:
    """A scan is marked from its student's page, and not question by question."""
    if mark.answer is None or (mark.answer.unread and submission.problems):
        return False
    return mark.score is None


class Pile:
    def __init__(self, book: Book, marker: str = "") -> None:
        self.book, self.marker = book, marker
        self._gists: dict[str, tuple[Grading | None, dict[str, Gist]]] = {}
        self._read_up_to = 0
        self.name = book.lab.name  # which refuses a lab that is not built
        self.read_class()

    def read_class(self) -> None:
        self._read_up_to, _ = self.book.changed_since(self._read_up_to)
        everyone = self.book.counting(self.book.submissions())
        self.submissions: dict[str, Submission] = {}
        self.marks: dict[str, dict[str, Mark]] = {}  # by student, then by the question's id
        self._unmarked: dict[str, list[Item]] = {}
        self._keep(everyone)

    def catch_up(self, *students: str) -> None:
        """Read what has been stored since, and these students' work in any case."""
        self._read_up_to, changed = self.book.changed_since(self._read_up_to)
        if changed - self.submissions.keys():  # the lab has changed, or who is in the class
            self.read_class()
            changed = set()
        if changed or students:
            self._keep(self.book.submissions({*changed, *students}))

    def _keep(self, submissions: Iterable[Submission]) -> None:
        for submission in submissions:
            student = submission.student
            self.submissions[student] = submission
            self.marks[student] = {mark.question.id: mark for mark in submission.marks}
            waiting = [mark for mark in submission.marks if _joins_the_queue(mark, submission)]
            self._unmarked[student] = [Item(student, mark.question.id) for mark in waiting]

    @property
    def questions(self) -> dict[str, Question]:
        """Of every release, by id, as the latest that asks it has it."""
        lab, found = self.book.lab, dict[str, Question]()
        for release in reversed(list(lab.releases.values())):
            found |= {q.id: q for q in lab.questions(release) if q.id not in found}
        return found

    def waiting(self) -> dict[str, list[Item]]:
        """By question. One with a test is listed only if it needs a marker."""
        questions = self.questions
        found: dict[str, list[Item]] = {question: [] for question in questions}
        for items in self._unmarked.values():
            for item in items:
                found.get(item.question, []).append(item)
        return {name: items for name, items in found.items() if items or questions[name].by_hand}

    def is_waiting(self, item: Item) -> bool:
        return item in self._unmarked[item.student]

    def answers_to(self, question: str) -> dict[Item, Mark]:
        return {
            Item(student, question): marks[question]
            for student, marks in self.marks.items()
            if question in marks and marks[question].answer
        }

    def seen(self, item: Item) -> Seen:
        if item.question not in self.marks[item.student]:
            raise CourseError("This question is no longer part of that student's work.")
        version = self.submissions[item.student].release.version
        return Seen(version, self.marks[item.student][item.question])

    def work(self, student: str) -> Work:
        grading = self.submissions[student].grading
        return Work(self.book.notebooks(grading) if grading else {})

    def gist(self, item: Item) -> Gist:
        submission = self.submissions[item.student]
        grading, gists = self._gists.get(item.student, (None, {}))
        if grading is not submission.grading and grading != submission.grading:
            gists = {}
        if item.question not in gists:
            work = self.work(item.student)  # it is slow to read, so every question uses it now
            wanted = (m for m in submission.marks if m.answer and m.question.by_hand)
            for mark in (*wanted, self.marks[item.student][item.question]):
                gists[mark.question.id] = gist(submission, mark, work)
        self._gists[item.student] = submission.grading, gists
        return gists[item.question]

    def twins(self, item: Item) -> list[Item]:
        """The others with the same answer, the same scheme and the same marking so far."""
        seen = self.seen(item)
        answers = self.answers_to(item.question)
        same_words = [other for other in answers if answers[other].answer == seen.mark.answer]
        alike = [one for one in same_words if self.gist(one).identity == self.gist(item).identity]
        return [other for other in alike if other != item and not seen.change_to(self.seen(other))]

    def comments(self, question: str, version: str) -> dict[str, str]:
        """A comment may quote numbers, so each version has its own."""
        made = [
            judgement
            for submission in self.submissions.values()
            for judgement in submission.record.judgements
            if judgement.question == question and judgement.test == version and judgement.comment
        ]
        return saved_comments(sorted(made, key=lambda j: j.at.timestamp() if j.at else 0))

    def store(self, shown: Mapping[Item, Seen], decide: Callable[[Judgement], Judgement]) -> int:
        """Judge the first answer and its twins. Returns how many judgements were stored.

        It is refused if the first is no longer as it was shown. Such a twin is left as it is.
        """
        students, stored = [item.student for item in shown], 0
        with self.book.changing(students):
            self._keep(self.book.submissions(students))
            for item, seen in shown.items():
                if change := seen.change_to(self.seen(item)):
                    if item.student == students[0]:
                        raise Refused(f"{change} while you had it open. Look again, then save.")
                    continue
                if seen.mark.answer is None:
                    raise Refused(self.submissions[item.student].cause)
                start = self.submissions[item.student].judgement(self.seen(item).mark)
                if (made := decide(start)) != start:
                    self.book.add(replace(made, **signature(self.marker)), item.student)
                    stored += 1
        return stored
