"""What training data comes down to, whatever the rules. Classes are known by their index."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from nbexact.kernel.score import Rational

UNKNOWN = "?"
"""How an unknown value is shown, and how a row of votes holds one. Other rows hold None."""
BUCKET = "UNK"
"""The word that stands for all the others, under the rule `bucket`."""


class Column(NamedTuple):
    """One feature. Its kind says what a row holds for it, and what it tallies for each class.

    | kind        | A row's value       | A class's tally                            |
    | categorical | a category          | its rows with each value, zeros included   |
    | flag        | True or False       | the same: one Bernoulli column of a table  |
    | multinomial | counts by word      | its occurrences of each word               |
    | bernoulli   | counts by word      | its rows with each word                    |
    | gaussian    | a number            | the sums of the powers 0, 1 and 2          |
    """

    name: str
    kind: str
    tallies: Sequence[Mapping[Any, Rational]]
    words: Sequence[Hashable] = ()
    """The vocabulary, in order. A tally may leave out a word that its class never has."""
    unknown: str | None = None


class Counts(NamedTuple):
    classes: Sequence[str]
    rows: Sequence[int]
    """By class."""
    columns: Sequence[Column]
    met: Sequence[str] = ()
    """The classes in the order that training met them, if that is another order."""

    def in_order(self, labels: Sequence[int]) -> Counts:
        """Return the same counts with the classes in another order."""
        columns = [own._replace(tallies=[own.tallies[c] for c in labels]) for own in self.columns]
        classes, rows = [self.classes[c] for c in labels], [self.rows[c] for c in labels]
        return Counts(classes, rows, columns, self.met)
