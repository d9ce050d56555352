"""`nbexact regrade`: bring a folder of grades up to date."""

from pathlib import Path
from typing import Any

import click

from nbexact.cli import grade

EXAMPLES = """\b
Examples:
  nbexact regrade grades
  nbexact regrade grades 4107 "Ada Okoro"
  nbexact regrade grades --drop notes
"""


@click.command("regrade", epilog=EXAMPLES)
@click.argument("out", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("students", metavar="[STUDENT]...", nargs=-1)
@grade.class_options
def command(out: Path, students: tuple[str, ...], **options: Any) -> None:
    """Bring a folder of grades up to date, with the options that it remembers.

    Each STUDENT, by id or name, is marked again. With none, whatever changed or needed review is.
    """
    grade.run(out, None, students, options)
