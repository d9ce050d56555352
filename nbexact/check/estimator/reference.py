"""An estimator's problem, put to the model under scikit-learn's formulas.

The model shares only the kernel with `nbexact.estimators`, so this can check those too.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from nbexact.check.compare import Expected
from nbexact.check.estimator.problems import Matrix, Problem
from nbexact.check.expected import expected_answer
from nbexact.check.variants.simulation import Batch, Simulator
from nbexact.check.variants.variant import Task
from nbexact.errors import UndefinedError
from nbexact.kernel.score import Rational
from nbexact.model.classifier import Classifier, Row
from nbexact.model.counts import Column, Counts
from nbexact.model.rules import Rules

type Table = Sequence[Sequence[Sequence[Rational]]]
"""By class, then by feature, then by row."""

SETTINGS = {"alpha": "alpha", "fit_prior": "prior", "var_smoothing": "variance_smoothing"}
"""The setting that each usual parameter gives."""


def rules_for(model: str, parameters: Mapping[str, Any]) -> Rules:
    has_prior = parameters.get("fit_prior", True) and model != "complement"
    return Rules(
        alpha=_exact(parameters.get("alpha", 1)),
        prior="share" if has_prior else "uniform",
        variance_smoothing=_exact(parameters.get("var_smoothing", 1e-9)),
        unseen="error",
    )


def task_for(model: str, defaults: Mapping[str, Any]) -> Task:
    rules = rules_for(model, defaults)
    return Task(rules, frozenset([model]), "012", has_declared=True, is_estimator=True)


def _exact(number: float) -> Rational:
    return int(number) if number == int(number) else Fraction(number)


def _counts(table: Table) -> list[Column]:
    tallies = [dict(enumerate(map(sum, own))) for own in table]
    return [Column("counts", "multinomial", tallies, range(len(table[0])))]


def _other_classes_counts(table: Table) -> list[Column]:
    [column] = _counts(table)
    totals = [sum(tally[word] for tally in column.tallies) for word in column.words]
    others = [{word: totals[word] - own for word, own in tally.items()} for tally in column.tallies]
    return [column._replace(tallies=others)]


def _presence(table: Table) -> list[Column]:
    tallies = [{n: sum(map(bool, cells)) for n, cells in enumerate(own)} for own in table]
    return [Column("words", "bernoulli", tallies, range(len(table[0])))]


def _categories(table: Table) -> list[Column]:
    """A column takes every code up to its greatest."""
    columns = []
    for by_class in zip(*table, strict=True):
        codes = range(int(max(map(max, by_class))) + 1)
        tallies = [{code: cells.count(code) for code in codes} for cells in by_class]
        columns.append(Column("code", "categorical", tallies))
    return columns


def _measurements(table: Table) -> list[Column]:
    def sums(cells: Sequence[Rational]) -> dict[int, Rational]:
        return {0: len(cells), 1: sum(cells), 2: sum(cell * cell for cell in cells)}

    return [Column("x", "gaussian", [*map(sums, own)]) for own in zip(*table, strict=True)]


class Kind(NamedTuple):
    columns: Callable[[Table], list[Column]]
    row: Callable[[list[Rational]], Row]


KINDS = {
    "multinomial": Kind(_counts, lambda cells: [dict(enumerate(cells))]),
    "complement": Kind(_other_classes_counts, lambda cells: [{n: -x for n, x in enumerate(cells)}]),
    "bernoulli": Kind(_presence, lambda cells: [dict(enumerate(cells))]),
    "categorical": Kind(_categories, list),
    "gaussian": Kind(_measurements, list),
}
"""The complement model is the multinomial one on the other classes' counts, with powers negated."""


class Reference:
    """Classes are 0, 1 and so on."""

    def __init__(self, model: str, problem: Problem, defaults: Mapping[str, Any]) -> None:
        self._kind, self.rules = KINDS[model], rules_for(model, {**defaults, **problem.parameters})
        labels, pairs = range(max(problem.y) + 1), list(zip(problem.x, problem.y, strict=True))
        rows = [[list(map(_exact, x)) for x, y in pairs if y == label] for label in labels]
        columns = self._kind.columns([list(zip(*own, strict=True)) for own in rows])
        self._counts = Counts(list(map(str, labels)), list(map(len, rows)), columns)
        self._classifier = Classifier(self._counts, self.rules)

    def _rows(self, queries: Matrix) -> list[Row]:
        return [self._kind.row(list(map(_exact, query))) for query in queries]

    def answer(self, query: Sequence[float]) -> Expected | None:
        """Return None if there is no answer, or if libraries differ on a code that never occurs."""
        [row] = self._rows([query])
        for column, value in zip(self._counts.columns, row, strict=True):
            if column.kind == "categorical" and not any(own.get(value) for own in column.tallies):
                return None
        try:
            return expected_answer(self._classifier, row, self._classifier.posterior(row))
        except UndefinedError:
            return None

    def batch(self, queries: Matrix) -> Batch:
        simulator = Simulator(
            self._counts.classes, self.rules, lambda _: (self._counts, self._rows)
        )
        return Batch(simulator, queries)
