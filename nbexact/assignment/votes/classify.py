"""From the two files to the output."""

from collections.abc import Iterator

from nbexact.assignment.votes.bulk import handout_output
from nbexact.assignment.votes.model import READINGS, count
from nbexact.assignment.votes.reader import VotesFile
from nbexact.files import StrPath
from nbexact.model.classifier import Classifier


def load(train: StrPath, test: StrPath, reading: str) -> tuple[Classifier, VotesFile]:
    training = VotesFile(train)
    classifier = Classifier(count(training, training.width), READINGS[reading])
    return classifier, VotesFile(test, training)


def run(train: StrPath, test: StrPath) -> Iterator[str]:
    """Yield the handout's output, in pieces."""
    return handout_output(*load(train, test, "class-rows"))
