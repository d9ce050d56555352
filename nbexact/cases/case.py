"""A case: training and test records, and the form in which a course's files hold them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from nbexact.assignment.settings import KEYS, Settings
from nbexact.files import StrPath
from nbexact.model.counts import Counts
from nbexact.model.examples import Examples

type Changes = frozendict[str, Any]
"""Settings, by key, with the values that they take in place of the file's."""
NO_CHANGES: Changes = frozendict()


class Record(NamedTuple):
    label: str | None
    cells: tuple[str, ...]
    """The cells of a table's features, or a document's words."""
    name: str = ""
    """The document's file, in the layout `folders`."""


class TrainingCounts(NamedTuple):
    """What a reader makes of training records."""

    counts: Counts
    examples: Callable[[Sequence[Record]], Examples]
    """Reads test records to match."""


class Form(Protocol):
    """How one course's files are written and read."""

    names: tuple[str, str]
    """Of the training and the test file, or folder."""
    classes: list[str]
    kinds: list[str]
    """Of the features. All the words of a text are one feature."""
    test_has_class: bool

    @property
    def training(self) -> Sequence[Record]:
        """The course's own records."""

    @property
    def test(self) -> Sequence[Record]: ...

    def arranged(self, test: Sequence[Record]) -> list[Record]:
        """Return test records in the order in which a program meets them."""

    def files(self, training: Sequence[Record], test: Sequence[Record]) -> dict[str, str]:
        """Return the text of each file, by its path."""

    def learn(self, training: Sequence[Record], changes: Changes) -> TrainingCounts:
        """Count the records. Raise InputError if that leaves nothing to count."""

    def can_lose(self, record: Record, place: int) -> bool:
        """Whether a cell can be left out, or made unknown."""

    def smaller(self, record: Record, kept: Sequence[int]) -> Record:
        """Return a record that has lost all but the cells at these places."""


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    why: str
    form: Form
    training: Sequence[Record]
    test: Sequence[Record]
    secret: bool = False
    is_tie: bool = False
    """Whether it is made for the classes to tie."""

    @cached_property
    def files(self) -> dict[str, str]:
        return self.form.files(self.training, self.test)

    def write(self, folder: Path) -> list[Path]:
        """Write the files, and return the paths of the training and the test data."""
        for name, text in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
        return [folder / name for name in self.form.names]

    def to_json(self) -> dict[str, Any]:
        return {own.name: getattr(self, own.name) for own in fields(self) if own.name != "form"}

    @classmethod
    def from_json(cls, saved: dict[str, Any], form: Form) -> Case:
        parts: dict[str, Any] = {
            part: [Record(label, tuple(cells), name) for label, cells, name in saved[part]]
            for part in ("training", "test")
        }
        return cls(form=form, **(saved | parts))

    def shown(self) -> tuple[str, str]:
        """Return the training and the test data as text. A folder gives a line for each file."""

        def text_of(top: str) -> str:
            if top in self.files:
                return self.files[top].replace("\r\n", "\n")
            inside = (name for name in self.files if name.startswith(f"{top}/"))
            return "".join(f"{name}: {' '.join(self.files[name].split())}\n" for name in inside)

        training, test = map(text_of, self.form.names)
        return training, test


def file_names(train: StrPath, test: StrPath | None) -> tuple[str, str]:
    """Keep the course's names, unless they do not tell the two apart."""
    first, second = (Path(path).absolute() for path in (train, test or train))
    if first.name.casefold() == second.name.casefold():
        return f"train{first.suffix}", f"test{second.suffix}"
    return first.name, second.name


def changed_settings(settings: Settings, changes: Changes) -> Settings:
    tables = {
        table: settings[table] | {key: changes[key] for key in changes.keys() & KEYS[table].keys()}
        for table in ("model", "text")
    }
    return settings | tables
