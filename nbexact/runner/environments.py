"""The Python environments that a rubric lists. Each is built when first needed, in the cache."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from nbexact.assignment.rubric import Rubric
from nbexact.errors import NbexactError
from nbexact.files import StrPath
from nbexact.process import tell
from nbexact.runner import interpreters
from nbexact.runner.interpreters import OWN_PYTHON, Python, Survey, cache_folder, describe_python

PACKAGES, OLDER_PACKAGES, NLTK_DATA = "packages", "older_packages", "nltk_data"
PYTHON, INSTALLED, INTERPRETERS = "python", "installed", "interpreters"
"""With the rubric's three keys, the things on which a result can depend. See `stamp`."""

PYTHON_FOR_OLDER = "3.11"
"""The last with wheels of the default older packages. uv fetches it if nothing here will do."""
LAST_FOR_PYTHON_2 = {"nltk": "nltk<3.5"}
"""pip finds the last release for Python 2 by itself, except where a later one wrongly claims it."""
COMPILE = (
    "import compileall, os, re, sys; os.chdir(sys.argv[1]); "
    "compileall.compile_dir('.', 20, sys.argv[1], rx=re.compile('/tests/'), quiet=2)"
)
"""Python 2 understands this too. A file that does not compile is passed over."""


class Environment(NamedTuple):
    python: Python
    title: str = ""
    """For a note. Empty for the environments that every student can expect."""
    variables: Mapping[str, str] = {}
    folders: tuple[Path, ...] = ()
    """What its programs must be able to read, besides the interpreter's own folders."""


