import sys
from typing import Any

import click

from nbexact.assignment.table_options import Question, TableExercise
from nbexact.cli import options
from nbexact.errors import describe
from nbexact.model.answers import Answers
from nbexact.model.key import WORKED_FORMATS, row_by_row, worked_solution
from nbexact.model.output import Style, class_text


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
    if bool(given) != (test is None):
        raise click.UsageError("Expected either --given or --test.")
    style = options.style(format or "float", digits, "exact", explain)
    table = TableExercise(Question(**chosen))
    answers = table.given(given) if test is None else table.test(test)
    if test is None and not format and not digits and answers.posterior(0).is_rational:
        style = style._replace(format="fraction")
    sys.stdout.write(_text(answers, style, is_one_row=test is None))
    for note in table.notes(answers):
        print(describe(note), file=sys.stderr)


def _text(answers: Answers, style: Style, is_one_row: bool) -> str:
    if style.format in WORKED_FORMATS:
        return worked_solution(answers, style)
    if is_one_row:
        return f"{row_by_row(answers, style, every_class=True)[0]}\n"
    if style != Style():
        return style.document(row_by_row(answers, style))
    names = [class_text(name) for name in answers.classifier.classes]
    pairs = zip(answers.winners, answers.probabilities(answers.winners), strict=True)
    return "".join(f"{names[label]},{probability}\n" for label, probability in pairs)
