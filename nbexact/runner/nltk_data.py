"""NLTK's data for the sandbox: from this machine's usual folders, or else downloaded once."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from itertools import product
from pathlib import Path

from nbexact.assignment.reviews.vocabulary import STOP_WORDS
from nbexact.runner.archives import Unpacker
from nbexact.runner.interpreters import Python, cache_folder

INDEX = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/index.xml"
KINDS = ("corpora", "tokenizers", "taggers", "chunkers", "stemmers", "sentiment", "grammars")
SYSTEM_FOLDERS = ("/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib")
SECONDS = 15

MORE_STOP_WORDS = """above again against below don don't down during few further just more most no
nor not now off once only own same s t than theirs too very won't wouldn't isn't wasn't aren't
didn't doesn't couldn't shouldn't hasn't haven't hadn't weren't ourselves yourself yourselves"""
UNTRAINED_PUNKT = "cnltk.tokenize.punkt\nPunktSentenceTokenizer\n)R."
PUNKT_TABLES = ("collocations.tab", "sent_starters.txt", "abbrev_types.txt", "ortho_context.tab")
SUBSTITUTES = {
    "corpora/stopwords/english": "\n".join(sorted({*STOP_WORDS, *MORE_STOP_WORDS.split()})) + "\n",
    "tokenizers/punkt/english.pickle": UNTRAINED_PUNKT,
    "tokenizers/punkt/PY3/english.pickle": UNTRAINED_PUNKT,
    **{f"tokenizers/punkt_tab/english/{name}": "" for name in PUNKT_TABLES},
}
"""Found only where the real data cannot be had. The generated reviews hold no stop word and no
full stop, so on them a program gives just what it would with the real data."""


def usual_folders(python: Python) -> list[Path]:
    """Return the folders that NLTK would search, in its order."""
    places = [python.prefixes[0] + part for part in ("", "/share", "/lib")]
    folders = [
        *filter(None, os.environ.get("NLTK_DATA", "").split(os.pathsep)),
        *(f"{place}/nltk_data" for place in ("~", *places, *SYSTEM_FOLDERS)),
    ]
    paths = (Path(os.path.expanduser(folder)).absolute() for folder in folders)
    return [path for path in paths if os.path.isdir(path)]


def find(name: str, folders: Iterable[Path]) -> Path | None:
    for folder, kind, form in product(folders, KINDS, (name, f"{name}.zip")):
        if os.path.exists(path := folder / kind / form):
            return path
    return None


def provide(names: Iterable[str], python: Python, say: Callable[[str], None]) -> list[Path]:
    """Put these resources in the cache where they can be had, and return the folders to search.

    NLTK refuses data that another account owns or can write to, so the user's own is copied.
    """
    kept, substitutes = cache_folder() / "nltk_data", cache_folder() / "nltk_substitutes"
    usual, wanted = usual_folders(python), []
    for name in names:
        source, copy = find(name, usual), find(name, [kept])
        if source and not (copy and copy.stat().st_mtime_ns == source.stat().st_mtime_ns):
            _keep(source, kept / source.parent.name / name)
        elif not copy:
            wanted.append(name)
    if wanted:
        say(f"Downloading NLTK's data, once: {', '.join(wanted)}.")
        try:
            _download(wanted, kept)
        except (OSError, ValueError, SyntaxError) as error:
            say(f"That failed: {error}. Work that needs this data will be sent for review.")
    for name, text in SUBSTITUTES.items():
        if not (path := substitutes / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            _open_to_all(substitutes)
    return [kept, *usual, substitutes]


def _download(names: list[str], kept: Path) -> None:
    from urllib.request import urlopen
    from xml.etree import ElementTree

    with urlopen(os.environ.get("NBEXACT_NLTK_INDEX", INDEX), timeout=SECONDS) as index:
        packages = {
            item.get("id"): item.attrib for item in ElementTree.parse(index).iter("package")
        }
    for name in names:
        if name not in packages:
            continue
        with tempfile.TemporaryDirectory() as folder:
            archive = Path(folder, f"{name}.zip")
            with urlopen(packages[name]["url"], timeout=SECONDS) as download:
                archive.write_bytes(download.read())
            _keep(archive, kept / Path(packages[name]["subdir"]).name / name)
    if unknown := [name for name in names if name not in packages]:
        raise ValueError(f"NLTK has no data named {unknown[0]}")


def _keep(source: Path, target: Path) -> None:
    """Copy a resource's folder, or unpack its zip. It appears whole or not at all."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as name:
        folder = Path(name, target.name)
        if source.is_dir():
            shutil.copytree(source, folder)
        else:
            Unpacker().add(source, folder.parent)
        shutil.rmtree(target, ignore_errors=True)
        folder.rename(target)
    _open_to_all(target.parent.parent)
    os.utime(target, ns=(0, source.stat().st_mtime_ns))


def _open_to_all(folder: Path) -> None:
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
