"""The fast path equals the kernel and the oracle bit for bit, and each of its bounds holds."""

from fractions import Fraction
from operator import add, sub

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from nbexact import estimators
from nbexact.errors import UndefinedError
from nbexact.fast import answers
from nbexact.fast.rounding import DEEPEST
from tests.estimators import oracle

NAMES = estimators.__all__
VALUES = {
    "ties": lambda random, shape: random.integers(0, 2, shape),
    "counts": lambda random, shape: random.poisson(2, shape),
    "long": lambda random, shape: random.integers(0, 1500, shape),
    "near ties": lambda random, shape: 10**15 + random.integers(0, 3, shape),
    "beyond a 64-bit sum": lambda random, shape: random.integers(2**62, 2**63, shape),
    "unsigned": lambda random, shape: random.integers(0, 2**64, shape, np.uint64),
    "fractional": lambda random, shape: random.random(shape) * (random.random(shape) < 0.7),
    "float32": lambda random, shape: random.exponential(30, shape).astype(np.float32),
    "any size": lambda random, shape: 10 ** random.uniform(-12, 6, shape),
    "often constant": lambda random, shape: random.choice([0.1, 0.1, 0.1, 1.3], shape),
    "a fill value": lambda random, shape: random.choice([1e20, 1e300, *random.random(12)], shape),
    "tiny": lambda random, shape: random.random(shape) * 1e-310,
}


def problem(name, seed):
    random = np.random.default_rng(seed)
    classes, width = random.choice([1, 2, 2, 3, 4, 6]), random.integers(1, 7)
    kinds = ["ties", "counts"] if name == "CategoricalNB" else list(VALUES)
    train, test = (VALUES[kind] for kind in random.choice(kinds, 2))
    y = np.arange(classes * random.integers(1, 4)) % classes
    X, rows = train(random, (len(y), width)), random.choice([train, test])(random, (4, width))
    if name == "CategoricalNB":
        rows = np.minimum(rows, X.max(axis=0))
    weights = [None, None, random.random(len(y)), 1 + random.integers(0, 2**62, len(y)), y + 0.0]
    weights.insert(0, 10 ** random.uniform(-200, 0, len(y)))
    weights = weights[random.integers(5 + (classes > 1))]
    options = {"alpha": random.choice([1, 1, 0, 0.1, Fraction(1, 3), 1e-300, 1e20])}
    if name == "GaussianNB":
        options = {"var_smoothing": random.choice([1e-9, 1e-9, 1e-70, 1e-300, 0, 1, 1e40])}
    model = getattr(estimators, name)(**options).fit(X, y, weights)
    is_sparse = name not in ("CategoricalNB", "GaussianNB") and seed % 2
    shown = sparse.csr_array(rows) if is_sparse else rows
    return model, oracle.train(name, X, y, weights, **options), rows, shown


def bits(model, rows, small):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(answers, "SMALL", small)
        methods = model.predict, model.predict_proba, model.predict_log_proba
        return [repr(method(rows).tolist()) for method in methods]


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=settings().max_examples // 2)
@given(seed=st.integers(0, 2**32))
def test_fast_path_and_kernel_give_the_oracles_bits(name, seed):
    model, scores, rows, shown = problem(name, seed)
    try:
        expected = [oracle.answers(scores(row)) for row in rows]
    except oracle.Undefined:
        for method in model.predict, model.predict_proba, model.predict_log_proba:
            with pytest.MonkeyPatch.context() as patch, pytest.raises(UndefinedError):
                patch.setattr(answers, "SMALL", 0)
                method(shown)
        return
    fast = bits(model, shown, small=0)
    assert fast == [repr(list(column)) for column in zip(*expected, strict=True)]
    assert fast == bits(model, shown, small=10**9)
    assert bits(model, shown[[0]], small=0) == [repr([value]) for value in expected[0]]


def rows_within_bounds(name, seed):
    """Return how many rows have an answer, and how many of them each tier scored."""
    model, scores, rows, shown = problem(name, seed)
    try:
        truths = [oracle.log_scores(scores(row)) for row in rows]
    except oracle.Undefined:
        return 0, 0, 0, 0, 0
    fast, counts = model._answers.model.bounds, [len(rows)]
    for tier in fast.rough, fast.split, fast.careful, fast.for_probabilities[-1].scores:
        with np.errstate(all="ignore"):
            logs, errors = tier(model._encode(shown))
        highs, lows, errors = (part.T for part in np.broadcast_arrays(logs.high, logs.low, errors))
        known = np.flatnonzero((~np.isnan(highs) & np.isfinite(errors)).all(axis=1))
        counts.append(len(known))
        for row in known:
            assert [log == -np.inf for log in truths[row]] == np.isinf(highs[row]).tolist()
            deepest = np.flatnonzero(highs[row] == float(DEEPEST))
            assert all(truths[row][index] - max(truths[row]) < DEEPEST for index in deepest)
            possible = np.setdiff1d(np.flatnonzero(np.isfinite(highs[row])), deepest)
            misses = [
                oracle.mp.fadd(highs[row, i], lows[row, i]) - truths[row][i] for i in possible
            ]
            own = errors[row, possible].tolist()
            assert max(map(sub, misses, own)) <= min(map(add, misses, own))
    return counts


@pytest.mark.parametrize("name", NAMES)
def test_every_bound_holds(name):
    """Scores are up to a constant, so one constant must lie within every class's bound."""
    seeds = range(settings().max_examples // 2)
    defined, *scored = np.sum([rows_within_bounds(name, seed) for seed in seeds], axis=0)
    assert defined > 3 * len(seeds) and min(scored) > 0.8 * defined
