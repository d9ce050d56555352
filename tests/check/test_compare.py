import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbexact.check.compare import Answer, Expected, Judgement, Tolerance, judge
from nbexact.check.expected import factors_loss
from nbexact.check.lines import Shape, Slot, read_number
from nbexact.check.outputs import tolerance_for
from nbexact.check.shrink import Budget, shrink

SHAPE = Shape([Slot("class"), ",", Slot("probability")], [], ["a"])

CLEAR = Expected("a", {"a": 0.75, "b": 0.25}, loss=1e-12)
NEAR = Expected("a", {"a": 0.5 + 1e-13, "b": 0.5 - 1e-13}, loss=1e-12)
CLOSE = Expected("a", {"a": 0.5 + 2**-31, "b": 0.5 - 2**-31}, loss=1e-12)
SURE = Expected("a", {"a": 1.0, "b": 1e-200}, loss=1e-12)


@pytest.mark.parametrize(
    ("expected", "label", "given", "kind"),
    [
        (CLEAR, "a", [0.75], "exact"),
        (CLEAR, "a", [0.75, 0.25], "exact"),
        (CLEAR, "a", [0.75 + 7e-13], "last-digits"),
        (CLEAR, "a", [0.75 + 8e-13], "error"),
        (CLEAR, "a", [0.75 + 7e-13, 0.25 + 2e-13], "last-digits"),
        (CLEAR, "a", [0.75 - 7e-13, 0.25 + 7e-13], "error"),
        (CLEAR, "a", [0.0], "underflow"),
        (CLEAR, "a", [0.0, 0.0], "underflow"),
        (CLEAR, "a", [1.0, 1.0], "sum"),
        (CLEAR, "a", [0.5, 0.0], "sum"),
        (SURE._replace(probabilities={"a": 1.0, "b": 2e-308}), "a", [1.0, 0.0], "last-digits"),
        (CLEAR, "b", [0.1, 0.1], "sum"),
        (CLEAR, "a", [math.inf], "nan"),
        (CLEAR, "b", [0.75, math.nan], "nan"),
        (CLEAR, "b", [0.75, 0.25], "wrong-label"),
        (CLEAR, "other", [0.75, 0.25], "wrong-label"),
        (CLEAR._replace(loss=1), "a", [0.75, 0.2503], "sum"),
        (CLEAR._replace(loss=1), "a", [0.75, 0.25015], "last-digits"),
        (NEAR, "b", [0.5, 0.5], "near-tie"),
        (NEAR, "b", [0.4, 0.6], "error"),
        (NEAR._replace(loss=3e-13), "b", [0.5, 0.5], "wrong-label"),
        (NEAR._replace(firm=True), "b", [0.5, 0.5], "wrong-label"),
        (CLOSE, "b", [*CLOSE.probabilities.values()], "wrong-label"),
        (CLOSE._replace(margin=2**-30), "b", [*CLOSE.probabilities.values()], "near-tie"),
        (SURE, "a", [1.0, 0.0], "underflow"),
        (SURE._replace(probabilities={"a": 1.0, "b": 1e-320}), "a", [1.0, 0.0], "last-digits"),
        (Expected("a", {"a": 1.0}, 0), "a", [0.5], "error"),
    ],
)
def test_what_matters_is_kept_apart_from_rounding(expected, label, given, kind):
    judgement = judge(expected, Answer(label, dict(zip("ab", given, strict=False))), Tolerance())
    assert judgement.kind == kind
    assert judgement.passed == (kind in ("exact", "last-digits", "near-tie"))


def test_a_fixed_tolerance_replaces_the_default():
    def kind(fixed, *given):
        return judge(
            CLEAR, Answer("a", dict(zip("ab", given, strict=False))), Tolerance(fixed)
        ).kind

    assert (kind(0.125, 0.875), kind(0.124, 0.875)) == ("last-digits", "error")
    assert (kind(0, 0.75, 0.25), kind(0, math.nextafter(0.75, 1))) == ("exact", "error")
    assert (kind(0.01, 0.759, 0.259), kind(0.01, 0.761, 0.261)) == ("last-digits", "sum")


def test_the_digits_of_an_unprinted_or_infinite_value():
    assert Tolerance(decimals=2).hidden(0.5) == Tolerance(significant=2).hidden(0.5) == 0
    assert Tolerance(None, 2, 2).hidden(math.inf) == 0.01


