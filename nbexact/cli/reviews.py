"""`nbexact reviews`: train and test the models of the reviews handout."""

import sys
from typing import Any

import click

from nbexact.assignment.reviews.report import Experiment
from nbexact.cli import options


@click.command("reviews", epilog="Example: nbexact reviews data_sets.zip --format markdown")
@click.argument("data_dir")
@click.argument("test_dir", required=False)
@click.option(
    "--vocabulary",
    default="handout",
    show_default=True,
    metavar="handout|top:K|FILE",
    help="The 15 words, the K commonest stems, or a file with one word a line.",
)
@options.choice("--format", ["text", "json", "markdown"], "markdown is the write-up's answer key.")
@options.digits
@options.arithmetic
@click.option("--explain", metavar="REVIEW", help="Show the worked calculation for this file.")
def command(
    data_dir: str, test_dir: str | None, vocabulary: str, explain: str | None, **chosen: Any
) -> None:
    """Train and test both models of the reviews handout.

    DATA_DIR is a folder or zip that holds training_set/ and test_set/, each with pos/ and neg/.
    TEST_DIR takes the place of test_set/.
    """
    style = options.style(explain=explain is not None, **chosen)
    experiment = Experiment(data_dir, test_dir, vocabulary, style)
    writers = {"text": experiment.text, "json": experiment.json, "markdown": experiment.markdown}
    sys.stdout.write(writers[style.format]() if explain is None else experiment.explain(explain))
