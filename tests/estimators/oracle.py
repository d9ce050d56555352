"""scikit-learn's formulas in Fractions and 5,000-bit numbers, sharing no code with nbexact."""

from fractions import Fraction
from functools import cache
from math import inf

import mpmath
import numpy as np

mp = mpmath.mp.clone()
mp.prec = 5000
exact = np.frompyfunc(Fraction, 1, 1)


class Undefined(Exception):
    pass


def fractions(values):
    return exact(np.asarray(values).astype(object))


def number(value):
    return mp.fdiv(*value.as_integer_ratio())


@cache
def ln(value):
    return mp.ln(number(value))


def double(value):
    """Round once, subnormals too. The first rounding only puts an exact halfway case back."""
    if not 1e-320 / mp.mpf(2**30) < abs(value) < mp.mpf(2) ** 1024:
        return float(value) or (-0.0 if value < 0 else 0.0)
    mantissa, exponent = mp.frexp(value)
    return float(int(mp.nint(mantissa * 2**4000)) * Fraction(2) ** (exponent - 4000))


def train(name, X, y, weights=None, alpha=1, var_smoothing=1e-9):
    """Return a function from a row to each class's (factors, exponent of e)."""
    X, alpha = fractions(X), Fraction(alpha)
    weights = fractions(np.ones(len(y), int) if weights is None else weights)
    members = [weights * (np.asarray(y) == label).astype(object) for label in np.unique(y)]
    counts = [own @ X for own in members]

    def score(index, row):
        own, count = members[index], counts[index]
        prior = [(own.sum() / weights.sum(), 1)]
        if name == "ComplementNB":
            rest = sum(counts) - count + alpha
            return list(zip(rest / rest.sum(), -row, strict=True)), 0
        if not own.any():
            return prior, 0
        if name == "MultinomialNB":
            return prior + list(zip((count + alpha) / (count + alpha).sum(), row, strict=True)), 0
        if name == "GaussianNB":
            epsilon = Fraction(var_smoothing) * max(((X - X.mean(0)) ** 2).mean(0))
            mean = count / own.sum()
            variance = own @ (X - mean) ** 2 / own.sum() + epsilon
            shift = -((row - mean) ** 2 / variance).sum() / 2
            return prior + [(v, Fraction(-1, 2)) for v in variance], shift
        bernoulli = name == "BernoulliNB"
        matches = (X > 0) == (row > 0) if bernoulli else row == X
        sizes = 2 if bernoulli else X.max(0) + 1
        theta = (own @ matches.astype(object) + alpha) / (own.sum() + alpha * sizes)
        return prior + [(value, 1) for value in theta], 0

    def scores(row):
        try:
            return [score(index, fractions(row)) for index in range(len(members))]
        except ZeroDivisionError:
            raise Undefined from None

    return scores


def log_scores(scores):
    logs = []
    for factors, shift in scores:
        if any(power < 0 for value, power in factors if not value):
            raise Undefined
        logs.append(number(shift) + sum(ln(value) * number(n) for value, n in factors if n))
    if max(logs) == -inf:
        raise Undefined
    return logs


def answers(scores):
    """Return the label, the probabilities and their logarithms."""
    logs = log_scores(scores)
    label = next(i for i, log in enumerate(logs) if max(logs) - log < mp.ldexp(1, -4000))
    gaps = [log - logs[label] for log in logs]
    shares = [mp.exp(max(gap, -9000)) if gap > -inf else 0 for gap in gaps]
    odds = sum(shares[:label] + shares[label + 1 :])
    evidence = mp.log1p(odds)
    values = [double(mp.fdiv(share, 1 + odds)) for share in shares]
    return label, values, [double(gap - evidence) for gap in gaps]
