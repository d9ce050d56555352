"""The options that a results folder remembers: all that affect a grade or the upload."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from nbexact.errors import InputError, NbexactError

PATHS = ("file", "python", "data", "rubric", "download", "gradebook", "template", "adjust")
OF_THE_SITE = ("download", "gradebook", "column", "late_by")
FLAGS = {"site": "--from", "download": "--from"}


def flag(name: str) -> str:
    return FLAGS.get(name, "--" + name.replace("_", "-"))


def as_typed(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    return f"{value:g}" if isinstance(value, float) else shlex.quote(str(value))


def place_of(path: Path, out: Path) -> str:
    """Name a path from the results folder, so that the two can move together.

    One that shares no folder with it, such as /usr/bin/python3, stays absolute. Its last part is
    not resolved, since a link to an interpreter is what selects its virtual environment.
    """
    path = Path(os.path.abspath(path))
    real, folder = os.path.join(os.path.realpath(path.parent), path.name), os.path.realpath(out)
    return real if os.path.commonpath([real, folder]) == os.sep else os.path.relpath(real, folder)


def path_at(place: str, out: Path) -> Path:
    """Undo `place_of`. The path is short if it lies under the working folder."""
    path = Path(os.path.normpath(os.path.join(os.path.realpath(out), place)))
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


@dataclass(frozen=True)
class Options:
    """The help of `nbexact grade` describes them. None is an option that is not in force."""

    file: Path | None = None
    """The assignment file, unless the assignment is a built-in one."""
    seed: int | None = None
    timeout: float | None = None
    python: Path | None = None
    data: Path | None = None
    rubric: Path | None = None
    site: str | None = None
    download: Path | None = None
    gradebook: Path | None = None
    column: str | None = None
    out_of: float | None = None
    due: datetime | None = None
    late_by: str | None = None
    template: Path | None = None
    adjust: Path | None = None

    def updated(self, given: Mapping[str, Any]) -> Options:
        """Apply the options that were given. Another site forgets those of the last one."""
        is_other_site = given.get("site", self.site) != self.site
        forgotten: dict[str, Any] = dict.fromkeys(OF_THE_SITE if is_other_site else ())
        return replace(self, **(forgotten | dict(given)))

    def in_force(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    def check(self, given: Mapping[str, Any]) -> None:
        if self.file and "file" not in given and not self.file.exists():
            advice = "Put it back, or give its new place to `nbexact grade`"
            raise InputError(self.file, f"is this folder's assignment, and has gone. {advice}")
        for name, path in self.in_force().items():
            if name in PATHS and name not in given and not path.exists():
                advice = f"Put it back, give {flag(name)} again, or clear it with {flag(name)} none"
                raise InputError(path, f"was given to {flag(name)} before, and has gone. {advice}")
        if (self.gradebook or self.column or self.late_by) and not self.site:
            raise NbexactError("--gradebook, --column and --late-by need --from, to name the site")
        if self.site and not self.download:
            raise NbexactError(f"--from {self.site} needs the site's download")
        if self.late_by == "canvas" and self.site != "canvas":
            raise NbexactError("--late-by canvas needs --from canvas")
        if self.site == "canvas" and self.due and not self.late_by:
            raise NbexactError(
                "Canvas's own late policy would deduct a second time. Give --late-by canvas if the "
                "course has one, or --late-by nbexact if it has none"
            )

    def to_json(self, out: Path) -> dict[str, Any]:
        values = self.in_force()
        values |= {name: place_of(values[name], out) for name in PATHS if name in values}
        if self.due:
            values["due"] = self.due.isoformat()
        return values

    @classmethod
    def from_json(cls, saved: dict[str, Any], out: Path) -> Options:
        values: dict[str, Any] = saved | {
            name: path_at(saved[name], out) for name in PATHS if name in saved
        }
        if "due" in saved:
            values["due"] = datetime.fromisoformat(saved["due"])
        return cls(**values)
