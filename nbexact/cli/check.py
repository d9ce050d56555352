import click

from nbexact.cli import LazyGroup

NAMES = ["votes", "reviews", "table", "estimator"]


@click.group(
    "check",
    cls=LazyGroup,
    modules={name: f"check_{name}" for name in NAMES},
    epilog="Example: nbexact check votes -- java NaiveBayesClassifier",
)
def command() -> None:
    """Cross-check a float implementation, and name its mistakes.

    The exit status is 1 if it differs from the exact answers by more than rounding explains.
    """
