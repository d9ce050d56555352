"""`nbexact check`: the group of commands that cross-check a float implementation."""

import os

import click

from nbexact.cli import LazyGroup

MODULES = {
    "votes": "check_program",
    "reviews": "check_reviews",
    "table": "check_table",
    "estimator": "check_estimator",
}
EXAMPLES = """\b
Examples:
  nbexact check votes -- java NaiveBayesClassifier
  nbexact check spam.toml -- python spam.py
"""


class _Checks(LazyGroup):
    """An assignment file may stand in place of `votes`."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        is_file = cmd_name.lower().endswith(".toml") or os.path.isfile(cmd_name)
        if is_file and cmd_name not in MODULES:
            cmd_name = "votes"
        return super().get_command(ctx, cmd_name)


@click.group(
    "check",
    cls=_Checks,
    modules=MODULES,
    epilog=EXAMPLES,
    subcommand_metavar="FILE.toml|COMMAND [ARGS]...",
)
def command() -> None:
    """Cross-check a float implementation, and name its mistakes.

    The exit status is 1 if it differs from the exact answers by more than rounding explains.
    """
