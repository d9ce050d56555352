"""`nbexact votes`: classify voting records."""

import sys
from functools import lru_cache, partial
from itertools import chain
from typing import Any

import click

from nbexact.assignment.votes import classify
from nbexact.assignment.votes.bulk import MAX_WIDTH, handout_output
from nbexact.assignment.votes.model import READINGS
from nbexact.cli import options
from nbexact.model.output import Style


@click.command("votes", epilog="Example: nbexact votes training.data test.data --digits 30")
@click.argument("train")
@click.argument("test")
@options.choice("--missing", list(READINGS), "What to divide by when a training vote is ?.")
@options.number_format
@options.digits
@options.arithmetic
@options.explain
def command(train: str, test: str, missing: str, **chosen: Any) -> None:
    """Classify voting records, as the votes handout says.

    Prints the likelier party and its probability for each row of TEST.
    """
    style = options.style(**chosen)
    classifier, blocks = classify.load(train, test, missing)
    is_number_only = style in (Style("fraction"), Style(digits=style.digits))
    if style == Style():
        pieces = list(handout_output(classifier, blocks))
    elif is_number_only and blocks.width <= MAX_WIDTH:
        pieces = list(handout_output(classifier, blocks, style.ratio))
    else:
        answer = lru_cache(1 << 16)(partial(style.answer, classifier))
        pieces = [style.document(map(answer, chain.from_iterable(blocks)))]
    sys.stdout.writelines(pieces)
