"""An assignment's points and limits. Its built-in file gives their values and the keys allowed."""

import os
import re
import tomllib
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from nbexact.assignments import settings
from nbexact.errors import InputError, quoted
from nbexact.files import read_text

RANGES = {
    "tolerance": (0, 1),
    "readme_penalty": (0, 100),
    "limits.seconds": (0.01, 3600),
    "limits.megabytes": (16, 1_000_000),
    "late.percent_per_day": (0, 100),
}
OTHER_RANGE = (0, 10_000)
RESOURCE = r"\w[\w.-]*"
REQUIREMENT = RESOURCE + r"(\[[\w ,.-]+\])? *([<>=!~][\w <>=!~,.*+]+)?"
WHOLE = {"limits.megabytes", "late.days"}


@dataclass(frozen=True)
class Rubric:
    assignment: str
    points: dict[str, float]
    tolerance: float
    seconds: float
    megabytes: int
    late_percent_per_day: float
    late_days: int
    readme_penalty: float = 0
    """A percentage."""
    manual: dict[str, float] = field(default_factory=dict)
    """The most that people can give for each part that is not code."""
    dictionary: Path | None = None
    packages: tuple[str, ...] = ()
    older_packages: tuple[str, ...] = ()
    nltk_data: tuple[str, ...] = ()

    @property
    def max_score(self) -> float:
        """The points for code."""
        return round(sum(self.points.values()), 6)


def default_text(assignment: str) -> str:
    return f"{settings.built_in_text(assignment)}\n{settings.built_in_text('python')}"


def load_rubric(assignment: str, path: Path | None = None, words: Path | None = None) -> Rubric:
    """Return the assignment's default rubric, with whatever the file changes.

    `words` is where the dictionary now is, if the file names one that has since been moved.

    >>> load_rubric("reviews").max_score
    42
    """
    handout = settings.built_in(assignment)
    if not path:
        return rubric_of(handout)
    changed = settings.changed(handout, settings.parse(read_text(path), path), path)
    if changed["assignment"] != assignment:
        raise settings.bad_value(path, "assignment", changed["assignment"], [assignment])
    differences = [] if changed["accept"] == handout["accept"] else ["accept"]
    for table, keys in settings.KEYS.items():
        differences += [
            f"{table}.{key}" for key in keys if changed[table][key] != handout[table][key]
        ]
    for key in differences:
        if key not in ("data.train", "data.test"):
            problem = f"{key} differs from the handout's; only `nbexact key` takes such a change"
            raise InputError(path, problem)
    return rubric_of(changed, words)


def check_rubric(file: settings.Settings) -> None:
    """Check the points in an assignment file, where [manual] and [deductions] take any names."""
    changes = dict(file["rubric"])
    for table in "manual", "deductions":
        if table in changes:
            own = changes.pop(table)
            names = dict.fromkeys(own, 0) if isinstance(own, dict) else {}
            _overlay({table: names}, {table: own}, file["path"])
    rubric_of(file | {"rubric": changes})


def rubric_of(file: settings.Settings, words: Path | None = None) -> Rubric:
    assignment, path = file.get("assignment", "blank"), Path(file["path"])
    defaults = tomllib.loads(default_text(assignment))
    values = {key: defaults[key] for key in settings.RUBRIC_KEYS if key in defaults}
    _overlay(values, file["rubric"], path)
    if not sum(values["points"].values()):
        raise InputError(path, "[points] adds up to 0; expected some points")
    dictionary = None
    if values.get("dictionary"):
        dictionary = words or (path.parent / values["dictionary"]).absolute()
        if not os.path.isfile(dictionary):
            raise InputError(path, f"the dictionary {dictionary} is not a file")
    return Rubric(
        assignment=assignment,
        points=values["points"],
        tolerance=values["tolerance"],
        seconds=values["limits"]["seconds"],
        megabytes=values["limits"]["megabytes"],
        late_percent_per_day=values["late"]["percent_per_day"],
        late_days=values["late"]["days"],
        readme_penalty=values.get("readme_penalty", 0),
        manual=values.get("manual", {}),
        dictionary=dictionary,
        packages=tuple(values["python"]["packages"]),
        older_packages=tuple(values["python"]["older_packages"]),
        nltk_data=tuple(values["python"]["nltk_data"]),
    )


def _overlay(values: dict[str, Any], changes: dict[str, Any], path: Path, table: str = "") -> None:
    for key, value in changes.items():
        name = table + key
        if key not in values:
            raise settings.unknown_key(path, name, value, [table + known for known in values])
        value = float(value) if isinstance(value, Decimal) else value
        if isinstance(values[key], dict) and isinstance(value, dict):
            _overlay(values[key], value, path, f"{name}.")
        elif expected := _expected(name, value, values[key]):
            raise InputError(path, f"{name} is {quoted(str(value))}; expected {expected}")
        else:
            values[key] = value


def _expected(name: str, value: Any, default: object) -> str | None:
    """Say what the value should have been, or return None if it will do."""
    if isinstance(default, dict):
        return f"a [{name}] table"
    if isinstance(default, list):
        pattern = RESOURCE if name == "python.nltk_data" else REQUIREMENT
        is_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
        if is_list and all(re.fullmatch(pattern, item) for item in value):
            return None
        return f'a list of names in quotes, such as ["{default[0]}"]'
    if isinstance(default, str):
        return None if isinstance(value, str) else "a file name in quotes"
    low, high = RANGES.get(name, OTHER_RANGE)
    kind, types = ("whole number", [int]) if name in WHOLE else ("number", [int, float])
    if type(value) in types and low <= value <= high:
        return None
    return f"a {kind} from {low:,} to {high:,}, without quotes"
