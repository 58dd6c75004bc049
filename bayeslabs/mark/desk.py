"""One marker's screens, and what each button on them does."""

import math
import re
from typing import Any

from bayeslabs import CourseError
from bayeslabs.files import files_under
from bayeslabs.mark.pile import Answer, Pile
from bayeslabs.mark.schemes import schemes
from bayeslabs.notebooks.sections import Section, titles
from bayeslabs.pages import templates
from bayeslabs.records import manual
from bayeslabs.records.manual import Place, Seen
from bayeslabs.records.marks import class_marks
from bayeslabs.store import receipt
from bayeslabs.store.course import Course

Form = dict[str, str]
EXERCISE_NUMBER = re.compile(r"\d+\.\d+")


class Desk:
    """Each public method is a button. It leaves the next screen in `html`."""

    def __init__(self, course: Course, lab: str) -> None:
        self.course, self.lab, self.pile = course, lab, Pile(course, lab)
        self.places = list(self.pile.exercises)
        self.schemes, self.titles = schemes(course, self.pile.lab), titles(self.pile.lab.notebooks)
        self.trail: list[Answer] = []  # the answers shown so far, for going back
        self.position = 0
        self.skipped: set[Answer] = set()
        self.ticked: dict[Answer, Form] = {}  # the gradebook keeps the score, but not the ticks
        self.first, self.notice = 0, ""
        self.question("0")

    def question(self, index: str, shared: bool = False) -> None:
        self.first, self.position = int(index), len(self.trail)
        self.skipped.clear()
        self._show_next(shared)

    def take_over(self) -> None:
        self.question("0", shared=True)

    def back(self) -> None:
        self.position = max(self.position - 1, 0)
        self._show_next()

    def skip(self) -> None:
        self.skipped.add(self.trail[self.position])
        self.position += 1
        self._show_next()

    def save(self, form: Form) -> None:
        answer = self.trail[self.position]
        place, scheme = answer.place, self.schemes.get(answer.place)
        score, comment = self._score(form["score"], place), form.get("comment", "").strip()
        noted = {(place[0], name): comment for name in self.work[place].commentable[-1:]}
        explained = comment or not noted or (scheme and scheme.points_made(score) is not None)
        if score < self.pile.exercises[place].maximum and not explained:
            raise CourseError("Add a comment, so that the student knows why marks were lost.")
        if self._write({place: score}, noted):
            self.notice = f"Saved {score:g} of {self.pile.exercises[place].maximum:g}."
            self.ticked[answer] = form
            self.position += 1
            for where in noted if comment else ():
                self.pile.comments[where][comment] += 1
        self._show_next()

    def attention(self) -> None:
        self.pile.put_down()
        self.pile.read_class()
        self._show("attention")

    def submission(self, student: str) -> None:
        if not self._look(student):
            self.attention()
            return
        if not self.pile.take(Answer(("", ""), student)):
            self.notice = "Another marker has this submission open."
        [found] = class_marks(self.course, self.pile.lab, [student])
        folder = self.course.folder("submitted", self.lab, student)
        self.files = files_under(folder, ignore=[receipt.FILE_NAME, "submission_secret.txt"])
        self._show("submission", submission=found, files=self.files, submitted=folder)

    def keep(self, form: Form, resolved: bool = False) -> bool:
        """Save fields of a submission's form. Only a score that was changed becomes manual."""
        scores, comments, stored = {}, {}, self.seen.stored
        for index, place in enumerate(self.places):
            grade, typed = stored.grades[place], form.get(f"score{index}")
            shown = "" if grade.needs_manual_grade else templates.number(grade.score)
            can_wait = self.pile.exercises[place].by_hand and not self.work[place].blank
            missing = resolved and not typed and not can_wait
            if missing or typed not in (None, shown):
                scores[place] = self._score(typed or "", place)
            if (comment := form.get(f"comment{index}")) is not None:
                comments[place[0], self.work[place].commentable[-1]] = comment.strip()
        saved = self._write(scores, comments, resolved)
        if not saved:
            self.submission(self.seen.student)
        return saved

    def resolve(self, form: Form) -> None:
        if self.keep(form, resolved=True):
            self.attention()

    def _score(self, typed: str, place: Place) -> float:
        maximum = self.pile.exercises[place].maximum
        try:
            score = float(typed.replace(",", "."))
        except ValueError:
            score = math.nan
        if not 0 <= score <= maximum:
            raise CourseError(f"Give a score from 0 to {maximum:g} for {self.titles[place]}.")
        return score

    def _write(
        self, scores: dict[Place, float], comments: dict[Place, str], resolved: bool = False
    ) -> bool:
        try:
            manual.save(self.course, self.pile.gradebook, self.seen, scores, comments, resolved)
        except manual.Changed as error:
            self.notice = str(error)
            return False
        if self.pile.submissions[self.seen.student].late:
            class_marks(self.course, self.pile.lab, [self.seen.student])  # updates the penalty
        return True

    def _look(self, student: str) -> bool:
        seen = manual.look(self.course, self.pile.gradebook, self.lab, student)
        if seen:
            self.work = self.pile.work(student)
            self.seen: Seen = seen
        return seen is not None

    def _show_next(self, shared: bool = False) -> None:
        """The answer at `position` in the trail; past its end, the next that nobody holds."""
        waiting = self.pile.waiting()
        while self.position < len(self.trail) and not self._look(self.trail[self.position].student):
            del self.trail[self.position]
        if self.position < len(self.trail):
            self.pile.take(self.trail[self.position])
            return self._show_answer(self.trail[self.position], waiting)
        for place in self.places[self.first :] + self.places[: self.first]:
            for answer in (a for a in waiting.get(place, []) if a not in self.skipped):
                free = (self.pile.take(answer) or shared) and self._look(answer.student)
                if free and self.seen.stored.grades[place].needs_manual_grade:
                    self.trail.append(answer)
                    self.first = self.places.index(place)
                    return self._show_answer(answer, waiting)
        self.pile.put_down()
        self.pile.read_class()
        return self._show("finished")

    def _show_answer(self, answer: Answer, waiting: dict[Place, list[Answer]]) -> None:
        self._show(
            "answer",
            waiting,
            place=answer.place,
            discussed=self._discussed(answer.place),
            ticked=self.ticked.get(answer, {}),
        )

    def _discussed(self, place: Place) -> list[Section]:
        """The three exercises in code just above this one, and any that it cites by number."""
        above = [p for p in self.places[: self.places.index(place)] if p[0] == place[0]][::-1]
        near = [p for p in above if not self.pile.exercises[p].by_hand][:3]
        asked = EXERCISE_NUMBER.findall(" ".join(c["source"] for c in self.work[place].question))
        cited = [p for p in above if set(EXERCISE_NUMBER.findall(self.titles[p])) & set(asked)]
        return [self.work[p] for p in dict.fromkeys([*near[:1], *cited, *near])]

    def _show(self, screen: str, waiting: Any = None, **values: Any) -> None:
        if screen in ("answer", "submission"):
            values["folder"] = self.course.folder("autograded", self.lab, self.seen.student)
        waiting = waiting or self.pile.waiting()
        self.html = templates.fill(f"mark/{screen}.html", desk=self, waiting=waiting, **values)
        self.notice = ""
