"""`nbexact check reviews`: check a module for the reviews handout."""

import tempfile
from pathlib import Path
from typing import Any

import click

from nbexact.cases.reviews import generate, write_corpus
from nbexact.cli import options


@click.command("reviews", epilog="Example: nbexact check reviews --module naiveBayes.py")
@click.argument("data_dir", required=False)
@click.option(
    "--module",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="A naiveBayes.py or a notebook to check, stage by stage. It runs with no isolation.",
)
@click.option(
    "--python", metavar="PATH", help="The module's interpreter.  [default: as in `grade`]"
)
@options.rubric
@options.seed
@options.rubrics_timeout
@options.save
@options.report_format
def command(data_dir: str | None, module: Path | None, format: str, **chosen: Any) -> int:
    """Check a program for the reviews handout.

    The module runs on a generated corpus, and on DATA_DIR as well if that is given.
    With no module, nbexact's own float path and scikit-learn are checked.
    """
    if module:
        from nbexact.check.reviews.command import check_module

        return options.show(check_module(module, data_dir, **chosen), format)
    if chosen["python"] or chosen["save"] or chosen["rubric"]:
        raise click.UsageError("--python, --rubric and --save go with --module.")
    from nbexact.check.reviews.floats import check_floats

    with tempfile.TemporaryDirectory(prefix="nbexact-") as folder:
        if not data_dir:
            write_corpus(generate(chosen["seed"]), Path(folder))
        return options.show(check_floats(data_dir or folder), format)
