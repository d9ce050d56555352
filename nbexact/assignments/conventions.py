"""What other programs compute for a table of categories. golden/table holds their real output."""

from fractions import Fraction
from operator import itemgetter
from typing import NamedTuple

from nbexact.assignments.categorical import (
    Counts,
    Rules,
    class_rows,
    distinct_values,
    known_values,
)

HALF = Fraction(1, 2)


class Convention(NamedTuple):
    rules: Rules
    summary: str
    refuses_unseen: bool = False
    """Whether a value that training never saw is an error."""


def _values_and_unknown(counts: Counts, label: int, feature: int) -> int:
    known = sum(known_values(counts, other, feature) for other in range(len(counts.classes)))
    return distinct_values(counts, label, feature) + (known < sum(counts.rows))


CONVENTIONS = {
    "plain": Convention(Rules(), "uses relative frequencies, with no smoothing"),
    "laplace": Convention(Rules(added=1), "adds 1 to every count but the prior's"),
    "nltk": Convention(
        Rules(class_rows, added=HALF, values=_values_and_unknown, prior_added=HALF, tie=max),
        "adds 1/2 to every count, the prior's too, and trains on unknown as one more value",
    ),
    "e1071": Convention(
        Rules(zero=lambda *_: 1000, zero_over_zero=False, skips_unseen=True),
        "replaces a probability of zero with 1/1000, and leaves out a value that it never saw",
    ),
    "weka": Convention(
        Rules(added=1, prior_added=1, tie=itemgetter(0)),
        "adds 1 to every count, the prior's too",
        refuses_unseen=True,
    ),
}
