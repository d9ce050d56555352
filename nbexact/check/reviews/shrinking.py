"""Cut a failing corpus down. It keeps its document counts, since many programs hard-code them.

One run of the program tries hundreds of smaller reviews at once, one in each place of the test set.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, combinations, cycle, islice
from typing import NamedTuple

from nbexact.cases.reviews import FILLERS, TESTING, Corpus, folder_of
from nbexact.check.finding import Finding
from nbexact.check.reviews.examine import Examination
from nbexact.check.reviews.stages import RUN, SKLEARN, TEST

BLANK = FILLERS[0] + " \n"
SMALL = 4
"""A review of this many tokens is not worth another run."""
ROUNDS = 3
KEPT = (1, 30)
"""How many reviews of each folder to keep, where no one review shows the fault."""


class Small(NamedTuple):
    stage: str
    corpus: Corpus
    finding: Finding


def shrink(examination: Examination) -> Small | None:
    """Return a small corpus on which the first stage with a wrong answer or a crash still fails."""
    failing = {s: f for s, f in examination.findings.items() if f.verdict in ("wrong", "crashed")}
    if not failing or examination.blockers:
        return None
    with_example = [stage for stage in failing if failing[stage].example]
    stage = next(iter(with_example or failing))
    finding, exam, plan = examination.evidence[stage]
    corpus = exam.corpus
    if stage in (RUN, SKLEARN):
        return Small(stage, corpus, finding)
    places = [name for name in corpus if name.startswith(TESTING)]
    blank = dict.fromkeys(corpus, BLANK)
    if stage in TEST.values():  # It keeps its training set, and so its thetas.
        blank = corpus | dict.fromkeys(places, BLANK)

    def attempt(candidate: Corpus) -> Finding | None:
        found = examination.run(candidate, plan, examination.conventions).findings.get(stage)
        if not found or found.verdict != finding.verdict:
            return None
        if bool(found.example) != bool(finding.example):
            return None
        return replace(found, mistakes=finding.mistakes, rivals=finding.rivals)

    for _ in range(ROUNDS):
        tokens = _tokens_shown(finding, corpus)
        if tokens is None or len(tokens) <= SMALL:
            break
        candidate = blank | dict(zip(places, cycle(_parts(tokens)), strict=False))
        found = attempt(candidate)
        if not found:
            break
        new_tokens = _tokens_shown(found, candidate)
        if new_tokens is None or len(new_tokens) >= len(tokens):
            break
        corpus, finding = candidate, found

    if review := _review(finding):
        # With one review, entries are hard to tell apart, so the example stays as it is.
        candidate = blank | {review: corpus[review]}
        return Small(stage, candidate if attempt(candidate) else corpus, finding)
    for count in KEPT:
        candidate = blank | {name: corpus[name] for name in _some(corpus, count)}
        if found := attempt(candidate):
            return Small(stage, candidate, found)
    return Small(stage, corpus, finding)


def _review(finding: Finding) -> str | None:
    return finding.example.review if finding.example else None


def _tokens_shown(finding: Finding, corpus: Corpus) -> list[str] | None:
    review = _review(finding)
    return corpus[review].split() if review else None


def _parts(tokens: list[str]) -> Iterator[str]:
    """Yield smaller reviews: single tokens, evenly thinned copies, those less a word, and pairs."""
    words = sorted({*tokens})[:150]
    thinned = (
        [token for place, token in enumerate(sorted(tokens)) if place * share % 32 < share]
        for share in range(1, 32)
    )
    without = ([token for token in tokens if token != word] for word in words)
    parts = chain(([word] for word in words), thinned, without, combinations(words, 2))
    return (" ".join(part) + " \n" for part in islice(parts, 1000) if part)


def _some(corpus: Corpus, count: int) -> list[str]:
    """Choose, from each folder, short reviews that repeat a token."""

    def rank(name: str) -> tuple[bool, int]:
        tokens = corpus[name].split()
        is_varied_and_repeats = 2 < len({*tokens}) < len(tokens)
        return not is_varied_and_repeats, len(tokens)

    ranked = sorted(corpus, key=rank)
    chosen = []
    for folder in sorted({*map(folder_of, corpus)}):
        chosen += [name for name in ranked if folder_of(name) == folder][:count]
    return chosen
