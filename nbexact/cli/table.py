import sys
from typing import Any

import click

from nbexact.assignments.table import Table
from nbexact.cli import options
from nbexact.errors import InputError, describe

MOST_NOTES = 10


@click.command("table", epilog="Example: nbexact table data.csv --target G --given a=1,b=1")
@click.argument("train")
@options.target
@click.option(
    "--given",
    multiple=True,
    metavar="a=1,b=1",
    help="Print every class's probability for this row.",
)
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
    given: list[str],
    test: str | None,
    convention: str,
    format: str | None,
    **chosen: Any,
) -> None:
    """Answer a question from any small table of categories.

    TRAIN is a CSV with a header. An empty cell, ? and NA are unknown.
    """
    if bool(given) != (test is None):
        raise click.UsageError("Expected either --given or --test.")
    format = format or ("fraction" if test is None and not chosen["digits"] else "float")
    style = options.style(format, arithmetic="exact", **chosen)
    table = Table(train, target, convention)
    rows = [(0, table.given(given))] if test is None else table.test_rows(test)
    answers: dict[tuple[str, ...], str] = {}
    notes: dict[str, InputError] = {}
    for line, row in rows:
        if tuple(row) in answers:
            continue
        with table.answering(row, test or "--given", line):
            answers[tuple(row)] = style.answer(table.classifier, row, every_class=test is None)
        for reason in table.unseen(row):
            notes.setdefault(reason, InputError(test or "--given", f"note: {reason}", line))
    texts = [answers[tuple(row)] for _, row in rows]
    sys.stdout.write(f"{texts[0]}\n" if test is None else style.document(texts))
    for note in list(notes.values())[:MOST_NOTES]:
        print(describe(note), file=sys.stderr)
