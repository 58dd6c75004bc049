"""A made-up class whose written answers vary, with the marking that each deserves.

The sentences are model-written and model-labelled. An answer makes each point of the scheme by
chance, in one of several wordings and in any order, with padding, misconceptions and typing slips.
"""

import random
from dataclasses import dataclass

from bayeslabs.grade.command import grade_class
from demo.work import LAB1, filled, random_answers
from tests.support import released, submit

# For each question: the wordings of each point, then misconceptions with the comment for each.
SENTENCES = {
    "simple_conclusion": (
        [
            "2 log B10 is -8.96, which is strong evidence for H0|The data are about 88 times as "
            "likely under the null, so it is strongly supported|With $p_0 = 0.989$ the evidence "
            "for a rate of 0.5 is strong|B01 = 88, well inside the table's strong band for H0|I "
            "got roughly -9, so the null wins by a lot",
            "We only compared two rates, and both could be wrong|Another value of lambda might "
            "fit far better than either|That does not make 0.5 true, only better than 0.6|The "
            "sample mean suggests 0.3, which was not on offer|Nothing is said about other rates",
        ],
        {
            "The p-value is 0.99 so we accept|It is not significant": "This is not a p-value.",
            "This proves that the rate is 0.5|So lambda must be 0.5": "Evidence is not proof.",
        },
    ),
    "grid_conclusion": (
        [
            "We reject for rivals between 0.17 and 0.48|The curve is over the line from about "
            "0.17 up to 0.48|Any rate in (0.17, 0.48) beats the null|H0 loses to 0.2, 0.3 and "
            "0.4, and up to just under 0.5",
            "The peak is at one over the mean, the MLE|It is highest near 0.3, which is "
            "$1/\\bar{x}$|The top of the curve is the maximum likelihood estimate|The best rival "
            "is 1/3.32, the rate that fits best",
            "So the verdict depends on the rival|0.5 only won earlier because 0.6 was worse|The "
            "same null can win or lose, depending on what it is compared with|A Bayes factor is "
            "always relative to the alternative",
        ],
        {
            "The curve is the posterior of lambda|The plot shows the density": "Not a density.",
            "We reject where the curve is negative|Below the line H1 wins": "Check the sign.",
        },
    ),
    "composite_conclusion": (
        [
            "The posterior probability of H0 is 0.836|There is an 84% chance that the null is "
            "true|The data raised our belief in 0.3 from a half to 0.836|Given the data, H0 is "
            "the more probable",
            "B01 is about 5, which is positive but not strong|The odds are 5.1 to 1, so the "
            "evidence is only positive|2 log B10 = -3.3 falls short of strong|By the table a "
            "factor of five is positive evidence",
        ],
        {
            "As 0.836 > 0.05 we fail to reject|The p-value is large": "This is not a p-value.",
            "The evidence is overwhelming|We can be sure of the null": "Look at the table again.",
        },
    ),
    "odds_conclusion": (
        [
            "It rose to 0.923, as expected from a higher prior|It went up because we believed "
            "the null more to begin with|Up, since the prior odds now favour H0|More prior weight "
            "on H0 gives more posterior weight",
            "The Bayes factor did not change|B01 is still 5.1, and only multiplies the prior "
            "odds|The evidence from the data is the same as before|The prior odds do not enter "
            "the Bayes factor",
        ],
        {"The Bayes factor grew too|The data now support H0 more": "Did the data change?"},
    ),
    "wide_conclusion": (
        [
            "p0 rises to 0.967|It gets bigger as the prior widens|The probability of the null "
            "goes up|A wider prior gave a higher $p_0$",
            "A wide prior wastes weight on rates that fit badly|H1 averages over many poor "
            "rates, so its likelihood falls|Most of the gamma now sits near 0, where the waits "
            "are very unlikely|Little prior mass is left near 0.3, which hurts H1",
            "So a vague prior is not neutral|Claiming ignorance favours the null|This is the "
            "Lindley effect: vagueness helps H0|One could make any null win by widening enough",
        ],
        {
            "A flat prior lets the data speak|Wide priors are more objective": "Do they, here?",
            "There is more noise in the data|The sample has more variance": "Same data as before.",
        },
    ),
}
OPENINGS = [
    "",
    "",
    "",
    "I think that ",
    "From my output, ",
    "Clearly ",
    "Also, ",
    "As in lectures, ",
]
PADDING = [
    "I was not sure about this one",
    "The bank should find this useful",
    "See my code above",
    "More data would help",
    "This surprised me at first",
    "It took me a while to get this to run",
]
PAIRS, ONE_OFFS = (
    0.08,
    0.05,
)  # who copy a partner's answers; answers that need a comment of their own


@dataclass(frozen=True)
class Written:
    text: str
    points: frozenset[int]  # numbered from 1
    comment: str


def written(key, skill, chance):
    points, misconceptions = SENTENCES[key]
    made = [n for n in range(len(points)) if chance.random() < skill]
    parts, comment = [chance.choice(points[n].split("|")) for n in made], ""
    if len(made) < len(points) and chance.random() < 0.4:
        wordings, comment = chance.choice(list(misconceptions.items()))
        parts.append(chance.choice(wordings.split("|")))
    parts += chance.sample(PADDING, chance.choice([0, 0, 1, 2]) or not parts)
    if chance.random() < ONE_OFFS:
        run = chance.randrange(1000)
        parts.append(f"On an earlier run I got 0.{run}")
        comment = f"Where did 0.{run} come from?"
    chance.shuffle(parts)
    text = " ".join(f"{chance.choice(OPENINGS)}{part}." for part in parts)
    slipped = "".join(c for c in text if not (c.isalpha() and chance.random() < 0.01))
    return Written(slipped, frozenset(n + 1 for n in made), comment)


def written_class(size, seed=1):
    """By student, then by the question's key."""
    chance, found = random.Random(seed), []
    for _ in range(size):
        skill = chance.uniform(0.25, 0.9)
        own = {key: written(key, skill, chance) for key in SENTENCES}
        found.append(found[-1] if found and chance.random() < PAIRS else own)
    return {f"student{number:03}": answers for number, answers in enumerate(found)}


def hand_in(course, everyone):
    notebook, seeds = released(course), {}
    for student, answers in everyone.items():
        code = random_answers(LAB1, seeds.setdefault(id(answers), len(seeds)))
        submit(course, student, filled(notebook, code | {k: a.text for k, a in answers.items()}))
    grade_class(course, LAB1)


def keys_for(wanted, count, last, comments):
    """The fewest keys that mark an answer. The scheme has `count` points."""
    if last and (last.points, last.comment) == (wanted.points, wanted.comment):
        return ["r", "Enter"]
    keys = ["a"] if len(wanted.points) == count else list(map(str, sorted(wanted.points))) or ["0"]
    if wanted.comment:
        saved = comments.get(wanted.comment)
        keys += [saved.lower()] if saved else ["c", *wanted.comment]
    return [*keys, "Enter"]
