"""Text files, as editors, spreadsheets and shells save them."""

import os
from collections.abc import Iterator
from contextlib import suppress

from nbexact.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from zipfile import ZipFile

StrPath = str | os.PathLike[str]

MAX_BYTES = 1_000_000_000
MAX_LINE = 1_000_000
CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "icon\r"}
SEPARATORS = ",;\t|"


def decode(content: bytes) -> str:
    """Return the text in UTF-8, in an encoding that a byte order mark names, or in Windows-1252."""
    with suppress(UnicodeDecodeError):
        return content.decode("utf-8-sig")  # Nearly always, and the library takes 0.1 s to import.
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_bytes(path: StrPath, most: int = MAX_BYTES) -> bytes:
    with open(path, "rb") as file:
        parts, size = [], 0
        while size <= most and (part := file.read(max(1 << 16, size))):
            parts.append(part)
            size += len(part)
    if size > most:
        raise InputError(path, f"larger than the limit of {most:,} bytes")
    return b"".join(parts)


def as_text(content: bytes, path: object) -> str:
    """Decode a file's content, and refuse what is not text."""
    try:
        text = decode(content)
    except ModuleNotFoundError:  # The handouts' scripts run without any library.
        raise InputError(path, "not UTF-8 text; save it as UTF-8, or install nbexact") from None
    if "\0" in text:
        line = 1 + text.count("\n", 0, text.index("\0"))
        raise InputError(path, "not text; expected a file saved as text or CSV", line)
    return text


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: StrPath) -> str:
    """Return a file's text. Its lines end in LF however they were saved."""
    return with_line_feeds(as_text(read_bytes(path), path))


def in_blocks(text: str, path: object) -> Iterator[tuple[int, str]]:
    """Yield text in blocks of whole lines, each block with its first line's number."""
    start, number = 0, 1
    while start < len(text):
        end = text.find("\n", start + MAX_LINE) + 1 or len(text)
        block = text[start:end]
        last = block.rfind("\n", 0, -1) + 1  # Only the last line can be too long.
        if len(block) - last > MAX_LINE:
            number += block.count("\n", 0, last)
            raise InputError(path, f"longer than the limit of {MAX_LINE:,} characters", number)
        yield number, block
        start, number = end, number + block.count("\n")


def is_clutter(name: str) -> bool:
    """Whether a system or an editor put this entry in a folder."""
    return name.lower() in CLUTTER or name.startswith(".") or name.endswith("~")


def entries(folder: StrPath) -> list[str]:
    """Return the paths of what a person put in a folder, by name."""
    return [os.path.join(folder, n) for n in sorted(os.listdir(folder)) if not is_clutter(n)]


def is_workbook(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def check_unpacked_size(archive: "ZipFile", path: object, most: int = MAX_BYTES) -> None:
    if sum(member.file_size for member in archive.infolist()) > most:
        raise InputError(path, f"unpacks to more than the limit of {most:,} bytes")


def make_empty_folder(path: StrPath) -> None:
    """Make a folder to write into, and refuse one in which something could be overwritten."""
    if not os.path.exists(path):
        os.makedirs(path)
    elif os.listdir(path):
        raise InputError(path, "already holds files; expected a new or empty folder")
