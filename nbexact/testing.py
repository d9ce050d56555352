"""Assertions for your own test suite. Each fails with the report that `nbexact check` prints.

>>> from sklearn.naive_bayes import CategoricalNB
>>> assert_estimator(CategoricalNB, "categorical")
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nbexact.assignment.table_options import Question
from nbexact.check.estimator.problems import MODELS
from nbexact.check.estimator.subject import Local
from nbexact.check.estimator.trial import Examiner
from nbexact.check.program.command import Request, check_program
from nbexact.check.report import Report
from nbexact.check.reviews.command import check_module
from nbexact.check.table import check_table
from nbexact.errors import NbexactError
from nbexact.files import StrPath

__all__ = [
    "assert_estimator",
    "assert_output",
    "assert_program",
    "assert_reviews_module",
    "assert_table_output",
    "assert_votes_output",
    "assert_votes_program",
]
__tracebackhide__ = True


def assert_estimator(
    estimator: Any, model: str, *, tolerance: float | None = None, seed: int = 0
) -> None:
    """Assert that a class with `fit` and `predict` agrees with that model."""
    if model not in MODELS:
        raise NbexactError(f"the model is {model!r}; expected one of {', '.join(MODELS)}")
    if not callable(estimator):
        raise NbexactError("expected the estimator's class, not an instance of it")
    _assert_agrees(Examiner(Local(estimator), model, tolerance).report(seed))


def assert_program(
    assignment: StrPath,
    command: Sequence[StrPath],
    *,
    tolerance: float | None = None,
    seed: int = 0,
) -> None:
    """Assert that a command does what an assignment file says, on that assignment's cases."""
    if not command or isinstance(command, str):
        raise NbexactError("expected the command as a list, such as ['python', 'program.py']")
    request = Request(assignment, [*map(str, command)], tolerance=tolerance, seed=seed)
    _assert_agrees(check_program(request))


def assert_output(
    assignment: StrPath,
    train: StrPath,
    test: StrPath,
    output: StrPath,
    *,
    tolerance: float | None = None,
) -> None:
    """Assert that a saved output is right for an assignment file and two data files."""
    _assert_agrees(check_program(Request(assignment, (), [train, test], output, tolerance)))


def assert_votes_program(
    command: Sequence[StrPath], *, tolerance: float | None = None, seed: int = 0
) -> None:
    """Assert that a command, given two more paths, does what the votes handout says."""
    assert_program("votes", command, tolerance=tolerance, seed=seed)


def assert_votes_output(
    train: StrPath, test: StrPath, output: StrPath, *, tolerance: float | None = None
) -> None:
    """Assert that a saved output is right for two votes files."""
    assert_output("votes", train, test, output, tolerance=tolerance)


def assert_reviews_module(module: StrPath, *, seed: int = 0) -> None:
    """Assert that a naiveBayes.py does what the reviews handout says, stage by stage."""
    _assert_agrees(check_module(Path(module), seed=seed))


def assert_table_output(
    train: StrPath,
    target: str | int,
    test: StrPath,
    output: StrPath,
    *,
    convention: str = "plain",
    gaussian: Sequence[str | int] = (),
    categorical: Sequence[str | int] = (),
    ignore: Sequence[str | int] = (),
    no_header: bool = False,
    tolerance: float | None = None,
) -> None:
    """Assert that saved `class,probability` lines are right for a table, under a convention."""
    question = Question(train, target, convention, gaussian, categorical, ignore, no_header)
    _assert_agrees(check_table(question, test, output, tolerance))


def _assert_agrees(report: Report) -> None:
    if not report.agrees:
        raise AssertionError(report.text())
