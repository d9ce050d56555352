"""`nbexact table`: answer a question from a table."""

import sys
from typing import Any

import click

from nbexact.assignment.table_options import Question, TableExercise
from nbexact.cli import options
from nbexact.errors import describe
from nbexact.model.key import WORKED_FORMATS, row_by_row, table_output, worked_solution


@click.command("table", epilog="Example: nbexact table data.csv --target G --given a=1,b=1")
@click.argument("train")
@options.table_options
@click.option(
    "--given",
    multiple=True,
    metavar="a=1,b=1",
    help="Print every class's probability for this row.",
)
@click.option("--test", metavar="FILE", help="Print class,probability for each row of this table.")
@click.option(
    "--format",
    type=click.Choice(["float", "fraction", "json", *WORKED_FORMATS], case_sensitive=False),
    help="How to write the answers.  [default: fraction for --given, where there is one]",
)
@options.digits
@options.explain
def command(
    given: list[str],
    test: str | None,
    format: str | None,
    digits: int | None,
    explain: bool,
    **chosen: Any,
) -> None:
    """Answer a question from any table of categories and measurements.

    TRAIN is delimited text, a workbook or ARFF. An empty cell, ?, NA and N/A are unknown.
    """
    if bool(given) == (test is not None):  # Both, or neither.
        raise click.UsageError("Expected either --given or --test.")
    style = options.style(format or "float", digits, "exact", explain)
    table = TableExercise(Question(**chosen))
    answers = table.given(given) if test is None else table.test(test)
    if test is None and not format and not digits and answers.posterior(0).is_rational:
        style = style._replace(format="fraction")
    if style.format in WORKED_FORMATS:
        sys.stdout.write(worked_solution(answers, style))
    elif test is None:
        [answer] = row_by_row(answers, style, every_class=True)
        sys.stdout.write(f"{answer}\n")
    else:
        sys.stdout.write(table_output(answers, style))
    for note in table.notes(answers):
        print(describe(note), file=sys.stderr)
