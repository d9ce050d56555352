"""Turn a command's arguments into the work that this run has in hand."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from nbexact.errors import InputError, NbexactError, quoted
from nbexact.grading.names import Directory
from nbexact.grading.roster import ON_THE_SITE, Offer, Roster
from nbexact.grading.stray_arguments import refuse_if_no_student
from nbexact.runner.archives import archive_stem


def student_named(text: str, directory: Directory) -> str:
    found = sorted(directory.find(text))
    if not found:
        raise NbexactError(f"no student here is {quoted(text)}; expected an id or a name")
    if len(found) > 1:
        raise NbexactError(f"{quoted(text)} could be {' or '.join(found)}; give the id")
    return found[0]


def offers_at(
    paths: list[Path], roster: Roster, enrolled: Directory, out: Path, others: list[Path]
) -> list[Offer]:
    """Return each path's work. Its id is its name, or that of the site's student whom that names.

    `nbexact grade votes *` also names the results folder and the `others`, which options name.
    """
    folder, passed_over = os.path.realpath(out), {*map(os.path.realpath, [out, *others])}
    offers = {}
    for path in paths:
        path.stat()  # So that a missing one is refused under the name that was given.
        real = os.path.realpath(path)
        if real in passed_over:
            continue
        if folder.startswith(f"{real}{os.sep}"):
            raise InputError(out, f"lies inside the submission {path}; use another --out")
        name = os.path.basename(os.path.abspath(path))
        student = archive_stem(name) or name
        if student not in roster.sources and len(found := enrolled.find(student)) == 1:
            [student] = found
        offer = roster.offer_at(student, path)
        known = roster.sources.get(student)
        if not known or known.work != offer.source.work:
            refuse_if_no_student(path)
        offers[offer.source.place] = offer
    return [*offers.values()]


def offer_of(student: str, roster: Roster) -> Offer:
    """Return the work of a student who is named for a regrade. One who was dropped comes back."""
    known = roster.sources.get(student)
    if known and known.dropped:
        roster.sources[student] = replace(known, dropped=False)
    offer = roster.remembered(student) if known else roster.on_site.get(student)
    if offer:
        return offer
    if not known:
        raise NbexactError(f"no work of {quoted(student)} is at hand; give it to `nbexact grade`")
    raise NbexactError(f"the work of {quoted(student)} has gone from {roster.describe(known)}")


def admitted(offers: list[Offer], roster: Roster, replaces: bool) -> list[Offer]:
    """Return one offer for each student. Work that was replaced comes back only if given alone."""
    by_student: dict[str, dict[str, Offer]] = defaultdict(dict)
    for offer in offers:
        by_student[offer.submission.student][offer.source.place] = offer
    goes_back = replaces and len(offers) == 1 and offers[0].source.place != ON_THE_SITE
    chosen = []
    for by_place in by_student.values():
        if admitted_offer := roster.admit(list(by_place.values()), replaces, goes_back):
            chosen.append(admitted_offer)
    return chosen
