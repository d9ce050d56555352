"""Make zips, copy folders and unpack archives.

What is copied or unpacked is plain files only, inside one folder, within stated limits.
"""

import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from errno import EINVAL
from functools import partial
from io import BytesIO, FileIO
from lzma import LZMAError
from pathlib import Path
from typing import IO

from nbexact.errors import InputError, LimitError, quoted

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz", ".gz")
MAX_BYTES = 200 * 2**20
MAX_ENTRIES = 100_000
MAX_FOLDER_DEPTH = 32
MAX_NESTING = 4
CLUTTER = {"__MACOSX", ".DS_Store", ".git", ".idea", ".ipynb_checkpoints", "__pycache__"}
CLUTTER |= {".venv", "venv", "site-packages"}
DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    LZMAError,
    EOFError,
    OSError,
    ValueError,
)

Entry = tuple[str, Callable[[], IO[bytes] | None] | None]
"""A name, and a way to open it if it is a plain file. A folder's name ends in a slash."""


def archive_stem(name: str) -> str | None:
    """Return the name without its archive suffix, or None if it has none."""
    for suffix in SUFFIXES:
        if name.lower().endswith(suffix):
            return name[: -len(suffix)]
    return None


class Unpacker:
    """Unpacks one submission. The limits are on its total, however it is nested."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._bytes = self._entries = 0

    def add(self, source: Path, folder: Path, nesting: int = 0) -> None:
        """Put a file, or the contents of a folder or an archive, into `folder`."""
        if nesting > MAX_NESTING:
            raise LimitError(f"archives are nested more than {MAX_NESTING} deep")
        try:
            written = [self.write(entry, folder) for entry in _entries(source)]
        except DAMAGE as error:
            if isinstance(error, LimitError) or getattr(error, "errno", None) not in (None, EINVAL):
                raise  # A full disk, say, is not the archive's fault.
            raise InputError(source.name, "damaged; expected a zip or tar archive") from None
        except RuntimeError:
            raise InputError(source.name, "encrypted, or compressed in an unusual way") from None
        for path in filter(None, written):
            if (stem := archive_stem(path.name)) is not None:
                try:
                    self.add(path, _free(path.with_name(stem.strip(".") or "archive")), nesting + 1)
                    self.notes.append(f"Unpacked the inner archive {quoted(path.name)}.")
                    path.unlink()
                except InputError as error:
                    self.notes.append(f"Could not unpack {error}.")

    def write(self, entry: Entry, folder: Path) -> Path | None:
        """Write one entry under `folder` and return its path, unless it is left out."""
        name, opener = entry
        self._count(entries=1)
        parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
        if name.endswith(("/", "\\")) or not parts:
            return None
        if "__MACOSX" in parts:
            self._note("Left out the __MACOSX folder.")
        if CLUTTER.intersection(parts) or parts[-1].startswith("._"):
            return None
        if ".." in parts or not opener or any(len(os.fsencode(part)) > 240 for part in parts):
            self._note(f"Left out {quoted(name)}: not a plain file inside the submission.")
            return None
        if len(parts) > MAX_FOLDER_DEPTH:
            raise LimitError(f"folders are nested more than {MAX_FOLDER_DEPTH} deep")
        path = _free(folder.joinpath(*parts))
        path.parent.mkdir(parents=True, exist_ok=True)
        source = opener()
        assert source
        with source, path.open("xb") as target:
            while chunk := source.read(2**20):
                self._count(size=len(chunk))
                target.write(chunk)
        return path

    def _count(self, size: int = 0, entries: int = 0) -> None:
        self._bytes += size
        self._entries += entries
        if self._bytes > MAX_BYTES or self._entries > MAX_ENTRIES:
            raise LimitError(f"there are over {MAX_BYTES >> 20} MB or {MAX_ENTRIES:,} files")

    def _note(self, note: str) -> None:
        if note not in self.notes and len(self.notes) < 10:
            self.notes.append(note)


def _free(path: Path) -> Path:
    """Return the path, numbered if it is taken, so that no file replaces another."""
    free, number = path, 1
    while free.exists():
        number += 1
        free = path.with_name(f"{path.stem} ({number}){path.suffix}")
    return free


class _BoundedMember(tarfile.TarInfo):
    def _proc_member(self, tar: tarfile.TarFile) -> object:
        # tarfile's hook for subclasses. It also sees long names, which are read into memory,
        # and members that we skip, which still take time to decompress.
        if not 0 <= self.size <= 2 * MAX_BYTES - self.offset:
            raise LimitError(f"there are over {MAX_BYTES >> 20} MB")
        return super()._proc_member(tar)  # type: ignore[misc]


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"PK\3\4", b"PK\5\6")


def _entries(source: Path) -> Iterator[Entry]:
    if source.is_dir():
        for folder, folders, files in os.walk(source):
            folders[:] = sorted(set(folders) - (CLUTTER - {"__MACOSX"}))
            for path in (Path(folder, name) for name in sorted(files)):
                plain = stat.S_ISREG(path.lstat().st_mode)
                yield str(path.relative_to(source)), partial(FileIO, path) if plain else None
    elif archive_stem(source.name) is None:
        yield source.name, partial(FileIO, source) if source.is_file() else None
    elif _is_zip(source):
        with zipfile.ZipFile(source) as zipped:
            for item in zipped.infolist():
                link = stat.S_ISLNK(item.external_attr >> 16)
                yield item.filename, None if link else partial(zipped.open, item)
    else:
        with tarfile.open(source, tarinfo=_BoundedMember) as tar:
            for member in tar:
                name = f"{member.name}/" if member.isdir() else member.name
                yield name, partial(tar.extractfile, member) if member.isfile() else None


def zipped(files: dict[str, bytes]) -> bytes:
    """Return a zip that is the same whenever it is made, and in which scripts can be run."""
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            item = zipfile.ZipInfo(name)  # It is dated 1980, not today.
            permissions = 0o755 if content.startswith(b"#!") else 0o644
            item.external_attr = (stat.S_IFREG | permissions) << 16  # The high half is a Unix mode.
            archive.writestr(item, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
