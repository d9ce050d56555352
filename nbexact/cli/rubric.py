"""`nbexact rubric`."""

import click


@click.command("rubric", epilog="Example: nbexact rubric votes > rubric.toml")
@click.argument("assignment", type=click.Choice(["votes", "reviews"]))
def command(assignment: str) -> None:
    """Print the default rubric, to edit and pass to `grade --rubric`."""
    from nbexact.grading.rubric import default_text

    click.echo(default_text(assignment), nl=False)
