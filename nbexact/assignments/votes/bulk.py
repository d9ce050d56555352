"""The handout's output for many rows: the kernel's integers, remembered for runs of votes."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import filterfalse
from math import prod
from operator import itemgetter, mul, truediv

from nbexact.assignments.categorical import UNKNOWN, Classifier, Memo
from nbexact.assignments.votes.model import VOTES
from nbexact.kernel.score import Rational, multiply_out

RUN = 8
"""Votes in a run. There are only 3^8 such runs, so they soon repeat."""
MOST_REMEMBERED = 1 << 17
"""Whole rows repeat too, so their lines are kept."""
MAX_WIDTH = 1024
"""A running product takes quadratic time, so wider rows are left to the kernel's product tree."""

Weights = Iterable[Sequence[int]]
"""For each row, two integers in proportion to the parties' scores."""
Number = Callable[[int, int], object]
"""Writes a probability, given its numerator and denominator."""


def handout_output(
    classifier: Classifier, blocks: Iterable[Sequence[str]], number: Number = truediv
) -> Iterator[str]:
    """Yield the lines for each block of test rows. By default, int / int rounds correctly."""
    wide = len(classifier.counts.features) > MAX_WIDTH
    weigh = partial(_by_kernel, classifier) if wide else _by_runs(classifier)
    lines: dict[str, str] = {}
    for rows in blocks:
        if len(lines) > MOST_REMEMBERED:
            lines = {}
        distinct = list(dict.fromkeys(filterfalse(lines.__contains__, rows)))
        lines |= {
            row: f"democrat,{number(democrat, democrat + republican)}\n"
            if democrat > republican
            else f"republican,{number(republican, democrat + republican)}\n"
            for row, (democrat, republican) in zip(distinct, weigh(distinct), strict=True)
        }
        yield "".join(map(lines.__getitem__, rows))


def _by_kernel(classifier: Classifier, rows: list[str]) -> Weights:
    scores = (classifier.model.scores(classifier.observed(row)) for row in rows)
    return (multiply_out(own, sys.maxsize) or () for own in scores)


def _cross_multiplied(first: Rational, second: Rational) -> tuple[int, int]:
    return first.numerator * second.denominator, second.numerator * first.denominator


def _by_runs(classifier: Classifier) -> Callable[[list[str]], Weights]:
    weights = [
        {UNKNOWN: (1, 1)} | {vote: _cross_multiplied(own[vote], other[vote]) for vote in VOTES}
        for own, other in zip(*classifier.model.theta, strict=True)
    ]
    priors = _cross_multiplied(*classifier.model.priors)

    def product(start: int, run: str) -> tuple[int, ...]:
        pairs = [weights[position][vote] for position, vote in enumerate(run, start)]
        return tuple(map(prod, zip(*pairs, (1, 1) if start else priors, strict=True)))

    runs = [(slice(i, i + RUN), Memo(partial(product, i))) for i in range(0, len(weights), RUN)]

    def weigh(rows: list[str]) -> Weights:
        scores: list[Iterator[int]] = []
        for span, memo in runs:
            pairs = [memo[row[span]] for row in rows]
            parts = [map(itemgetter(party), pairs) for party in (0, 1)]
            scores = [*map(partial(map, mul), scores, parts)] if scores else [*parts]
        return zip(*scores, strict=True)

    return weigh
