"""`nbexact key`: print an assignment's expected output or its worked solution."""

import sys
from typing import Any

import click

from nbexact.assignment import settings
from nbexact.assignment.exercise import prepare
from nbexact.cli import options
from nbexact.errors import MOST_NOTES, quoted
from nbexact.model.answers import Answers
from nbexact.model.key import WORKED_FORMATS, row_by_row, worked_solution
from nbexact.model.record import key_record
from nbexact.process import tell

HINT = "; see alpha, zero and unseen under [model]"


@click.command("key", epilog="Example: nbexact key spam.toml --format markdown > solution.md")
@click.argument("assignment")
@click.argument("train", required=False)
@click.argument("test", required=False)
@options.choice("--format", ["text", "json", *WORKED_FORMATS], "The last two are worked solutions.")
@options.digits
@options.arithmetic
@options.explain
def command(assignment: str, train: str | None, test: str | None, **chosen: Any) -> None:
    """Print exactly what a right program prints, or the worked solution.

    ASSIGNMENT is an assignment file, votes or reviews. TRAIN and TEST replace the file's own data.
    """
    style = options.style(**chosen)
    if train and not test:
        raise click.UsageError("Expected both TRAIN and TEST, or neither.")
    if style.format in WORKED_FORMATS and style.arithmetic == "log":
        raise click.UsageError(f"--arithmetic log and --format {style.format} do not go together.")
    file = settings.load(assignment)
    if file["rubric"]:
        from nbexact.assignment.rubric import read_points

        read_points(file)  # The key needs no points, but a mistake in them is reported now.
    exercise = prepare(file, train, test)
    answers = Answers(exercise.classifier, exercise.examples, style.arithmetic, HINT)
    if style.explain:
        text = style.document(row_by_row(answers, style))
    elif style.format in WORKED_FORMATS:
        text = worked_solution(answers, style)
    elif style.format == "json":
        text = key_record(answers, style.digits)
    else:
        text = answers.lines(exercise.line, exercise.summary, style.digits)
    sys.stdout.write(text)
    actual = dict.fromkeys(filter(None, exercise.examples.actual))
    new_classes = [name for name in actual if name not in exercise.classifier.classes]
    for name in new_classes[:MOST_NOTES]:
        tell(f"note: the test data has the class {quoted(name)}, which training never has")
