"""Choose which of a function's calls to judge.

A program may call a function many times, to cross-validate or to try other words. The calls that
count are those that come nearest to the handout's, in its words and in its reviews.
"""

from typing import NamedTuple

import numpy as np

from nbexact.check.reviews.decode_results import Data, DataConventions, datasets
from nbexact.check.reviews.trace import Call

MOST_READ = 400
"""Of a function's calls, the first and the last so many are looked at."""


class Given(NamedTuple):
    """A call, and the data that it received."""

    call: Call
    data: Data | None
    assumed: bool
    """Whether its arguments could not be read, so that loadData's results are taken for them."""
    nearness: tuple[bool, ...]


def ranked(
    calls: list[Call], loaded: Data | None, shape: tuple[int, int], conventions: DataConventions
) -> list[Given]:
    """Return the calls that ended, the nearest to that many reviews and words first."""
    ended = [call for call in calls if call.failure or call.returned]
    del ended[MOST_READ:-MOST_READ]
    wanted_rows, wanted_words = shape

    def read(call: Call) -> Given:
        found = datasets(call.arguments, conventions)
        found.sort(key=lambda data: len(data.labels) != wanted_rows)
        data = _without_additions(found[0], loaded) if found else loaded
        rows, words = data.counts.shape if data else (0, 0)
        is_read = bool(found)
        has_the_words = is_read and words == wanted_words
        nearness = (has_the_words, rows == wanted_rows, is_read, call.returned)
        return Given(call, data, assumed=not is_read, nearness=nearness)

    return sorted(map(read, ended), key=lambda given: given.nearness, reverse=True)


def _without_additions(data: Data, loaded: Data | None) -> Data:
    """Leave out the columns, such as scores, that a program has added to loadData's table."""
    if not loaded or data.counts.shape[1] <= loaded.counts.shape[1]:
        return data
    counts = data.counts[:, : loaded.counts.shape[1]]
    return data._replace(counts=counts) if np.array_equal(counts, loaded.counts) else data


def nearest(calls: list[Given]) -> list[Given]:
    return [given for given in calls if given.nearness == calls[0].nearness]
