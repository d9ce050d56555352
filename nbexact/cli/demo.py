"""`nbexact demo`: run the main commands on the data that ships with nbexact."""

import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from nbexact.cases.golden import ROOT
from nbexact.cases.votes import TEST, TRAINING

VOTES_PROGRAM = ROOT / "sample" / "NaiveBayesClassifier.py"
COMMUTE_PROGRAM = ROOT / "sample-commute" / "commute.py"
ADDS_ONE = "count / len(own) if count else 1 / len(training)", "(count + 1) / (len(own) + 2)"
SAMPLES = {
    "sample-right": ("", ""),
    "sample-divides-by-n": ("mean, variance", "mean, pvariance as variance"),
    "sample-no-prior": ("math.log(len(own) / len(training))", "0"),
}
"""Each sample submission is the right program with one piece of text replaced."""


@click.command("demo", epilog="Example: nbexact demo")
def command() -> None:
    """Show the three jobs on the data that ships with nbexact."""
    folder = Path(tempfile.mkdtemp(prefix="nbexact-demo-"))
    _write_files(folder)

    def show(line: str, *more: str) -> int:
        arguments = [*line.split(), *more]
        click.secho(f"\n$ {shlex.join(['nbexact', *arguments])}", bold=True)
        sys.stdout.flush()
        return subprocess.call([sys.executable, "-m", "nbexact", *arguments], cwd=folder)

    click.echo("1. Exact answers for three members of Congress, from the 435 records of 1984.")
    statuses = [show(f"votes {TRAINING} {TEST} {way}") for way in ("", "--digits 40")]
    click.echo("\n2. A cross-check of a float program that has a mistake.")
    wrong = show("check votes --save example --", sys.executable, "adds_one.py")
    click.echo("\n3. Any other assignment is a short file. This one is commute.toml:\n")
    click.echo((folder / "commute.toml").read_text(), nl=False)
    click.echo("\nThe file gives its answer key, and grades for three sample submissions.")
    statuses.append(show("key commute.toml"))
    grade = f"grade commute.toml {' '.join(SAMPLES)} --seed 1"
    if show(grade) != 0:
        click.echo("\nThe samples are nbexact's own, so they can do without isolation.")
        statuses.append(show(f"{grade} --isolation none"))
    if any(statuses) or wrong != 1:
        raise click.ClickException(f"A step of the demo failed. Its files are in {folder}.")
    click.echo(f"\nThe class report is {folder / 'commute-grades' / 'index.html'}")


def _write_files(folder: Path) -> None:
    records, commute = ROOT / "votes" / "real-records", ROOT / "examples" / "commute"
    shutil.copyfile(records / TRAINING, folder / TRAINING)
    three_members = (records / TEST).read_text().splitlines(keepends=True)[2:5]
    (folder / TEST).write_text("".join(three_members))
    (folder / "adds_one.py").write_text(VOTES_PROGRAM.read_text().replace(*ADDS_ONE))
    shutil.copyfile(commute / "assignment.toml", folder / "commute.toml")
    for name in "train.csv", "test.csv":
        shutil.copyfile(commute / name, folder / name)
    for name, change in SAMPLES.items():
        (folder / name).mkdir()
        source = COMMUTE_PROGRAM.read_text().replace(*change)
        (folder / name / COMMUTE_PROGRAM.name).write_text(source)
