"""The handout's output for many rows: the kernel's integers, remembered for runs of votes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat
from math import prod
from operator import itemgetter, mul

from nbexact.assignments.categorical import UNKNOWN, Classifier, Memo
from nbexact.assignments.votes.model import VOTES
from nbexact.kernel.score import Rational

RUN = 8
"""Votes in a run. There are only 3^8 such runs, so they soon repeat."""
MAX_WIDTH = 1024
"""A running product takes quadratic time, so wider rows are left to the kernel's product tree."""


def handout_output(classifier: Classifier, blocks: Iterable[Sequence[str]]) -> Iterator[str]:
    """Yield the lines of output for each block of test rows."""
    wide = len(classifier.counts.features) > MAX_WIDTH
    answer = partial(_by_kernel, classifier) if wide else _by_runs(classifier)
    for rows in blocks:
        distinct = list(dict.fromkeys(rows))
        lines = dict(zip(distinct, answer(distinct), strict=True))
        yield "".join(map(lines.__getitem__, rows))


def _by_kernel(classifier: Classifier, rows: list[str]) -> Iterator[str]:
    for posterior in map(classifier.posterior, rows):
        winner = classifier.choose(posterior.winners)
        yield f"{classifier.counts.classes[winner]},{posterior.double(winner)!r}\n"


def _cross_multiplied(first: Rational, second: Rational) -> tuple[int, int]:
    return first.numerator * second.denominator, second.numerator * first.denominator


def _by_runs(classifier: Classifier) -> Callable[[list[str]], list[str]]:
    """Keep two integers in proportion to the parties' scores. int / int rounds correctly."""
    weights = [
        {UNKNOWN: (1, 1)} | {vote: _cross_multiplied(own[vote], other[vote]) for vote in VOTES}
        for own, other in zip(*classifier.model.theta, strict=True)
    ]
    priors = _cross_multiplied(*classifier.model.priors)

    def product(start: int, run: str) -> tuple[int, ...]:
        pairs = [weights[position][vote] for position, vote in enumerate(run, start)]
        return tuple(map(prod, zip(*pairs, strict=True)))

    runs = [(slice(i, i + RUN), Memo(partial(product, i))) for i in range(0, len(weights), RUN)]

    def answer(rows: list[str]) -> list[str]:
        scores: list[Iterator[int]] = [repeat(prior) for prior in priors]
        for span, memo in runs:
            pairs = [memo[row[span]] for row in rows]
            scores = [map(mul, own, map(itemgetter(i), pairs)) for i, own in enumerate(scores)]
        return [
            f"democrat,{democrat / (democrat + republican)!r}\n"
            if democrat > republican
            else f"republican,{republican / (democrat + republican)!r}\n"
            for democrat, republican in zip(*scores, strict=True)
        ]

    return answer
