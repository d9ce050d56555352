"""An assignment's points and limits. Its built-in file gives their values and the keys allowed."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from nbexact.assignment import settings
from nbexact.errors import InputError, quoted
from nbexact.files import StrPath, read_text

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
RESERVED = ("student", "code", "override", "comment", "mistake", "price", "name", "extra credit")
"""Columns of the marks file, which no item of [manual] can be called."""
WHOLE = {"limits.megabytes", "late.days"}


class Price(NamedTuple):
    """What a mistake costs in points for code. The name is for a group that has none."""

    points: float | None = None
    name: str = ""
    comment: str = ""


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
    deductions: dict[str, Price] = field(default_factory=dict)
    """By the id of a mistake."""
    deductions_file: StrPath = field(default="", compare=False)
    dictionary_name: str = ""
    """As the rubric gives it."""
    dictionary: Path | None = None
    packages: tuple[str, ...] = ()
    older_packages: tuple[str, ...] = ()
    nltk_data: tuple[str, ...] = ()
    is_built_in: bool = False
    """Whether the assignment was named as votes or reviews, and not as a file."""
    file: settings.Settings = field(default_factory=dict, compare=False)
    """The assignment file that it is part of."""

    @property
    def max_score(self) -> float:
        """The points for code."""
        return round(sum(self.points.values()), 6)

    @property
    def whole_score(self) -> float:
        """The points for code and for every item that people mark."""
        return self.max_score + sum(self.manual.values())


def default_text(assignment: str) -> str:
    return f"{settings.built_in_text(assignment)}\n{settings.built_in_text('python')}"


def load_rubric(
    assignment: StrPath, path: Path | None = None, moved: Mapping[str, str] = {}
) -> Rubric:
    """Return the rubric of votes, reviews or an assignment file, with whatever `path` changes.

    `moved` says where the files that they name now are, if they have been copied elsewhere.

    >>> load_rubric("reviews").max_score
    42
    """
    file: settings.Settings = {**settings.load(assignment), "moved": moved}
    if not path:
        return replace(rubric_of(file), is_built_in=assignment in settings.BUILT_IN)
    changes = settings.parse(read_text(path), path)
    changed = settings.changed(file, changes, path)
    if changed.get("assignment") != file.get("assignment"):
        names = [file["assignment"]] if "assignment" in file else []
        raise settings.bad_value(
            path, "assignment", changed["assignment"], names, "" if names else "no such key"
        )
    if assignment in settings.BUILT_IN:
        return replace(rubric_of(changed), is_built_in=True)
    for key in changes:
        if key in settings.KEYS or key == "accept":
            raise InputError(path, f"has [{key}]; expected that only in {assignment}")
    return rubric_of(file, changed)


def rubric_of(file: settings.Settings, *overlays: settings.Settings) -> Rubric:
    if file.get("assignment") == "reviews" and (keys := settings.departures(file)):
        problem = "differs from the reviews handout's; only `nbexact key` takes such a change"
        raise InputError(file["path"], f"{keys[0]} {problem}")
    return replace(read_points(file, *overlays), file=file)


def read_points(file: settings.Settings, *overlays: settings.Settings) -> Rubric:
    assignment, path = file.get("assignment", "blank"), Path(file["path"])
    defaults = tomllib.loads(default_text(assignment))
    values = {key: defaults[key] for key in settings.RUBRIC_KEYS if key in defaults}
    values.setdefault("manual", {})
    prices: dict[str, Price] = {}
    for own in file, *overlays:
        changes = dict(own["rubric"])
        prices |= _prices(changes.pop("deductions", {}), own["path"])
        _overlay(values, changes, Path(own["path"]))
    if not sum(values["points"].values()):
        raise InputError(path, "[points] adds up to 0; expected some points")
    dictionary = None
    named_in = _last_to_give("dictionary", file, overlays)
    if values.get("dictionary"):
        dictionary = Path(settings.beside(named_in, values["dictionary"])).absolute()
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
        manual=values["manual"],
        deductions=prices,
        deductions_file=_last_to_give("deductions", file, overlays)["path"],
        dictionary_name=values.get("dictionary", ""),
        dictionary=dictionary,
        packages=tuple(values["python"]["packages"]),
        older_packages=tuple(values["python"]["older_packages"]),
        nltk_data=tuple(values["python"]["nltk_data"]),
    )


def _last_to_give(
    key: str, file: settings.Settings, overlays: Sequence[settings.Settings]
) -> settings.Settings:
    return next((own for own in reversed(overlays) if key in own["rubric"]), file)


def _prices(table: Any, path: Path) -> dict[str, Price]:
    """A price is a number, or a table such as {points = 5, name = "...", comment = "..."}."""
    if not isinstance(table, dict):
        raise InputError(path, f"deductions is {quoted(str(table))}; expected a [deductions] table")
    prices = {}
    for name, given in table.items():
        given = given if isinstance(given, dict) else {"points": given}
        values: dict[str, Any] = {"points": 0, "name": "", "comment": ""}
        _overlay(values, given, path, f"deductions.{name}.")
        prices[name] = Price(**{key: values[key] for key in given})
    return prices


def _overlay(values: dict[str, Any], changes: dict[str, Any], path: Path, table: str = "") -> None:
    for key, value in changes.items():
        name = table + key
        if key not in values and table == "manual.":
            if key.lower().replace("_", " ") in RESERVED or not re.search(r"\w", key):
                raise InputError(
                    path, f"{name} is a column of the marks file; expected another name"
                )
            values[key] = 0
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
        return None if isinstance(value, str) else "text in quotes"
    low, high = RANGES.get(name, OTHER_RANGE)
    kind, types = ("whole number", [int]) if name in WHOLE else ("number", [int, float])
    if type(value) in types and low <= value <= high:
        return None
    return f"a {kind} from {low:,} to {high:,}, without quotes"
