"""A site's download of a whole class: a zip file, or the folder that a browser made of it."""

import tempfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import partial
from io import FileIO
from itertools import count
from pathlib import Path
from typing import IO, NamedTuple

from nbexact.causes import Blocker, Cause
from nbexact.errors import InputError, LimitError, quoted
from nbexact.runner.archives import DAMAGE, MAX_BYTES, Unpacker

UTF8_NAMES = 0x800


class Unpacked(NamedTuple):
    paths: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    blocker: Blocker | None = None
    """Why the files could not be had."""


class Download:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        """Open the download. What is unpacked from it lasts as long as the stack."""
        self.path = path
        self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="nbexact-")))
        self._numbers = count()
        self._openers = {
            unicodedata.normalize("NFC", name): opener
            for name, opener in _openers(path, stack).items()
        }
        self.order: dict[str, int] = {}
        """Where each name stands in the zip. It is empty for a folder."""
        if path.is_file():
            self.order = {name: place for place, name in enumerate(self._openers)}
        self.names = sorted(
            name
            for name in self._openers
            if "__MACOSX/" not in name and not name.endswith(("/", ".DS_Store"))
        )

    def read(self, name: str) -> bytes:
        """Return one of the site's own files."""
        try:
            with self._openers[name]() as file:
                content = file.read(MAX_BYTES + 1)
        except (*DAMAGE, RuntimeError):
            raise InputError(self.path, f"{quoted(name, 120)} is damaged; download again") from None
        if len(content) > MAX_BYTES:
            raise InputError(self.path, f"{quoted(name, 120)} is over {MAX_BYTES >> 20} MB")
        return content

    def outermost(self, file_name: str) -> str | None:
        found = [name for name in self.names if name.rpartition("/")[2] == file_name]
        return min(found, key=lambda name: name.count("/"), default=None)

    def unpack(self, files: Iterable[tuple[str, str]]) -> Unpacked:
        """Put one submission in a folder.

        Each file has its name in the download, then the name that the student gave it.
        """
        folder, unpacker = self.scratch / str(next(self._numbers)), Unpacker()
        try:
            for name, original in files:
                unpacker.write((original, self._openers[name]), folder)
        except LimitError as error:
            return Unpacked(blocker=Cause.NOT_UNPACKED.blocker(problem=error))
        except (*DAMAGE, RuntimeError) as error:
            reason = getattr(error, "strerror", None) or "it is damaged"
            blocker = Cause.BAD_DOWNLOAD.blocker(file=quoted(original, 80), reason=reason)
            return Unpacked(blocker=blocker)
        paths = (folder,) if folder.exists() else ()
        return Unpacked(paths, tuple(unpacker.notes))


def _openers(path: Path, stack: ExitStack) -> dict[str, Callable[[], IO[bytes]]]:
    """Return a way to open each file of a folder or a zip, by its name there."""
    if path.is_dir():
        files = [file for file in path.rglob("*") if file.is_file() and not file.is_symlink()]
        return {str(file.relative_to(path)): partial(FileIO, file) for file in files}
    try:
        zipped = stack.enter_context(zipfile.ZipFile(path))
    except zipfile.BadZipFile, ValueError, NotImplementedError:
        raise InputError(path, "not a whole zip file; expected the site's download") from None
    return {_name(item): partial(zipped.open, item) for item in zipped.infolist()}


def _name(item: zipfile.ZipInfo) -> str:
    """Sites write names in UTF-8, often without saying so; zipfile then reads them as CP437."""
    if not item.flag_bits & UTF8_NAMES:
        with suppress(UnicodeError):
            return item.filename.encode("cp437").decode()
    return item.filename
