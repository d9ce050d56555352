import math
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal, localcontext
from fractions import Fraction
from unittest.mock import patch

import mpmath
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from nbexact.errors import LimitError, UndefinedError
from nbexact.kernel import posterior as module
from nbexact.kernel.posterior import Posterior, compare, nearest_double
from nbexact.kernel.score import ONE, Score
from tests import textbook

values = st.builds(Fraction, st.integers(0, 12), st.integers(1, 12))
products = st.lists(st.tuples(values, st.integers(0, 3) | st.integers(0, 900)), max_size=4)
positive = values.filter(bool)
roots = st.lists(st.tuples(positive, st.fractions(-40, 40, max_denominator=6)), max_size=3)
shifted = st.tuples(roots, st.just(0) | st.fractions(-900, 900, max_denominator=1000))
both_ways = pytest.mark.parametrize("small_bits", [module.SMALL_BITS, -1], ids=["ints", "bounds"])


def of(*weights):
    return Posterior([ONE.times([(weight, 1)]) for weight in weights])


def exact_value(number):
    return Fraction(int(number.man)) * Fraction(2) ** int(number.exp)


@both_ways
@given(classes=st.lists(products, min_size=1, max_size=4), digits=st.integers(1, 60))
def test_rational_scores_agree_with_plain_fractions(small_bits, classes, digits):
    joint = [math.prod(value**power for value, power in own) for own in classes]
    assume(any(joint))
    with patch.object(module, "SMALL_BITS", small_bits):
        posterior = Posterior([ONE.times(own) for own in classes])
        assert posterior.winners == [i for i, own in enumerate(joint) if own == max(joint)]
        assert posterior.is_rational
        for index, exact in enumerate(textbook.normalised(joint)):
            assert textbook.is_nearest_double(posterior.double(index), exact)
            assert textbook.is_nearest_decimal(posterior.digits(index, digits), exact, digits)
            assert abs(exact_value(posterior.mpf(index, 200)) - exact) <= exact / 2**200
            assert posterior.fraction(index) == exact


@given(st.lists(shifted, min_size=2, max_size=4))
def test_roots_and_exponentials_agree_with_decimal(classes):
    posterior = Posterior([Score({}, shift).times(own) for own, shift in classes])
    with localcontext(textbook.WIDE):
        logs = [
            textbook.decimal(shift)
            + sum(textbook.decimal(v).ln() * textbook.decimal(n) for v, n in own)
            for own, shift in classes
        ]
        near = Decimal("1e-90")
        assert posterior.winners == [i for i, own in enumerate(logs) if max(logs) - own < near]
        for index, close in enumerate(textbook.from_logs(logs)):
            assert abs(Decimal(posterior.digits(index, 70)) - close) <= close * Decimal("5.1e-70")
            assert posterior.double(index) == float(close)
            odds = sum((own - logs[index]).exp() for i, own in enumerate(logs) if i != index)
            assert posterior.log_double(index) == float(-odds if odds < 1e-60 else close.ln())


@both_ways
@given(st.floats(0, 0.99) | st.floats(0, 1e-307), st.sampled_from([-1, 0, 1]), st.integers(1, 9000))
def test_halfway_between_doubles(small_bits, double, side, closeness):
    unit = Fraction(math.ulp(double))
    exact = Fraction(double) + unit / 2 + side * unit / 3**closeness
    with patch.object(module, "SMALL_BITS", small_bits):
        assert textbook.is_nearest_double(of(exact, 1 - exact).double(0), exact)


@both_ways
@pytest.mark.parametrize(
    ("exact", "digits", "text"),
    [
        (Fraction(1, 8), 2, "0.12"),
        (Fraction(3, 8), 2, "0.38"),
        (Fraction(1, 2), 4, "0.5000"),
        (Fraction(9995, 10000), 3, "1.00"),
        (Fraction(99, 100), 1, "1"),
        (Fraction(1, 10**4), 2, "0.00010"),
        (Fraction(1, 10**5), 1, "1e-05"),
        (Fraction(25, 10**400), 1, "2e-399"),
    ],
)
def test_digits_round_halfway_to_even_and_keep_zeros(small_bits, exact, digits, text):
    with patch.object(module, "SMALL_BITS", small_bits):
        assert of(exact, 1 - exact).digits(0, digits) == text


def test_digits_are_limited():
    assert of(1, 2).digits(0, 10_000) == "0." + "3" * 10_000
    for digits in (0, 10_001):
        with pytest.raises(LimitError, match="1 to 10,000 digits"):
            of(1, 2).digits(0, digits)


def test_nearest_double_at_both_ends_of_the_range():
    assert [nearest_double(n, 1, -1075) for n in (1, 2, 3)] == [0, 5e-324, 1e-323]
    assert nearest_double(1, 1, -(10**30)) == 0
    assert nearest_double(1, 1, 1023) == 2.0**1023
    assert [nearest_double(n, 1, 10**30) for n in (1, -1)] == [math.inf, -math.inf]
    assert nearest_double(3**5000, 3**4999, 2) == 12
    assert nearest_double(1 << 5000, 1, -5001) == nearest_double(1, 1 << 5000, 4999) == 0.5


