"""`nbexact golden`: list, verify, export and update cases with exact expected outputs."""

import secrets
from pathlib import Path

import click

from nbexact.assignment.rubric import load_rubric
from nbexact.assignment.settings import BUILT_IN, departures
from nbexact.cases import golden
from nbexact.cli.options import assignment_name
from nbexact.errors import printable
from nbexact.process import tell

_folder = click.argument("folder", required=False, default=golden.ROOT, type=Path, metavar="[DIR]")


@click.group("golden", epilog="Example: nbexact golden export suite --seed 7")
def command() -> None:
    """List, verify and export cases with exact expected outputs.

    DIR is an exported suite. Without it, the cases are those that ship with nbexact.
    """


@command.command("list", epilog="Example: nbexact golden list")
@_folder
def list_cases(folder: Path) -> None:
    """Say why each case exists."""
    for case in golden.load(folder):
        print(printable(f"{case.name}: {case.record['why']}"))


@command.command(epilog="Example: nbexact golden verify suite")
@_folder
def verify(folder: Path) -> int:
    """Recompute every expected output."""
    cases = golden.load(folder)
    problems = [problem for case in cases for problem in golden.disagreements(case)]
    for problem in problems:
        print(printable(problem))
    if problems:
        print("If an input was changed on purpose, `nbexact golden update` rewrites its outputs.")
    else:
        print(f"All {len(cases)} cases agree.")
    return 1 if problems else 0


@command.command(epilog="Example: nbexact golden export suite --seed 7")
@click.argument("folder", type=Path, metavar="DIR")
@click.option("--seed", type=int, help="The same seed gives the same suite.  [default: random]")
@click.option(
    "--assignment",
    type=assignment_name,
    metavar="FILE",
    help="Write the cases that `grade` runs for this assignment.  [default: both handouts']",
)
def export(folder: Path, seed: int | None, assignment: str | None) -> None:
    """Write a fresh suite with its expected outputs."""
    from nbexact.cases.export import export_cases, export_handouts
    from nbexact.check.program.assignment import Assignment
    from nbexact.check.program.suite import Suite

    seed = secrets.randbelow(10**9) if seed is None else seed
    rubric = load_rubric(assignment) if assignment else None
    if not rubric or (rubric.assignment in BUILT_IN and not departures(rubric.file)):
        cases = export_handouts(folder, seed, [rubric.assignment] if rubric else BUILT_IN)
    else:
        suite = Suite(Assignment(rubric.file), rubric.tolerance, seed)
        cases = export_cases(folder, seed, rubric.file, suite)
        for notice in suite.exposure.notes:
            tell(notice)
    print(printable(f"Wrote {len(cases)} cases to {folder}, with seed {seed}."))


@command.command(epilog="Example: nbexact golden update suite")
@_folder
def update(folder: Path) -> None:
    """Rewrite the expected outputs, after adding a case or changing its input."""
    changed = [name for case in golden.load(folder) for name in golden.update(case)]
    for name in changed:
        print(printable(f"Wrote {name}", keep="\n"))
    if not changed:
        print("Nothing changed.")
