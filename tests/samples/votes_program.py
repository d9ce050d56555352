"""A sample float program for the votes handout, with every mistake behind a switch.

    python votes_program.py [OPTION...] TRAIN TEST

An option is a mistake's id, a right style (known-votes, logs, decimals, six-places) or an unlisted
bug. To make a submission, copy this file and fill in OPTIONS.
"""

import math
import sys

OPTIONS = ""
PARTIES = ["democrat", "republican"]


def split(line, on):
    cells = line.split(",") if "last-vote-lost" in on else line.strip().split(",")
    return ["n" if cell == "?" and "unknown-as-no" in on else cell for cell in cells]


def tallies(own, on):
    """Count each column's cells in one party's rows."""
    columns = [[row[column] for row in own] for column in range(len(own[0]))]
    if "votes-pooled" in on:
        columns = [[cell for row in own for cell in row]] * len(columns)
    return [{cell: cells.count(cell) for cell in dict.fromkeys(cells)} for cells in columns]


def likelihood(rows, own, tally, vote, on):
    matches, total = tally.get(vote, 0), sum(tally.values())
    if "known-votes" in on and "unknown-as-value" not in on:
        total -= tally.get("?", 0)
    if "joint-denominator" in on:
        total = len(rows)
    if "laplace" in on:
        return (matches + 1) / (total + (3 if "unknown-as-value" in on else 2))
    if matches:
        return matches / total
    if "no-smoothing" in on:
        return 0
    if "smoothing-by-class" in on:
        return 1 / len(own)
    return 1 / (len(rows) * (16 if "smoothing-by-votes" in on else 1))


def product(terms, on):
    if "log-base-mismatch" in on:
        return math.exp(sum(map(math.log10, terms))) if all(terms) else 0
    if "logs" in on:
        return math.exp(sum(map(math.log, terms))) if terms[0] else 0
    if "decimals" in on:
        from decimal import Decimal  # Imported here, as it takes longer than a case does.

        return math.prod(map(Decimal, terms))
    return math.prod(terms)


def learn(rows, party, on):
    own = [row[1:] for row in rows if row[0] == party]
    if not own:
        return None
    prior = len(own) / len(rows)
    if "prior-by-votes" in on:
        cast = sum(cell in ("y", "n") for row in rows for cell in row)
        prior = sum(cell in ("y", "n") for row in own for cell in row) / cast
    return own, prior, tallies(own, on)


def score(rows, learnt, votes, on):
    if not learnt:
        return 0
    own, prior, columns = learnt
    terms = [1 if "uniform-prior" in on else prior]
    for column, vote in enumerate(votes):
        if vote in ("y", "n") or (vote == "?" and "unknown-as-value" in on):
            terms.append(likelihood(rows, own, columns[column], vote, on))
            if "prior-per-vote" in on:
                terms.append(prior)
        if vote == "?" and "stops-at-unknown" in on:
            break
    if "third-vote-twice" in on:
        terms += terms[3:4]
    return product(terms, on)


def answers(training, test, on):
    rows = [split(line, on) for line in training]
    if "first-row-skipped" in on:
        rows = rows[1:]
    parties = [learn(rows, party, on) for party in PARTIES]
    for line in test:
        democrat, republican = (score(rows, party, split(line, on), on) for party in parties)
        wins = democrat >= republican if "tie-to-democrat" in on else democrat > republican
        value = democrat if wins or "democrat-probability" in on else republican
        if "unnormalised" not in on:
            value = value / (democrat + republican) if democrat + republican else math.nan
        if "float32" in on:
            from array import array

            [value] = array("f", [value])
        form = ".6f" if "six-places" in on else ".2f" if "two-places" in on else ""
        yield f"{PARTIES[not wins]},{value:{form}}"


if __name__ == "__main__":
    with open(sys.argv[-2]) as training, open(sys.argv[-1]) as test:
        for answer in answers(training, test, {*OPTIONS.split(), *sys.argv[1:-2]}):
            print(answer)
