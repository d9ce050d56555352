"""From the two files to the output."""

from nbexact.assignments.categorical import Classifier
from nbexact.assignments.votes.bulk import handout_output
from nbexact.assignments.votes.model import READINGS, count
from nbexact.assignments.votes.reader import VotesFile
from nbexact.files import StrPath


def load(train: StrPath, test: StrPath, reading: str) -> tuple[Classifier, VotesFile]:
    training = VotesFile(train)
    classifier = Classifier(count(training, training.width), READINGS[reading])
    return classifier, VotesFile(test, training)


def run(train: StrPath, test: StrPath, reading: str = "class-rows") -> list[str]:
    """Return the handout's output in pieces. It is held back, so a bad row leaves none."""
    return list(handout_output(*load(train, test, reading)))
