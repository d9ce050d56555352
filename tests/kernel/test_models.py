import math
from decimal import localcontext
from fractions import Fraction

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from nbexact.errors import UndefinedError
from nbexact.kernel.models import Bernoulli, Categorical, Complement, Gaussian, Multinomial
from nbexact.kernel.posterior import Posterior
from nbexact.kernel.score import ONE, Score, multiply_out, simplify
from tests import textbook


def three(strategy):
    return st.lists(strategy, min_size=3, max_size=3)


shares = st.fractions(0, 1, max_denominator=9)
priors, tables, rows = three(shares), three(three(shares)), three(st.integers(0, 4))


def assert_posterior(scores, joint):
    assume(any(joint))
    posterior = Posterior(scores)
    assert [posterior.fraction(index) for index in range(3)] == textbook.normalised(joint)


@pytest.mark.parametrize(
    ("kind", "likelihood"), [(Multinomial, textbook.multinomial), (Bernoulli, textbook.bernoulli)]
)
@given(priors, tables, rows, st.booleans())
def test_word_models(kind, likelihood, priors, theta, row, sparse):
    model, document = kind(priors, theta), {w: n for w, n in enumerate(row) if n or not sparse}
    joint = [prior * likelihood(own, row) for prior, own in zip(priors, theta, strict=True)]
    assert_posterior(model.scores(document), joint)
    assert [math.prod(v**n for v, n in own) for own in model.factors(document)] == joint


@given(three(three(shares.filter(bool))), rows)
def test_complement(theta, row):
    model, joint = Complement(theta), [1 / textbook.multinomial(own, row) for own in theta]
    assert_posterior(model.scores(dict(enumerate(row))), joint)
    assert [math.prod(v**n for v, n in own) for own in model.factors(dict(enumerate(row)))] == joint


@given(priors, three(tables), st.dictionaries(st.integers(0, 2), st.integers(0, 2)))
def test_categorical(priors, theta, row):
    joint = [priors[c] * math.prod(theta[c][f][v] for f, v in row.items()) for c in range(3)]
    assert_posterior(Categorical(priors, theta).scores(list(row.items())), joint)


@given(three(shares.filter(bool)), tables, three(three(shares.filter(bool))), rows)
def test_gaussian(priors, means, variances, row):
    with localcontext(textbook.WIDE):
        logs = [
            textbook.decimal(prior).ln()
            - sum(
                textbook.decimal(v).ln() / 2 + textbook.decimal((x - m) ** 2 / v) / 2
                for x, m, v in zip(row, *own, strict=True)
            )
            for prior, *own in zip(priors, means, variances, strict=True)
        ]
    posterior = Posterior(Gaussian(priors, means, variances).scores(row))
    assert [posterior.double(c) for c in range(3)] == [*map(float, textbook.from_logs(logs))]


def test_gaussian_tie_between_a_prior_and_a_root():
    # 1/3 · 1^-½ = 2/3 · 4^-½, and the query is one deviation from each mean.
    thirds, one = [Fraction(1, 3), Fraction(2, 3)], Fraction(1)
    model = Gaussian(thirds, [[one], [4 * one]], [[one], [4 * one]])
    assert Posterior(model.scores([2])).winners == [0, 1]


def test_gaussian_needs_a_variance():
    with pytest.raises(UndefinedError, match="variance zero"):
        Gaussian([1, 1], [[0, 0], [0, 0]], [[1, 1], [1, 0]])


@given(st.integers(2, 10**6), st.integers(2, 9), st.integers(-5, 5))
def test_simplify_takes_every_exact_root_and_no_other(root, degree, power):
    _, exact = simplify([ONE, Score({root**degree: Fraction(power, degree)})])
    assert (
        math.prod(Fraction(base) ** n for base, n in exact.powers.items())
        == Fraction(root) ** power
    )
    assert all(n.denominator == 1 for n in exact.powers.values())
    inexact = Score({root**degree + 1: Fraction(1, degree)})
    assert simplify([ONE, inexact]) == [ONE, inexact]


def test_multiply_out_cancels_what_is_shared_and_keeps_to_its_limit():
    scores = [Score({7: 10**9, 3: 4}), Score({7: 10**9, 5: 1})]
    assert multiply_out(scores, 11) == [81, 5]
    assert multiply_out(scores, 10) is None
    many = Score(dict.fromkeys(range(2, 100), 1))
    assert multiply_out([many, ONE], 10**4) == [math.factorial(99), 1]
