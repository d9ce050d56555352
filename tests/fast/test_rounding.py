"""An answer that is called decided is right, wherever within their bound the true scores lie."""

from fractions import Fraction
from functools import cache
from math import inf

import numpy as np
import pytest

from nbexact.fast.pairs import Pair
from nbexact.fast.rounding import Scores, contenders, log_probabilities, probabilities
from tests.estimators import oracle

mp = oracle.mp.clone()
mp.prec = 200
DECIDERS = [(probabilities, 1), (log_probabilities, 2)]


@cache
def truth(*logs):
    return oracle.answers([([], log) for log in logs])


@pytest.mark.parametrize(("decide", "part"), DECIDERS)
@pytest.mark.parametrize("slope", [0, 2.0**-58])
def test_scores_at_the_ends_of_their_bound(decide, part, slope):
    random = np.random.default_rng(0)
    gaps = -random.choice([0.1, 2, 15, 40, 700, 740, 770, 3000], 120) * random.uniform(
        1, 1.02, (3, 120)
    )
    gaps[0] = 0
    errors = random.choice([2.0**-52, 2.0**-55, 2.0**-57, 2.0**-70, 0.5, 50], 120)
    logs = oracle.fractions(gaps) + Fraction(2**20, 3)
    errors = errors[None] / 2 if slope == 0 else errors / 2 - slope * gaps
    nearest, decided = decide(Scores(Pair.of(logs), errors.copy()), False)
    assert 0.2 < decided.mean() < 0.8
    for signs in [[-1], [1], [-1]], [[1], [1], [-1]], [[1], [-1], [-1]], [[-1], [1], [1]]:
        moved = logs + oracle.fractions(signs * errors)
        expected = np.array([truth(*row)[part] for row in moved.T]).T
        assert (nearest == expected)[decided].all()


@pytest.mark.parametrize("careful", [False, True])
@pytest.mark.parametrize(
    ("decide", "index", "odds", "sizes"),
    [
        (probabilities, 0, lambda p: 1 / p - 1, [0.6, 1 - 1e-9]),
        (probabilities, 1, lambda p: p / (1 - p), [0.3, 1e-200, 2.0**-1022, 2.0**-1023, 1e-320]),
        (probabilities, 1, lambda p: p / (1 - p), [1e-100]),
        (log_probabilities, 0, lambda y: mp.expm1(-y), [-0.5, -2.4e-7, -2.2e-7, -1e-30, -1e-308]),
        (log_probabilities, 1, lambda y: 1 / mp.expm1(-y), [-0.8, -30, -1e5]),
    ],
)
def test_answers_beside_a_halfway_point(decide, index, odds, sizes, careful):
    random = np.random.default_rng(1)
    below = np.repeat(sizes, 90) * random.uniform(1 - 1e-2, 1, 90 * len(sizes))
    above, sides = np.nextafter(below, inf), random.choice([-1, 1], len(below))
    distances = np.resize([62, 76, 79, 82, 96, 110], len(below)).tolist()
    gaps = []
    for low, high, side, distance in zip(below, above, sides.tolist(), distances, strict=True):
        halfway = mp.fadd(low, high) / 2
        gap = mp.ln(odds(halfway + abs(halfway) * mp.ldexp(side, -distance)))
        gaps.append(Fraction(int(mp.ldexp(gap, 150)), 2**150))
    logs = Pair.of(np.array([[Fraction(0)] * len(gaps), gaps]))
    nearest, decided = decide(Scores(logs, np.abs(logs.high[1:]) * 2.0**-106), careful)
    assert (nearest[index] == np.where(sides > 0, above, below))[decided[index]].all()
    assert decided[index, (np.array(distances) == 62) & (abs(below) > 1e-310)].all()


@pytest.mark.parametrize(("decide", "part"), DECIDERS)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_an_unknown_score_or_error_decides_nothing(decide, part):
    high = np.array([[0, 0, -inf, 0, 1e30], [np.nan, -inf, -inf, -1, 1e30]])
    low = np.array([[0, 0, 0, 0, 1e9], [0, 0, 0, 0, 0]])
    _, decided = decide(Scores(Pair(high, low), np.array([[0, np.nan, 0, inf, 0]])), False)
    assert not decided.any()


@pytest.mark.filterwarnings("ignore:invalid value")
def test_contenders_are_the_classes_within_reach_of_the_top():
    high = np.array([[1e6] * 5, [1e6, 1e6, 1e6 - 1, np.nan, 1e6 - 1], [-inf, 1e6, 0, 0, -inf]])
    low = np.array([[1e-12, 3e-12, 0, 0, 0], [2e-12, 4e-12, 0, 0, 0], [0, 0, 0, 0, 0]])
    scores = Scores(Pair(high, low), np.array([[1e-13, 1e-12, 1, 1, inf]]))
    assert contenders(scores).T.tolist() == [[0, 1, 0], [1, 1, 0], [1, 1, 0], [0, 0, 0], [0, 0, 0]]


def test_a_far_class_may_have_a_large_error():
    high = np.array([[0.0, 0], [-1, -1], [-1e40, -1e40]])
    errors = np.array([[2.0**-70] * 2, [2.0**-70] * 2, [1e30, 2e40]])
    scores = Scores(Pair(high, np.zeros_like(high)), errors)
    assert contenders(scores).T.tolist() == [[1, 0, 0], [1, 0, 1]]
    nearest, decided = probabilities(scores, False)
    assert decided.T.tolist() == [[1, 1, 1], [0, 0, 0]]
    assert nearest[:, 0].tolist() == truth(Fraction(0), Fraction(-1), Fraction(-(10**40)))[1]
