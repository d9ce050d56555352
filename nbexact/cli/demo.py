import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from nbexact.corpus.golden import ROOT
from nbexact.corpus.votes import TEST, TRAINING

PROGRAM = "NaiveBayesClassifier.py"
SMOOTHING = "count / len(own) if count else 1 / len(training)"
SAMPLES = {
    "sample-right": ("", ""),
    "sample-adds-one": (SMOOTHING, "(count + 1) / (len(own) + 2)"),
    "sample-wrong-tie": ("democrat > republican", "democrat >= republican"),
}
"""Each sample submission is the right program with one piece of text replaced."""


@click.command("demo", epilog="Example: nbexact demo")
def command() -> None:
    """Show the three jobs on the data that ships with nbexact."""
    folder = Path(tempfile.mkdtemp(prefix="nbexact-demo-"))
    records = ROOT / "votes" / "real-records"
    shutil.copyfile(records / TRAINING, folder / TRAINING)
    (folder / TEST).write_text("".join((records / TEST).read_text().splitlines(True)[2:5]))
    for name, change in SAMPLES.items():
        (folder / name).mkdir()
        (folder / name / PROGRAM).write_text(
            (ROOT / "sample" / PROGRAM).read_text().replace(*change)
        )
        (folder / name / "readme.txt").write_text("A sample submission.\n")

    def show(line: str, *more: str) -> int:
        arguments = [*line.split(), *more]
        click.secho(f"\n$ {shlex.join(['nbexact', *arguments])}", bold=True)
        sys.stdout.flush()
        return subprocess.call([sys.executable, "-m", "nbexact", *arguments], cwd=folder)

    click.echo("1. Exact answers for three members of Congress, from the 435 records of 1984.")
    statuses = [show(f"votes {TRAINING} {TEST} {way}") for way in ("", "--digits 40")]
    click.echo("\n2. A cross-check of a float program that has a mistake.")
    wrong = show("check votes --save example --", sys.executable, f"sample-adds-one/{PROGRAM}")
    click.echo("\n3. Grades for three sample submissions.")
    grade = f"grade votes {' '.join(SAMPLES)} --seed 1"
    if show(grade):
        click.echo("\nThe samples are nbexact's own, so they can do without isolation.")
        statuses.append(show(f"{grade} --isolation none"))
    if any(statuses) or wrong != 1:
        raise click.ClickException(f"A step of the demo failed. Its files are in {folder}.")
    click.echo(f"\nThe class report is {folder / 'votes-grades' / 'index.html'}")
