"""The Pythons that are installed here, and what each makes of a program."""

import json
import os
import re
import sys
import warnings
from functools import cache
from glob import escape, glob
from pathlib import Path
from typing import Any, NamedTuple

from nbexact.errors import InputError
from nbexact.runner.inside import for_any_python, survey
from nbexact.runner.process import Limits, run
from nbexact.runner.sources import COMPILING
from nbexact.runner.versions import REMOVED_MODULES

OWN_PYTHON = os.path.abspath(sys.executable)
OLDEST_PYTHON_3 = (3, 6)
PYTHON_2_MODULES = frozenset(
    """__builtin__ cPickle cStringIO StringIO Queue ConfigParser sets urllib2 urlparse Tkinter
    commands HTMLParser UserDict UserList thread exceptions md5 compiler""".split()  # noqa: SIM905
)
STANDARD_MODULES = sys.stdlib_module_names | PYTHON_2_MODULES | REMOVED_MODULES
"""Those of any version of Python."""

# Python 2 understands this too.
DESCRIBE = """
import json, site, sys
prefixes = [getattr(sys, name, sys.prefix) for name in ("prefix", "base_prefix", "real_prefix")]
libraries = [path for path in sys.path if path.endswith("-packages")]
print(json.dumps([sys.executable, prefixes, libraries, site.getuserbase(), sys.version_info[:2]]))
"""


class Python(NamedTuple):
    executable: str
    prefixes: list[str]
    libraries: list[str]
    user_base: str
    version: tuple[int, int]

    @property
    def title(self) -> str:
        return "Python {}.{}".format(*self.version)

    @property
    def installed(self) -> list[str]:
        """The entries of its package folders. Those of a package's metadata hold its version."""
        folders = filter(os.path.isdir, self.libraries)
        return sorted({name for folder in folders for name in os.listdir(folder)} - {"__pycache__"})

    def has(self, modules: list[str]) -> bool:
        return {*modules} <= {re.sub(r"\.(py|.*so)$", "", name) for name in self.installed}


class Survey(NamedTuple):
    """What compiling a program and its own modules shows."""

    compiles: bool
    imports: list[str]
    """The top-level modules that are not the student's."""
    is_python_3: bool
    """Whether it has syntax that Python 2 lacks."""
    checks_version: bool
    uses_sets: bool = False
    """Whether its results may hang on the order of a set."""

    @property
    def libraries(self) -> list[str]:
        return [name for name in self.imports if name not in STANDARD_MODULES]


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "nbexact"


def python_folder(version: str) -> Path:
    """Where to install another Python so that it is found, with no change to the PATH."""
    return cache_folder() / "pythons" / version


@cache
def describe_python(command: str) -> Python:
    """Ask an interpreter where it lives, which sees through a version manager's shim."""
    outcome = run([command, "-E", "-c", DESCRIBE], Limits(), cwd=os.getcwd())
    try:
        executable, prefixes, libraries, user_base, (major, minor) = json.loads(outcome.stdout)
    except ValueError, TypeError:
        raise InputError(command, "expected a Python interpreter that runs") from None
    return Python(executable, prefixes, libraries, user_base, (major, minor))


def installed_pythons() -> list[Python]:
    """Return one interpreter of each version: from the PATH, pyenv, uv or nbexact's cache."""
    found: dict[tuple[int, int], Python] = {}
    for command in _python_commands():
        if re.fullmatch(r"python(2|2\.7|3\.\d+)", os.path.basename(command)):
            try:
                python = describe_python(os.path.normpath(command))
            except InputError, OSError:
                continue
            if python.version == (2, 7) or python.version >= OLDEST_PYTHON_3:
                found.setdefault(python.version, python)
    return [found[version] for version in sorted(found)]


def _python_commands() -> list[str]:
    folders = []
    for folder in os.get_exec_path():
        if os.path.basename(folder) == "shims":  # pyenv's shims run only the selected versions.
            folders += glob(f"{escape(folder)}/../versions/*/bin")
        else:
            folders.append(folder)
    for holder in (python_folder(""), Path.home() / ".local/share/uv/python"):
        folders += sorted(glob(f"{escape(str(holder))}/*/bin"))
    return [path for folder in folders for path in sorted(glob(f"{escape(folder)}/python*"))]


def survey_program(python: Python, main: Path, needed: str = "") -> Survey:
    """Ask an interpreter about a program. It "compiles" only if `needed` is there as well.

    `needed` is a module of the standard library, or an attribute of one.
    """
    facts: dict[str, Any]
    if python.executable == OWN_PYTHON and not needed:
        with COMPILING, warnings.catch_warnings(action="ignore"):
            return Survey(**survey.survey(str(main)))
    command = [python.executable, "-E", "-S", "-B", "-c", for_any_python(survey.__name__)]
    arguments = [str(main), needed] if needed else [str(main)]
    outcome = run([*command, *arguments], Limits(), cwd="/")
    if outcome.verdict != "ok":
        return Survey(compiles=False, imports=[], is_python_3=False, checks_version=False)
    facts, has_it = json.loads(outcome.stdout)
    return Survey(**facts)._replace(compiles=facts["compiles"] and has_it)
