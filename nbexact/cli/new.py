"""`nbexact new`: draft an assignment file from its data."""

import os
from pathlib import Path

import click

from nbexact.assignment.draft import draft
from nbexact.errors import InputError
from nbexact.process import tell


@click.command("new", epilog="Example: nbexact new weather.csv weather.toml")
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("out", required=False, type=Path, metavar="[OUT.toml]")
def command(data: Path, out: Path | None) -> None:
    """Look at a data file or folder, and write an assignment file for it.

    Without OUT.toml the file is printed, with its paths relative to this folder.
    """
    if out and os.path.lexists(out):
        raise InputError(out, "already exists; expected the name of a new file")
    text = draft(data, out or Path("assignment.toml"))
    if out:
        out.write_bytes(text.encode())
        tell(f"Wrote {out}. Read it through, then run `nbexact key` on it.")
    else:
        click.echo(text, nl=False)
