"""The settings of a model, with their defaults. They are the [model] keys of an assignment file."""

from collections.abc import Mapping
from typing import NamedTuple

from nbexact.kernel.score import Rational


class Rules(NamedTuple):
    """P(value | class) = (matches + alpha) / (denominator + alpha · values).

    Where a setting names a total, it is one of `features.TOTALS`.
    """

    alpha: Rational = 1
    denominator: str = "known-values"
    values: str | int = "all"
    zero: Rational | str | None = None
    """What a likelihood of zero becomes: a number, or "1/" and a total."""
    zero_over_zero: bool = True
    """Whether that goes for 0/0 too."""
    unseen: str = "skip"
    prior: str | Mapping[str, Rational] = "share"
    prior_alpha: Rational = 0
    variance: str = "n"
    variance_added: Rational = 0
    variance_smoothing: Rational = 0
    variance_floor: Rational = 0
    tie: str = "first"


WORDS = {
    "denominator": ("known-values", "class-rows"),
    "values": ("all", "per-class", "with-unknown"),
    "zero": ("1/rows",),
    "unseen": ("skip", "zero-count", "bucket", "error"),
    "prior": ("share", "uniform"),
    "variance": ("n", "n-1"),
    "tie": ("first", "last", "first-met"),
}
"""The words that a file may give for a setting. One that is not here is a flag or a number."""
