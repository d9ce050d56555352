"""The mistakes that no setting describes, each as a small function for a field of `Habits`."""

from fractions import Fraction
from typing import Any

from nbexact.check.variants.variant import CountsByValue, Log
from nbexact.model.counts import BUCKET
from nbexact.model.estimate import Estimate
from nbexact.model.features import Counted

_WORDS_FOR_NO = {"n", "no", "0", "false", "f"}

# Tallies


def _no(values: CountsByValue) -> Any:
    """Return the value that means no: one that is spelt so, or else the last that is known."""
    last_known = None
    for value in values:
        if str(value).lower() in _WORDS_FOR_NO:
            return value
        if value is not None:
            last_known = value
    return last_known


def unknown_counted(tally: CountsByValue, rows: int, all_rows: int) -> CountsByValue:
    return {**tally, None: rows - sum(tally.values())}


def nothing_counted(tally: CountsByValue, rows: int, all_rows: int) -> CountsByValue:
    return dict.fromkeys(tally, 0)


def rest_are_no(tally: CountsByValue, rows: int, all_rows: int) -> CountsByValue:
    no = _no(tally)
    return {**tally, no: rows - sum(count for value, count in tally.items() if value != no)}


def one_minus_smoothed(tally: CountsByValue, rows: int, all_rows: int) -> CountsByValue:
    """P(no) = 1 − P(yes), taken after a zero P(yes) has become 1/(all rows)."""
    smoothed = {value: count or Fraction(rows, all_rows) for value, count in tally.items()}
    return rest_are_no(smoothed, rows, all_rows)


# Test values


def lost(feature: Counted, value: Any) -> None:
    return None


def always_no(feature: Counted, value: Any) -> Any:
    return _no(feature.vocabulary)


def unknown_is_no(feature: Counted, value: Any) -> Any:
    return _no(feature.vocabulary) if value is None else value


def without_bucket(feature: Counted, value: Any) -> Any:
    if isinstance(value, dict):
        return {word: count for word, count in value.items() if word != BUCKET}
    return value if value in feature.vocabulary else None


# Estimates


def none_added(estimate: Estimate, feature: Counted, label: int) -> Estimate:
    return estimate._replace(added=0)


def zero_skipped(estimate: Estimate, feature: Counted, label: int) -> Estimate:
    return estimate if estimate.matches and not estimate.note else Estimate(1, 1)


def smoothed_over(size: int, estimate: Estimate, feature: Counted, label: int) -> Estimate:
    return estimate._replace(added_to_total=estimate.added * size)


def smoothed_over_more(more: int, estimate: Estimate, feature: Counted, label: int) -> Estimate:
    return estimate._replace(added_to_total=estimate.added_to_total + estimate.added * more)


def smoothed_over_words(estimate: Estimate, feature: Counted, label: int) -> Estimate:
    return smoothed_over(len(feature.vocabulary), estimate, feature, label)


def size_added(estimate: Estimate, feature: Counted, label: int) -> Estimate:
    """The denominator gets V, not α · V."""
    return estimate._replace(added_to_total=feature.totals[label][1])


def over_class_rows(estimate: Estimate, feature: Counted, label: int) -> Estimate:
    return estimate._replace(total=feature.counts.rows[label])


def over_all_classes(estimate: Estimate, feature: Counted, label: int) -> Estimate:
    return estimate._replace(total=sum(feature.totals[other][0] for other in feature.labels))


# Terms of the score


def constant(value: float, terms: float) -> float:
    return value


def nothing(log: Log, theta: Any) -> Any:
    return 0 * theta


def one(log: Log, theta: Any) -> Any:
    return 0 * theta + 1


def itself(log: Log, theta: Any, count: Any = 1) -> Any:
    return theta


def times_count(log: Log, theta: Any, count: Any) -> Any:
    return theta * count


def power(log: Log, theta: Any, count: Any) -> Any:
    return theta**count


def log_of_product(log: Log, theta: Any, count: Any) -> Any:
    return log(theta * count)


def log_of_zero(log: Log, rest: Any) -> Any:
    return log(0 * rest)


def one_minus_log(log: Log, rest: Any) -> Any:
    return 1 - log(1 - rest)


def floored(log: Log, theta: Any, count: Any = 1) -> Any:
    return log(theta + 1e-9)
