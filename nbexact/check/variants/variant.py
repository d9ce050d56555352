"""A variant is a name and some changes: to the file's settings, or to habits that no file sets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from nbexact.assignment.settings import KEYS
from nbexact.cases.case import Changes
from nbexact.kernel.score import Rational
from nbexact.model.estimate import Estimate
from nbexact.model.features import Counted
from nbexact.model.rules import Rules

type CountsByValue = Mapping[Any, Rational]
type Log = Callable[[Any], Any]
"""The natural logarithm, of a float or of an array."""


def log_of_power(log: Log, theta: Any, count: Any) -> Any:
    return count * log(theta)


def log_once(log: Log, theta: Any, count: Any = 1) -> Any:
    return log(theta)


class Habits(NamedTuple):
    """What a program can do differently that no setting describes. The defaults are right.

    The fields from `prior_power` on change no likelihood. DECIDING relies on that order.
    """

    only_in: str | None = None
    """"training" or "test", if only that data is read with the changed settings."""
    recount: Callable[[CountsByValue, int, int], CountsByValue] | None = None
    """A categorical column's tally, from the right one, the class's rows and all rows."""
    reread: Callable[[Any, Any], Any] | None = None
    """A test value as it is understood, given the feature."""
    recount_last: Callable[[CountsByValue, int, int], CountsByValue] | None = None
    reread_last: Callable[[Any, Any], Any] | None = None
    """The same for the last column alone."""
    pooled: bool = False
    reestimate: Callable[[Estimate, Counted, int], Estimate] | None = None
    """A likelihood, from the right one, its feature and its class."""
    term: Callable[[Log, Any, Any], Any] | None = None
    """What a value or a word adds to the score, given its θ and its count."""
    absent_term: Callable[[Log, Any], Any] | None = None
    """What an absent word adds, given 1 − θ."""
    counted_scale: float = 1
    """Multiplies those two, and not a density."""
    unknown_is_zero: bool = False
    """Whether an unknown measurement counts as 0."""
    pooled_variance: bool = False
    density: tuple[float, float, float] = (1, 1, 2)
    """a, b and k in e^(−(x − μ)²/(k·v^b)) / √(2π·v^a), for the variance v."""

    prior_power: Callable[[float], float] = lambda terms: 1
    prior_is_logged: bool = True
    log_scale: float = 1
    underflows: bool = False
    shares_underflow: bool = False
    """Whether logarithms are undone with nothing taken off them first."""
    nan_label: int | None = None
    """If it is set, any θ of zero makes every score NaN, and this class is then printed."""
    normalised: bool = True
    printed_class: int | None = None
    printed_log_scale: float = 1

    def terms(self, is_presence: bool) -> tuple[Any, Any]:
        """Return the terms for a word that is present and for one that is absent, if it has one."""
        if is_presence:
            return self.term or log_once, self.absent_term or log_once
        return self.term or log_of_power, self.absent_term


COUNTING = frozenset([*KEYS["text"], "kind", "gaussian", "categorical", "unseen"])
"""The changes for which the data must be read again."""
DECIDING = frozenset(
    ["prior", "prior_alpha", "tie", *Habits._fields[Habits._fields.index("prior_power") :]]
)
"""The changes that leave every likelihood as it is."""


class Same(NamedTuple):
    """Stands for the value of another setting."""

    key: str


@dataclass(frozen=True, eq=False)
class Variant:
    mistakes: tuple[str, ...]
    reading: str
    changes: Changes
    """Those of the reading and of the mistakes together."""

    @cached_property
    def counting(self) -> Changes:
        return frozendict({k: v for k, v in self.changes.items() if k in COUNTING})

    @cached_property
    def estimating(self) -> Changes:
        return frozendict({k: v for k, v in self.changes.items() if k not in DECIDING})

    @cached_property
    def habits(self) -> Habits:
        return Habits(**{k: v for k, v in self.changes.items() if k in Habits._fields})

    def rules(self, right: Rules) -> Rules:
        changed = {
            key: getattr(right, value.key) if isinstance(value, Same) else value
            for key, value in self.changes.items()
            if key in Rules._fields
        }
        return right._replace(**changed)


class Task(NamedTuple):
    """What decides which mistakes a program can make."""

    rules: Rules
    kinds: frozenset[str]
    """Of the features."""
    classes: Sequence[str] = ()
    text: Mapping[str, Any] | None = None
    """The [text] settings, if the data is text."""
    has_unknown: bool = False
    has_declared: bool = False
    """Whether some column's values are declared, and so may be absent from training."""
    width: int = 1
    is_votes: bool = False
    is_estimator: bool = False

    @property
    def settings(self) -> dict[str, Any]:
        """The value of every key that a variant can change."""
        return {**self.rules._asdict(), **(self.text or {})}

    def has(self, *kinds: str) -> bool:
        return not self.kinds.isdisjoint(kinds)
