"""The three products, on exact weights, with sums as near as they come to losing a bit."""

import numpy as np
import pytest
from scipy import sparse

from nbexact.fast.linear import _PLANS, Linear
from nbexact.fast.pairs import Pair
from tests.estimators.oracle import fractions
from tests.fast.test_arithmetic import pairs, values

RANDOM = np.random.default_rng(0)
NEARLY_ONE = RANDOM.uniform(0.97, 1, (20, 16))
ROWS = {
    **{f"whole, near {n}": np.rint(NEARLY_ONE * n / 16) for n in (2**15 - 2**12, 2**15, 2**16)},
    "whole at first": np.vstack([np.ones((9, 16)), NEARLY_ONE]),
    "fractional": NEARLY_ONE,
    "of both signs": np.rint(NEARLY_ONE * 2**16) * np.repeat([1, -1], 8),
    "beyond doubles": RANDOM.integers(2**53, 2**54, (20, 1)) * (np.arange(16) == 0),
}


def assert_within_bound(scores, rows, weights, bias):
    """Every row is scored. With two classes, the one gap has both their errors."""
    assert np.isfinite(scores.logs.high).all() and np.isfinite(scores.errors).all()
    found = values(Pair(*np.broadcast_arrays(scores.logs.high, scores.logs.low))[1])
    errors = abs(found - (rows @ values(weights) + values(bias))[:, 0])
    assert (errors <= 2 * scores.errors[0]).all()


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.parametrize("size", [2.0**-30, 2.0**30])
@pytest.mark.parametrize("bias", [0, 2**12, 2**40])
def test_bounds_hold(name, size, bias):
    weights, bias = pairs(NEARLY_ONE[:1].T * size), pairs(NEARLY_ONE[0, :1] * size * bias)
    linear, rows = Linear(weights, bias, 0, 0), ROWS[name]
    for scores in linear.rough(rows), linear.split(rows), linear.careful(sparse.csr_array(rows)):
        assert_within_bound(scores, fractions(rows), weights, bias)


@pytest.mark.parametrize("plan", _PLANS)
@pytest.mark.parametrize("name", ROWS)
def test_every_plan_keeps_its_bound(name, plan, monkeypatch):
    monkeypatch.setattr(Linear, "_cheapest_plan", lambda *_: plan)
    weights, bias = pairs(NEARLY_ONE[:1].T), pairs(NEARLY_ONE[0, :1])
    scores = Linear(weights, bias, 0, 0).split(ROWS[name])
    assert_within_bound(scores, fractions(ROWS[name]), weights, bias)


@pytest.mark.parametrize("size", [1, -1, 1e-44, 1e-200, 1e30])
def test_many_classes_are_scored_within_their_bound(size):
    weights, bias = pairs(RANDOM.normal(size=(16, 9))), pairs(np.zeros(9))
    scores = Linear(weights, bias, 0, 0).rough(sparse.csr_array(NEARLY_ONE * size))
    errors = fractions(scores.logs.high[1:]) - (fractions(NEARLY_ONE * size) @ values(weights)).T
    assert (abs(errors) <= scores.errors).all() and np.isfinite(scores.errors).all()


def test_an_odd_value_spoils_no_other_row():
    weights, bias = pairs(NEARLY_ONE[:1].T), pairs(np.ones(1))
    rows = np.vstack([NEARLY_ONE, np.eye(1, 16) * 1e300])
    scores = Linear(weights, bias, 0, 0).split(rows)
    assert_within_bound(scores, fractions(rows), weights, bias)
    assert scores.errors[0, :-1].max() < 2.0**-64


def test_a_long_row_beside_a_short_one():
    weights, bias = pairs(RANDOM.uniform(0.97, 1, (500, 1))), pairs(np.ones(1))
    rows = np.vstack([np.eye(1, 500), RANDOM.random((5, 500))])
    scores = Linear(weights, bias, 0, 0).split(sparse.csr_array(rows))
    assert_within_bound(scores, fractions(rows), weights, bias)
