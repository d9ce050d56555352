"""The rubric. Each assignment's default file gives both its values and the keys allowed."""

import os
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbexact.errors import InputError, quoted
from nbexact.files import read_lines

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
    files = (Path(__file__).parent / "rubrics" / f"{name}.toml" for name in (assignment, "python"))
    return "\n".join(path.read_text("utf-8") for path in files)


def load_rubric(assignment: str, path: Path | None = None, words: Path | None = None) -> Rubric:
    """Return the assignment's default rubric, with whatever the file changes.

    `words` is where the dictionary now is, if the file names one that has since been moved.

    >>> load_rubric("reviews").max_score
    42
    """
    values = tomllib.loads(default_text(assignment))
    dictionary = None
    if path:
        text = "".join(read_lines(path))
        try:
            changes = tomllib.loads(text)
        except ValueError as error:
            raise InputError(path, f"expected TOML: {error}") from None
        except RecursionError:
            raise InputError(path, "nested too deeply; a rubric has plain values") from None
        _overlay(values, changes, path)
        if not sum(values["points"].values()):
            raise InputError(path, "[points] adds up to 0; expected some points")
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
            raise InputError(path, f"unknown key {quoted(name)}; expected {', '.join(values)}")
        if isinstance(values[key], dict) and isinstance(value, dict):
            _overlay(values[key], value, path, f"{name}.")
        elif expected := _expected(name, value, values[key]):
            raise InputError(path, f"{name} is {quoted(str(value))}; expected {expected}")
        else:
            values[key] = value


def _expected(name: str, value: Any, default: object) -> str | None:
    """Say what the value should have been, or return None if it will do."""
    if name in ("format", "assignment"):
        return None if value == default else repr(default)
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