def test_the_three_errors():
    judgement = Judgement("error", 0.25, 0.75)
    assert (judgement.absolute, judgement.relative, judgement.ulps) == (0.5, 2, 3 * 2**51)
    assert Judgement("error", 5e-324, -5e-324).ulps == 2
    assert Judgement("error", 2.0, 0.5).ulps == 2**53
    assert [Judgement("error", 0, actual).relative for actual in (0, 1)] == [0, math.inf]
    broken = Judgement("nan", 0.5, math.nan)
    assert broken.absolute == broken.relative == broken.ulps == math.inf


def test_the_worst_fault_is_the_largest_and_the_worst_rounding_is_relative():
    ranked = [
        Judgement("exact", 0.5, 0.5),
        Judgement("last-digits", 0.5, 0.5001),
        Judgement("last-digits", 1e-9, 2e-9),
        Judgement("error", 1e-9, 9e-9),
        Judgement("error", 0.5, 0.6),
        Judgement("wrong-label", 0.5, 0.5),
    ]
    assert sorted(ranked[3:] + ranked[2::-1], key=lambda judgement: judgement.severity) == ranked


@pytest.mark.parametrize(
    ("numbers", "value", "allowed"),
    [
        (["0.5", "0.123457"], 0.5, 1e-6),
        (["0.5"], 0.5, 1e-4),
        (["0.012346", "0.987654"], 0.01, 1e-6),
        (["0.0123457", "0.987654"], 0.9, 1e-6),
        (["1.2346e-30"], 2e-30, 1e-34),
        (["0.000000"], 0, 1e-6),
        (["1/3"], 0.3, 0),
    ],
)
def test_printed_digits_are_judged_over_the_whole_output(numbers, value, allowed):
    outputs = [SHAPE.read(f"a,{number}", 1) for number in numbers]
    found = tolerance_for(outputs, None).allowed(value, 0)
    assert found == pytest.approx(allowed, rel=1e-9, abs=1e-300)


terms = st.lists(st.tuples(st.integers(1, 10**6), st.integers(1, 300)), min_size=1, max_size=40)


@given(terms, st.integers(-3, 3))
def test_a_sound_program_stays_within_the_loss(counts, step):
    total = 10**6 + 9
    classes = [[(Fraction(n + 4 + s, total), power) for n, power in counts] for s in (0, step)]
    logs = [sum(k * (math.log(v * total) - math.log(total)) for v, k in own) for own in classes]
    odds = math.prod((b / a) ** k for (a, k), (b, _) in zip(*classes, strict=True))
    loss = factors_loss(classes)
    assert math.isclose(
        logs[1] - logs[0], math.log(odds.numerator) - math.log(odds.denominator), abs_tol=loss
    )
    assert loss < 1e-8


def test_the_loss_by_hand():
    # Two terms, of which one is zero: 2 · ((2 + 8) · 3 ln 2 + 128 · 4) units.
    loss = factors_loss([[(Fraction(1, 2), -3), (0, 1)], [(1, 1)]])
    assert loss / 2.0**-53 == pytest.approx(2 * (30 * math.log(2) + 512))
    assert factors_loss([[(2, 10**30)]]) == pytest.approx(math.e - 1)


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(["{!r}", "{:.17E}"]))
def test_any_ordinary_spelling_is_read_by_value(value, form):
    assert read_number(form.format(value))[0] == value


@given(st.text("a,01./e-+\n\r _%nif٣\0"), st.integers(0, 2))
def test_any_output_gives_answers_or_a_problem(text, rows):
    printed = SHAPE.read("a," + text, rows)
    assert "expected" in printed.problem or len(printed.lines) == rows


@pytest.mark.parametrize("text", ["", ".", "1_0", "٣", "1/0", "0x1", "1e", "1e" + "9" * 99, "0,5"])
def test_what_is_not_a_number(text):
    assert read_number(text) is None


@given(st.sets(st.integers(0, 60)))
def test_shrinking_finds_the_needed_items(needed):
    assert shrink(range(61), lambda kept: needed <= {*kept}, Budget(999)) == sorted(needed)


def test_shrinking_keeps_to_its_budget():
    tried = []
    assert shrink(range(9), tried.append, Budget(3)) == [*range(9)] and len(tried) == 3
    assert shrink(range(9), lambda kept: True, Budget(99, seconds=0)) == [*range(9)]


@pytest.mark.parametrize(
    ("text", "found"), [("", "it printed nothing"), ("a\n", "the output has 1 line")]
)
def test_a_short_output_is_told_of_the_summary(text, found):
    problem = Shape([Slot("class")], ["done"], ["a"]).read(text, 1).problem
    assert problem == f"{found}; expected 2 lines, ending with one like 'done'"
