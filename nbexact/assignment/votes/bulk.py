"""The handout's output for many rows: the kernel's integers, remembered for runs of votes."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import filterfalse
from math import prod
from operator import ge, gt, itemgetter, mul, truediv

from nbexact.assignment.votes.model import VOTES
from nbexact.kernel.score import Rational, multiply_out
from nbexact.model.classifier import Classifier
from nbexact.model.counts import UNKNOWN
from nbexact.model.features import Memo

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
    wide = len(classifier.features) > MAX_WIDTH
    weigh = partial(_by_kernel, classifier) if wide else _by_runs(classifier)
    first, second = classifier.classes
    first_wins = ge if classifier.choose([0, 1]) == 0 else gt
    lines: dict[str, str] = {}
    for rows in blocks:
        if len(lines) > MOST_REMEMBERED:
            lines = {}
        distinct = list(dict.fromkeys(filterfalse(lines.__contains__, rows)))
        for row, (a, b) in zip(distinct, weigh(distinct), strict=True):
            if first_wins(a, b):
                lines[row] = f"{first},{number(a, a + b)}\n"
            else:
                lines[row] = f"{second},{number(b, a + b)}\n"
        yield "".join(map(lines.__getitem__, rows))


def _by_kernel(classifier: Classifier, rows: list[str]) -> Weights:
    scores = map(classifier.scores, rows)
    return (multiply_out(own, sys.maxsize) or () for own in scores)


def _cross_multiplied(first: Rational, second: Rational) -> tuple[int, int]:
    return first.numerator * second.denominator, second.numerator * first.denominator


def _by_runs(classifier: Classifier) -> Callable[[list[str]], Weights]:
    weights = [
        {UNKNOWN: (1, 1)} | {vote: _cross_multiplied(own[vote], other[vote]) for vote in VOTES}
        for own, other in zip(*classifier.categorical.theta, strict=True)
    ]
    priors = _cross_multiplied(*classifier.categorical.priors)

    def product(start: int, run: str) -> tuple[int, ...]:
        pairs = [weights[position][vote] for position, vote in enumerate(run, start)]
        if start == 0:
            pairs.append(priors)
        return tuple(map(prod, zip(*pairs, strict=True)))

    runs = [(slice(i, i + RUN), Memo(partial(product, i))) for i in range(0, len(weights), RUN)]

    def weigh(rows: list[str]) -> Weights:
        scores: list[Iterator[int]] = []
        for span, memo in runs:
            pairs = [memo[row[span]] for row in rows]
            parts = [map(itemgetter(party), pairs) for party in (0, 1)]
            if scores:
                scores = [
                    map(mul, so_far, part) for so_far, part in zip(scores, parts, strict=True)
                ]
            else:
                scores = [*parts]
        return zip(*scores, strict=True)

    return weigh
