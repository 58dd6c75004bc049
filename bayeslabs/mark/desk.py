"""One marker's screens, and what each button on them does."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from bayeslabs.files import COLLECTED, FOR_EXCHANGE, files_under
from bayeslabs.mark.alike import Gist, labels, nearest_first
from bayeslabs.mark.claims import Claim
from bayeslabs.mark.entry import Form, Refused, form_of, judged, scheme_edits
from bayeslabs.mark.pile import Item, Pile
from bayeslabs.mark.resolving import choices
from bayeslabs.mark.work import SCANS, preview
from bayeslabs.model.grading import Resolution
from bayeslabs.model.judgement import Judgement
from bayeslabs.model.release import PointEdit
from bayeslabs.model.standing import movement
from bayeslabs.pages import templates
from bayeslabs.store import receipt
from bayeslabs.store.book import Book, signature


@dataclass
class Trail:
    """The answers that ← and → move along."""

    items: list[Item] = field(default_factory=list)
    position: int = 0
    then: Callable[[], None] | None = None  # the screen at its end; None finds an unmarked answer
    named: bool = False  # it is one student's, and not a question's


class Desk:
    """Each public method is a button. It leaves the next screen in `html`, or raises."""

    def __init__(self, book: Book, marker: str = "") -> None:
        self.book, self.pile, self.claim = book, Pile(book, marker), Claim(book.course)
        self.trail = self.queue = Trail()
        self.skipped: set[Item] = set()
        self.last_shown: dict[str, Gist] = {}  # these two go by the question's id
        self.last_saved: dict[str, Judgement] = {}
        self.saved = ""  # what has just been stored, in words
        self.question("")

    # Marking one answer after another.

    def question(self, question: str, shared: bool = False) -> None:
        """Its unmarked answers, then the next question's. `shared` takes other markers' too."""
        self.trail, self.first, self.shared = self.queue, question, shared
        self.queue.position = len(self.queue.items)
        self.skipped.clear()
        self._show_trail()

    def answer(self, student: str, question: str) -> None:
        self.trail = Trail([Item(student, question)], then=partial(self.question, question))
        self._show_trail()

    def back(self) -> None:
        self.trail.position = max(self.trail.position - 1, 0)
        self._show_trail()

    def skip(self) -> None:
        self.skipped.update(self.shown)
        self.trail.position += 1
        self._show_trail()

    def save(self, form: Form) -> None:
        (item, seen), *twins = self.shown.items()
        judged(Judgement("", "", ""), seen.mark, form)  # a slip is refused before others must wait
        shown = self.shown if "twins" in form or not twins else {item: seen}
        try:
            stored = self.pile.store(shown, lambda start: judged(start, seen.mark, form))
        except Refused:
            self._show_trail()
            raise
        self.saved = "Nothing was changed." if not stored else "Saved."
        self.pile.catch_up()
        mark = self.pile.seen(item).mark
        if stored and mark.marker:
            self.last_saved[item.question] = mark.marker
            score = f"{templates.number(mark.earned)} of {mark.question.weight:g}"
            self.saved = f"Saved {score}" + (f" for {stored} students." if stored > 1 else ".")
        self.trail.position += 1
        self._show_trail()

    def withdraw(self) -> None:
        """The answer goes back to grading's mark, or to having none."""
        (item, seen), *_ = self.shown.items()
        try:
            self.pile.store({item: seen}, lambda start: Judgement(*start.subject))
            self.saved = "Saved: the marker's mark is taken back."
        finally:
            self._show_trail()

    def _show_trail(self) -> None:
        trail = self.trail
        if trail.position < len(trail.items):
            self.pile.catch_up(trail.items[trail.position].student)
        elif trail.then:
            return trail.then()
        elif item := self._next_unmarked():
            trail.items.append(item)
        else:
            self.pile.read_class()
            return self._show("finished")
        return self._show_answer(trail.items[trail.position])

    def _next_unmarked(self) -> Item | None:
        self.pile.catch_up()
        waiting = self.pile.waiting()
        order = list(waiting)
        start = order.index(self.first) if self.first in order else 0
        for question in order[start:] + order[:start]:
            gists = {i: self.pile.gist(i) for i in waiting[question] if i not in self.skipped}
            for item in nearest_first(gists, self.last_shown.get(question)):
                if self.claim.take(gists[item].identity) or self.shared:
                    self.pile.catch_up(item.student)  # the formgrader leaves no record of its own
                    if self.pile.is_waiting(item):
                        self.first = question
                        return item
        return None

    def _show_answer(self, item: Item) -> None:
        pile = self.pile
        seen, submission = pile.seen(item), pile.submissions[item.student]
        twins, is_free = [], True
        if seen.mark.answer:
            self.last_shown[item.question] = pile.gist(item)
            is_free = self.claim.take(pile.gist(item).identity)
            twins = [] if self.trail.named else pile.twins(item)
        self.shown = {each: pile.seen(each) for each in (item, *twins)}
        self._show(
            "answer",
            item.student,
            mark=seen.mark,
            twins=len(twins),
            is_free=is_free,
            comments=pile.comments(item.question, seen.version),
            last=self.last_saved.get(item.question),
            history=[j for j in submission.record.judgements if j.question == item.question],
            form_of=partial(form_of, question=seen.mark.question),
        )

    # A question's marked answers, and its scheme.

    def marked(self, question: str, *label: str) -> None:
        self.pile.read_class()
        answers = self.pile.answers_to(question)
        marked = {item: mark for item, mark in answers.items() if mark.earned is not None}
        counts = Counter(each for mark in marked.values() for each in labels(mark))
        listed = [item for item in marked if not label or label in set(labels(marked[item]))]
        listed.sort(key=lambda item: (-(marked[item].earned or 0), self.pile.gist(item).words))
        self.listed = Trail(listed, then=partial(self.marked, question, *label))
        rows = [(marked[item], self.pile.gist(item).text) for item in listed]
        asked = self.pile.questions[question]
        self._show("marked", question=asked, rows=rows, counts=counts, label=label)

    def open(self, position: int) -> None:
        """One row of the list on show."""
        self.trail = replace(self.listed, position=position)
        self._show_trail()

    def scheme(self, question: str) -> None:
        if self.screen != "scheme":
            self.resumed = self.listed.then if self.screen == "marked" else None
        self.edited, self.previewed = self.pile.questions[question], list[PointEdit]()
        self._show("scheme", question=self.edited)

    def save_scheme(self, form: Form) -> None:
        """If marks would move, it says so first, and saves when it is asked again."""
        built = (q.scheme for q in self.book.lab.latest.questions if q.id == self.edited.present_id)
        edits = scheme_edits(self.edited, next(built, ()), form)
        worth = {point.id: point.share for point in self.edited.scheme}
        revalues = any(worth.get(e.point.id, e.point.share) != e.point.share for e in edits)
        students: list[str] | None = None if revalues else []
        with self.book.changing(students):
            before = self.book.submissions(students)
            for edit in edits:
                self.book.add(edit)
            if revalues and edits != self.previewed:
                self.previewed = edits
                moved = movement(before, self.book.submissions(), named=False)
                raise Refused(f"{moved} Save again to go ahead.")
        self.saved = "Saved the scheme." if edits else "Nothing was changed."
        self.resume()

    def resume(self) -> None:
        """Back from the scheme."""
        (self.resumed or self._show_trail)()

    # One student.

    def students(self) -> None:
        self.pile.read_class()
        everyone = sorted(self.pile.submissions.values(), key=lambda s: (not s.problems, s.student))
        roster = self.book.settled_roster()
        ids = {each.student: roster.owners(each.student) for each in everyone}
        self._show("students", everyone=everyone, ids=ids)

    def student(self, student: str) -> None:
        self.pile.catch_up(student)
        submission = self.pile.submissions[student]
        items = [Item(student, mark.question.id) for mark in submission.marks]
        self.listed = Trail(items, then=partial(self.student, student), named=True)
        self.choices = choices(self.book, submission)
        self._show("student", student, choices=self.choices)

    def mark_the_rest(self) -> None:
        """This student's unmarked answers, and those that they are held for."""
        submission = self.pile.submissions[self.on_show]
        rest = [m for m in submission.marks if m.score is None or m in submission.in_doubt]
        self.trail = replace(self.listed, items=[Item(self.on_show, m.question.id) for m in rest])
        self._show_trail()

    def resolve(self, position: int) -> None:
        student, choice = self.on_show, self.choices[position]
        try:
            with self.book.changing([student]):
                now = choices(self.book, *self.book.submissions([student]))
                offered = [(c.resolution, c.outcome.so_far, c.outcome.total) for c in now]
                if (choice.resolution, choice.outcome.so_far, choice.outcome.total) not in offered:
                    raise Refused("The work or its marks changed while you had it open.")
                self.book.add(replace(choice.resolution, **signature(self.pile.marker)), student)
            self.saved = "Saved your decision."
        finally:
            self.student(student)

    def unresolve(self) -> None:
        work = self.pile.submissions[self.on_show].resolution.work
        with self.book.changing([self.on_show]):
            self.book.add(
                Resolution(work, frozenset(), **signature(self.pile.marker)), self.on_show
            )
        self.saved = "Saved: the decision is undone."
        self.student(self.on_show)

    # These two return what to show beside the screen, which stays as it is.

    def file(self, name: str) -> str:
        return preview(name, self.files[name])

    def notebook(self, work: str) -> str:
        gradings = self.pile.submissions[self.on_show].record.gradings
        grading = next(each for each in gradings if each.work == work)
        notebooks, pictures = self.book.notebooks(grading), self.book.files(grading.files)
        return templates.fill("mark/notebook.html", notebooks=notebooks, pictures=pictures)

    def _show(self, screen: str, student: str = "", **values: Any) -> None:
        if screen != "answer":
            self.claim.drop()
        self.screen, self.on_show = screen, student
        if student:
            submission, self.files = self.pile.submissions[student], self._files_of(student)
            graded = submission.grading.files if submission.grading else {}
            linked = {name: key for name, key in graded.items() if not name.endswith(".ipynb")}
            values |= {
                "submission": submission,
                "work": self.pile.work(student),
                "pictures": self.book.files(linked),
                "handed_in": [name for name in self.files if not name.startswith(COLLECTED)],
                "scans": [name for name in self.files if name.lower().endswith(SCANS)],
            }
        values |= {"waiting": self.pile.waiting(), "questions": self.pile.questions}
        self.html = templates.fill(f"mark/{screen}.html", desk=self, **values)

    def _files_of(self, student: str) -> dict[str, Path]:
        """What is handed in now, and then every attempt as it was collected."""
        folder = self.book.course.folder("submitted", self.book.name, student)
        found = files_under(folder, ignore=[receipt.FILE_NAME, *FOR_EXCHANGE, "feedback"])
        return dict(sorted(found.items(), key=lambda file: file[0].startswith(COLLECTED)))
