"""Cut a failing input down while it still fails."""

from collections.abc import Callable, Sequence
from math import inf
from time import monotonic


class Budget:
    """A number of trials and a time. Without a time, the result is the same on every machine."""

    def __init__(self, trials: int, seconds: float = inf) -> None:
        self._trials, self._deadline = trials, monotonic() + seconds

    def spend(self) -> bool:
        self._trials -= 1
        return self._trials >= 0 and monotonic() < self._deadline


def shrink[Item](
    items: Sequence[Item], fails: Callable[[list[Item]], bool], budget: Budget
) -> list[Item]:
    """Drop halves, then quarters, down to single items, keeping each cut that still fails.

    >>> shrink(range(100), lambda kept: {17, 60} <= {*kept}, Budget(100))
    [17, 60]
    """
    kept, size = list(items), len(items)
    while size:
        size, start = (size + 1) // 2, 0
        while start < len(kept):
            if not budget.spend():
                return kept
            trial = kept[:start] + kept[start + size :]
            if fails(trial):
                kept = trial
            else:
                start += size
        if size == 1:
            break
        size = min(size, len(kept))
    return kept
