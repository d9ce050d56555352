"""`nbexact kit`: write a checker for students."""

from pathlib import Path

import click

from nbexact.cli import options
from nbexact.process import tell


@click.command("kit", epilog="Example: nbexact kit spam.toml spam-kit.zip")
@options.assignment_argument
@click.argument("out", metavar="OUT.zip", type=click.Path(dir_okay=False, path_type=Path))
@options.rubric
def command(assignment: str, out: Path, rubric: Path | None) -> None:
    """Write a checker for students, with the public cases and no solution.

    ASSIGNMENT is votes or an assignment file.
    """
    from nbexact.assignment.rubric import load_rubric
    from nbexact.check.kit.build import kit_files
    from nbexact.grading.store import write
    from nbexact.runner.archives import zipped

    files, notices = kit_files(load_rubric(assignment, rubric))
    write(out, zipped(files))
    for notice in notices:
        tell(notice)
    tell(f"Wrote {out}. It holds nothing secret, so students may have it.")
