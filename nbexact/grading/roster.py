"""Whose work is whose. Each student's work has one place, and it changes only on request."""

import hashlib
import tempfile
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from nbexact.errors import NbexactError, quoted
from nbexact.grading.options import path_at, place_of
from nbexact.grading.record import Submission
from nbexact.grading.sheet import plain
from nbexact.grading.store import digest_files
from nbexact.runner.archives import Unpacker

ON_THE_SITE = ""
"""The place of work that is in a download. All downloads of one assignment are one place."""
LEAVE_ONE_OUT = "Leave one out, or rename it"
REPLACE_OR_RENAME = (
    "If it is the same student, give --replace. If not, rename it or use another --out"
)


@dataclass(frozen=True)
class Source:
    """Where a student's work is, and a digest of it."""

    place: str
    work: str
    site: str = ""
    assignment: str = ""
    """The site's own name for it, if the download or the gradebook tells."""
    name: str = ""
    superseded: dict[str, str] = field(default_factory=dict)
    """Digests of the work that this replaced, by place. Such work is ignored until it changes."""
    dropped: bool = False

    def is_of_assignment(self, site: str, assignment: str) -> bool:
        differs = self.assignment and assignment and self.assignment != assignment
        return self.site == site and not differs

    def is_at(self, other: Source) -> bool:
        if ON_THE_SITE not in (self.place, other.place):
            return self.place == other.place
        # Moodle gives the same numbers to other people in another assignment.
        names_differ = self.name and other.name and _letters(self.name) != _letters(other.name)
        is_same_assignment = self.is_of_assignment(other.site, other.assignment)
        return self.place == other.place and is_same_assignment and not names_differ


class Offer(NamedTuple):
    """Work that this run has in hand."""

    submission: Submission
    source: Source


