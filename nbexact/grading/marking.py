"""Mark the submissions that changed, several at once, saving each result as it finishes."""

import importlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

from nbexact import __version__
from nbexact.causes import Cause
from nbexact.errors import NbexactError, describe
from nbexact.grading.record import Marker, Result, Settings, Submission
from nbexact.grading.store import Entry, Store, digest, digest_files
from nbexact.runner.environments import Environments

Progress = Callable[[Iterable[Future[Result]], int], Iterable[Future[Result]]]
"""Passes on the markings as they finish, given how many there are."""


def new_marker(settings: Settings) -> Marker:
    module = importlib.import_module(f"nbexact.grading.{settings.rubric.assignment}")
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


def mark_changed(
    submissions: list[Submission],
    settings: Settings,
    store: Store,
    jobs: int,
    progress: Progress,
    marked_by_hand: Callable[[str], bool],
) -> dict[str, Entry]:
    """Bring the store up to date, and return all its entries, by student."""
    entries = store.entries()
    max_score, common = settings.rubric.max_score, _digest_settings(settings)
    environments = Environments(settings.rubric, settings.python)

    def is_current(entry: Entry, fingerprint: str) -> bool:
        stamps = entry.result.stamps.items()
        return entry.fingerprint == fingerprint and all(
            environments.stamp(part) == stamp for part, stamp in stamps
        )

    def keep(
        submission: Submission, result: Result, fingerprint: str, isolation: str | None
    ) -> None:
        earlier = None
        if result.score is None and (old := entries.get(submission.student)):
            earlier = old.earlier if old.result.score is None else old.result
        result = replace(result, student=submission.student)
        entries[submission.student] = Entry(submission, result, fingerprint, isolation, earlier)
        store.save(entries[submission.student])

    # The members of a group share their files, which are marked once.
    pending: dict[tuple[Path, ...], list[tuple[Submission, str]]] = defaultdict(list)
    for submission in submissions:
        fingerprint = digest(common, digest_files(submission.paths))
        old = entries.get(submission.student)
        settled = old and (old.result.score is not None or marked_by_hand(submission.student))
        if not submission.paths:
            nothing = Result(submission.student, None, max_score)
            blocker = submission.blocker or Cause.NO_FILES.blocker()
            keep(submission, nothing.blocked_by(blocker), fingerprint, None)
        elif old and settled and is_current(old, fingerprint):
            keep(submission, old.result, fingerprint, old.isolation)
        else:
            pending[submission.paths].append((submission, fingerprint))
    if not pending:
        return entries

    pool, marker = ThreadPoolExecutor(jobs), new_marker(settings)
    try:
        futures = {
            pool.submit(mark_safely, marker, group[0][0], max_score): group
            for group in pending.values()
        }
        for future in progress(as_completed(futures), len(futures)):
            for submission, fingerprint in futures[future]:
                keep(submission, future.result(), fingerprint, marker.isolation)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        marker.close()
    return entries


def _digest_settings(settings: Settings) -> str:
    """Sum up what decides the marks for code. The late policy and people's marks come later."""
    rubric = settings.rubric
    files = digest_files(path for path in (rubric.dictionary, settings.data) if path)
    for_code = replace(rubric, dictionary=None, manual={}, late_percent_per_day=0, late_days=0)
    for_code = replace(for_code, packages=(), older_packages=(), nltk_data=())  # See `stamps`.
    return digest(__version__, for_code, settings.seed, settings.python, files)
