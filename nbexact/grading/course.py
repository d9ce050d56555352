"""A class run: from submissions or a site's download to grades, feedback and the upload.

The results folder is the assignment's gradebook. A run reads what it remembers, checks every input,
and only then changes anything.
"""

import importlib
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from nbexact.assignment.interface import driver_files
from nbexact.assignment.rubric import load_rubric
from nbexact.assignment.settings import BUILT_IN
from nbexact.causes import Cause
from nbexact.errors import InputError, NbexactError
from nbexact.grading import hand_marks, history, migration, selection
from nbexact.grading.marking import Progress, code_settings, mark_changed, outdated_notices
from nbexact.grading.names import Directory
from nbexact.grading.options import PATHS, Options, as_typed, flag
from nbexact.grading.outputs import publish
from nbexact.grading.page import Page
from nbexact.grading.policy import Grade, Policy, Summary
from nbexact.grading.record import MarkingSettings, Result, Submission, new_seed
from nbexact.grading.roster import ON_THE_SITE, Offer, Roster, Source
from nbexact.grading.shelf import Shelf
from nbexact.grading.similar import pairs_in_class
from nbexact.grading.store import OUTPUTS, Entry, Store, digest_files, write
from nbexact.grading.upload import for_upload, uploads_in, write_upload
from nbexact.process import cores

if TYPE_CHECKING:
    from nbexact.grading.sites.export import Export

FROM_A_FILE = "file"
"""What the store calls an assignment that is not built in."""


@dataclass(frozen=True)
class Job:
    """One use of `nbexact grade`, or of `nbexact regrade`, which names no assignment."""

    out: Path
    assignment: str | None = None
    arguments: tuple[str, ...] = ()
    """Paths of work, or the download. For a regrade, students too."""
    given: Mapping[str, Any] = field(default_factory=dict)
    """The fields of Options that were given. None clears one."""
    jobs: int | None = None
    isolation: str = "auto"
    replace: bool = False
    drop: tuple[str, ...] = ()
    again: bool = False
    """Whether to mark even the work that has not changed."""


class ClassRun(NamedTuple):
    summary: Summary
    changes: list[history.Change]
    remembered: list[str]
    """The options of earlier runs that were in force, as they would be typed."""
    uploads: list[Path]
    """The files that this run made for the site."""


def grade_class(job: Job, progress: Progress) -> ClassRun:
    with ExitStack() as stack:
        run = _Run(job, stack)
        offers, forced = run.select()
        run.check(offers)
        run.commit()
        run.mark(offers, forced, progress)
        return run.publish()


