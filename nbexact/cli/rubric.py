"""`nbexact rubric`: print a built-in assignment file."""

import click

from nbexact.assignment.settings import BUILT_IN


@click.command("rubric", epilog="Example: nbexact rubric votes > rubric.toml")
@click.argument("assignment", type=click.Choice(BUILT_IN, case_sensitive=False))
def command(assignment: str) -> None:
    """Print a built-in assignment file, to edit and pass to `key` or `grade --rubric`."""
    from nbexact.assignment.rubric import default_text

    click.echo(default_text(assignment), nl=False)
