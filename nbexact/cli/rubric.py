"""`nbexact rubric`."""

import click

from nbexact.cli import grade


@click.command("rubric", epilog="Example: nbexact rubric votes > rubric.toml")
@grade.assignment
def command(assignment: str) -> None:
    """Print a built-in assignment file, to edit and pass to `key` or `grade --rubric`."""
    from nbexact.assignments.rubric import default_text

    click.echo(default_text(assignment), nl=False)
