"""`bayeslabs report`: one page for planning the next class."""

from bayeslabs.files import write_whole
from bayeslabs.model.standing import Status
from bayeslabs.pages import templates
from bayeslabs.report.likeness import like_the_model, similar_pairs
from bayeslabs.report.outcomes import distributions, outcomes
from bayeslabs.report.replies import class_work
from bayeslabs.report.reteach import topics
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course


def run(course: Course, lab: str) -> int:
    with Book(course, lab) as book:
        book.require_hand_ins()
        latest, submissions = book.lab.latest, book.counting(book.submissions())
        works = class_work(book, submissions)
    # Marks that need attention may be wrong, so they count as unknown too.
    sound = [s for s in submissions if s.status is not Status.ATTENTION]
    first, *others = latest.sheets.values()
    page = templates.page(
        "report/page",
        lab if others else first.title,
        lab=lab,
        submissions=submissions,
        topics=topics(sound),
        distributions=distributions(sound),
        outcomes={outcome.question.id: outcome for outcome in outcomes(latest.questions, sound)},
        names={s.student: s.name for s in submissions},
        pairs=similar_pairs(works),
        like_the_model=like_the_model(works),
    )
    path = course.root / "reports" / f"{lab}.html"
    write_whole(path, page)
    print(path)
    return 0
