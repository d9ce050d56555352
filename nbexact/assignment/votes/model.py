"""The handout's rules, and the counts that they act on."""

from collections.abc import Iterable, Mapping, Sequence

from nbexact.assignment.settings import built_in, readings
from nbexact.kernel.score import Rational
from nbexact.model.counts import UNKNOWN, Column, Counts

_FILE = built_in("votes")
PARTIES = tuple(_FILE["data"]["classes"])
VOTES = "".join(_FILE["data"]["categories"])
HANDOUT, _KNOWN_VOTES = readings(_FILE)
READINGS = {"class-rows": HANDOUT, "known-votes": _KNOWN_VOTES}
"""For votes of y, y, n, n and ?, P(y) is 2/5 or 2/4. The handout accepts both."""

Tallies = Sequence[Sequence[Mapping[str, Rational]]]
"""By party, then by vote, then by y and n."""


def tallies(counts: Counts) -> Tallies:
    return list(zip(*(column.tallies for column in counts.columns), strict=True))


def counts_of(rows: Sequence[int], by_party: Tallies) -> Counts:
    votes = enumerate(zip(*by_party, strict=True), 1)
    columns = [Column(f"vote {n}", "categorical", own, unknown=UNKNOWN) for n, own in votes]
    return Counts(PARTIES, rows, columns)


def count(blocks: Iterable[Sequence[str]], width: int) -> Counts:
    """Count blocks of training rows, each row being its party and its votes run together.

    >>> tallies(count([["democraty?", "democratyn"]], width=2))[0]
    ({'y': 2, 'n': 0}, {'y': 0, 'n': 1})
    """
    rows = [0 for _ in PARTIES]
    matches = [[dict.fromkeys(VOTES, 0) for _ in range(width)] for _ in PARTIES]
    for block in blocks:
        for label, party in enumerate(PARTIES):
            own = [row for row in block if party in row]
            rows[label] += len(own)
            votes = "".join(own).replace(party, "")
            for position, tally in enumerate(matches[label]):
                column = votes[position::width]
                for vote in VOTES:
                    tally[vote] += column.count(vote)
    return counts_of(rows, matches)
