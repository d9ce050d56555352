"""`nbexact check votes` and `nbexact check FILE.toml`: check a program that prints its answers."""

import os
from shutil import which
from typing import Any

import click

from nbexact.check.program.command import Request, check_program
from nbexact.cli import options


class _WithProgram(click.Command):
    """Keeps what follows `--` apart from the files before it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:split])
        ctx.params["program"] = args[split + 1 :]
        if args[split:] == ["--"]:
            raise click.UsageError("Expected a command after --.", ctx)
        return rest


@click.command("votes", cls=_WithProgram, epilog="Example: nbexact check votes -- python mine.py")
@click.argument("files", nargs=-1, metavar="[TRAIN TEST] [-- COMMAND...]")
@click.option("--output", metavar="FILE", help="A saved output for TRAIN and TEST.")
@options.tolerance
@options.seed
@options.rubrics_timeout
@options.save
@options.report_format
@click.pass_context
def command(
    context: click.Context, /, files: list[str], program: list[str], format: str, **chosen: Any
) -> int:
    """Check a program for the votes handout, or for the assignment FILE.toml.

    COMMAND is run with the assignment's arguments appended, on its own cases unless TRAIN and TEST
    are given. Under a driver, COMMAND is the module or the notebook that the driver imports.
    With no command and no output, nbexact's own float path is checked.
    """
    assignment = context.info_name or "votes"
    starts_with_command = files and not os.path.exists(files[0]) and which(files[0])
    if len(files) not in (0, 2) or starts_with_command:
        raise click.UsageError("Expected TRAIN and TEST, or neither. Put -- before a command.")
    lacks_data = assignment == "votes" and not files
    if chosen["output"] is not None and (program or lacks_data):
        raise click.UsageError("--output goes with TRAIN and TEST, and with no command.")
    return options.show(check_program(Request(assignment, program, files, **chosen)), format)
