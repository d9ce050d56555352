"""Each model in plain Fractions, by scikit-learn's formulas or by another known convention.

It shares only the kernel with `nbexact.estimators`, so it can check those too.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from nbexact.check.compare import Expected, factors_loss, float_loss, normal_loss
from nbexact.check.estimator.problems import Problem
from nbexact.errors import UndefinedError
from nbexact.kernel.models import Bernoulli, Categorical, Complement, Gaussian, Multinomial
from nbexact.kernel.posterior import Posterior
from nbexact.kernel.score import Score

Column = Sequence[Fraction]
Columns = Sequence[Sequence[Column]]
"""By class, then by feature."""
Scorer = Callable[[Sequence[Fraction]], tuple[list[Score], float]]
"""Gives a row's scores, and what float64 can lose on them."""


class Formulas(NamedTuple):
    alpha: float = 1
    fit_prior: bool = True
    var_smoothing: float = 1e-9
    prior_added: Callable[[Fraction], Fraction | int] = lambda alpha: 0
    categories: Callable[[set[Fraction]], Fraction | int] = lambda codes: max(codes) + 1
    factor_added: float = 0
    complement_prior: bool = False
    variance_rows: Callable[[int], int] = lambda rows: rows
    variance_scaled: bool = True


class Convention(NamedTuple):
    description: str
    changes: dict[str, Any]


CONVENTIONS = {
    "smoothed-prior": Convention(
        "It adds alpha to each class's rows in the prior, as Spark and NLTK do.",
        {"prior_added": lambda alpha: alpha},
    ),
    "weka": Convention(
        "It adds 1 to each class's rows in the prior, as Weka does.", {"prior_added": lambda _: 1}
    ),
    "uniform-prior": Convention("It gives every class the same prior.", {"fit_prior": False}),
    "half-smoothing": Convention("It adds 1/2 to every count, as NLTK does.", {"alpha": 0.5}),
    "no-smoothing": Convention("It adds nothing to the counts, as e1071 does.", {"alpha": 0}),
    "distinct-categories": Convention(
        "It smooths over the codes that occur, as NLTK does, not over all up to the greatest.",
        {"categories": len},
    ),
    "factor-floor": Convention(
        "It adds 1e-9 to each factor, as river does.", {"factor_added": 1e-9}
    ),
    "complement-with-prior": Convention(
        "It multiplies the complement score by the prior.", {"complement_prior": True}
    ),
    "sample-variance": Convention(
        "It divides the variance by n - 1, as e1071 does.", {"variance_rows": lambda n: n - 1 or 1}
    ),
    "no-variance-smoothing": Convention(
        "It adds nothing to the variances, as river and e1071 do.", {"var_smoothing": 0}
    ),
    "fixed-variance-smoothing": Convention(
        "It adds var_smoothing itself to each variance, not that share of the greatest variance.",
        {"variance_scaled": False},
    ),
}


def _smoothed(counts: Sequence[Fraction], alpha: Fraction) -> list[Fraction]:
    total = sum(counts) + alpha * len(counts)
    return [(count + alpha) / total for count in counts]


def _discrete(model: Any, row_of: Callable[[Any], Any] = dict) -> Scorer:
    def score(query: Sequence[Fraction]) -> tuple[list[Score], float]:
        row = row_of(enumerate(query))
        return model.scores(row), factors_loss(model.factors(row))

    return score


def _multinomial(classes: Columns, priors: list[Fraction], formulas: Formulas) -> Scorer:
    alpha = Fraction(formulas.alpha)
    totals = [[sum(column, Fraction()) for column in own] for own in classes]
    return _discrete(Multinomial(priors, [_smoothed(own, alpha) for own in totals]))


