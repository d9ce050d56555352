"""The Gaussian model, from exact means and variances."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np

from nbexact.fast.estimates import first_equal
from nbexact.fast.gaussian_bounds import GaussianBounds
from nbexact.fast.gaussian_long import Ratios
from nbexact.fast.gaussian_pair import Gap
from nbexact.fast.pairs import Array
from nbexact.fast.rows import Rows, distinct
from nbexact.kernel import models
from nbexact.kernel.posterior import compare
from nbexact.kernel.score import Score

_PAIRS_KEPT = 64


class Gaussian:
    def __init__(self, priors: Sequence[Fraction], means: Ratios, variances: Ratios) -> None:
        self.classes, self.row_size = means.above.shape
        self._priors, self._means, self._variances = priors, means, variances
        self._pair = lru_cache(_PAIRS_KEPT)(self._only)

    @cached_property
    def _kernel(self) -> models.Gaussian:
        return models.Gaussian(self._priors, self._means.fractions(), self._variances.fractions())

    def scores(self, row: models.SparseRow) -> list[Score]:
        return self._kernel.scores([row.get(feature, 0) for feature in range(self.row_size)])

    def _differ(self, a: Array, b: Array) -> Array:
        return self._means.differ(a, b) | self._variances.differ(a, b)

    def compare(self, rows: Rows, a: Array, b: Array) -> Array:
        """Return the sign of score a − score b, for two possible classes a row."""
        signs, pairs = np.zeros(len(rows), np.int64), a * self.classes + b
        order = np.argsort(pairs)
        for places in np.split(order, 1 + np.flatnonzero(np.diff(pairs[order]))):
            features, both = self._pair(int(a[places[0]]), int(b[places[0]]))
            signs[places] = both._signs(rows[places][:, features])
        return signs

    def _only(self, a: int, b: int) -> tuple[Array, Gaussian]:
        """Return the features in which two classes differ, and the model of just those."""
        features = self._differ(a, b)
        tables = (
            Ratios(above[[a, b]][:, features], below[[a, b]])
            for above, below in (self._means, self._variances)
        )
        return features, Gaussian([self._priors[a], self._priors[b]], *tables)

    def _signs(self, rows: Rows) -> Array:
        """Compare the only two classes."""
        signs = self._gap.signs(rows)
        close = np.flatnonzero(signs == 0)
        if len(close):
            signs[close] = self._by_kernel(rows[close])
        return signs

    def _by_kernel(self, rows: Rows) -> Array:
        different, kinds = distinct(rows)
        return np.array([compare(*self.scores(row)) for row in different])[kinds]

    @cached_property
    def _gap(self) -> Gap:
        return Gap(self._priors[0] / self._priors[1], self._means, self._variances)

    @cached_property
    def repeats(self) -> Array:
        """Mark the classes that always tie with an earlier one."""
        keys = zip(self._priors, map(np.ndarray.tobytes, self.bounds.means), strict=True)
        firsts, classes = first_equal(keys), np.arange(self.classes)
        suspects = classes[firsts != classes]
        return np.isin(classes, suspects[~self._differ(suspects, firsts[suspects]).any(axis=1)])

    @cached_property
    def bounds(self) -> GaussianBounds:
        """A feature in which all the classes agree cancels, so it is left out."""
        differ = self._differ(slice(None), 0).any(axis=0)
        features = np.flatnonzero(differ) if differ.any() else np.arange(1)
        with np.errstate(all="ignore"):
            return GaussianBounds(self._priors, self._means, self._variances, features)
