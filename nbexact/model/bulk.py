"""Many rows at once: each feature's estimates and column go to `fast`, as tables of numbers."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import repeat
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from nbexact.errors import UndefinedError
from nbexact.fast.mixed import Decided, Levels, Part, decide_parts, discrete_part, gaussian_part
from nbexact.fast.pairs import Array
from nbexact.fast.rows import compressed
from nbexact.model.classifier import Classifier
from nbexact.model.examples import Cells, CountColumns, Documents, Examples, Numbers
from nbexact.model.features import Categories, Measurement, WordCounts, WordPresence

_LONGEST_BITS = 104
"""A Pair holds an integer of this length exactly."""


class _Unsuited(Exception):
    """The numbers are of a kind that only the kernel takes."""


def decide(classifier: Classifier, examples: Examples) -> Decided | None:
    """Return None if only the kernel can answer, or can say which row has no answer."""
    try:
        return decide_parts(list(_parts(classifier, examples)), len(examples.places))
    except UndefinedError, _Unsuited:
        return None


def _parts(classifier: Classifier, examples: Examples) -> Iterator[Part]:
    pairs: list[tuple[Any, Any]] = list(zip(classifier.features, examples.columns, strict=True))
    categorical = [(f, column) for f, column in pairs if isinstance(f, Categories)]
    yield _categories(classifier.categorical.priors, categorical, len(examples.places))
    for feature, column in pairs:
        if isinstance(feature, WordCounts):
            yield _words(feature, column)
    measured = [(f, column) for f, column in pairs if isinstance(f, Measurement)]
    if complete := [(f, column) for f, column in measured if not column.gaps]:
        yield _measurements(complete)
    for feature, column in measured:
        if column.gaps:
            part = _measurements([(feature, column)])
            yield part._replace(left_out=np.array(sorted(column.gaps)))


def _categories(
    priors: Sequence[Fraction], pairs: list[tuple[Categories, Cells]], count: int
) -> Part:
    """Each value that occurs has a column. The first column is 1, for a term that is left out."""
    theta = [[Fraction(1)] * len(priors)]
    codes = np.zeros((max(len(pairs), 1), count), np.int32)
    for own, (feature, cells) in zip(codes, pairs, strict=False):
        numbers = []
        for value in map(feature.observed, cells.meanings):
            if value is None:
                numbers.append(0)
            else:
                numbers.append(len(theta))
                theta.append([by_value[value] for by_value in feature.theta])
        own[:] = np.take(numbers, cells.codes)
    starts = np.arange(0, codes.size + 1, len(codes))
    rows = compressed(csr_array, np.ones(codes.size, bool), codes.T.ravel(), starts, len(theta))
    values = np.array(theta).T
    levels = Levels(values.ravel(), np.arange(values.size).reshape(values.shape))
    return discrete_part(priors, levels, None, rows)


def _words(feature: WordCounts, column: Documents | CountColumns) -> Part:
    """One more column stands for the words outside the vocabulary."""
    numbers = {word: number for number, word in enumerate(feature.vocabulary)}
    is_presence = isinstance(feature, WordPresence)
    rows = _word_rows(column, numbers, is_presence)
    has_others = bool((rows.indices == len(numbers)).any())
    if has_others and feature.rules.unseen == "error":
        raise _Unsuited
    counts_others = has_others and feature.rules.unseen == "zero-count"
    tallies: list[Array] = []
    for tally in feature.column.tallies:
        if not all(type(count) is int for count in set(tally.values())):
            raise _Unsuited
        counts = np.zeros(len(numbers), np.int64)
        counts[list(map(numbers.__getitem__, tally))] = list(tally.values())
        tallies.append(counts)

    def levels(matches: Callable[[int], Array], other: Callable[[int], Fraction]) -> Levels:
        values: list[Fraction] = []
        places = []
        for label in feature.labels:
            different, own = np.unique(matches(label), return_inverse=True)
            places.append(len(values) + np.append(own, len(different)))
            values += [feature.estimate(label, count).value for count in different.tolist()]
            values.append(other(label))
        return Levels(np.array(values), np.array(places))

    one = Fraction(1)

    def other_words(label: int) -> Fraction:
        return feature.estimate(label, 0).value if counts_others else one

    theta = levels(tallies.__getitem__, other_words)
    absent = None
    if is_presence:
        absent = levels(lambda label: feature.total(label) - tallies[label], lambda _: one)
    return discrete_part([one] * len(tallies), theta, absent, rows)


def _word_rows(column: Documents | CountColumns, numbers: dict[Any, int], once: bool) -> Any:
    if isinstance(column, CountColumns):
        columns = column.columns.values()
        if any(own.unit != 1 or max(own.integers) >> 62 for own in columns):
            raise _Unsuited
        counts = np.array([own.integers for own in columns])
        return csr_array(np.pad(counts.T, [(0, 0), (0, 1)]))
    found: list[int] = []
    ends = [0]
    for tokens in column.tokens:
        found += map(numbers.get, set(tokens) if once else tokens, repeat(len(numbers)))
        ends.append(len(found))
    indices, starts = np.fromiter(found, np.int32, len(found)), np.array(ends)
    return compressed(csr_array, np.ones(len(indices), bool), indices, starts, len(numbers) + 1)


def _measurements(pairs: list[tuple[Measurement, Numbers]]) -> Part:
    """Measure each column in its own unit, so that the values are integers."""
    try:
        rows = np.array([own.integers for _, own in pairs], np.int64).T
    except OverflowError:
        rows = np.array([list(map(int, own.integers)) for _, own in pairs], object).T
        if int(max(rows.max(), -rows.min())).bit_length() > _LONGEST_BITS:
            raise _Unsuited from None
    means = [[normal.mean * own.unit for normal in f.normals] for f, own in pairs]
    variances = [[normal.variance * own.unit**2 for normal in f.normals] for f, own in pairs]
    return gaussian_part(np.array(means).T, np.array(variances).T, rows)
