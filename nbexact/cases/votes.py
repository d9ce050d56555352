"""Votes cases in the handout's format, made from a seed.

Only `Random.random` is used: it alone is promised to give the same numbers in every Python.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from random import Random
from typing import NamedTuple

from nbexact.assignment.votes.model import PARTIES, VOTES, count
from nbexact.assignment.votes.reader import VotesFile
from nbexact.cases.votes_exposure import is_telling
from nbexact.files import StrPath
from nbexact.model.counts import UNKNOWN, Counts

WIDTH = 16
TRAINING, TEST = "training.data", "test.data"


@dataclass(frozen=True)
class VotesCase:
    name: str
    why: str
    training: Sequence[tuple[str, str]]
    """Each row's party and votes."""
    test: Sequence[str]

    @classmethod
    def read(cls, name: str, why: str, train: StrPath, test: StrPath) -> VotesCase:
        file = VotesFile(train)
        rows = [
            (party, row.replace(party, ""))
            for row in chain(*file)
            for party in PARTIES
            if party in row
        ]
        return cls(name, why, rows, list(chain(*VotesFile(test, file))))

    @cached_property
    def counts(self) -> Counts:
        return count([[party + row for party, row in self.training]], len(self.training[0][1]))


class VotesRecipe(NamedTuple):
    """No count is zero unless `unanimous` says so, so one mistake fails only its own cases."""

    why: str
    rows: tuple[int, int]
    """By party, as are `unknown` and `unanimous`."""
    unknown: tuple[float, float] = (0, 0)
    """The share of ? in training."""
    unknown_in_test: float = 0
    unanimous: tuple[int, int] = (0, 0)
    """Columns in which the party votes only one way."""
    tests: int = 12
    mirrored: bool = False
    """Whether the republicans' rows are the democrats'."""


RECIPES = {
    "balanced": VotesRecipe("Equal parties, with no ? and no zero count.", (10, 10)),
    "more-democrats": VotesRecipe("The prior favours democrat.", (25, 9)),
    "more-republicans": VotesRecipe("The prior favours republican.", (8, 21)),
    "few-rows": VotesRecipe("Seven training rows.", (4, 3)),
    "one-test-row": VotesRecipe("A test file of one line.", (14, 17), tests=1),
    "many-rows": VotesRecipe("Thousands of training rows.", (1300, 900), tests=60),
    "unknown-in-test": VotesRecipe(
        "A ? in a test row leaves its term out.", (12, 16), (0, 0), 0.25
    ),
    "unknown-in-training": VotesRecipe("A ? in training is not counted.", (18, 13), (0.15, 0.15)),
    "unknown-in-both": VotesRecipe("One party has most of the ?.", (15, 20), (0.4, 0.05), 0.15),
    "mostly-unknown": VotesRecipe("Test rows with few known votes.", (22, 11), (0.05, 0.3), 0.8),
    "zero-count": VotesRecipe("A zero count becomes 1/(training rows).", (7, 10), unanimous=(2, 0)),
    "zero-counts": VotesRecipe("Both parties have zero counts.", (13, 5), unanimous=(2, 3)),
    "zero-counts-and-unknown": VotesRecipe(
        "Zero counts beside ?.", (9, 14), (0.2, 0.1), 0.1, (2, 2)
    ),
    "zero-counts-many-rows": VotesRecipe(
        "1/(training rows) is small.", (170, 110), unanimous=(1, 1)
    ),
    "tie": VotesRecipe("The parties vote alike, so republican wins a tie.", (6, 6), mirrored=True),
}
TIE, ONE_ROW = "tie", "one-test-row"
ONE_ROW_SEED = 0
"""On one row any mistake can cancel by chance. On the case from this seed, none does."""


class Split(NamedTuple):
    """Training and test rows, drawn from the real records."""

    rows: int
    tests: int
    has_zeros: bool


SPLITS = {"real-records-few": Split(25, 30, True), "real-records-many": Split(300, 40, False)}


def generate(seed: int | str, records: Sequence[tuple[str, str]]) -> list[VotesCase]:
    """Draw each case until it is telling, so that the seed decides no known mistake's score."""
    cases = []
    for name in (*RECIPES, *SPLITS):
        random = Random(f"{seed} {name}")
        if name in SPLITS:
            draw, has_zeros = partial(_split, name, records), SPLITS[name].has_zeros
        else:
            draw, has_zeros = partial(_follow, name, RECIPES[name]), any(RECIPES[name].unanimous)
        if name == ONE_ROW:
            cases.append(_shuffled(draw(Random(ONE_ROW_SEED)), random))
            continue
        case = draw(random)
        while name != TIE and not is_telling(case.counts, case.test, has_zeros):
            case = draw(random)
        cases.append(case)
    return cases


def _split(name: str, records: Sequence[tuple[str, str]], random: Random) -> VotesCase:
    rows = sorted(records, key=lambda _: random.random())
    test = [row for _, row in rows[-SPLITS[name].tests :]]
    return VotesCase(name, "A split of the 1984 records.", rows[: SPLITS[name].rows], test)


def _shuffled(case: VotesCase, random: Random) -> VotesCase:
    """Reorder the rows, and all the votes but the last, which changes no program's answer."""
    order = [*sorted(range(WIDTH - 1), key=lambda _: random.random()), WIDTH - 1]
    training = [(party, "".join(row[n] for n in order)) for party, row in case.training]
    training.sort(key=lambda _: random.random())
    test = ["".join(row[n] for n in order) for row in case.test]
    return replace(case, training=training, test=test)


def _follow(name: str, recipe: VotesRecipe, random: Random) -> VotesCase:
    def vote(leaning: float, unknown: float) -> str:
        if random.random() < unknown:
            return UNKNOWN
        return VOTES[0] if random.random() < leaning else VOTES[1]

    def draw(leanings: Sequence[float], unknown: float = 0) -> str:
        return "".join([vote(leaning, unknown) for leaning in leanings])

    columns = sorted(range(WIDTH), key=lambda _: random.random())
    parties = []
    for rows, unknown, unanimous in zip(recipe.rows, recipe.unknown, recipe.unanimous, strict=True):
        fixed = {columns.pop(): float(random.random() < 0.5) for _ in range(unanimous)}
        leanings, yes, no = (
            [fixed.get(column, low + spread * random.random()) for column in range(WIDTH)]
            for low, spread in [(0.25, 0.5), (1, 0), (0, 0)]
        )
        parties.append([draw(yes), draw(no), *(draw(leanings, unknown) for _ in range(rows - 2))])
    if recipe.mirrored:
        parties[1] = parties[0]
    training = [(party, row) for party, own in zip(PARTIES, parties, strict=True) for row in own]
    training.sort(key=lambda _: random.random())
    test = [draw([0.5] * WIDTH, recipe.unknown_in_test) for _ in range(recipe.tests)]
    if len(test) > 1:  # A row and its opposite meet every zero count.
        test[1] = test[0].translate(str.maketrans(VOTES, VOTES[::-1]))
    return VotesCase(name, recipe.why, training, test)
