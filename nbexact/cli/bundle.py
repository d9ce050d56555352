"""`nbexact bundle`: write the autograder zip for Gradescope."""

from pathlib import Path

import click

from nbexact.cli import options
from nbexact.errors import printable


@click.command("bundle", epilog="Example: nbexact bundle votes autograder.zip")
@options.assignment_argument
@click.argument("out", metavar="OUT.zip", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--seed", type=int, help="Picks the secret cases.  [default: random, then fixed]")
@options.rubric
@click.option(
    "--minutes",
    type=click.IntRange(1, 40),
    metavar="N",
    default=10,
    show_default=True,
    help="The autograder timeout that is set in Gradescope.",
)
def command(
    assignment: str, out: Path, seed: int | None, rubric: Path | None, minutes: int
) -> None:
    """Write the autograder zip for a Gradescope programming assignment.

    ASSIGNMENT is votes, reviews or an assignment file.
    """
    from nbexact.grading.bundle import write_bundle
    from nbexact.grading.record import new_seed

    seed = new_seed() if seed is None else seed
    for notice in write_bundle(assignment, out, seed, minutes, rubric):
        click.echo(notice, err=True)
    click.echo(printable(f"Wrote {out}, with seed {seed}. Keep both from students."), err=True)
