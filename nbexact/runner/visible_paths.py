"""Which files a confined program may read: installed software, less every copy of nbexact."""

import os
import shutil
from collections.abc import Iterable
from functools import cache
from glob import glob
from pathlib import Path
from typing import NamedTuple

from nbexact.runner.interpreters import OWN_PYTHON, describe_python

PACKAGE = Path(__file__).resolve().parents[1]
SYSTEM = """
    /bin /lib /lib64 /usr/share /usr/local/share /etc/ld.so.cache /etc/alternatives /etc/java*
    /etc/crypto-policies /etc/ssl/openssl.cnf /etc/pki/tls/openssl.cnf
""".split()  # noqa: SIM905
SOFTWARE = ("bin", "lib", "lib64", "libexec", "include", "conf", "pyvenv.cfg")
"""What is shown of an installation's prefix, which may be a home or project folder as well."""
OURS = ("nbexact", "golden", "naiveBayes.*", "NaiveBayesClassifier.*")


class VisiblePaths(NamedTuple):
    shown: list[Path]
    """Real paths, none inside another."""
    links: dict[Path, Path]
    """The symbolic links outside them that lead to them."""
    hidden: list[Path]
    """The exceptions inside them."""


@cache
def visible_paths(python: str, tools: tuple[str, ...], folders: tuple[Path, ...]) -> VisiblePaths:
    """Return the view for programs that use this interpreter, and these tools and folders."""
    described = [describe_python(OWN_PYTHON), describe_python(python)]
    libraries = [Path(library) for python in described for library in python.libraries]
    programs = [Path(found) for tool in tools if (found := shutil.which(tool))]
    prefixes = [Path("/usr"), Path("/usr/local"), *(p.resolve().parent.parent for p in programs)]
    prefixes += [Path(prefix) for python in described for prefix in python.prefixes]
    wanted = [
        *(Path(path) for pattern in SYSTEM for path in glob(pattern)),
        *(prefix / part for prefix in prefixes for part in SOFTWARE),
        *(Path(python.executable) for python in described),
        *libraries,
        *programs,
        *folders,
    ]
    wanted = [path.absolute() for path in set(wanted) if os.path.exists(path)]
    shown = _outermost(path.resolve() for path in wanted)
    links = {
        link: link.readlink()
        for path in wanted
        for link in _links(path)
        if not _inside(link, shown)
    }
    libraries += [library for path in shown for library in path.glob("python*/*-packages")]
    ours = [path for library in {*libraries, PACKAGE.parent} for path in _ours_in(library)]
    if (PACKAGE.parent / "golden/votes").is_dir():  # A checkout, whose tests tell as much.
        ours.append(PACKAGE.parent)
    return VisiblePaths(shown, links, _outermost(path for path in ours if _inside(path, shown)))


@cache
def _ours_in(library: Path) -> list[Path]:
    return [
        (folder / name).resolve()
        for folder in (library, library / "__pycache__")
        for pattern in OURS
        for name in glob(pattern, root_dir=folder)
    ]


def _inside(path: Path, folders: Iterable[Path]) -> bool:
    parts = path.parts
    return any(parts[: len(folder.parts)] == folder.parts for folder in folders)


def _outermost(paths: Iterable[Path]) -> list[Path]:
    kept: list[Path] = []
    for path in sorted(set(paths)):
        if not _inside(path, kept):
            kept.append(path)
    return kept


@cache
def _links(path: Path) -> tuple[Path, ...]:
    """Return each symbolic link that is followed on the way to a path."""
    earlier = _links(path.parent) if path.parent != path else ()
    if not path.is_symlink():
        return earlier
    link = path.parent.resolve() / path.name
    return (*earlier, link, *_links(link.parent / link.readlink()))
