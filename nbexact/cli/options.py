"""Options that several commands share."""

import os
from collections.abc import Callable
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nbexact.assignment.conventions import CONVENTIONS
from nbexact.assignment.settings import BUILT_IN
from nbexact.errors import quoted
from nbexact.kernel.posterior import MAX_DIGITS
from nbexact.model.output import Style

if TYPE_CHECKING:
    from nbexact.check.report import Report


class Number(click.FloatRange):
    """A range that refuses NaN, which no comparison puts outside it."""

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        number = super().convert(value, param, ctx)
        if isnan(number):
            self.fail("expected a number.", param, ctx)
        return number


def choice[Function: Callable[..., Any]](
    flag: str, values: list[str], help: str
) -> Callable[[Function], Function]:
    """Return an option whose first value is its default."""
    kind = click.Choice(values, case_sensitive=False)
    return click.option(flag, type=kind, default=values[0], show_default=True, help=help)


def assignment_name(text: str) -> str:
    """Return votes, reviews or the path of an assignment file."""
    if text.lower() in BUILT_IN:
        return text.lower()
    if not os.path.isfile(text):
        raise click.BadParameter(f"{quoted(text)} is not votes, reviews or an assignment file.")
    return text


assignment_argument = click.argument("assignment", type=assignment_name)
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


def table_options[Function: Callable[..., Any]](command: Function) -> Function:
    """Add the options that say how to read a table. With TRAIN, they make a `Question`."""
    helps = {
        "--ignore": "Columns to leave out.",
        "--categorical": "Columns of numbers that are only labels.",
        "--gaussian": "Columns of measurements, each with a normal density.",
    }
    no_header = click.option(
        "--no-header", is_flag=True, help="Columns are known by number, from 1."
    )
    command = no_header(command)
    for flag, help in helps.items():
        command = click.option(flag, multiple=True, metavar="A,B", help=help)(command)
    return target(convention(command))


report_format = choice("--format", ["text", "json"], "How to write the report.")
tolerance = click.option(
    "--tolerance",
    type=Number(0, 1),
    metavar="X",
    help="The absolute error to allow.  [default: an assignment file's, or else what float64 "
    "and the printed digits explain]",
)
seed = click.option("--seed", default=0, show_default=True, help="Picks the generated inputs.")
timeout = click.option(
    "--timeout",
    type=Number(0.01, 86_400),
    default=20,
    show_default=True,
    metavar="SECONDS",
    help="The time for one run of the program.",
)
rubrics_timeout = click.option(
    "--timeout",
    type=Number(0.01, 86_400),
    metavar="SECONDS",
    help="The time for one run of the program.  [default: the rubric's]",
)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
rubric = click.option(
    "--rubric", type=FILE, help="Points, limits and libraries; see `nbexact rubric`."
)
save = click.option(
    "--save",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Keep the small failing input in this folder.",
)


def style(format: str, digits: int | None, arithmetic: str, explain: bool) -> Style:
    """Refuse options that contradict each other, as one of them would be ignored."""
    fraction, log = format == "fraction", arithmetic == "log"
    clashes = {
        "--digits and --format fraction": digits and fraction,
        "--arithmetic log and --digits": log and digits,
        "--arithmetic log and --format fraction": log and fraction,
        "--arithmetic log and --explain": log and explain,
        f"--explain and --format {format}": explain and format in ("json", "markdown", "latex"),
    }
    for pair, both in clashes.items():
        if both:
            raise click.UsageError(f"{pair} do not go together.")
    return Style(format, digits, arithmetic, explain)


def show(report: Report, format: str) -> int:
    """Print a check's report and return the exit status."""
    print(report.json() if format == "json" else report.text(), end="")
    return 0 if report.agrees else 1
