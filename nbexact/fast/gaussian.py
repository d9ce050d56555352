"""The Gaussian model, from exact means and variances."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from nbexact.fast.estimates import first_equal
from nbexact.fast.gaussian_bounds import GaussianBounds
from nbexact.fast.gaussian_long import Ratios
from nbexact.fast.pairs import Array
from nbexact.fast.rows import Rows, distinct
from nbexact.kernel import models
from nbexact.kernel.posterior import compare
from nbexact.kernel.score import Score


class Gaussian:
    def __init__(self, priors: Sequence[Fraction], means: Ratios, variances: Ratios) -> None:
        self.classes, self.row_size = means.above.shape
        self._priors, self._means, self._variances = priors, means, variances

    @cached_property
    def _kernel(self) -> models.Gaussian:
        return models.Gaussian(self._priors, self._means.fractions(), self._variances.fractions())

    def scores(self, row: models.SparseRow) -> list[Score]:
        return self._kernel.scores([row.get(feature, 0) for feature in range(self.row_size)])

    def _differ(self, a: Array, b: Array) -> Array:
        return self._means.differ(a, b) | self._variances.differ(a, b)

    def compare(self, rows: Rows, a: Array, b: Array) -> Array:
        """Return the sign of score a − score b, for two possible classes a row."""
        long = self.bounds.long
        gaps = long.of(rows, a) - long.of(rows, b)
        signs = (gaps > 2 * long.error).astype(int) - (gaps < -2 * long.error)
        close = np.flatnonzero(signs == 0)
        if len(close):
            signs[close] = self._by_kernel(rows[close], a[close], b[close])
        return signs

    def _by_kernel(self, rows: Rows, a: Array, b: Array) -> Array:
        """Use only the features in which the two classes differ."""
        signs, pairs = np.zeros(len(rows), np.int64), a * self.classes + b
        order = np.argsort(pairs)
        for places in np.split(order, 1 + np.flatnonzero(np.diff(pairs[order]))):
            pair = [a[places[0]], b[places[0]]]
            features = self._differ(*pair)
            tables = (
                Ratios(above[pair][:, features], below[pair])
                for above, below in (self._means, self._variances)
            )
            both = Gaussian([self._priors[index] for index in pair], *tables)
            different, kinds = distinct(rows[places][:, features])
            signs[places] = np.array([compare(*both.scores(row)) for row in different])[kinds]
        return signs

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
