"""A class run: from submissions or a site's download to grades, feedback and the upload."""

import os
import random
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from nbexact.errors import InputError
from nbexact.grading.marking import Progress, mark_changed
from nbexact.grading.policy import Grade, Policy
from nbexact.grading.record import Settings, Submission
from nbexact.grading.report import Summary, publish
from nbexact.grading.rubric import load_rubric
from nbexact.grading.store import Store
from nbexact.runner.archives import archive_stem


@dataclass(frozen=True)
class Job:
    """The arguments of `nbexact grade`, whose help describes them."""

    assignment: str
    paths: tuple[Path, ...]
    out: Path
    jobs: int | None = None
    seed: int | None = None
    timeout: float | None = None
    isolation: str = "auto"
    python: Path | None = None
    data: Path | None = None
    rubric: Path | None = None
    site: str | None = None
    gradebook: Path | None = None
    column: str | None = None
    out_of: float | None = None
    due: datetime | None = None
    adjust: Path | None = None


Move = tuple[Grade, float | None]
"""A grade, and the different score that the last finished run gave."""


def grade_class(job: Job, progress: Progress = lambda *_: None) -> tuple[Summary, list[Move]]:
    """Grade a class into `job.out`. Every input is checked before anything is written there."""
    rubric = load_rubric(job.assignment, job.rubric)
    rubric = replace(rubric, seconds=job.timeout or rubric.seconds)
    store, policy = Store(job.out), Policy(rubric, job.due, job.out_of)
    with ExitStack() as stack:
        submissions = _named(job.paths, job.out)
        stack.enter_context(store.locked())
        last = store.recall()
        if last.get("assignment", job.assignment) != job.assignment:
            raise InputError(job.out, f"holds {last['assignment']} grades; use another --out")
        seed = last.get("seed", random.randrange(10**9)) if job.seed is None else job.seed
        store.remember(assignment=job.assignment, seed=seed)
        settings = Settings(rubric, seed, job.isolation, job.python, job.data)
        entries = mark_changed(submissions, settings, store, job.jobs or _cores(), progress)
        grades = [policy.grade(entries[student]) for student in sorted(entries)]
        summary = Summary(job.assignment, seed, policy.max_score, grades, [])
        publish(summary, job.out)
        store.remember(scores={grade.student: grade.score for grade in grades})
    before = last.get("scores", {})
    moved = [grade for grade in grades if before.get(grade.student, grade.score) != grade.score]
    return summary, [(grade, before[grade.student]) for grade in moved]


def _named(paths: tuple[Path, ...], out: Path) -> list[Submission]:
    """Name each submission after its file or, where two would share a name, its whole path."""
    out = out.resolve()
    # A second `nbexact grade votes *` also names the folder that the first one wrote.
    given = {Path(os.path.abspath(path)): path for path in paths if path.resolve() != out}
    for path in given.values():
        if out.is_relative_to(path.resolve(strict=True)):
            raise InputError(out, f"lies inside the submission {path}; use another --out")
    names = {path: archive_stem(path.name) or path.name for path in given}
    uses = Counter(names.values())
    return [
        Submission(name if uses[name] == 1 else str(given[path]), (path,))
        for path, name in names.items()
    ]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
