"""`nbexact grade`."""

import shutil
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nbexact.cli.options import FILE, Number, assignment_argument, choice
from nbexact.errors import NbexactError, printable, quoted
from nbexact.grading.sites import SITES

if TYPE_CHECKING:
    from nbexact.grading.policy import Grade

CLEARED = object()
EXAMPLES = """\b
Examples:
  nbexact grade votes submissions/* --out grades
  nbexact grade spam.toml submissions/*
  nbexact grade reviews --from canvas submissions.zip --gradebook gradebook.csv --out grades
"""


class Remembered(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """An option that the results folder keeps. The value `none` clears it."""

    def __init__(self, convert: Callable[..., Any]) -> None:
        self._convert, self.name = convert, getattr(convert, "name", "text")

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        return CLEARED if str(value).lower() == "none" else self._convert(value, param, ctx)


def _due(text: str, *_: object) -> datetime:
    expected = "expected a time with its zone, such as 2019-11-27T23:59-05:00"
    try:
        due = datetime.fromisoformat(text)
    except ValueError:
        raise NbexactError(f"--due is {quoted(text)}; {expected}") from None
    if due.tzinfo is None:
        raise NbexactError(f"--due has no time zone; {expected}")
    return due


def _program(name: str, *_: object) -> Path:
    if not (found := shutil.which(name)):
        raise NbexactError(f"--python is {quoted(name)}; expected a program that can be run")
    return Path(found).absolute()


def _remembered(flag: str, convert: Callable[..., Any], metavar: str, help: str, *name: str) -> Any:
    return click.option(flag, *name, type=Remembered(convert), metavar=metavar, help=help)


def _one_of(*values: str) -> click.Choice[str]:
    return click.Choice(values, case_sensitive=False)


FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
ANY_PATH = click.Path(exists=True, path_type=Path)
REMEMBERED = [
    _remembered("--seed", click.INT, "N", "Picks the secret cases.  [default: random]"),
    _remembered(
        "--timeout",
        Number(0.01, 86_400),
        "SECONDS",
        "The time for one run of a program.  [default: the rubric's]",
    ),
    _remembered(
        "--python",
        _program,
        "PATH",
        "The programs' interpreter.  [default: this one, or the rubric's environments]",
    ),
    _remembered("--data", FOLDER, "DIR", "Also run reviews programs on the course's data."),
    _remembered("--rubric", FILE, "FILE", "Points, limits and libraries; see `nbexact rubric`."),
    _remembered(
        "--from",
        _one_of(*SITES),
        f"[{'|'.join(SITES)}]",
        "The argument is this site's download of the whole class.",
        "site",
    ),
    _remembered("--gradebook", FILE, "FILE", "The site's exported grades, to fill in."),
    _remembered("--column", click.STRING, "NAME", "The gradebook's column for this assignment."),
    _remembered("--out-of", Number(0.01, 10_000), "N", "Rescale the grades."),
    _remembered("--due", _due, "TIME", "The deadline, as 2019-11-27T23:59-05:00."),
    _remembered(
        "--late-by",
        _one_of("nbexact", "canvas"),
        "[nbexact|canvas]",
        "Which of the two deducts for lateness.",
    ),
    _remembered(
        "--template", ANY_PATH, "FILE", "Code that students were given, which is not compared."
    ),
    _remembered(
        "--adjust", FILE, "FILE", "Marks and prices: the file that the report saves, or a CSV."
    ),
]
FOR_ONE_RUN = [
    click.option(
        "--jobs",
        type=click.IntRange(1, 1024),
        metavar="N",
        help="How many submissions to mark at once.  [default: one a core]",
    ),
    choice("--isolation", ["auto", "bubblewrap", "landlock", "none"], "How to confine programs."),
    click.option(
        "--replace",
        is_flag=True,
        help="Work from another place, under a known id, is the same student's.",
    ),
    click.option(
        "--drop",
        multiple=True,
        metavar="STUDENT",
        help="Remove a student who was added by mistake.",
    ),
    click.option("--again", is_flag=True, help="Mark even the work that has not changed."),
]


def class_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed([*REMEMBERED, *FOR_ONE_RUN]):
        command = option(command)
    return command


@click.command("grade", epilog=EXAMPLES)
@assignment_argument
@click.argument("paths", metavar="SUBMISSION...", nargs=-1, required=True)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder for the results.  [default: the assignment's name, and -grades]",
)
@class_options
def command(assignment: str, paths: tuple[str, ...], out: Path | None, **options: Any) -> None:
    """Grade submissions, each one student's folder, archive or file.

    ASSIGNMENT is votes, reviews or an assignment file.

    The --out folder remembers the options from --seed to --adjust; the value `none` clears one.
    Running again marks only what changed or needed review.
    """
    run(out or Path(f"{Path(assignment).stem}-grades"), assignment, paths, options)


def run(
    out: Path, assignment: str | None, arguments: tuple[str, ...], options: dict[str, Any]
) -> None:
    from nbexact.grading.course import Job, grade_class

    now = {name: options.pop(name) for name in ("jobs", "isolation", "replace", "drop", "again")}
    given = {
        name: None if value is CLEARED else value
        for name, value in options.items()
        if value is not None
    }
    marked = 0

    def progress(markings: Iterable[Any], total: int) -> Iterator[Any]:
        nonlocal marked
        marked, hidden = total, not sys.stderr.isatty()
        with click.progressbar(
            markings, total, show_pos=True, file=sys.stderr, hidden=hidden
        ) as bar:
            yield from bar

    summary, changes, remembered, uploads = grade_class(
        Job(out, assignment, arguments, given, **now), progress
    )
    _print_table(summary.grades)
    if changes:
        click.echo("\nMoved since the last run:")
    for change in changes:
        before, after = change.before or "no grade", change.after or "no grade"
        line = f"{change.student}: {before} -> {after} ({change.cause})"
        click.echo(f"  {printable(line)}")
    waiting_for: dict[str, list[str]] = {}
    for grade in summary.grades:
        for action in dict.fromkeys(blocker.action for blocker in grade.review if blocker.action):
            waiting_for.setdefault(action, []).append(grade.student)
    waiting = sum(bool(grade.review) for grade in summary.grades)
    lines = [
        "",
        *([f"As before: {' '.join(remembered)}"] if remembered else []),
        *(f"For {_some(students)}: {action}" for action, students in waiting_for.items()),
        *summary.notices,
        f"{len(summary.grades) - waiting} graded, {waiting} to review; "
        f"{marked} marked in this run, with seed {summary.seed}.",
        f"Isolation: {summary.isolation}.",
        *(f"To upload: {path}" for path in uploads),
        f"Report: {out / 'index.html'}",
    ]
    click.echo("\n".join(map(printable, lines)), err=True)


def _some(students: list[str]) -> str:
    more = f" and {len(students) - 3} more" if len(students) > 3 else ""
    return ", ".join(students[:3]) + more


def _print_table(grades: list[Grade]) -> None:
    from nbexact.grading.sheet import points

    rows = [("Student", "Score", "Remarks", {"bold": True})]
    for grade in grades:
        who = printable(f"{grade.student}  {grade.name}".strip())
        reasons = grade.reasons[:1] if grade.review else grade.reasons
        remark = "; ".join(reasons or grade.notes[:1])
        score = f"{points(grade.score)} / {points(grade.max_score)}"
        style: dict[str, Any] = {"fg": "green"} if grade.score == grade.max_score else {}
        if grade.review:
            score, style = "needs-review", {"fg": "yellow"}
        rows.append((who, score, printable(remark.partition("\n")[0][:200]), style))
    width = min(max(_columns(row[0]) for row in rows), 60)
    for who, score, remark, style in rows:
        who += " " * (width - _columns(who))
        click.echo(f"{who}  {click.style(score.rjust(12), **style)}  {remark}".rstrip())


def _columns(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(unicodedata.category(character) == "Mn" for character in text)
