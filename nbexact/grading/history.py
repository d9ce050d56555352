"""Each change of a grade, with its time, both values and its cause."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from nbexact.grading.policy import Grade, Policy
from nbexact.grading.sheet import points, table
from nbexact.grading.store import Entry

Basis = dict[str, Any]
"""A grade and all that it follows from, as JSON holds it. A missing key was not recorded."""
OF_THE_FILE = {"file": "the assignment file", "file's data": "the assignment's data or driver"}


class Change(NamedTuple):
    time: str
    student: str
    name: str
    before: str
    after: str
    cause: str


def basis_of(grade: Grade, entry: Entry, policy: Policy) -> Basis:
    rubric, row = policy.rubric, policy.adjustments.get(grade.student)
    scale = {f"manual.{part}": most for part, most in rubric.manual.items()}
    scale |= {f"points.{part}": most for part, most in rubric.points.items()}
    return {
        "name": grade.name,
        "score": None if grade.review else grade.score,
        "max": grade.max_score,
        "code": entry.result.score,
        "work": entry.work,
        "held": bool(entry.submission.blocker),
        "settings": entry.settings,
        "stamps": entry.result.stamps,
        "marks": {key: str(value) for key, value in row.numbers.items()} if row else {},
        "prices": {
            name: policy.prices[name].points
            for name in entry.result.priceable
            if name in policy.prices and not grade.by_hand
        },
        "by hand": grade.by_hand,
        "manual": bool(policy.manual),
        "days": grade.days_late,
        "late": {
            "--due": policy.due and policy.due.isoformat(),
            "--late-by": policy.late_by,
            "late.percent_per_day": rubric.late_percent_per_day,
            "late.days": rubric.late_days,
        },
        "scale": scale | {"--out-of": policy.out_of},
    }


def changes(
    before: dict[str, Basis], after: dict[str, Basis], policy: Policy, earlier: list[Change]
) -> list[Change]:
    """Compare two runs. A student's first grade is no change."""
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    were_dropped = {change.student for change in earlier if not change.after}
    back = sorted(were_dropped & after.keys() - before.keys())
    found = [Change(now, s, after[s]["name"], "", _shown(after[s]), "added again") for s in back]
    for student, old in sorted(before.items()):
        new = after.get(student)
        if not new:
            found.append(Change(now, student, old["name"], _shown(old), "", "dropped"))
        elif old["score"] != new["score"] or (
            new["score"] is not None and old["max"] != new["max"]
        ):
            scales = old["max"] != new["max"]
            causes = dict.fromkeys(_causes(old, new, policy.row_of(student)))
            cause = "; ".join(causes) or "marked again"
            found.append(
                Change(now, student, new["name"], _shown(old, scales), _shown(new, scales), cause)
            )
    return found


def _shown(basis: Basis, with_scale: bool = False) -> str:
    if basis["score"] is None:
        return "needs-review"
    return points(basis["score"]) + (f" / {points(basis['max'])}" if with_scale else "")


def _causes(old: Basis, new: Basis, row: str) -> Iterator[str]:
    def differs(key: str) -> bool:
        return bool(old.get(key, new[key]) != new[key])

    def settings(key: str) -> list[str]:
        before, after = old.get(key, {}), new[key]
        known = [*before, *(name for name in OF_THE_FILE if before and name not in before)]
        names = [name for name in known if before.get(name) != after.get(name)]
        return [_setting(name, before.get(name), after.get(name)) for name in names]

    if old.get("work") and differs("work"):
        yield "new work"
    elif old.get("settings") and differs("code") and differs("stamps") and not settings("settings"):
        yield "the Python environment"
    if differs("code"):
        yield from settings("settings")
    was, now = old.get("prices", {}), new["prices"]
    for name in () if differs("code") or differs("by hand") else {**was, **now}:
        if was.get(name) != now.get(name):
            yield f"the price of {name} from {_value(was.get(name))} to {_value(now.get(name))}"
    if differs("held"):
        yield "its status on the site"
    if differs("marks"):
        yield f"a row of marks: {row}"
    elif differs("manual"):
        yield "a row of marks: the class's points for the items that people mark"
    is_from_marks = any("days late" in basis.get("marks", {}) for basis in (old, new))
    if (differs("days") and not is_from_marks) or (settings("late") and new["days"] != 0):
        days = "an unknown number of" if new["days"] is None else new["days"]
        yield ", ".join([f"lateness: {days} days", *settings("late")])
    yield from settings("scale")
    if "scale" not in old and old["max"] != new["max"]:
        yield "the scale"


def _setting(name: str, old: object, new: object) -> str:
    if name in OF_THE_FILE:
        return OF_THE_FILE[name]
    name = f"option {name}" if name.startswith("--") else f"rubric key {name}"
    if name in ("option --data", "rubric key dictionary"):  # Their values are digests.
        return name
    return f"{name} from {_value(old)} to {_value(new)}"


def _value(value: object) -> object:
    return "none" if value is None else f"{value:g}" if isinstance(value, float) else value


def as_csv(history: list[Change]) -> str:
    return table([Change._fields, *history])
