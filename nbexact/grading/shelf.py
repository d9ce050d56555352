"""A copy of what each student handed in, kept in the store for the report and for comparison."""

import json
import re
import shutil
import signal
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
lazy import multiprocessing

from nbexact.causes import Blocked
from nbexact.grading.find import DOCUMENTS, files_in, is_readme, unpack
from nbexact.grading.record import Submission
from nbexact.grading.store import write
from nbexact.process import cores
from nbexact.runner.languages import BY_SUFFIX, HEADERS
from nbexact.runner.sources import NOTEBOOK, read_source
lazy from nbexact.grading.tokens import colours, fingerprints, language_of, tokens_of

MOST_SOURCE_BYTES, MOST_TEXT_BYTES, MOST_BYTES_IN_ALL = 100_000, 20_000, 300_000
"""A larger source file, a larger text, and whatever is over a student's total, is only listed."""
MOST_TEXTS, MOST_LISTED, MOST_COPIED_BYTES = 5, 60, 50_000_000
LEAST_FOR_PROCESSES = 80
PICTURES = (".png", ".jpg", ".jpeg")
"""These and documents are copied, so that the report can link to them. None runs a script."""
TEXTS = (".txt", ".md", ".tex", ".html", "")
WRITE_UP = re.compile(r"(?i)report|write.?up|answers|essay")

type Prints = dict[str, list[list[int]]]
"""By file: each fingerprint's value, and its first and last line."""


class Shelf:
    """Each piece of work is known by its digest, so an unchanged one is read only once."""

    def __init__(self, store: Path) -> None:
        self._folder = store / "work"

    def add(self, work: Mapping[str, Submission], jobs: int) -> None:
        """Take in the submissions, by digest. Lexing is slow, so many are shared among cores."""
        new = [
            (submission, self._folder / digest)
            for digest, submission in work.items()
            if submission.paths and not self.has(digest)
        ]
        if jobs == 1 or len(new) < LEAST_FOR_PROCESSES:
            for submission, place in new:
                _shelve(submission, place)
        else:
            ignore_ctrl_c = signal.signal, (signal.SIGINT, signal.SIG_IGN)
            with multiprocessing.Pool(min(jobs, cores()), *ignore_ctrl_c) as pool:
                pool.starmap(_shelve, new)

    def has(self, digest: str) -> bool:
        return (self._folder / digest / "files.json").exists()

    def keep_only(self, digests: set[str]) -> None:
        for place in self._folder.iterdir() if self._folder.is_dir() else ():
            if place.name not in digests:
                shutil.rmtree(place, ignore_errors=True)

    def files(self, digest: str) -> str | None:
        """Return the list of files as JSON that can stand in a page."""
        with suppress(OSError):
            return (self._folder / digest / "files.json").read_text("ascii")
        return None

    def has_write_up(self, digest: str) -> bool:
        return (self._folder / digest / "write-up").exists()

    def prints(self, digest: str) -> Prints:
        with suppress(OSError):
            prints: Prints = json.loads((self._folder / digest / "prints.json").read_bytes())
            return prints
        return {}


def script_safe(value: object) -> str:
    """Return JSON that nothing in a student's text can break out of, inside a script element."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def unpacked(submission: Submission, folder: Path) -> list[Path]:
    with suppress(Blocked):
        unpack(submission, folder, [*BY_SUFFIX, *HEADERS])
    return files_in(folder)


def _shelve(submission: Submission, place: Path) -> None:
    place.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="nbexact-") as folder:
        files, prints = _read(submission, Path(folder), place)
    write(place / "prints.json", json.dumps(prints))
    write(place / "files.json", script_safe(files))


def _read(submission: Submission, folder: Path, place: Path) -> tuple[list[Any], Prints]:
    paths = sorted(unpacked(submission, folder), key=_rank)
    files: list[dict[str, Any]] = []
    prints, room, texts = {}, MOST_BYTES_IN_ALL, 0
    for number, path in enumerate(paths[:MOST_LISTED]):
        name, size, suffix = str(path.relative_to(folder)), path.stat().st_size, path.suffix.lower()
        file: dict[str, Any] = {"name": name, "size": size}
        language = language_of(name)
        is_text = suffix in TEXTS and size <= MOST_TEXT_BYTES and texts < MOST_TEXTS
        is_small = size <= min(room, MOST_SOURCE_BYTES)
        if (language or is_text) and is_small and "\0" not in (text := _text(path)):
            file["text"], room = text, room - size
            if language:
                file["colours"], prints[name] = _lexed(text, language)
            else:
                texts += 1
        if suffix in DOCUMENTS + PICTURES and size <= MOST_COPIED_BYTES:
            shutil.copyfile(path, place / f"{number}{suffix}")
            file["link"] = f"store/work/{place.name}/{number}{suffix}"
        if _is_write_up(path):
            file["isWriteUp"] = True
            (place / "write-up").touch()
        files.append(file)
    if rest := paths[MOST_LISTED:]:
        size = sum(path.stat().st_size for path in rest)
        files.append({"name": f"and {len(rest):,} more files", "size": size})
    return files, prints


def _is_write_up(path: Path) -> bool:
    is_named = bool(WRITE_UP.search(path.stem)) and path.suffix.lower() in (*TEXTS, NOTEBOOK)
    return is_named or (path.suffix.lower() in DOCUMENTS and not is_readme(path))


def _rank(path: Path) -> tuple[bool, bool, bool]:
    """Put first what a marker needs, so that a folder of data crowds nothing out."""
    return not _is_write_up(path), not is_readme(path), not language_of(path.name)


def _text(path: Path) -> str:
    return re.sub(r"\r\n?", "\n", read_source(path))


@lru_cache(256)
def _lexed(text: str, language: str) -> tuple[str, Any]:
    tokens = tokens_of(text, language)
    return colours(tokens), fingerprints(tokens)


def template_prints(paths: Iterable[Path]) -> Iterator[int]:
    """Yield every run of tokens in the files that students were given."""
    with tempfile.TemporaryDirectory(prefix="nbexact-") as folder:
        for path in unpacked(Submission("", tuple(paths)), Path(folder)):
            if language := language_of(path.name):
                tokens = tokens_of(_text(path), language)
                yield from (own.value for own in fingerprints(tokens, every_run=True))