def test_a_tie_of_huge_unlike_powers_is_found_by_algebra():
    n = 10**15
    posterior = Posterior([Score({6: n, 35: n}), Score({10: n, 21: n}), Score({209: n})])
    assert posterior.winners == [0, 1]
    assert Posterior([Score({4: n}), Score({2: 2 * n}), Score({2: 2 * n + 1})]).fraction(2) == 0.5


def test_a_margin_far_below_the_first_precision_is_decided():
    above, below = Score({2**900 + 1: Fraction(1, 3)}), Score({2: 300})
    assert (compare(above, below), compare(below, above)) == (1, -1)
    assert Posterior([below, above]).winners == [1]
    assert compare(Score({}, Fraction(1, 10**300)), ONE) == 1
    assert [compare(Score({n: 1}), Score({3: 1})) for n in (2, 3, 4)] == [-1, 0, 1]


def test_only_a_perfect_root_is_rational():
    assert Posterior([Score({9: Fraction(1, 2)}), ONE]).fraction(0) == Fraction(3, 4)
    for score in (Score({8: Fraction(1, 2)}), Score({}, 1)):
        posterior = Posterior([score, ONE])
        assert not posterior.is_rational
        with pytest.raises(UndefinedError, match="irrational"):
            posterior.fraction(0)


def test_a_fraction_beyond_the_limit_is_refused_but_still_rounds():
    posterior = Posterior([Score({3: 10**9}), Score({2: 10**9})])
    with pytest.raises(LimitError, match="1,048,576 bits"):
        posterior.fraction(0)
    assert (posterior.double(0), posterior.double(1)) == (1, 0)
    assert posterior.digits(1, 5) == "8.7967e-176091260"  # 10^9 · log10(2/3) = -176091259.055681


def test_a_probability_too_small_to_write_out_has_digits_and_a_logarithm():
    posterior = Posterior([Score({}, -(10**18)), ONE])
    assert (
        posterior.digits(0, 4) == "2.233e-434294481903251828"
    )  # log10(e) = 0.434294481903251827651
    assert [posterior.log_double(index) for index in (0, 1)] == [-1e18, 0]


def test_a_logarithm_beside_a_boundary_that_shows_only_when_factors_cancel():
    # √16 = √4 · √4, so the gap is exactly the shift, which lies halfway between two doubles.
    half, odd = Fraction(-1, 2), 3 * 60_000_001**2
    posterior = Posterior([Score({16: half}, Fraction(-odd, 8)), Score({4: 2 * half})])
    assert posterior.log_double(0) == -(odd + 1) / 8


def test_a_logarithm_just_past_a_rounding_boundary():
    # -(2^53 + 1) is halfway between doubles, and the odds push the value a little below it.
    assert Posterior([Score({}, -(2**53 + 1)), ONE]).log_double(0) == -(2.0**53 + 2)


def test_an_impossible_class():
    posterior = of(0, 3)
    assert (posterior.double(0), posterior.digits(0, 5), posterior.mpf(0, 10)) == (0, "0", 0)
    assert [posterior.log_double(index) for index in (0, 1)] == [-math.inf, 0]


def test_no_posterior_exists():
    with pytest.raises(UndefinedError, match="every class"):
        of(0, 0)
    with pytest.raises(UndefinedError, match="infinite"):
        Posterior([ONE.times([(0, -1)]), ONE])


def test_rounding_stops_at_the_limit_of_precision():
    halfway = Score({2**54 - 1: 1}, Fraction(1, 2**2000)), Score({2**54 + 1: 1})
    assert Posterior(halfway).double(1) == 0.5
    with patch.object(module, "MAX_PRECISION", 512), pytest.raises(LimitError, match="512 bits"):
        Posterior([Score({}, Fraction(1, 2**2000)), Score({7: 1})]).digits(0, 2)


def test_threads_do_not_share_a_precision():
    scores, before = [Score({2: Fraction(1, 2)}), ONE], mpmath.mp.prec
    with ThreadPoolExecutor(4) as pool:
        texts = list(pool.map(lambda n: Posterior(scores).digits(0, n), [5, 100] * 10))
    exact = textbook.WIDE.subtract(2, textbook.WIDE.sqrt(2))
    assert all(textbook.is_nearest_decimal(text, exact, len(text) - 2) for text in texts)
    assert mpmath.mp.prec == before


@both_ways
@given(st.integers(10**11, 10**40), st.integers(-1, 1), st.integers(1, 10**6))
def test_neighbours_too_close_for_a_rough_logarithm(small_bits, number, step, power):
    with patch.object(module, "SMALL_BITS", small_bits):
        for n in (1, power):
            assert compare(Score({number + step: n}), Score({number: n})) == step


def test_one_irrational_power_among_whole_ones():
    assert not Posterior([ONE, Score({2: 1, 3: Fraction(1, 2)})]).is_rational


def test_the_rounding_functions_scale_by_the_exponent():
    assert nearest_double(1, 4) == 0.25
    assert [module.nearest_decimal(3, 2, exponent, 5) for exponent in (-2, 2)] == [0.375, 6]


def test_the_precision_may_reach_its_limit_but_not_pass_it():
    assert module.doubled(2**17) == 2**18
    with pytest.raises(LimitError):
        module.doubled(2**18)