class _Run:
    def __init__(self, job: Job, stack: ExitStack) -> None:
        self._job, self._stack, self._store = job, stack, Store(job.out)
        self._is_new = not self._store.folder.is_dir()
        if not self._is_new:
            stack.enter_context(self._store.locked())
        self._given, self._arguments = _with_download(job)
        if job.assignment and job.assignment not in BUILT_IN:
            self._given["file"] = Path(job.assignment)
        self._state = self._store.recall()
        self._old = migration.OldFolder(self._state, job.out) if "seed" in self._state else None
        if self._old:
            self._state = self._old.state(self._given)
        self._last_options = Options.from_json(self._state.get("options", {}), job.out)
        self._assignment = self._choose_assignment()
        self._options = options = self._choose_options()
        rubric = load_rubric(options.file or self._assignment, options.rubric)
        if options.data and rubric.assignment != "reviews":
            raise NbexactError("--data is for the reviews assignment only")
        rubric = replace(rubric, seconds=options.timeout or rubric.seconds)
        python = options.python and options.python.absolute()
        assert options.seed is not None
        self._settings = MarkingSettings(rubric, options.seed, job.isolation, python, options.data)
        self._policy = Policy(rubric, options.due, options.out_of, options.late_by)
        self._entries, self._shelf = self._store.entries(), Shelf(self._store.folder)
        self._roster = Roster(self._state.get("roster", {}), job.out, bool(options.site))
        self._export = self._read_export()
        self._notices = [*(self._old.notices if self._old else ())]
        self._dropped: set[str] = set()

    def _choose_assignment(self) -> str:
        stored: str | None = self._state.get("assignment")
        wanted = FROM_A_FILE if "file" in self._given else self._job.assignment
        earlier = self._last_options.file
        file = self._given.get("file")
        is_other_file = file and earlier and earlier.exists() and not earlier.samefile(file)
        if stored and (wanted not in (None, stored) or is_other_file):
            raise InputError(self._job.out, f"holds {earlier or stored} grades; use another --out")
        if not (assignment := wanted or stored):
            raise InputError(self._job.out, "holds no grades; expected a folder that `grade` wrote")
        return assignment

    def _choose_options(self) -> Options:
        out = self._job.out
        options = self._last_options.updated(self._given)
        options.check(self._given)
        for path in filter(None, [options.adjust, options.gradebook]):
            if any(path.resolve().is_relative_to(out.resolve() / name) for name in OUTPUTS):
                raise InputError(path, "would be overwritten by the results; use a copy of it")
        return replace(options, seed=new_seed()) if options.seed is None else options

    def _read_export(self) -> Export | None:
        options = self._options
        if not (options.site and options.download):
            return None
        from nbexact.grading.sites.download import Download

        module = importlib.import_module(f"nbexact.grading.sites.{options.site}")
        download = Download(options.download, self._stack)
        export: Export = module.Site(download, options.gradebook, options.column, options.due)
        for student, submission in export.submissions.items():
            work, name = digest_files(submission.paths), submission.name
            source = Source(ON_THE_SITE, work, options.site, export.assignment, name)
            self._roster.on_site[student] = Offer(submission, source)
        self._roster.enrolled = export.names or export.submissions
        return export

    def _enrolled(self) -> list[tuple[str, str]]:
        """Return the site's students, each with every name and address that it knows."""
        if not self._export:
            return []
        handed_in = {student: own.name for student, own in self._export.submissions.items()}
        return [*(handed_in | self._export.names).items(), *self._export.aliases]

    def _directory(self) -> Directory:
        names = dict.fromkeys(self._roster.sources, "")
        names |= {student: entry.submission.name for student, entry in self._entries.items()}
        return Directory([*names.items(), *self._enrolled()])

    def select(self) -> tuple[list[Offer], set[str]]:
        """Return the work in hand, and the students to mark whether or not theirs has changed."""
        job, roster, directory = self._job, self._roster, self._directory()
        paths, named = [], set()
        for text in self._arguments:
            is_student = "/" not in text and directory.find(text)
            if job.assignment or (Path(text).exists() and not is_student):
                paths.append(Path(text))
            else:
                named.add(selection.student_named(text, directory))
        files = [value for name, value in self._options.in_force().items() if name in PATHS]
        offers = selection.offers_at(paths, roster, Directory(self._enrolled()), job.out, files)
        offers += [selection.offer_of(student, roster) for student in sorted(named)]
        if not self._arguments:
            offers += roster.on_site.values()
            if not job.assignment:
                offers += roster.all_remembered()
        self._dropped = {selection.student_named(text, directory) for text in job.drop}
        for student in self._dropped:
            roster.drop(student)
            self._entries.pop(student, None)
        offers = [offer for offer in offers if offer.submission.student not in self._dropped]
        offers = selection.admitted(offers, roster, job.replace)
        forced = {offer.submission.student for offer in offers} if job.again else named
        return offers, forced

    def check(self, offers: list[Offer]) -> None:
        options, policy = self._options, self._policy
        if options.adjust:
            self._notices += policy.adjust(options.adjust, self._directory())
            hand_marks.refuse_losses(options.adjust, self._last_options.adjust, self._state, policy)
        self._migrate(offers)
        if self._export:
            self._export.check_maximum(policy)
        if options.due and not policy.rubric.late_percent_per_day:
            self._notices.append("--due changes nothing, as the rubric has no late policy.")
        if options.site == "canvas" and not options.late_by and policy.gives_days_late:
            self._notices.append(
                "Days late are deducted here. If Canvas has a late policy too, "
                "give --late-by canvas."
            )

    def _migrate(self, offers: list[Offer]) -> None:
        """Keep the results of format 1 whose work and settings are unchanged."""
        job, entries = self._job, self._entries
        if job.assignment and not (self._export or "site" in self._given):
            migration.refuse_upload_with_no_site(job.out)
        old = migration.OldResults(entries, offers, self._settings)
        if self._old:
            ids = {offer.submission.student for offer in old.changed}
            self._old.complete(self._state["grades"], self._policy.rubric, self._directory(), ids)
            self._old.ask_for_options(self._given, entries)
        if self._state.get(migration.UNCONFIRMED):
            self._state[migration.UNCONFIRMED] = not old.confirm_settings(self._given, job.out)
        if not job.replace:
            migration.refuse_strangers(old.changed, self._roster, entries)
        entries |= old.adopted(self._marked_with)

    @cached_property
    def _marked_with(self) -> dict[str, Any]:
        python = self._options.to_json(self._job.out).get("python")
        return code_settings(self._settings) | {"--python": python}

    def commit(self) -> None:
        """Remember the options and the places, so that a run that is cut short can be resumed."""
        if self._is_new:
            self._stack.enter_context(self._store.locked())
            if self._store.recall():
                raise InputError(self._job.out, "was written by another run just now; run again")
        self._state |= {
            "assignment": self._assignment,
            "options": self._options.to_json(self._job.out),
            "roster": self._roster.to_json(),
        }
        for student in self._dropped:
            self._store.delete(student)
        self._store.remember(self._state)

    def mark(self, offers: list[Offer], forced: set[str], progress: Progress) -> None:
        marked_with = self._marked_with
        work = [(offer.submission, offer.source.work) for offer in offers]
        unsettled = {s for s, entry in self._entries.items() if entry.result.score is None}
        forced = forced | {student for student in unsettled if not self._policy.settles(student)}
        jobs = self._job.jobs or cores()
        of_the_cases = mark_changed(
            work, self._entries, self._settings, marked_with, self._store, forced, jobs, progress
        )
        if of_the_cases is not None:
            self._state["notices"] = list(of_the_cases)
        self._notices += self._state.get("notices", [])
        self._shelf.add({files: submission for submission, files in work}, jobs)
        in_hand = {offer.submission.student for offer in offers}
        for student in self._entries.keys() - in_hand:
            entry, site = self._entries[student], self._roster.on_site.get(student)
            if site and site.source.work == entry.work:  # The site may tell more of its lateness.
                self._entries[student] = replace(entry, submission=site.submission)
        self._notices += outdated_notices(self._entries.values(), marked_with, self._job.out)

    def _grades(self) -> list[Grade]:
        """Grade every student of the folder, and any of the site's whom a person alone marked."""
        policy, sources = self._policy, self._roster.sources
        names = self._export.names if self._export else {}
        for student in filter(policy.settles, names.keys() - self._entries.keys()):
            if not (student in sources and sources[student].dropped):
                nothing = Result(student, None, policy.rubric.max_score)
                self._entries[student] = Entry(Submission(student, (), names[student]), nothing)
        for student in self._entries.keys() & names.keys():
            entry = self._entries[student]
            if not entry.submission.name:
                submission = replace(entry.submission, name=names[student])
                self._entries[student] = replace(entry, submission=submission)
        return [policy.grade(self._entries[student]) for student in sorted(self._entries)]

    def publish(self) -> ClassRun:
        out, options, policy = self._job.out, self._options, self._policy
        grades = self._grades()
        settled, left_out = for_upload(grades, self._roster, self._export, options.site, policy)
        notices = self._notices + left_out + self._roster.notices
        notices += write_upload(self._export, settled, out, "site" in self._given)
        causes = {blocker.cause for grade in grades for blocker in grade.review}
        if not self._export and len(grades) == 1 and Cause.SEVERAL_PROGRAMS in causes:
            notices.append("If this is a whole class, give --from SITE or name each submission.")
        title = options.file.stem if options.file else self._assignment
        works = {student: entry.work for student, entry in self._entries.items()}
        notices += hand_marks.record(self._state, grades, works, policy)
        sheet = out / "marks.csv"
        notices += hand_marks.keep_sheet(sheet, options.adjust, self._state, grades, policy)
        notices += migration.notices_of_prices(grades, self._entries, policy)
        given = [*filter(None, [options.template]), *driver_files(policy.rubric.file)]
        similar = pairs_in_class(self._entries, self._shelf, given, self._store.folder)
        summary = Summary(title, self._settings.seed, policy.max_score, grades, notices, similar)
        bases = {g.student: history.basis_of(g, self._entries[g.student], policy) for g in grades}
        earlier = [history.Change(*row) for row in self._state.get("history", [])]
        changes = history.changes(self._state.get("grades", {}), bases, policy, earlier)
        whole = earlier + changes
        publish(Page(summary, policy, whole, works, self._shelf, out))
        self._shelf.keep_only(set(works.values()))
        self._store.remember(self._state | {"grades": bases, "history": whole})
        write(out / "history.csv", history.as_csv(whole))
        remembered = [
            f"{flag(name)} {as_typed(value)}"
            for name, value in options.in_force().items()
            if name not in (*self._given, "seed", "download", "file")
        ]
        uploads = list(uploads_in(out).values()) if self._export else []
        return ClassRun(summary, changes, remembered, uploads)


def _with_download(job: Job) -> tuple[dict[str, Any], tuple[str, ...]]:
    """Return the options and the arguments. After --from, the argument is the download."""
    if not (job.given.get("site") and job.arguments):
        return dict(job.given), job.arguments
    if len(job.arguments) != 1:
        raise NbexactError(f"--from takes one download, not {len(job.arguments)}")
    return {**job.given, "download": Path(job.arguments[0])}, ()
