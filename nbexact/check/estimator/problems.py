"""What an estimator is tried on: ordinary data, then the edges at which float programs fail."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from random import Random
from typing import Any, NamedTuple

Matrix = Sequence[Sequence[float]]

MODELS = {"multinomial": 6, "bernoulli": 2, "categorical": 3, "complement": 6, "gaussian": 64}
"""For each model, how many different values a cell of ordinary data takes."""
USUAL: list[dict[str, Any]] = [{"alpha": 0.5}, {"fit_prior": False}, {"var_smoothing": 2.0**-10}]


class Problem(NamedTuple):
    name: str
    x: Matrix
    y: Sequence[int]
    queries: Matrix
    parameters: Mapping[str, Any] = {}
    float32: bool = False
    ordinary: bool = False
    """Whether a difference here points to a convention, and not to an edge."""
    optional: bool = False
    """Whether a class may refuse it, by raising an error."""
    first_label: int = 0
    """Added to each label on its way to the class, and taken off again."""


def _random_problem(
    model: str, random: Random, name: str, sizes: Sequence[int], width: int = 5, queries: int = 6
) -> Problem:
    """Every column holds its greatest value, so that no query has a new category."""
    gaussian = model == "gaussian"

    def rows(count: int) -> list[list[float]]:
        cells = [[int(random.random() * MODELS[model]) for _ in range(width)] for _ in range(count)]
        return [[cell / 8 if gaussian else cell for cell in row] for row in cells]

    y = [label for label, size in enumerate(sizes) for _ in range(size)]
    y.sort(key=lambda _: random.random())
    x = [*rows(len(y) - 1), [(MODELS[model] - 1) / (8 if gaussian else 1)] * width]
    return Problem(name, x if gaussian else _mapped(x, int), y, rows(queries), ordinary=True)


def close_call_problems(model: str, seed: int) -> list[Problem]:
    """For a class that gives only labels: few rows, and many queries to choose close calls from."""
    random = Random(f"{seed} {model} close calls")
    sizes = ([3, 8], [9, 4], [5, 3], [4, 7, 3])
    return [
        _random_problem(model, random, "close calls", own, width=8, queries=600) for own in sizes
    ]


def problems(model: str, seed: int) -> Iterator[Problem]:
    draw = partial(_random_problem, model, Random(f"{seed} {model}"))
    two, three = draw("ordinary data", [9, 6]), draw("three classes", [5, 8, 6])
    yield from (two, three, draw("unbalanced classes", [120, 3]))
    yield from (three._replace(name="usual parameters", parameters=usual) for usual in USUAL)

    yield three._replace(name="labels from 5", ordinary=False, optional=True, first_label=5)
    mirrored = [*two.x, *(row[::-1] for row in two.x)]
    palindromes = [[*row[:3], row[1], row[0]] for row in two.queries]
    yield Problem("exact ties", mirrored, [0] * len(two.x) + [1] * len(two.x), palindromes)
    wide = draw("wide rows", [4, 4], width=1500)
    yield wide._replace(queries=wide.queries[:2], ordinary=False)
    yield Problem("one query", two.x, two.y, two.queries[:1])
    yield Problem("one column", [row[:1] for row in two.x], two.y, [row[:1] for row in two.queries])
    yield Problem("float32", two.x, two.y, two.queries, float32=True)

    empty = _with_column(two.x, 0)
    beyond = _with_column(two.queries, 0 if model == "categorical" else 1)
    name = "a constant column" if model == "gaussian" else "an empty column"
    yield Problem(name, empty, two.y, [*_with_column(two.queries, 0), *beyond])
    yield Problem(f"{name} in float32", empty, two.y, beyond, float32=True)

    if model == "gaussian":
        yield from _measurement_edges(two)
    else:
        yield from _count_edges(model, two)


def _measurement_edges(base: Problem) -> Iterator[Problem]:
    yield Problem("far-out queries", base.x, base.y, _scaled_rows(base.queries, (30, -1000)))
    yield _with_cells("a large offset", base, lambda cell: cell + 2**24)
    yield Problem("zero smoothing", base.x, base.y, base.queries, {"var_smoothing": 0.0})


def _count_edges(model: str, base: Problem) -> Iterator[Problem]:
    # The last column never occurs in class 0, so without smoothing it rules that class out.
    telling = [[*row, label] for row, label in zip(base.x, base.y, strict=True)]
    either = [[*row, last] for row in base.queries for last in (0, 1)]
    yield Problem("zero smoothing", telling, base.y, either, {"alpha": 0.0})
    yield Problem("a value that one class lacks", telling, base.y, either)
    if model == "categorical":
        gaps = _with_cells("unused category codes", base, lambda code: 2 * code)
        yield gaps._replace(ordinary=True)
        return
    factor = 3 if model == "bernoulli" else 0.375
    scaled = _with_cells(f"counts times {factor}", base, lambda cell: cell * factor)
    yield scaled._replace(optional=True)
    if model != "bernoulli":
        yield Problem("long documents", base.x, base.y, _scaled_rows(base.queries, (100, 20_000)))
        large = _mapped(base.x, lambda count: count * 10**9)
        yield Problem("large counts", large, base.y, base.queries)


def _with_column(matrix: Matrix, value: float) -> Matrix:
    return [[*row, value] for row in matrix]


def _scaled_rows(matrix: Matrix, scales: Sequence[float]) -> Matrix:
    """Return each row once for each scale."""
    return [[cell * scale for cell in row] for row in matrix for scale in scales]


def _with_cells(name: str, base: Problem, change: Callable[[float], float]) -> Problem:
    return Problem(name, _mapped(base.x, change), base.y, _mapped(base.queries, change))


def _mapped(matrix: Matrix, change: Callable[[float], float]) -> Matrix:
    return [[change(cell) for cell in row] for row in matrix]
