"""A discrete model's log scores, with bounds: the weights are ln(for / against)."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Protocol

import numpy as np

from nbexact.fast.blocks import in_threads, pieces
from nbexact.fast.elementary import LOG_ERROR, log_of_fractions
from nbexact.fast.linear import Linear, empty_weights
from nbexact.fast.pairs import PAIR_ERROR, Array, Pair, largest, total_error
from nbexact.fast.rounding import Scores, Tier
from nbexact.fast.rows import Rows, is_dense, products, rows_with, stored, with_values


class EstimateTable(Protocol):
    """Estimates by class and feature, such as `Estimates`."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def logs(self, piece: slice) -> tuple[Pair, Array, float]: ...


class DiscreteBounds:
    """A zero estimate has a finite weight, and a second set of weights gives the power of zero.

    Each table has a sign: 1 for, or −1 against. Only Bernoulli has both.
    """

    def __init__(
        self, priors: Sequence[Fraction], tables: Sequence[tuple[EstimateTable, int]]
    ) -> None:
        classes, width = tables[0][0].shape
        self._is_bernoulli = len(tables) == 2
        self.classes = classes
        weights = Pair(empty_weights(width, classes - 1), empty_weights(width, classes - 1))
        self._first, zeros = np.empty(width), np.zeros((width, classes), np.int8)

        def fill(piece: slice) -> tuple[float, Pair, Array, float]:
            """Fill in weights. Return their error, then Σ ln(1 − θ), its zeros and its error."""
            parts, errors = [], 0.0
            for table, sign in tables:
                logs, zero, error = table.logs(piece)
                parts.append(logs if sign > 0 else logs.scaled(-1))
                errors += 3 * error  # Two classes' errors, and the sum and difference below.
                if zero.any():
                    zeros[piece] += sign * zero.T
            own = sum(parts[1:], parts[0])
            weights[piece] = (own[1:] - own[0]).transposed()
            self._first[piece] = own.high[0]
            if not self._is_bernoulli:
                return errors, Pair(np.zeros((1, classes)), np.zeros((1, classes))), 0, 0.0
            size = np.abs(logs.high).sum(axis=1).max()
            error = logs.high.shape[1] * error + 2 * total_error(width) * size
            return errors, logs.transposed().total()[None], zero.sum(axis=1), error

        filled = in_threads(fill, pieces((classes, width)))
        weight_errors, sums, absent_zeros, sum_errors = zip(*filled, strict=True)
        log_priors = log_of_fractions(np.array(priors))
        bias = log_priors + Pair.joined(list(sums)).total()
        error = 2 * LOG_ERROR * (1 + largest(log_priors.high)) + sum(sum_errors)
        error = 2 * (error + 2 * PAIR_ERROR * largest(bias.high))
        self._linear = Linear(weights, bias[1:] - bias[0], np.max(weight_errors), error)
        self._first_bias = bias.high[0]
        self._zero_weights = zeros.astype(float) if zeros.any() else None
        self._has_zero = zeros.any(axis=1) if zeros.any() else None
        self._zero_bias = ((np.array(priors) == 0) + sum(absent_zeros))[:, None]

        split = Tier(self.split, value_cost=8, row_cost=12 * classes)
        self.for_labels = [Tier(self.rough, value_cost=8, row_cost=8 * classes), split]
        self.for_probabilities = [split, Tier(self.careful, value_cost=8, row_cost=24 * classes)]

    def rough(self, rows: Rows) -> Scores:
        return self.with_zeros(rows, self._linear.rough(rows))

    def split(self, rows: Rows) -> Scores:
        return self.with_zeros(rows, self._linear.split(rows))

    def careful(self, rows: Rows) -> Scores:
        return self.with_zeros(rows, self._linear.careful(rows))

    def joint_logs(self, rows: Rows) -> Array:
        """Return the log scores themselves, in plain doubles, by adding the first class's back."""
        logs = self.with_zeros(rows, self._linear.plain(rows)).logs.high
        return (logs + (rows @ self._first + self._first_bias)).T

    def with_zeros(self, rows: Rows, scores: Scores) -> Scores:
        """Mark a positive power of zero as impossible, and leave a negative one to the kernel."""
        if self._zero_weights is None and not self._zero_bias.any():
            return scores
        powers = self._zero_bias + np.zeros(rows.shape[0])
        if self._zero_weights is not None:
            met = rows_with(rows, self._has_zero)
            if len(met):
                powers[:, met] += self._zero_powers(rows[met])
        scores.logs.high[powers > 0] = -np.inf
        scores.logs.high[~(powers >= 0)] = np.nan
        return scores

    def _zero_powers(self, rows: Rows) -> Array:
        """A power's sign is sure when its terms have one sign, or are small whole numbers."""
        values = stored(rows).astype(float)
        if self._is_bernoulli:
            values[(values != 0) & (values != 1)] = np.nan
        else:
            values[values < 0] = np.nan
        rows = with_values(rows, values)
        if self._is_bernoulli and not is_dense(rows):  # A column stored twice may add up to 2.
            rows = rows.copy()
            rows.sum_duplicates()
            rows.data[rows.data > 1] = np.nan
        return products(rows, self._zero_weights)
