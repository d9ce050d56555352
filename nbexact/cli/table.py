import sys
from typing import Any

import click

from nbexact.assignments.table import Table
from nbexact.cli import options
from nbexact.errors import printable


@click.command("table", epilog="Example: nbexact table data.csv --target G --given a=1,b=1")
@click.argument("train")
@options.target
@click.option("--given", metavar="a=1,b=1", help="Print every class's probability for this row.")
@click.option("--test", metavar="FILE", help="Print class,probability for each row of this CSV.")
@options.convention
@click.option(
    "--format",
    type=click.Choice(["float", "fraction", "json"], case_sensitive=False),
    help="How to write the answers.  [default: fraction for --given, float for --test]",
)
@options.digits
@options.explain
def command(
    train: str,
    target: str,
    given: str | None,
    test: str | None,
    convention: str,
    format: str | None,
    **chosen: Any,
) -> None:
    """Answer a question from any small table of categories.

    TRAIN is a CSV with a header. An empty cell, ? and NA are unknown.
    """
    if (given is None) == (test is None):
        raise click.UsageError("Expected either --given or --test.")
    format = format or ("fraction" if test is None and not chosen["digits"] else "float")
    style = options.style(format, arithmetic="exact", **chosen)
    table = Table(train, target, convention)
    if test is None:
        row = table.given(given or "")
        with table.answering(row, "--given", None):
            print(style.answer(table.classifier, row, every_class=True))
        for reason in table.unseen(row):
            print(f"note: {printable(reason)}", file=sys.stderr)
        return
    answers = []
    for line, row in table.test_rows(test):
        with table.answering(row, test, line):
            answers.append(style.answer(table.classifier, row))
    sys.stdout.write(style.document(answers))