class Roster:
    def __init__(self, saved: dict[str, Any], out: Path, has_site: bool) -> None:
        self._out, self.has_site = out, has_site
        self.sources = {student: Source(**source) for student, source in saved.items()}
        self.on_site: dict[str, Offer] = {}
        """What the site's download holds, whether or not this run marks it."""
        self.enrolled: Container[str] = ()
        """The ids in the site's gradebook."""
        self.notices: list[str] = []

    def to_json(self) -> dict[str, Any]:
        return {student: vars(source) for student, source in sorted(self.sources.items())}

    def offer_at(self, student: str, path: Path) -> Offer:
        source = Source(place_of(path, self._out), digest_files([path]))
        return Offer(Submission(student, (path,)), source)

    def remembered(self, student: str) -> Offer | None:
        """Return the student's work from its place, if it is still there."""
        if not (known := self.sources.get(student)):
            return None
        if known.place == ON_THE_SITE:
            offer = self.on_site.get(student)
            return offer if offer and offer.source.is_at(known) else None
        path = path_at(known.place, self._out)
        return self.offer_at(student, path) if path.exists() else None

    def describe(self, source: Source) -> str:
        if source.place != ON_THE_SITE:
            return str(path_at(source.place, self._out))
        text = f"the {source.site.capitalize()} download"
        if source.assignment:
            text += f" of {quoted(source.assignment)}"
        if source.name:
            text += f" under the name {quoted(source.name)}"
        return text

    def admit(self, offers: list[Offer], replaces: bool, goes_back: bool) -> Offer | None:
        """Decide which of one student's offers is their work, or stop the run.

        `replaces` says that work from another place is the same student's. With `goes_back`, even
        work that was superseded counts.
        """
        known = self.sources.get(offers[0].submission.student)
        if not known:
            return self._admit_new(offers)
        if not known.dropped:
            return self._admit_known(offers, known, replaces, goes_back)
        sources = [offer.source for offer in offers]
        is_unchanged = all(source.is_at(known) and source.work == known.work for source in sources)
        return None if is_unchanged else self._admit_new(offers)

    def _admit_new(self, offers: list[Offer]) -> Offer | None:
        chosen, *others = offers
        if self._has_lost_its_id(chosen):
            return None
        for other in others:
            if not _are_alike(chosen, other):
                raise self._clash(chosen, other, LEAVE_ONE_OUT)
        return self._take(chosen, [other.source for other in others])

    def _admit_known(
        self, offers: list[Offer], known: Source, replaces: bool, goes_back: bool
    ) -> Offer | None:
        student = offers[0].submission.student
        at_known_place = next((offer for offer in offers if offer.source.is_at(known)), None)
        others = [offer for offer in offers if offer is not at_known_place]
        if not goes_back:
            others = [offer for offer in others if not _is_superseded(offer.source, known)]
        current = at_known_place or self.remembered(student)

        rivals = []
        for other in others:
            has_moved = other.source.work == known.work and not current
            if has_moved:
                return self._take(other, [], known.superseded)
            is_copy = current is not None and _are_alike(current, other)
            if other.source.place == ON_THE_SITE and (is_copy or ON_THE_SITE in known.superseded):
                return self._take(other, [])
            if not is_copy:
                rivals.append(other)
        if len(rivals) > 1:
            raise self._clash(rivals[0], rivals[1], LEAVE_ONE_OUT)
        if rivals and not replaces:
            raise self._clash(Offer(offers[0].submission, known), rivals[0], REPLACE_OR_RENAME)
        if rivals:
            return self._take(rivals[0], [current.source if current else known], known.superseded)

        if not current:
            self._note_gone(student)
            return None
        if not at_known_place:
            self.notices.append(f"The work of {student} is still {self.describe(known)}.")
        return self._take(current, [], known.superseded)

    def _has_lost_its_id(self, offer: Offer) -> bool:
        """Whether it is known work in the download that the gradebook no longer ties to its id."""
        on_site = (
            offer.source.place == ON_THE_SITE and offer.submission.student not in self.enrolled
        )
        return on_site and any(
            (source.place, source.work) == (ON_THE_SITE, offer.source.work)
            for student, source in self.sources.items()
            if student not in self.on_site
        )

    def _note_gone(self, student: str) -> None:
        where = self.describe(self.sources[student])
        self.notices.append(f"The work of {student} has gone from {where}; its marks are kept.")

    def all_remembered(self) -> list[Offer]:
        """Return the work of each student that is in a file or a folder."""
        offers = []
        for student, source in self.sources.items():
            if source.place != ON_THE_SITE:
                if offer := self.remembered(student):
                    offers.append(offer)
                else:
                    self._note_gone(student)
        return offers

    def _take(
        self, offer: Offer, beaten: list[Source], earlier: dict[str, str] | None = None
    ) -> Offer:
        student, source = offer.submission.student, offer.source
        superseded = (earlier or {}) | {other.place: other.work for other in beaten}
        site = self.on_site.get(student)
        if source.place != ON_THE_SITE and self.has_site:
            superseded.setdefault(ON_THE_SITE, site.source.work if site else "")
        superseded.pop(source.place, None)
        self.sources[student] = replace(source, superseded=superseded)
        if site and source.place != ON_THE_SITE:  # It keeps the site's name and time.
            submission = replace(
                site.submission, paths=offer.submission.paths, notes=(), blocker=None
            )
            return Offer(submission, source)
        return offer

    def drop(self, student: str) -> None:
        """Forget a student. One who is in the download stays out until their files there change."""
        self.sources.pop(student, None)
        if site := self.on_site.get(student):
            self.sources[student] = replace(site.source, dropped=True)

    def _clash(self, one: Offer, other: Offer, advice: str) -> NbexactError:
        places = f"{self.describe(one.source)} and {self.describe(other.source)}"
        return NbexactError(
            f"{places} hold different work for {quoted(one.submission.student)}. {advice}"
        )


def _letters(name: str) -> list[str]:
    """Return what is the same in "Ada Okoro" and "Okoro, Ada"."""
    return sorted(plain(name))


def _is_superseded(source: Source, known: Source) -> bool:
    return known.superseded.get(source.place) == source.work


def _are_alike(one: Offer, other: Offer) -> bool:
    """Whether they hold the same files, however those are packed."""
    if one.source.work == other.source.work:
        return True
    contents = _contents(one.submission.paths)
    return bool(contents) and contents == _contents(other.submission.paths)


def _contents(paths: tuple[Path, ...]) -> Counter[tuple[str, bytes]]:
    with tempfile.TemporaryDirectory(prefix="nbexact-") as folder:
        try:
            for path in paths:
                Unpacker().add(path, Path(folder))
        except NbexactError:
            return Counter()
        files = [path for path in Path(folder).rglob("*") if path.is_file()]
        return Counter((path.name, hashlib.sha256(path.read_bytes()).digest()) for path in files)
