"""The known mistakes. Each is advice and a few forms, and a form is a change to the handout."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from math import log
from typing import Any, NamedTuple

from nbexact.kernel.score import Rational
from nbexact.model.counts import UNKNOWN

Tally = Mapping[str, Rational]
Form = Mapping[str, Any]
"""Fields of Rules and of Habits, with the values that they take instead."""


class Habits(NamedTuple):
    """What a program can do differently that is not a rule of estimation."""

    recount: Callable[[Tally, int, int], Tally] | None = None
    """A column's tally, from the right one, the class's rows and all rows."""
    reread: Callable[[str], str] | None = None
    """The test row as it is understood."""
    recount_last: Callable[[Tally, int, int], Tally] | None = None
    reread_last: Callable[[str], str] | None = None
    """The same for the last vote alone."""
    pooled: bool = False
    prior_power: Callable[[int], int] = lambda votes: 1
    log_scale: float = 1
    normalised: bool = True
    printed_class: int | None = None


class Mistake(NamedTuple):
    advice: str
    forms: Sequence[Form]


def _third_value(tally: Tally, rows: int, all_rows: int) -> Tally:
    return {**tally, UNKNOWN: rows - sum(tally.values())}


def _rest_are_no(tally: Tally, rows: int, all_rows: int) -> Tally:
    return {"y": tally["y"], "n": rows - tally["y"]}


def _one_minus_smoothed(tally: Tally, rows: int, all_rows: int) -> Tally:
    """P(n) = 1 − P(y), taken after a zero P(y) has become 1/(all rows)."""
    return _rest_are_no({"y": tally["y"] or Fraction(rows, all_rows)}, rows, all_rows)


_ONE_MINUS: Form = {"recount": _one_minus_smoothed, "denominator": "class-rows"}
_NO_IN_TRAINING: list[Form] = [{"recount": _rest_are_no}, _ONE_MINUS, {**_ONE_MINUS, "zero": None}]
_NO_IN_TEST: Form = {"reread": lambda row: row.replace(UNKNOWN, "n")}

MISTAKES = {
    "laplace": Mistake(
        "You add one to every count. The handout smooths only zero counts: they become "
        "1/(training rows), and every other count stays as it is.",
        [
            {"alpha": 1, "values": values, "zero": None, "prior_alpha": prior}
            for values in [2, 1, 3, 0, 16, "rows"]
            for prior in (0, 1)
        ],
    ),
    "unknown-as-value": Mistake(
        "You treat ? as a third kind of vote. Do not count it in training, and leave its term out "
        "of the product in testing.",
        [{"recount": _third_value}],
    ),
    "unknown-as-no": Mistake(
        "You count ? as n, which P(n) = 1 - P(y) does too. Count y and n separately, and leave a ? "
        "out of both.",
        [*_NO_IN_TRAINING, *({**form, **_NO_IN_TEST} for form in [*_NO_IN_TRAINING, {}])],
    ),
    "uniform-prior": Mistake(
        "You leave out the prior. Start each party's product with its share of the training rows.",
        [{"prior_power": lambda votes: 0}],
    ),
    "prior-per-vote": Mistake(
        "You multiply by the prior for every vote. It belongs in the product once.",
        [{"prior_power": lambda votes: votes + 1}, {"prior_power": lambda votes: votes}],
    ),
    "unnormalised": Mistake(
        "You print the joint probability. Divide it by the sum of both parties' products.",
        [{"normalised": False}],
    ),
    "votes-pooled": Mistake(
        "You count y and n over all the columns together. Each vote needs its own counts.",
        [
            {"pooled": True, "denominator": by}
            for by in ("known-values", "class-cells", "class-rows")
        ],
    ),
    "no-smoothing": Mistake(
        "You leave zero counts at zero, so one unseen vote rules a party out. Use "
        "1/(training rows) for that term.",
        [{"zero": None}],
    ),
    "smoothing-by-class": Mistake(
        "You turn a zero count into 1/(that party's rows). The handout asks for "
        "1/(all training rows).",
        [{"zero": "1/class-rows"}, {"zero": "1/known-values", "denominator": "known-values"}],
    ),
    "smoothing-by-votes": Mistake(
        "You turn a zero count into 1/(all votes). Divide by the number of training rows instead.",
        [{"zero": "1/cells"}, {"zero": "1/known-cells"}],
    ),
    "prior-by-votes": Mistake(
        "Your prior is the party's share of the votes cast. It should be its share of the "
        "training rows.",
        [{"prior": "known-cells"}],
    ),
    "joint-denominator": Mistake(
        "You divide counts by all the training rows, which gives P(vote, party). Divide by that "
        "party's rows to get P(vote | party).",
        [{"denominator": "rows"}],
    ),
    "tie-to-democrat": Mistake(
        "You print democrat on an exact tie. The handout asks for republican, so choose democrat "
        "only when it is strictly likelier.",
        [{"tie": "first"}],
    ),
    "democrat-probability": Mistake(
        "You print P(democrat) whichever party wins. Print the probability of the party you name.",
        [{"printed_class": 0}],
    ),
    "last-vote-lost": Mistake(
        "Your last vote is lost or misread, most often because the line end stays on it. Strip "
        "each line before you split it, and loop over all the votes.",
        [
            {"reread_last": lambda vote: UNKNOWN},
            {"reread_last": lambda vote: "n"},
            {"recount_last": _third_value},
            {"recount_last": lambda *_: {"y": 0, "n": 0}, "denominator": "class-rows"},
        ],
    ),
    "log-base-mismatch": Mistake(
        "You take logarithms in one base and undo them in another. Pair log with exp, and log10 "
        "with 10 to the power.",
        [{"log_scale": log(base) ** sign} for sign in (-1, 1) for base in (10, 2)],
    ),
}