class BuildError(NbexactError):
    """A list of packages, known by its key in the rubric, could not be installed."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"the rubric's {key} could not be installed: {problem}")
        self.key, self.problem = key, problem


def package_name(requirement: str) -> str:
    """
    >>> package_name("Scikit_Learn==1.1.3")
    'scikit-learn'
    """
    return re.split(r"[\s<>=!~;\[@]", requirement)[0].lower().replace("_", "-")


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]


class Environments:
    """Several threads may use this at once. `say` reports what takes time."""

    def __init__(
        self, rubric: Rubric, given: StrPath | None = None, say: Callable[[str], None] = tell
    ) -> None:
        self.rubric, self.is_given = rubric, given is not None
        self._command, self._say = str(given or OWN_PYTHON), say
        self._lock, self._closed = threading.RLock(), False
        self._made: dict[object, Any] = {}
        self._installer: subprocess.Popen[str] | None = None

    @property
    def base(self) -> Python:
        """The interpreter of --python, or else nbexact's own."""
        return describe_python(self._command)

    def stamp(self, part: str) -> str:
        """Sum up one thing on which a result may depend, without building anything."""

        def facts() -> object:
            if part == PYTHON:
                return ("given", self.base.version) if self.is_given else sys.version_info[:2]
            if part == INSTALLED:
                return self.base.installed
            if part == INTERPRETERS:
                return [python.version for python in self.pythons()]
            return getattr(self.rubric, part)

        return str(self._once(part, lambda: _digest(facts())))

    def pythons(self) -> list[Python]:
        found: list[Python] = self._once("pythons", interpreters.installed_pythons)
        return found

    def is_enough(self, survey: Survey) -> bool:
        """Whether the base interpreter will do for a program, as it is."""
        if self.is_given or not survey.libraries or not self.rubric.packages:
            return True
        pinned = any(package_name(line) != line.lower() for line in self.rubric.packages)
        return not pinned and self.base.has(survey.libraries)

    def listed(self) -> Environment:
        """Return the rubric's `packages`. Raise BuildError if they cannot be had."""
        return Environment(self._venv(PACKAGES, self.rubric.packages, [self.base.executable]))

    def older(self) -> Environment:
        """Return the `older_packages`, with those of `packages` that have no older version."""
        older = self.rubric.older_packages
        names = {*map(package_name, older)}
        wanted = [*older, *(p for p in self.rubric.packages if package_name(p) not in names)]
        python = self._venv(OLDER_PACKAGES, wanted, self._pythons_for_older())
        return Environment(python, f"the older libraries {', '.join(older)}")

    def _pythons_for_older(self) -> Iterator[str]:
        yield self.base.executable
        earlier = [p for p in self.pythons() if (3, 8) <= p.version < self.base.version]
        yield from (python.executable for python in reversed(earlier))
        if self.base.version > (3, 11) and all(python.version > (3, 11) for python in earlier):
            yield PYTHON_FOR_OLDER

    def under(self, python: Python, survey: Survey) -> Environment:
        """Return another interpreter, with its own releases of the `packages` if need be."""
        names = [*map(package_name, self.rubric.packages)]
        if not names or python.has(survey.libraries):
            return Environment(python, python.title)
        if python.version >= (3, 0):
            return Environment(self._venv(PACKAGES, names, [python.executable]), python.title)

        def install(folder: Path) -> None:  # uv does not serve Python 2.
            wanted = [LAST_FOR_PYTHON_2.get(name, name) for name in names]
            pip = [python.executable, "-m", "pip", "install", "--quiet", "--prefer-binary"]
            self._run(PACKAGES, [*pip, "--no-compile", "--target", folder, "--", *wanted])
            self._compile(PACKAGES, python.executable, folder)

        folder = self._build(PACKAGES, names, python.executable, install)
        return Environment(python, python.title, {"PYTHONPATH": str(folder)}, (folder,))

    def with_nltk_data(self, environment: Environment) -> Environment:
        from nbexact.runner import nltk_data

        def provide() -> list[Path]:
            with _locked(cache_folder()):
                return nltk_data.provide(self.rubric.nltk_data, self.base, self._say)

        folders: list[Path] = self._once("nltk folders", provide)
        variables = {**environment.variables, "NLTK_DATA": os.pathsep.join(map(str, folders))}
        shown = [folder / kind for folder in folders for kind in nltk_data.KINDS]
        return environment._replace(variables=variables, folders=(*environment.folders, *shown))

    def build_all(self) -> None:
        if self.rubric.packages:
            self.listed()
        if self.rubric.older_packages:
            self.older()
        if self.rubric.nltk_data:
            self.with_nltk_data(Environment(self.base))

    def close(self) -> None:
        """End a build that is under way. Any thread may call this."""
        self._closed = True
        if installer := self._installer:
            installer.kill()

    def _once(self, key: object, make: Callable[[], object]) -> Any:
        """Make a value once for each key. A BuildError is remembered too, and raised again."""
        if key not in self._made:
            with self._lock:
                if key not in self._made:
                    try:
                        self._made[key] = make()
                    except BuildError as error:
                        self._made[key] = error
        if isinstance(made := self._made[key], BuildError):
            raise made
        return made

    def _venv(self, key: str, packages: Sequence[str], pythons: Iterable[str]) -> Python:
        """Install the packages under the first of the interpreters that can have them."""
        from uv import find_uv_bin

        def install(folder: Path) -> None:
            uv, failures = find_uv_bin(), []
            # Building an old release from source takes minutes, and then usually fails.
            wheels = ["--only-binary", ":all:"] if key == OLDER_PACKAGES else []
            options = ["--python", f"{folder}/bin/python", *wheels]
            for python in pythons:
                try:
                    shutil.rmtree(folder, ignore_errors=True)
                    self._run(key, [uv, "venv", "--quiet", "--python", python, folder])
                    self._run(key, [uv, "pip", "install", *options, "--", *packages])
                    return self._compile(key, folder / "bin/python", folder / "lib")
                except BuildError as error:
                    failures.append(error)
            raise failures[0]

        owner = pythons[0] if isinstance(pythons, list) else self.base.executable
        return describe_python(str(self._build(key, packages, owner, install) / "bin/python"))

    def _build(
        self, key: str, packages: Sequence[str], python: str, install: Callable[[Path], None]
    ) -> Path:
        folder = cache_folder() / "environments" / _digest(os.path.realpath(python), *packages)

        def build() -> Path:
            try:
                with _locked(folder.with_suffix(".lock")):
                    if not (folder / "ready").exists():
                        names = ", ".join(packages)
                        self._say(f"Installing for a program that may need them, once: {names}.")
                        shutil.rmtree(folder, ignore_errors=True)
                        install(folder)
                        (folder / "ready").touch()
            except OSError as error:
                raise BuildError(key, f"{error.filename}: {error.strerror}") from None
            return folder

        if (folder / "ready").exists():
            return folder
        return Path(self._once(folder, build))

    def _compile(self, key: str, python: StrPath, folder: Path) -> None:
        """Write the bytecode, which a sandbox cannot. The libraries' own tests would double it."""
        self._run(key, [python, "-E", "-c", COMPILE, folder])

    def _run(self, key: str, command: Sequence[StrPath]) -> None:
        """Run an installer in the cache, where no submission's project file can steer it."""
        variables = os.environ | {"UV_PYTHON_INSTALL_DIR": str(interpreters.python_folder(""))}
        variables.pop("PIP_CONSTRAINT", None)
        if self._closed:
            raise BuildError(key, "grading has stopped")
        with subprocess.Popen(
            command,
            cwd=cache_folder(),
            env=variables,
            umask=0o022,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as installer:
            self._installer, lines = installer, []
            for line in installer.stdout or ():
                lines.append(line.strip())
                if sys.stderr.isatty():
                    self._say(f"  {line.strip():.100}")
        if installer.returncode:
            raise BuildError(key, " ".join(lines[-6:])[-400:].rstrip("."))


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Wait for any other run of nbexact that holds this folder. Some disks have no locks."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
