"""What the marking view decides, with no course and no browser."""

import statistics
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayeslabs.files import digest
from bayeslabs.mark.alike import COMMENT_KEYS, Gist, nearest_first, saved_comments
from bayeslabs.mark.entry import Refused, form_of, judged, scheme_edits
from bayeslabs.model.judgement import Answer, Judgement
from bayeslabs.model.marks import Mark
from bayeslabs.model.question import Point, Question
from tests.written_class import SENTENCES, keys_for, written_class

SCHEME = tuple(Point(name, 1 / 3, f"Says {name}.") for name in "abc")
QUESTION = Question("nb", "q", "q", "Why?", 2, by_hand=True, scheme=SCHEME)
WRITTEN, START = Mark(QUESTION, Answer("x")), Judgement(QUESTION.id, "x", "v")
TESTED = Mark(replace(QUESTION, by_hand=False, scheme=()), Answer("x"), replace(START, share=0.5))


def test_nought_takes_a_deliberate_key():
    with pytest.raises(Refused, match="press 0"):
        judged(START, WRITTEN, {"score": "", "comment": "Hm."})
    assert judged(START, WRITTEN, {"tick-none": "on"}).share_of(QUESTION) == 0


@pytest.mark.parametrize("typed", ["nan", "inf", "-1", "2.5", "two", "1.2.3"])
def test_a_bad_score_is_refused(typed):
    with pytest.raises(Refused, match="from 0 to 2"):
        judged(START, WRITTEN, {"score": typed, "comment": "Why."})


@pytest.mark.parametrize("typed", ["1.5", " 1,5 "])
def test_a_typed_score_that_loses_marks_needs_a_comment(typed):
    with pytest.raises(Refused, match="Add a comment"):
        judged(START, WRITTEN, {"score": typed})
    assert judged(START, WRITTEN, {"score": typed, "comment": "Nearly."}).share == 0.75


def test_overriding_a_test_needs_a_reason_and_a_comment_alone_overrides_nothing():
    with pytest.raises(Refused, match="Give a reason"):
        judged(START, TESTED, {"score": "2"})
    assert replace(TESTED, marker=judged(START, TESTED, {"comment": "Neat."})).earned == 1


@given(st.sets(st.sampled_from("abc")) | st.floats(0, 1))
def test_saving_a_mark_as_it_is_shown_changes_nothing(marking):
    how = {"ticks": tuple(sorted(marking))} if isinstance(marking, set) else {"share": marking}
    stored = replace(START, comment="Why.", extra=1, **how)
    assert judged(stored, WRITTEN, form_of(stored, QUESTION)) == stored


def test_only_what_was_changed_in_a_scheme_is_an_edit():
    form = {"marks-new": "", "text-new": "", "note-new": ""}
    for point in SCHEME:
        form |= {
            f"marks-{point.id}": "0.67",
            f"text-{point.id}": point.text,
            f"note-{point.id}": "",
        }
    assert scheme_edits(QUESTION, SCHEME, form) == []
    form |= {"marks-b": "1", "marks-new": "-0.5", "text-new": "Calls it a p-value."}
    changed, added = scheme_edits(QUESTION, SCHEME, form)
    assert (changed.point, changed.replaces) == (replace(SCHEME[1], share=0.5), SCHEME[1])
    assert (added.point.share, added.replaces) == (-0.25, None)
    with pytest.raises(Refused, match="what the point is for"):
        scheme_edits(QUESTION, SCHEME, form | {"text-new": ""})


def test_the_most_alike_answer_on_the_same_numbers_comes_next():
    def gist(version, words):
        return Gist(version + words, version, words)

    waiting = {
        "resit": gist("b", "evidence is strong the"),
        "unlike": gist("a", "no idea"),
        "alike": gist("a", "evidence is strong the very"),
    }
    last = gist("a", "evidence is strong the")
    assert nearest_first(waiting, last) == ["alike", "unlike", "resit"]


def test_a_much_used_comment_keeps_its_key_among_many_that_are_used_once():
    texts = ["Units.\n\nSign.", "Sign.", *(f"Remark {n}." for n in range(20)), "Late.", "Late."]
    keys = saved_comments(replace(START, comment=text) for text in texts)
    assert keys["Sign."] == COMMENT_KEYS[1] and keys["Late."] and "Units." in keys
    assert sorted(filter(None, keys.values())) == list(COMMENT_KEYS)


def keys_pressed(everyone, alike_together):
    """For each different answer."""
    for key, (points, _) in SENTENCES.items():
        answers = {own[key].text: own[key] for own in everyone.values()}
        waiting = {text: Gist(digest(text), "v", text) for text in answers}
        shown, last, commented = None, None, []
        while waiting:
            shown = waiting.pop(nearest_first(waiting, shown if alike_together else None)[0])
            yield keys_for(answers[shown.text], len(points), last, saved_comments(commented))
            last = answers[shown.text]
            commented += [replace(START, comment=last.comment)] if last.comment else []


def test_the_median_answer_takes_two_keys():
    """With pytest's -s, this prints the figures in docs/marking.md."""
    everyone, repeats = written_class(300), {}
    for alike_together in False, True:
        pressed = list(keys_pressed(everyone, alike_together))
        counts = [len(keys) for keys in pressed]
        repeats[alike_together] = statistics.mean(keys[0] == "r" for keys in pressed)
        print(f"{alike_together=}: {len(counts)} answers, mean {statistics.mean(counts):.1f} keys,")
        print(f"{counts.count(2) / len(counts):.0%} in two, {repeats[alike_together]:.0%} by R")
    assert statistics.median(counts) == 2 and repeats[True] > 2 * repeats[False]
