"""Choose which of a function's calls to judge.

A program may call a function many times, to cross-validate or to try other words. The calls that
count are those that come nearest to the handout's, in its words and in its reviews.
"""

from typing import NamedTuple

from nbexact.check.reviews.trace import Call
from nbexact.check.reviews.values import Data, Style, datasets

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
    calls: list[Call], loaded: Data | None, shape: tuple[int, int], style: Style
) -> list[Given]:
    """Return the calls that ended, the nearest to that many reviews and words first."""
    ended = [call for call in calls if call.failure or call.returned]
    ended[MOST_READ:-MOST_READ] = []

    def read(call: Call) -> Given:
        found = sorted(datasets(call.arguments, style), key=lambda d: len(d.labels) != shape[0])
        data = found[0] if found else loaded
        rows, words = data.counts.shape if data else (0, 0)
        is_read = bool(found)
        nearness = is_read and words == shape[1], rows == shape[0], is_read, call.returned
        return Given(call, data, not is_read, nearness)

    return sorted(map(read, ended), key=lambda given: given.nearness, reverse=True)


def nearest(calls: list[Given]) -> list[Given]:
    return [given for given in calls if given.nearness == calls[0].nearness]
