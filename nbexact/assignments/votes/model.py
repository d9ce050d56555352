"""The handout's rules, and the counts that they act on."""

from collections.abc import Iterable, Sequence

from nbexact.assignments.categorical import Counts, Rules, class_rows, known_values, training_rows

PARTIES = ("democrat", "republican")
VOTES = "yn"

HANDOUT = Rules(denominator=class_rows, zero=training_rows, tie=max)
"""Only a zero count is smoothed, to 1/(training rows), so P(y) + P(n) can exceed 1.

Republican is the greater name, so it wins a tie.
"""

READINGS = {"class-rows": HANDOUT, "known-votes": HANDOUT._replace(denominator=known_values)}
"""For votes of y, y, n, n and ?, P(y) is 2/5 or 2/4. The handout accepts both."""


def count(blocks: Iterable[Sequence[str]], width: int) -> Counts:
    """Count blocks of training rows, each row being its party and its votes run together.

    >>> count([["democraty?", "democratyn"]], width=2).matches[0]
    [{'y': 2, 'n': 0}, {'y': 0, 'n': 1}]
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
    return Counts(PARTIES, [f"vote {n + 1}" for n in range(width)], rows, matches)
