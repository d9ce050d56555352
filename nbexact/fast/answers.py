"""Answer every row: by the cheapest bound that decides it, or else by the kernel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from nbexact.errors import UndefinedError
from nbexact.fast.discrete import Discrete
from nbexact.fast.gaussian import Gaussian
from nbexact.fast.pairs import Array, Pair
from nbexact.fast.rounding import Scores, contenders, log_probabilities, probabilities
from nbexact.fast.rows import BLOCK, Rows, distinct, in_blocks, stored
from nbexact.kernel.posterior import Posterior

SMALL = 400
"""The kernel does this many factors in about the time that it takes to build the weights."""

Model = Discrete | Gaussian
Encode = Callable[[Rows], Rows]
"""Checks a block of the input, and turns it into the model's rows."""


@dataclass
class Answers:
    model: Model
    factors: int = 0
    """About how many factors have been asked for. While they are few, only the kernel is used."""
    kernel_rows: int = 0
    """How many rows the bounds have left undecided."""

    def labels(self, X: Rows, encode: Encode) -> Array:
        """Return the index of each row's first class with the greatest score."""
        labels, pending = np.zeros(X.shape[0], np.intp), np.arange(X.shape[0])
        if not self._is_small(X):
            bounds, order = self.model.bounds, np.arange(self.model.classes, dtype=float)

            def attempt(block: Rows, places: slice) -> Array:
                marks = contenders(bounds.rough(encode(block)))
                labels[places] = order @ marks
                return marks.sum(axis=0) == 1

            cost = 4 * len(order) + bounds.row_cost // 2
            pending = pending[~np.concatenate(list(in_blocks(attempt, X, BLOCK // 2, cost)))]
            if len(pending):
                rows = encode(X[pending])
                closer = in_blocks(lambda b, _: contenders(bounds.split(b)), rows, BLOCK, 2 * cost)
                marks = np.hstack(list(closer))
                labels[pending] = self._play_off(rows, marks)
                self.kernel_rows += int((marks.sum(axis=0) != 1).sum())
                pending = pending[~marks.any(axis=0)]
        for places, posterior in self.posteriors(X, encode, pending):
            labels[places] = posterior.winners[0]
        return labels

    def _play_off(self, rows: Rows, contenders: Array) -> Array:
        """Let each contender in turn challenge the best so far, exactly."""
        best = contenders.argmax(axis=0)
        for challenger in np.flatnonzero(contenders.any(axis=1)).tolist():
            challenged = contenders[challenger] & (best < challenger)
            for holder in np.unique(best[challenged]).tolist():
                places = np.flatnonzero(challenged & (best == holder))
                best[places[self.model.compare(rows[places], challenger, holder) > 0]] = challenger
        return best

    def probabilities(self, X: Rows, encode: Encode, log: bool) -> Array:
        """Return the doubles nearest to the probabilities, or to their logarithms."""
        model = self.model
        decide = log_probabilities if log else probabilities
        values = np.empty((X.shape[0], model.classes))
        decided = np.zeros(values.shape, bool)

        def attempt(block: Rows, places: slice | Array, careful: bool) -> Array:
            scores = (model.bounds.careful if careful else model.bounds.split)(encode(block))
            if model.classes == 1:  # Give the only class an impossible rival.
                rival = Pair(np.full_like(scores.logs.high, -np.inf), scores.logs.low)
                scores = scores._replace(logs=Pair.joined([scores.logs, rival]))
            if block.shape[0] == 1:  # Scalars are much quicker than arrays of one.
                scores = Scores(scores.logs[:, 0], scores.error[0], scores.slope)
            nearest, sure = (part[: model.classes] for part in decide(scores, careful))
            values[places], decided[places] = nearest.T, sure.T
            return np.atleast_1d(sure.all(axis=0))

        pending = np.arange(X.shape[0])
        if not self._is_small(X):
            cost = 12 * model.classes + model.bounds.row_cost
            blocks = in_blocks(lambda block, place: attempt(block, place, False), X, BLOCK, cost)
            pending = pending[~np.concatenate(list(blocks))]
            if len(pending):
                rows = X[pending]
                cost = 24 * model.classes * model.bounds.careful_terms(rows)
                blocks = in_blocks(lambda b, at: attempt(b, pending[at], True), rows, BLOCK, cost)
                pending = pending[~np.concatenate(list(blocks))]
            self.kernel_rows += len(pending)
        for places, posterior in self.posteriors(X, encode, pending):
            nearest = posterior.log_double if log else posterior.double
            for index in np.flatnonzero(~decided[places].all(axis=0)).tolist():
                values[places, index] = nearest(index)
        return values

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
