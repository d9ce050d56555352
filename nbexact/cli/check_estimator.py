"""`nbexact check estimator`: check a class that has fit and predict."""

from contextlib import closing

import click

from nbexact.check.estimator.problems import MODELS
from nbexact.check.estimator.subject import Remote
from nbexact.check.estimator.trial import Examiner
from nbexact.cli import options

EXAMPLE = "Example: nbexact check estimator sklearn.naive_bayes:GaussianNB --model gaussian"


@click.command("estimator", epilog=EXAMPLE)
@click.argument("name", metavar="MODULE:CLASS")
@click.option(
    "--model",
    type=click.Choice(list(MODELS), case_sensitive=False),
    required=True,
    help="Which naive Bayes it is.",
)
@options.tolerance
@options.seed
@options.timeout
@options.report_format
def command(
    name: str, model: str, tolerance: float | None, seed: int, timeout: float, format: str
) -> int:
    """Check a class that has fit and predict, and perhaps predict_proba.

    MODULE is an installed module, one in this folder, or the path of a .py file.
    """
    if ":" not in name:
        raise click.UsageError("Expected MODULE:CLASS, with a colon between them.")
    with closing(Remote(name, timeout)) as subject:
        return options.show(Examiner(subject, model, tolerance).report(seed), format)
