"""What a results folder remembers between runs: its state, and each result as it finishes."""

import fcntl
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from nbexact import __version__
from nbexact.errors import InputError
from nbexact.grading.record import Result, Submission, blocker_from_json, blocker_to_json

FORMAT, OLDEST_FORMAT = 2, 1
OUTPUTS = ("results.json", "grades.csv", "history.csv", "index.html", "feedback", "upload")
LARGEST_HASHED = 200_000_000
DAMAGED = "damaged; delete it and grade again"


@dataclass(frozen=True)
class Entry:
    """A student's latest result."""

    submission: Submission
    result: Result
    work: str = ""
    """A digest of the files that gave the result."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The rubric's keys and the options that gave it."""
    isolation: str | None = None
    earlier: Result | None = None
    """The last result that had a score, kept for as long as the latest has none."""
    version: str = __version__
    fingerprint: str = ""
    """Format 1 had this one digest of the files and the settings; see `migration`."""
    team: str = ""
    """The first student of the group that handed the work in together, if one did."""

    def to_json(self) -> dict[str, Any]:
        submitted, blocker = self.submission.submitted, self.submission.blocker
        return {
            "name": self.submission.name,
            "submitted": submitted and submitted.isoformat(),
            "late": self.submission.late,
            "notes": self.submission.notes,
            "blocker": blocker and blocker_to_json(blocker),
            "work": self.work,
            "settings": self.settings,
            "version": self.version,
            "fingerprint": self.fingerprint,
            "isolation": self.isolation,
            "team": self.team,
            "result": self.result.to_json() | {"stamps": self.result.stamps},
            "earlier": self.earlier and self.earlier.to_json(),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Entry:
        if saved["format"] == OLDEST_FORMAT:
            saved = saved | {
                "notes": (),
                "blocker": None,
                "work": "",
                "settings": {},
                "version": "0.1.0",
            }
        result = Result.from_json(saved["result"])
        submission = Submission(
            student=result.student,
            paths=(),
            name=saved["name"],
            submitted=saved["submitted"] and datetime.fromisoformat(saved["submitted"]),
            late=saved["late"],
            notes=tuple(saved["notes"]),
            blocker=saved["blocker"] and blocker_from_json(saved["blocker"]),
        )
        return cls(
            submission,
            result,
            work=saved["work"],
            settings=saved["settings"],
            isolation=saved["isolation"],
            earlier=saved["earlier"] and Result.from_json(saved["earlier"]),
            version=saved["version"],
            fingerprint=saved["fingerprint"],
            team=saved.get("team", ""),
        )


class Store:
    """The files under OUT/store. Change them only while `locked`."""

    def __init__(self, out: Path) -> None:
        self.folder = out / "store"
        taken = [name for name in OUTPUTS if (out / name).exists()]
        if taken and not self.folder.is_dir():
            raise InputError(out, f"holds {taken[0]} that nbexact did not write; use another --out")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out. The system releases the lock however this process ends."""
        (self.folder / "results").mkdir(parents=True, exist_ok=True)
        with open(self.folder / "lock", "a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                problem = "in use by another run; wait for that to finish"
                raise InputError(self.folder.parent, problem) from None
            yield

    def recall(self) -> dict[str, Any]:
        """Return what `remember` was last given: the options, the roster, grades and history."""
        path = self.folder / "run.json"
        return _load(path) if path.exists() else {}

    def remember(self, state: dict[str, Any]) -> None:
        _dump(self.folder / "run.json", state)

    def entries(self) -> dict[str, Entry]:
        entries = {}
        for path in (self.folder / "results").glob("*.json"):
            try:
                entry = Entry.from_json(_load(path))
            except KeyError, TypeError:
                raise InputError(path, DAMAGED) from None
            entries[entry.result.student] = entry
        return entries

    def save(self, entry: Entry) -> None:
        _dump(self._file(entry.result.student), entry.to_json())

    def delete(self, student: str) -> None:
        self._file(student).unlink(missing_ok=True)

    def _file(self, student: str) -> Path:
        return self.folder / "results" / f"{digest(student)}.json"


def _load(path: Path) -> dict[str, Any]:
    try:
        saved: dict[str, Any] = json.loads(path.read_bytes())
        version = saved["format"]
    except ValueError, KeyError, TypeError:
        raise InputError(path, DAMAGED) from None
    if version not in (FORMAT, OLDEST_FORMAT):
        raise InputError(path, f"has format {version!r}, which needs a newer nbexact")
    return saved


def _dump(path: Path, values: dict[str, Any]) -> None:
    write(path, json.dumps(values | {"format": FORMAT}), durable=True)


def write(path: Path, content: str | bytes, durable: bool = False) -> None:
    """Replace a file in one step, so that a kill or a full disk leaves the old one whole."""
    if isinstance(content, str):
        content = content.encode(errors="backslashreplace")
    if path.is_file() and path.read_bytes() == content:
        return
    partial = path.with_name(".partial")
    try:
        with open(partial, "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:32]


def digest_files(paths: Iterable[Path]) -> str:
    """Hash the names and contents of files and folders, following no link inside a folder.

    A given folder's own name is left out. A huge file counts by its size and time alone.
    """
    found = []
    pending = [("" if path.is_dir() else path.name, path.resolve()) for path in paths]
    while pending:
        name, path = pending.pop()
        content = ""
        try:
            if path.is_symlink():
                content = os.readlink(path)
            elif path.is_dir():
                pending += [(f"{name}/{child.name}", child) for child in path.iterdir()]
            elif (status := path.stat()).st_size > LARGEST_HASHED:
                content = f"{status.st_size} {status.st_mtime_ns}"
            elif path.is_file():  # Reading a pipe or a device might never end.
                with open(path, "rb") as file:
                    content = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError:
            content = "unreadable"  # Unpacking it will fail too, and that is reported.
        found.append((name, content))
    return digest(sorted(found))
