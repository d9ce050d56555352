"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from nbexact.assignments.conventions import CONVENTIONS
from nbexact.assignments.output import Style
from nbexact.kernel.posterior import MAX_DIGITS

Function = TypeVar("Function", bound=Callable[..., Any])


def choice(flag: str, values: list[str], help: str) -> Callable[[Function], Function]:
    """Return an option whose first value is its default."""
    kind = click.Choice(values, case_sensitive=False)
    return click.option(flag, type=kind, default=values[0], show_default=True, help=help)


digits = click.option(
    "--digits",
    type=click.IntRange(1, MAX_DIGITS),
    metavar="N",
    help="Print N correct significant digits, not the nearest double.",
)
arithmetic = choice("--arithmetic", ["exact", "log"], "log is plain float64, left uncorrected.")
number_format = choice("--format", ["float", "fraction", "json"], "How to write the answers.")
explain = click.option("--explain", is_flag=True, help="Show the worked calculation.")
target = click.option("--target", required=True, metavar="COLUMN", help="The column of classes.")
convention = choice("--convention", list(CONVENTIONS), "Whose smoothing and rules to follow.")
report_format = choice("--format", ["text", "json"], "How to write the report.")


def style(format: str, digits: int | None, arithmetic: str, explain: bool) -> Style:
    """Refuse options that contradict each other, as one of them would be ignored."""
    fraction, log = format == "fraction", arithmetic == "log"
    clashes = {
        "--digits and --format fraction": digits and fraction,
        "--arithmetic log and --digits": log and digits,
        "--arithmetic log and --format fraction": log and fraction,
        "--arithmetic log and --explain": log and explain,
        f"--explain and --format {format}": explain and format in ("json", "markdown"),
    }
    for pair, both in clashes.items():
        if both:
            raise click.UsageError(f"{pair} do not go together.")
    return Style(format, digits, arithmetic, explain)
