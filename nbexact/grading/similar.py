"""The pairs of submissions that share the most code. It is evidence for a person, and no grade."""

import heapq
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from pathlib import Path
from typing import Any

from nbexact.grading.shelf import Prints, Shelf, template_prints
from nbexact.grading.store import Entry, digest, digest_files, write

LEAST_SHARE, LEAST_SHARED, MOST_PAIRS = 0.5, 12, 100
FEW_PRINTS = 15
"""A program with fewer fingerprints of its own counts as having this many, about five lines."""
FEW_STUDENTS, MANY_STUDENTS = 3, 40
"""Code is common if over a third of the class has it, or over MANY, but never if only FEW do."""

type SimilarPair = dict[str, Any]
"""`students`, their `share`, and for each of the two the `lines` that they share, by file."""


def pairs_in_class(
    entries: Mapping[str, Entry], shelf: Shelf, given: Sequence[Path], store: Path
) -> list[SimilarPair]:
    """Compare the class's code, less the `given` files, unless none of it has changed."""
    works = {
        student: entry.work
        for student, entry in sorted(entries.items())
        if entry.team in ("", student) or entry.team not in entries  # A team's work counts once.
    }
    key = digest(works, [shelf.has(work) for work in works.values()], digest_files(given))
    path = store / "similar.json"
    saved = json.loads(path.read_bytes()) if path.exists() else {}
    if saved.get("key") != key:
        prints = {student: shelf.prints(work) for student, work in works.items()}
        saved = {"key": key, "pairs": similar_pairs(prints, set(template_prints(given)))}
        write(path, json.dumps(saved))
    pairs: list[SimilarPair] = saved["pairs"]
    for pair in pairs:
        one, other = (entries[student].result.groups for student in pair["students"])
        pair["same_wrong_output"] = not set(one).isdisjoint(other)
    return pairs


def similar_pairs(work: Mapping[str, Prints], template: Set[int]) -> list[SimilarPair]:
    """A pair's share is the part of the shorter program's own code that is in the other too."""
    values = {name: _values(prints) for name, prints in work.items()}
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


def _values(prints: Prints) -> set[int]:
    return {value for file in prints.values() for value, _, _ in file}


def _lines(prints: Prints, shared: Set[int]) -> dict[str, list[int]]:
    def lines(file: Iterable[list[int]]) -> list[int]:
        spans = (range(first, last + 1) for value, first, last in file if value in shared)
        return sorted(set().union(*spans))

    return {name: found for name, file in prints.items() if (found := lines(file))}
