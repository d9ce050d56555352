"""A class run: from submissions or a site's download to grades, feedback and the upload."""

import importlib
import os
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from nbexact.assignments.rubric import load_rubric
from nbexact.causes import Cause
from nbexact.errors import InputError, NbexactError
from nbexact.grading.marking import Progress, mark_changed
from nbexact.grading.policy import Grade, Policy, Summary
from nbexact.grading.record import Result, Settings, Submission, new_seed
from nbexact.grading.report import publish
from nbexact.grading.sheet import points
from nbexact.grading.store import OUTPUTS, Entry, Store, write
from nbexact.process import cores
from nbexact.runner.archives import archive_stem

if TYPE_CHECKING:
    from nbexact.grading.sites.export import Export, Gradebook

UPLOADS = ("canvas.csv", "moodle.csv", "sakai.zip", "gradescope.csv")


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


Move = tuple[str, float | None, float | None]
"""A student, the score from the last finished run, and the new one. None stands for review."""


def grade_class(job: Job, progress: Progress) -> tuple[Summary, list[Move]]:
    """Grade a class into `job.out`. Every input is checked before anything is written there."""
    rubric = load_rubric(job.assignment, job.rubric)
    rubric = replace(rubric, seconds=job.timeout or rubric.seconds)
    store, policy = Store(job.out), Policy(rubric, job.due, job.out_of)
    _check_options(job)
    with ExitStack() as stack:
        export = _read_export(job, job.site, stack) if job.site else None
        submissions = list(export.submissions.values()) if export else _named(job.paths, job.out)
        names = {submission.student: submission.name for submission in submissions}
        names = (export.names if export else {}) | names
        adjust, notices = _adjust(job, policy, store, names, export.aliases if export else [])
        if export and export.gradebook:
            _check_maximum(export.gradebook, policy)
        if job.due and not rubric.late_percent_per_day:
            notices.append("--due changes nothing, as the rubric has no late policy.")

        stack.enter_context(store.locked())
        last = store.recall()
        if last.get("assignment", job.assignment) != job.assignment:
            raise InputError(job.out, f"holds {last['assignment']} grades; use another --out")
        seed = last.get("seed", new_seed()) if job.seed is None else job.seed
        store.remember(assignment=job.assignment, seed=seed)
        if adjust:
            store.keep_adjustments(adjust)
        settings = Settings(rubric, seed, job.isolation, job.python, job.data)
        jobs = job.jobs or cores()
        entries = mark_changed(submissions, settings, store, jobs, progress, policy.settles)

        present = {submission.student for submission in submissions}
        grades = _grades(entries, present, names, policy)
        settled = {
            grade.student: grade
            for grade in grades
            if not grade.review and (grade.student in present or policy.settles(grade.student))
        }
        _write_upload(export, settled, job.out / "upload")
        notices += export.notices if export else []
        causes = {blocker.cause for grade in grades for blocker in grade.review}
        if not export and len(grades) == 1 and Cause.SEVERAL_PROGRAMS in causes:
            notices.append("If this is a whole class, give --from SITE or name each submission.")
        summary = Summary(job.assignment, seed, policy.max_score, grades, notices)
        publish(summary, job.out)
        scores = {grade.student: None if grade.review else grade.score for grade in grades}
        store.remember(scores=scores)
    moves = [(student, old, scores.get(student)) for student, old in last.get("scores", {}).items()]
    return summary, [(student, old, new) for student, old, new in moves if old != new]


def _check_options(job: Job) -> None:
    if (job.gradebook or job.column) and not job.site:
        raise NbexactError("--gradebook and --column need --from, to name the course site")
    if job.site and len(job.paths) != 1:
        raise NbexactError(f"--from takes one download, not {len(job.paths)}")
    if job.data and job.assignment != "reviews":
        raise NbexactError("--data is for the reviews assignment only")
    for path in filter(None, [job.adjust, job.gradebook]):
        if any(path.resolve().is_relative_to(job.out.resolve() / name) for name in OUTPUTS):
            raise InputError(path, "would be overwritten by the results; use a copy of it")


def _read_export(job: Job, site: str, stack: ExitStack) -> "Export":
    from nbexact.grading.sites.download import Download

    module = importlib.import_module(f"nbexact.grading.sites.{site}")
    export: Export = module.Site(Download(job.paths[0], stack), job.gradebook, job.column, job.due)
    return export


def _adjust(
    job: Job, policy: Policy, store: Store, names: dict[str, str], aliases: list[tuple[str, str]]
) -> tuple[Path | None, list[str]]:
    """Apply the --adjust file or, without that option, the one that was last given."""
    path = job.adjust or store.last_adjustments()
    if not path:
        return None, []
    earlier = {student: entry.submission.name for student, entry in store.entries().items()}
    notices = policy.adjust(path, [*(earlier | names).items(), *aliases])
    return path, notices if job.adjust else [f"Adjusted by {path}, as before.", *notices]


def _check_maximum(gradebook: "Gradebook", policy: Policy) -> None:
    theirs, ours = points(gradebook.maximum), points(policy.max_score)
    if theirs and theirs != ours:
        problem = f"the assignment is out of {theirs} there, but out of {ours} here; "
        if policy.rubric.manual and not policy.manual:
            problem += "bring the report and question points with --adjust, or "
        raise InputError(gradebook.sheet.path, problem + f"rescale with --out-of {theirs}")


def _grades(
    entries: dict[str, Entry], present: set[str], names: dict[str, str], policy: Policy
) -> list[Grade]:
    """Grade this run's students, those of earlier runs, and any whom a person alone marked."""
    for student in entries.keys() - present:
        kept = replace(entries[student].submission, notes=("Kept from an earlier run.",))
        entries[student] = replace(entries[student], submission=kept)
    for student in filter(policy.settles, names.keys() - entries.keys()):
        nothing = Result(student, None, policy.rubric.max_score)
        entries[student] = Entry(Submission(student, (), names[student]), nothing)
    return [policy.grade(entries[student]) for student in sorted(entries)]


def _write_upload(export: "Export | None", grades: dict[str, Grade], folder: Path) -> None:
    content = export and export.upload(grades)
    if export and content:
        folder.mkdir(exist_ok=True)
        write(folder / export.upload_name, content)
    for name in UPLOADS:  # One left from an earlier run would no longer agree with the results.
        if not (export and content and name == export.upload_name):
            (folder / name).unlink(missing_ok=True)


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
