"""The pairs of submissions that share the most code. It is evidence for a person, and no grade."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Set
from typing import Any

from nbexact.grading.shelf import Prints

LEAST_SHARE, LEAST_SHARED, MOST_PAIRS = 0.5, 12, 100
FEW_PRINTS = 15
"""A program with fewer fingerprints of its own counts as having this many, about five lines."""
FEW_STUDENTS, MANY_STUDENTS = 3, 40
"""Code is common if over a third of the class has it, or over MANY, but never if only FEW do."""

type Pair = dict[str, Any]
"""`students`, their `share`, and for each of the two the `lines` that they share, by file."""


def similar_pairs(work: Mapping[str, Prints], template: Set[int]) -> list[Pair]:
    """A pair's share is the part of the shorter program's own code that is in the other too."""
    values = {name: {p[0] for file in own.values() for p in file} for name, own in work.items()}
    values = {name: own - template for name, own in values.items() if own}
    most = max(FEW_STUDENTS, min(len(values) // 3, MANY_STUDENTS))
    holders: dict[int, list[str]] = defaultdict(list)
    for name in sorted(values):
        for value in values[name]:
            holders[value].append(name)
    common = {value for value, names in holders.items() if len(names) > most}
    values = {name: own - common for name, own in values.items()}

    shares = []
    for name, own in values.items():
        counts = Counter[str]()
        for value in own:
            counts.update(holders[value])
        for other, count in counts.items():
            if name < other and count >= LEAST_SHARED:
                share = count / max(min(len(own), len(values[other])), FEW_PRINTS)
                if share >= LEAST_SHARE:  # Of equal shares, two whole copies come first.
                    shares.append((-share, -count / (len(own) + len(values[other])), name, other))
    closest = heapq.nsmallest(MOST_PAIRS, shares)
    return [
        {
            "students": [one, other],
            "share": round(-share, 3),
            "lines": [_lines(work[own], values[one] & values[other]) for own in (one, other)],
        }
        for share, _, one, other in closest
    ]


def _lines(prints: Prints, shared: Set[int]) -> dict[str, list[int]]:
    def lines(file: Iterable[list[int]]) -> list[int]:
        spans = (range(first, last + 1) for value, first, last in file if value in shared)
        return sorted(set().union(*spans))

    return {name: found for name, file in prints.items() if (found := lines(file))}
