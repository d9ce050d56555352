"""Mark the submissions that changed, several at once, saving each result as it finishes."""

import importlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from nbexact import __version__
from nbexact.assignment import settings as assignment_file
from nbexact.assignment.interface import named_files
from nbexact.causes import Cause
from nbexact.errors import NbexactError, describe
from nbexact.grading.record import Marker, MarkingSettings, Result, Submission
from nbexact.grading.store import Entry, Store, digest, digest_files
from nbexact.runner.environments import Environments

Progress = Callable[[Iterable[Future[Result]], int], Iterable[Future[Result]]]
"""Passes on the markings as they finish, given how many there are."""


def new_marker(settings: MarkingSettings) -> Marker:
    name = "reviews" if settings.rubric.assignment == "reviews" else "programs"
    module = importlib.import_module(f"nbexact.grading.{name}")
    marker: Marker = module.Marker(settings)
    return marker


def mark_safely(marker: Marker, submission: Submission, max_score: float) -> Result:
    """Mark a submission. Whatever goes wrong is for a person to review, and never a zero."""
    try:
        return marker.mark(submission)
    except (NbexactError, OSError) as error:
        blocker = Cause.NOT_RUN.blocker(problem=describe(error))
    except Exception as error:
        blocker = Cause.OWN_FAULT.blocker(problem=f"{type(error).__name__}: {describe(error)}")
    return Result(submission.student, None, max_score).blocked_by(blocker)


def code_settings(settings: MarkingSettings) -> dict[str, Any]:
    """Return what decides the marks for code. The late policy and people's marks come later."""
    rubric = settings.rubric
    return {
        "tolerance": rubric.tolerance,
        "readme_penalty": rubric.readme_penalty,
        **{f"points.{part}": points for part, points in rubric.points.items()},
        "limits.seconds": rubric.seconds,
        "limits.megabytes": rubric.megabytes,
        "dictionary": rubric.dictionary and digest(rubric.dictionary.read_bytes()),
        "--seed": settings.seed,
        "--data": settings.data and digest_files([settings.data]),
        **_file_settings(rubric.file),
    }


def _file_settings(file: assignment_file.Settings) -> dict[str, Any]:
    """Return how the file departs from the built-in one, and digests of the files that it names."""
    if not (departures := assignment_file.departures(file)):
        return {}
    values = {key: str(reduce(getitem, key.split("."), file)) for key in departures}
    named = {name: digest_files([Path(path)]) for name, path in named_files(file).items()}
    return {"file": values, "file's data": digest(sorted(named.values()))}


def outdated_notices(entries: Iterable[Entry], marked_with: dict[str, Any], out: Path) -> list[str]:
    """Say how many results were marked under other settings, or by another version."""
    marked, notices = [entry for entry in entries if entry.isolation], []
    if behind := sum(entry.settings != marked_with for entry in marked if entry.work):
        notices.append(
            f"{behind} of the class were marked under earlier settings. "
            f"`nbexact regrade {out}` marks them under these."
        )
    if older := sum(entry.version != __version__ for entry in marked):
        notices.append(
            f"{older} of the class keep the marks of another version of nbexact. "
            "--again marks them anew."
        )
    return notices


def _teams(submissions: list[Submission]) -> dict[str, str]:
    """Return, for each student who shares files with others, the first id among them."""
    groups = defaultdict(list)
    for submission in submissions:
        groups[submission.paths].append(submission.student)
    teams: dict[str, str] = {}
    for members in groups.values():
        if len(members) > 1:
            teams |= dict.fromkeys(members, min(members))
    return teams


def mark_changed(
    work: list[tuple[Submission, str]],
    entries: dict[str, Entry],
    settings: MarkingSettings,
    marked_with: dict[str, Any],
    store: Store,
    forced: set[str],
    jobs: int,
    progress: Progress,
) -> list[str] | None:
    """Bring the entries and the store up to date for this work, each with its digest.

    Return the marker's notices, if there was anything to mark.
    """
    max_score = settings.rubric.max_score
    environments = Environments(settings.rubric, settings.python)
    teams = _teams([submission for submission, _ in work])

    def is_current(entry: Entry, files: str) -> bool:
        stamps = entry.result.stamps.items()
        is_same = (entry.work, entry.settings) == (files, marked_with)
        return is_same and all(environments.stamp(part) == stamp for part, stamp in stamps)

    def keep(entry: Entry) -> None:
        entry = replace(entry, team=teams.get(entry.submission.student, ""))
        entries[entry.submission.student] = entry
        store.save(entry)

    def keep_new(submission: Submission, files: str, result: Result, isolation: str | None) -> None:
        earlier = None
        if result.score is None and (old := entries.get(submission.student)):
            earlier = old.earlier if old.result.score is None else old.result
        result = replace(result, student=submission.student)
        keep(Entry(submission, result, files, marked_with, isolation, earlier))

    # The members of a group share their files, which are marked once.
    pending: dict[tuple[Path, ...], list[tuple[Submission, str]]] = defaultdict(list)
    for submission, files in work:
        old = entries.get(submission.student)
        if not submission.paths:
            nothing = Result(submission.student, None, max_score)
            blocker = submission.blocker or Cause.NO_FILES.blocker()
            keep_new(submission, files, nothing.blocked_by(blocker), None)
        elif old and submission.student not in forced and is_current(old, files):
            keep(replace(old, submission=submission))
        else:
            pending[submission.paths].append((submission, files))
    if not pending:
        return None

    pool, marker = ThreadPoolExecutor(jobs), new_marker(settings)
    try:
        futures = {}
        for group in pending.values():
            first, _ = group[0]
            futures[pool.submit(mark_safely, marker, first, max_score)] = group
        for future in progress(as_completed(futures), len(futures)):
            for submission, files in futures[future]:
                keep_new(submission, files, future.result(), marker.isolation)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        marker.close()
    return marker.notices