def _complement(classes: Columns, priors: list[Fraction], formulas: Formulas) -> Scorer:
    totals = [[sum(column, Fraction()) for column in own] for own in classes]
    others = [[sum(all_) - n for n, *all_ in zip(own, *totals, strict=True)] for own in totals]
    model = Complement([_smoothed(own, Fraction(formulas.alpha)) for own in others])
    model.priors = priors if formulas.complement_prior else model.priors
    return _discrete(model)


def _bernoulli(classes: Columns, priors: list[Fraction], formulas: Formulas) -> Scorer:
    alpha, floor = Fraction(formulas.alpha), Fraction(formulas.factor_added)
    theta = [
        [(sum(map(bool, on)) + alpha) / (len(on) + 2 * alpha) for on in own] for own in classes
    ]
    # Adding the floor to both θ and 1 − θ scales every class alike by 1 + 2·floor.
    floored = [[(value + floor) / (1 + 2 * floor) for value in own] for own in theta]
    return _discrete(Bernoulli(priors, floored))


def _categorical(classes: Columns, priors: list[Fraction], formulas: Formulas) -> Scorer:
    alpha = Fraction(formulas.alpha)
    codes = [set[Fraction]().union(*columns) for columns in zip(*classes, strict=True)]

    def table(column: Column, known: set[Fraction]) -> dict[Any, Fraction]:
        counts, total = Counter(column), len(column) + alpha * formulas.categories(known)
        return {code: (counts[code] + alpha) / total for code in known}

    return _discrete(Categorical(priors, [[*map(table, own, codes)] for own in classes]), list)


def _gaussian(classes: Columns, priors: list[Fraction], formulas: Formulas) -> Scorer:
    def mean(column: Column) -> Fraction:
        return sum(column, Fraction()) / len(column)

    def spread(column: Column) -> Fraction:
        return sum(x * x for x in column) - len(column) * mean(column) ** 2

    pooled = [[x for own in columns for x in own] for columns in zip(*classes, strict=True)]
    scale = max(spread(c) / len(c) for c in pooled) if formulas.variance_scaled else 1
    epsilon = Fraction(formulas.var_smoothing) * scale
    means = [[*map(mean, own)] for own in classes]
    variances = [[spread(c) / formulas.variance_rows(len(c)) + epsilon for c in o] for o in classes]
    model, rows = Gaussian(priors, means, variances), len(pooled[0])

    def terms(query: Column, own: Column, spreads: Column) -> Iterator[tuple[float, float]]:
        for parts in zip(query, own, spreads, strict=True):
            yield normal_loss(*parts, rows), 1

    return lambda query: (
        model.scores(query),
        float_loss([*terms(query, *own)] for own in zip(means, variances, strict=True)),
    )


TRAINERS = {
    "multinomial": _multinomial,
    "bernoulli": _bernoulli,
    "categorical": _categorical,
    "complement": _complement,
    "gaussian": _gaussian,
}


def answers(model: str, problem: Problem, formulas: Formulas) -> list[Expected | None]:
    """Return each query's answer, or None where there is none. Classes are 0, 1 and so on."""
    labels = range(max(problem.y) + 1)
    rows = [[x for x, y in zip(problem.x, problem.y, strict=True) if y == c] for c in labels]
    classes = [[[*map(Fraction, column)] for column in zip(*own, strict=True)] for own in rows]
    sizes = [Fraction(len(own) if formulas.fit_prior else 1) for own in rows]
    priors = _smoothed(sizes, Fraction(formulas.prior_added(Fraction(formulas.alpha))))
    try:
        scorer = TRAINERS[model](classes, priors, formulas)
    except UndefinedError, ZeroDivisionError:
        return [None] * len(problem.queries)

    def answer(query: Sequence[float]) -> Expected | None:
        try:
            scores, loss = scorer([*map(Fraction, query)])
            posterior = Posterior(scores)
        except UndefinedError, KeyError:
            return None
        probabilities = {str(label): posterior.double(label) for label in labels}
        return Expected(str(posterior.winners[0]), probabilities, loss)

    return [*map(answer, problem.queries)]
