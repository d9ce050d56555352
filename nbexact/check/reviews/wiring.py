"""Is each function handed what the earlier one returned?"""

from collections import Counter
from enum import Enum, auto

import numpy as np

from nbexact.check.finding import Finding
from nbexact.check.reviews.decode_results import Array, Data, DataConventions
from nbexact.check.reviews.mistakes import REUSED, SWAPPED
from nbexact.check.reviews.stages import TRAIN
from nbexact.check.reviews.training import is_log, near, readings
from nbexact.check.reviews.verdicts import PASSED, unjudged, wrong

TRAINING_PART, TEST_PART = 0, 1
NAMES = ("Xtrain and ytrain", "Xtest and ytest")


class Origin(Enum):
    """How the data that a function received relate to loadData's."""

    SAME = auto()
    OTHER_PART = auto()
    CLIPPED = auto()
    UNKNOWN = auto()


class Wiring:
    """What loadData and the training functions returned in one run."""

    def __init__(self, loaded: list[Data], conventions: DataConventions, tolerance: float) -> None:
        self._loaded, self._conventions, self._tolerance = loaded, conventions, tolerance
        self.thetas: dict[str, list[Array]] = {model: [] for model in TRAIN}
        """By model, from the call on the handout's data first."""
        self._clipping_is_charged = False

    def of_data(self, data: Data, part: int, model: str = "multinomial") -> Finding:
        """Counts that were overwritten in place cost only the first stage that gets them."""
        origin = self._origin(data, part, only_presence=model == "bernoulli")
        if origin is Origin.OTHER_PART:
            return wrong(f"It was given {NAMES[1 - part]}, not {NAMES[part]}.", explained=True)
        if origin is Origin.UNKNOWN:
            return unjudged(f"It was given other data than loadData's {NAMES[part]}.")
        if origin is Origin.CLIPPED and not self._clipping_is_charged:
            self._clipping_is_charged = True
            return wrong("The counts were cut to 0 or 1 before it got them.", explained=True)
        return PASSED

    def _origin(self, data: Data, part: int, only_presence: bool) -> Origin:
        def rows(data: Data, clipped: bool) -> Counter[tuple[bool, bytes]]:
            table = (data.counts > 0).astype(float) if clipped else data.counts
            labels = data.is_positive(self._conventions)
            return Counter(zip(labels, map(np.ndarray.tobytes, table), strict=True))

        if not self._loaded:
            return Origin.SAME
        loaded, other = self._loaded[part], self._loaded[1 - part]
        if loaded.counts.shape[1] != data.counts.shape[1] or loaded.keys != data.keys:
            return Origin.SAME if len(loaded.labels) == len(data.labels) else Origin.UNKNOWN
        received = rows(data, only_presence)
        if received == rows(loaded, only_presence):
            return Origin.SAME
        if received == rows(other, only_presence):
            return Origin.OTHER_PART
        return Origin.CLIPPED if received == rows(loaded, clipped=True) else Origin.UNKNOWN

    def is_main(self, theta: Array) -> bool:
        """Whether it is what either training function made of the handout's data."""
        return any(self._is_same(theta, own[0]) for own in self.thetas.values() if own)

    def of_theta(self, model: str, pairs: list[Array]) -> tuple[Array, Finding]:
        """Return the probabilities that a test function got, and whether they are its model's.

        `pairs` are the ways to find two thetas among its arguments.
        """
        [other] = TRAIN.keys() - {model}
        message = f"It was not given what {TRAIN[model]} returned."
        reused = wrong(message, (REUSED,) if model == "bernoulli" else (), explained=True)
        sources = [(theta, PASSED) for theta in self.thetas[model]]
        sources += [(theta[::-1], wrong(message, (SWAPPED,))) for theta in self.thetas[model]]
        for source, finding in sources:
            for pair in pairs:
                if self._is_same(pair, source):
                    is_log_of_source = is_log(pair) and not is_log(source)
                    return readings(source if is_log_of_source else pair)[0], finding
        theta = readings(pairs[0])[0]
        if any(self._comes_from(other, vector) for vector in pairs[0]):
            return theta, reused
        if all(self._comes_from(model, vector) for vector in pairs[0]):  # One of them twice.
            return theta, wrong(message, explained=True)
        if self.thetas[model]:
            return theta, unjudged(message)
        return theta, PASSED

    def _comes_from(self, model: str, vector: Array) -> bool:
        return any(self._is_same(vector, own) for pair in self.thetas[model] for own in pair)

    def _is_same(self, one: Array, other: Array) -> bool:
        return any(
            np.array_equal(a, b, equal_nan=True) or near(a, b, self._tolerance)
            for a in readings(one)
            for b in readings(other)
        )
