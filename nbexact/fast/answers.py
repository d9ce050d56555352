"""Answer every row: by the cheapest bound that decides it, or else by the kernel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nbexact.errors import UndefinedError
from nbexact.fast import blocks
from nbexact.fast.blocks import BLOCK
from nbexact.fast.discrete import Discrete
from nbexact.fast.gaussian import Gaussian
from nbexact.fast.pairs import Array, Pair
from nbexact.fast.rounding import Scores, Tier, contenders, log_probabilities, probabilities
from nbexact.fast.rows import Rows, distinct, stored
from nbexact.kernel.posterior import Posterior

SMALL = 400
"""The kernel does this many factors in about the time that it takes to build the weights."""

CELLS = 1 << 17
Model = Discrete | Gaussian
Encode = Callable[[Rows], Rows]
"""Checks a block of the input, and turns it into the model's rows."""
Places = Any
"""Some rows of the input: a slice, or an array of their numbers."""
Attempt = Callable[[Scores, Places, bool], Array]
"""Keeps the answers that Scores decide, with more care if so told, and marks the settled rows."""


@dataclass
class Predictions:
    model: Model
    factors: int = 0
    """About how many factors have been asked for. While they are few, only the kernel is used."""
    kernel_rows: int = 0
    """How many rows the bounds have left undecided."""

    def labels(self, X: Rows, encode: Encode) -> Array:
        """Return the index of each row's first class with the greatest score."""
        labels, pending = np.zeros(X.shape[0], np.intp), np.arange(X.shape[0])
        if not self._is_small(X):
            order = np.arange(self.model.classes, dtype=np.float32)
            marks = np.empty((self.model.classes, X.shape[0]), bool)

            def attempt(scores: Scores, places: Places, careful: bool) -> Array:
                own = contenders(scores)
                is_settled = own.sum(axis=0, dtype=np.int32) == 1
                if not is_settled.all():
                    own[self.model.repeats] = False
                    is_settled = own.sum(axis=0, dtype=np.int32) == 1
                    marks[:, places] = own
                labels[places] = order @ own
                return is_settled

            pending = self._through(self.model.bounds.for_labels, attempt, X, encode)
            has_contenders = marks[:, pending].any(axis=0)
            close, pending = pending[has_contenders], pending[~has_contenders]
            if len(close):
                labels[close] = self._play_off(encode(X[close]), marks[:, close])
        for places, posterior in self.posteriors(X, encode, pending):
            labels[places] = posterior.winners[0]
        return labels

    def _play_off(self, rows: Rows, contenders: Array) -> Array:
        """Return each row's winner among its contenders.

        Compare the first with the others, exactly. Keep only those that beat it, and repeat.
        """
        best = contenders.argmax(axis=0)
        step = 1 + BLOCK // 8 * rows.shape[0] // (1 + stored(rows).size)
        while True:
            contenders[best, np.arange(len(best))] = False
            places, rivals = np.nonzero(contenders.T)
            if not len(places):
                return best
            for start in range(0, len(places), step):
                own, rival = places[start : start + step], rivals[start : start + step]
                contenders[rival, own] = self.model.compare(rows[own], rival, best[own]) > 0
            best = np.where(contenders.any(axis=0), contenders.argmax(axis=0), best)

    def probabilities(self, X: Rows, encode: Encode, log: bool) -> Array:
        """Return the doubles nearest to the probabilities, or to their logarithms."""
        classes = self.model.classes
        decide = log_probabilities if log else probabilities
        values = np.empty((X.shape[0], classes))
        decided = np.zeros((classes, X.shape[0]), bool)

        def attempt(scores: Scores, places: Places, careful: bool) -> Array:
            if classes == 1:  # Give the only class an impossible rival.
                rival = Pair(np.full_like(scores.logs.high, -np.inf), scores.logs.low)
                scores = scores._replace(logs=Pair.joined([scores.logs, rival]))
            if scores.errors.shape[1] == 1:  # Scalars are much quicker than arrays of one.
                scores = Scores(scores.logs[:, 0], scores.errors[:, 0])
            nearest, sure = (
                part[:classes].reshape(classes, -1) for part in decide(scores, careful)
            )
            values[places], decided[:, places] = nearest.T, sure
            return sure.all(axis=0)

        pending = np.arange(X.shape[0])
        if not self._is_small(X):
            pending = self._through(self.model.bounds.for_probabilities, attempt, X, encode)
        for places, posterior in self.posteriors(X, encode, pending):
            nearest = posterior.log_double if log else posterior.double
            for index in np.flatnonzero(~decided[:, places].all(axis=1)).tolist():
                values[places, index] = nearest(index)
        return values

    def _through(self, tiers: list[Tier], attempt: Attempt, X: Rows, encode: Encode) -> Array:
        """Give each tier the rows that those before it left, and return the rows left at last."""

        def left_by(tier: Tier, rows: Rows, numbers: Array | None) -> Array:
            def work(group: list[slice]) -> Array:
                scores = [tier.scores(encode(blocks.block(rows, place))) for place in group]
                whole = slice(group[0].start, group[-1].stop)
                places = whole if numbers is None else numbers[whole]
                return attempt(Scores.joined(scores), places, tier is not tiers[0])

            settled = blocks.in_threads(work, self._groups(tier, rows))
            left = np.flatnonzero(~np.concatenate(list(settled)))
            return left if numbers is None else numbers[left]

        pending = left_by(tiers[0], X, None)
        for tier in tiers[1:]:
            if len(pending):
                pending = left_by(tier, X if len(pending) == X.shape[0] else X[pending], pending)
        self.kernel_rows += len(pending)
        return pending

    def _groups(self, tier: Tier, rows: Rows) -> list[list[slice]]:
        """Score rows in blocks, but decide groups of blocks at once.

        Deciding takes many calls to numpy, and at each a thread may wait for the interpreter.
        """
        size, row_cost = 4 * BLOCK // tier.value_cost, 1 + tier.row_cost // tier.value_cost
        places = blocks.places(rows, size, row_cost)
        count = min(len(places), blocks.shares(rows.shape[0] * self.model.classes, CELLS))
        return [
            places[len(places) * n // count : len(places) * (n + 1) // count] for n in range(count)
        ]

    def posteriors(self, X: Rows, encode: Encode, rows: Array) -> Iterator[tuple[Array, Posterior]]:
        """Yield the kernel's answer for each different one of these rows, with its places."""
        if not len(rows):
            return
        different, kinds = distinct(encode(X[rows]))
        groups = np.split(rows[np.argsort(kinds, kind="stable")], np.cumsum(np.bincount(kinds)))
        for row, places in zip(different, groups, strict=False):
            try:
                yield places, Posterior(self.model.scores(row))
            except UndefinedError as error:
                raise UndefinedError(f"row {places[0]} of X has no posterior: {error}") from None

    def _is_small(self, X: Rows) -> bool:
        self.factors += self.model.classes * (stored(X).size + X.shape[0] * self.model.row_size)
        return bool(self.factors <= SMALL)
