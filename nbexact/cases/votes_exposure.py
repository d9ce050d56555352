"""Does a drawn votes case show every known mistake that its recipe is meant to show?

Some mistakes touch only the last vote, a ? or a zero count, and a draw can hide them by chance. The
floats here only choose among cases, by operations that round alike on every machine.
"""

from collections.abc import Sequence
from math import prod

from nbexact.assignment.votes.model import VOTES, tallies
from nbexact.model.counts import UNKNOWN, Counts

OPEN_ODDS, CLOSE_ODDS = 50, 20
"""On a row with longer odds than these, a small change or a tiny one may not reach 1e-4."""
APART = 1.05
"""Two numbers differ plainly if one is this many times the other."""


def is_telling(counts: Counts, test: Sequence[str], has_zeros: bool) -> bool:
    zeros = {
        (column, vote)
        for own in tallies(counts)
        for column, tally in enumerate(own)
        for vote in VOTES
        if not tally[vote]
    }
    odds = {row: _odds(counts, row) for row in test}
    open_rows = [row for row in test if 1 / OPEN_ODDS < odds[row] < OPEN_ODDS]
    close_rows = [row for row in test if 1 / CLOSE_ODDS < odds[row] < CLOSE_ODDS]
    return (
        min(odds.values()) < 1 / APART  # Some row goes to the republicans.
        and bool(zeros) == has_zeros
        and (not zeros or _shows_zeros(zeros, open_rows, close_rows))
        and _shows_last_vote(counts, test, open_rows)
        and _shows_unknowns(counts, test, open_rows)
    )


def _odds(counts: Counts, row: str) -> float:
    """Return P(democrat) / P(republican), as the handout has it."""
    scores = []
    for rows, own in zip(counts.rows, tallies(counts), strict=True):
        matches = [tally[vote] for tally, vote in zip(own, row, strict=True) if vote != UNKNOWN]
        likelihoods = [count / rows if count else 1 / sum(counts.rows) for count in matches]
        scores.append(rows * prod(likelihoods))
    democrat, republican = scores
    return float(democrat / republican)


def _differ(one: float, other: float, factor: float = APART) -> bool:
    return max(one, other) > factor * min(one, other)


def _shows_zeros(zeros: set[tuple[int, str]], open_rows: list[str], close_rows: list[str]) -> bool:
    """Open rows meet a zero count of y and one of n, and a close row has n beside the first."""
    met = {vote for column, vote in zeros for row in open_rows if row[column] == vote}
    never_yes = [column for column, vote in zeros if vote == "y"]
    return met == {*VOTES} and any(row[column] == "n" for column in never_yes for row in close_rows)


def _shows_last_vote(counts: Counts, test: Sequence[str], open_rows: list[str]) -> bool:
    """Its y and n both move the odds, and an open row has y there."""
    last = [own[-1] for own in tallies(counts)]
    known = [sum(tally.values()) for tally in last]
    for totals in (counts.rows, known):
        for vote in VOTES:
            shares = [tally[vote] / (total or 1) for tally, total in zip(last, totals, strict=True)]
            if not (all(shares) and _differ(*map(float, shares))):
                return False
    return any(row[-1] == "y" for row in open_rows)


def _shows_unknowns(counts: Counts, test: Sequence[str], open_rows: list[str]) -> bool:
    """Wherever the case has ?, the last vote has some, and the parties have unequal shares."""
    if any(UNKNOWN in row for row in test) and not any(row[-1] == UNKNOWN for row in open_rows):
        return False
    pairs = list(zip(counts.rows, tallies(counts), strict=True))
    cast = [sum(sum(tally.values()) for tally in own) / rows / len(own) for rows, own in pairs]
    if cast == [1, 1]:
        return True
    cast_last = [sum(own[-1].values()) / rows for rows, own in pairs]
    shares_differ = _differ(float(cast[0]), float(cast[1]), 1.003)
    return shares_differ and _differ(float(cast_last[0]), float(cast_last[1]), 1.01)
