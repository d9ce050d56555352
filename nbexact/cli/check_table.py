"""`nbexact check table`: check saved answers for a table."""

from typing import Any

import click

from nbexact.assignment.table_options import Question
from nbexact.check.table import check_table
from nbexact.cli import options

EXAMPLE = "Example: nbexact check table train.csv --target G --test test.csv --output answers.csv"


@click.command("table", epilog=EXAMPLE)
@click.argument("train")
@options.table_options
@click.option("--test", required=True, metavar="FILE", help="The CSV of rows that were classified.")
@click.option("--output", required=True, metavar="FILE", help="A class,probability line a row.")
@options.tolerance
@options.report_format
def command(test: str, output: str, tolerance: float | None, format: str, **chosen: Any) -> int:
    """Check saved answers for a table."""
    return options.show(check_table(Question(**chosen), test, output, tolerance), format)
