"""Find and read the reviews, in a folder or in the course's zip."""

import os
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

from nbexact.assignment.settings import built_in
from nbexact.errors import InputError
from nbexact.files import StrPath, as_text, check_unpacked_size, is_clutter

CLASSES = tuple(built_in("reviews")["data"]["classes"])
MAX_WRAPPERS = 3
USUAL_BYTES, MAX_REVIEW_BYTES = 1 << 16, 100_000_000
MAX_ZIP_BYTES = 4_000_000_000

Place = Path | zipfile.Path


class Review(NamedTuple):
    path: Place
    label: int
    """An index into CLASSES."""

    @property
    def name(self) -> str:
        return f"{CLASSES[self.label]}/{self.path.name}"


def find_sets(data: StrPath, test: StrPath | None = None) -> tuple[list[Review], list[Review]]:
    """Return the training and the test reviews: in each, pos before neg and then by name."""
    folder = _holder(_opened(data), "training_set")
    training = _reviews(_child(folder, "training_set"))
    for label, name in enumerate(CLASSES):
        if all(review.label != label for review in training):
            raise InputError(folder, f"training_set/{name} is empty; expected a file per review")
    if test is not None:
        return training, find_reviews(test)
    return training, _reviews(_child(folder, "test_set"))


def find_reviews(folder: StrPath) -> list[Review]:
    """Return the reviews of a folder that holds pos/ and neg/, or else of its test_set."""
    holder = _holder(_opened(folder), "pos", "test_set")
    return _reviews(holder if _subfolders(holder, "pos") else _child(holder, "test_set"))


def read_tokens(path: StrPath | Place) -> list[str]:
    """Split a review on white space."""
    try:
        with path.open("rb") if isinstance(path, zipfile.Path) else open(path, "rb") as file:
            content = file.read(USUAL_BYTES)  # Asking for more costs time, even if there is none.
            if len(content) == USUAL_BYTES:
                content += file.read(MAX_REVIEW_BYTES)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(path, f"cannot be unpacked ({error}); expected an intact zip") from None
    if len(content) > MAX_REVIEW_BYTES:
        raise InputError(path, f"larger than the limit of {MAX_REVIEW_BYTES:,} bytes")
    return as_text(content, path).split()


def _opened(path: StrPath) -> Place:
    if os.path.isdir(path):
        return Path(path)
    if not os.path.exists(path):
        raise InputError(path, "no such folder or zip file; expected one that holds the reviews")
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile, NotImplementedError:
        raise InputError(path, "expected a folder or a zip file that holds the reviews") from None
    check_unpacked_size(archive, path, MAX_ZIP_BYTES)
    return zipfile.Path(archive)


def _entries(folder: Place) -> list[Place]:
    entries: list[Place] = [entry for entry in folder.iterdir() if not is_clutter(entry.name)]
    return sorted(entries, key=lambda entry: entry.name)


def _subfolders(folder: Place, *names: str) -> list[Place]:
    """Return those with one of the names, or all of them if no name is given."""
    entries = _entries(folder)
    if names:
        entries = [entry for entry in entries if entry.name.lower() in names]
    return [entry for entry in entries if entry.is_dir()]


def _child(folder: Place, name: str) -> Place:
    found = _subfolders(folder, name)
    if len(found) != 1:
        raise InputError(folder, f"expected one folder named {name} here")
    return found[0]


def _holder(top: Place, *names: str) -> Place:
    """Return the folder that holds one of the names: the top one, or one that it wraps."""
    level, name = [top], names[0]
    for _ in range(MAX_WRAPPERS + 1):
        holders = [folder for folder in level if _subfolders(folder, *names)]
        if len(holders) > 1:
            problem = f"both {holders[0]} and {holders[1]} hold {name}/; expected one of them"
            raise InputError(top, problem)
        if holders:
            return holders[0]
        level = [child for folder in level for child in _subfolders(folder)]
    raise InputError(top, f"expected a folder named {name} in it")


def _reviews(folder: Place) -> list[Review]:
    for other in _subfolders(folder):
        if other.name.lower() not in CLASSES and _entries(other):
            problem = "a third class; expected only pos/ and neg/ here (`nbexact new` takes any)"
            raise InputError(other, problem)
    reviews = [
        Review(path, label)
        for label, name in enumerate(CLASSES)
        for path in _entries(_child(folder, name))
    ]
    for review in reviews:
        if not review.path.is_file():
            raise InputError(review.path, "not a file; expected only reviews in this folder")
    if not reviews:
        raise InputError(folder, "pos/ and neg/ are empty; expected a file per review")
    return reviews
