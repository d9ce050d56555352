"""`nbexact grade`."""

import shutil
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nbexact.cli.options import FILE, Number, choice, rubric, rubric_timeout
from nbexact.errors import NbexactError, printable, quoted

if TYPE_CHECKING:
    from nbexact.grading.policy import Grade

EXAMPLES = """\b
Examples:
  nbexact grade votes submissions/* --out grades
  nbexact grade reviews --from canvas submissions.zip --gradebook gradebook.csv --out grades
"""


def _due(context: click.Context, option: click.Parameter, text: str | None) -> datetime | None:
    if text is None:
        return None
    expected = "expected a time with its zone, such as 2019-11-27T23:59-05:00"
    try:
        due = datetime.fromisoformat(text)
    except ValueError:
        raise NbexactError(f"--due is {quoted(text)}; {expected}") from None
    if due.tzinfo is None:
        raise NbexactError(f"--due has no time zone; {expected}")
    return due


def _program(context: click.Context, option: click.Parameter, name: str | None) -> Path | None:
    if name is None:
        return None
    if not (found := shutil.which(name)):
        raise NbexactError(f"--python is {quoted(name)}; expected a program that can be run")
    return Path(found).absolute()


assignment = click.argument(
    "assignment", type=click.Choice(["votes", "reviews"], case_sensitive=False)
)


@click.command("grade", epilog=EXAMPLES)
@assignment
@click.argument("paths", metavar="SUBMISSION...", nargs=-1, required=True, type=Path)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder for the results.  [default: votes-grades or reviews-grades]",
)
@click.option(
    "--jobs",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="How many submissions to mark at once.  [default: one a core]",
)
@click.option("--seed", type=int, help="Picks the secret cases.  [default: the last, or random]")
@rubric_timeout
@choice("--isolation", ["auto", "bubblewrap", "landlock", "none"], "How to confine programs.")
@click.option(
    "--python",
    callback=_program,
    metavar="PATH",
    help="The programs' interpreter.  [default: this one, or the rubric's environments]",
)
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Also run reviews programs on the course's data.",
)
@rubric
@click.option(
    "--from",
    "site",
    type=click.Choice(["canvas", "moodle", "sakai", "gradescope"], case_sensitive=False),
    help="SUBMISSION is this site's download of the whole class.",
)
@click.option("--gradebook", type=FILE, help="The site's exported grades, to fill in.")
@click.option("--column", metavar="NAME", help="The gradebook's column for this assignment.")
@click.option("--out-of", type=Number(0.01, 10_000), metavar="N", help="Rescale the grades.")
@click.option(
    "--due", callback=_due, metavar="TIME", help="The deadline, as 2019-11-27T23:59-05:00."
)
@click.option("--adjust", type=FILE, help="A CSV file of marks and decisions given by people.")
def command(assignment: str, out: Path | None, **options: Any) -> None:
    """Grade submissions, each one student's folder, archive or file.

    Running again with the same --out grades only what changed or needed review.
    """
    from nbexact.grading.course import Job, grade_class
    from nbexact.grading.sheet import points

    job = Job(assignment, out=out or Path(f"{assignment}-grades"), **options)
    marked = 0

    def progress(markings: Iterable[Any], total: int) -> Iterator[Any]:
        nonlocal marked
        marked, hidden = total, not sys.stderr.isatty()
        with click.progressbar(
            markings, total, show_pos=True, file=sys.stderr, hidden=hidden
        ) as bar:
            yield from bar

    summary, moves = grade_class(job, progress)
    _print_table(summary.grades)
    if moves:
        click.echo("\nMoved since the last run:")
    for student, *scores in moves:
        change = " -> ".join(points(score) or "needs-review" for score in scores)
        click.echo(f"  {printable(student)}: {change}")
    waiting_for: dict[str, list[str]] = {}
    for grade in summary.grades:
        for action in dict.fromkeys(blocker.action for blocker in grade.review if blocker.action):
            waiting_for.setdefault(action, []).append(grade.student)
    waiting = sum(bool(grade.review) for grade in summary.grades)
    lines = [
        "",
        *(f"For {_some(students)}: {action}" for action, students in waiting_for.items()),
        *summary.notices,
        f"{len(summary.grades) - waiting} graded, {waiting} to review; "
        f"{marked} marked in this run, with seed {summary.seed}.",
        f"Isolation: {summary.isolation}.",
        f"Report: {job.out / 'index.html'}",
    ]
    click.echo("\n".join(map(printable, lines)), err=True)


def _some(students: list[str]) -> str:
    more = f" and {len(students) - 3} more" if len(students) > 3 else ""
    return ", ".join(students[:3]) + more


def _print_table(grades: "list[Grade]") -> None:
    from nbexact.grading.sheet import points

    rows = [("Student", "Score", "Remarks", {"bold": True})]
    for grade in grades:
        who = printable(f"{grade.student}  {grade.name}".strip())
        failed = Counter(case.verdict for case in grade.code.cases if case.verdict != "passed")
        failures = ", ".join(f"{count} {verdict}" for verdict, count in failed.items())
        remarks = [*(blocker.words for blocker in grade.review)]
        remarks += [", ".join(grade.code.mistakes), failures, *grade.notes]
        remark = next(filter(None, remarks), "")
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
