"""What an estimator is tried on: ordinary data, then the edges at which float programs fail."""

from collections.abc import Iterator, Mapping, Sequence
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


def _made(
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
    return [_made(model, random, "close calls", own, width=8, queries=600) for own in sizes]


def problems(model: str, seed: int) -> Iterator[Problem]:
    random, gaussian = Random(f"{seed} {model}"), model == "gaussian"
    made = partial(_made, model, random)

    def edge(name: str, x: Matrix, queries: Matrix, base: Problem, **more: Any) -> Problem:
        return Problem(name, x, base.y, queries, **more)

    two, three = made("ordinary data", [9, 6]), made("three classes", [5, 8, 6])
    yield from (two, three, made("unbalanced classes", [120, 3]))
    yield from (three._replace(name="usual parameters", parameters=usual) for usual in USUAL)

    yield three._replace(name="labels from 5", ordinary=False, optional=True, first_label=5)
    mirrored = [*two.x, *(row[::-1] for row in two.x)]
    palindromes = [[*row[:3], *row[1::-1]] for row in two.queries]
    yield Problem("exact ties", mirrored, [0] * len(two.x) + [1] * len(two.x), palindromes)
    wide = made("wide rows", [4, 4], width=1500)
    yield wide._replace(queries=wide.queries[:2], ordinary=False)
    yield edge("one query", two.x, two.queries[:1], two)
    yield edge("one column", [row[:1] for row in two.x], [row[:1] for row in two.queries], two)
    yield edge("float32", two.x, two.queries, two, float32=True)

    empty = [[*row, 0] for row in two.x]
    beyond = [[*row, int(model != "categorical")] for row in two.queries]
    name = "a constant column" if gaussian else "an empty column"
    yield edge(name, empty, [*([*row, 0] for row in two.queries), *beyond], two)
    yield edge(f"{name} in float32", empty, beyond, two, float32=True)

    if gaussian:
        far = [[cell * scale for cell in row] for row in two.queries for scale in (30, -1000)]
        yield edge("far-out queries", two.x, far, two)
        shifted = (_mapped(matrix, lambda cell: cell + 2**24) for matrix in (two.x, two.queries))
        yield edge("a large offset", next(shifted), next(shifted), two)
        yield edge("zero smoothing", two.x, two.queries, two, parameters={"var_smoothing": 0.0})
        return
    # The last column never occurs in class 0, so without smoothing it rules that class out.
    telling = [[*row, label] for row, label in zip(two.x, two.y, strict=True)]
    either = [[*row, last] for row in two.queries for last in (0, 1)]
    yield edge("zero smoothing", telling, either, two, parameters={"alpha": 0.0})
    yield edge("a value that one class lacks", telling, either, two)
    if model != "categorical":
        factor = 3 if model == "bernoulli" else 0.375
        scaled = (_mapped(matrix, lambda cell: cell * factor) for matrix in (two.x, two.queries))
        yield edge(f"counts times {factor}", next(scaled), next(scaled), two, optional=True)
    if model == "categorical":
        gaps = (_mapped(matrix, lambda code: 2 * code) for matrix in (two.x, two.queries))
        yield edge("unused category codes", next(gaps), next(gaps), two, ordinary=True)
    elif model != "bernoulli":
        long = [[cell * scale for cell in row] for row in two.queries for scale in (100, 20_000)]
        yield edge("long documents", two.x, long, two)
        yield edge("large counts", _mapped(two.x, lambda count: count * 10**9), two.queries, two)


def _mapped(matrix: Matrix, change: Any) -> Matrix:
    return [[change(cell) for cell in row] for row in matrix]
