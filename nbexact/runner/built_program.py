"""Build a submission's program once, and run it in its sandbox."""

import itertools
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from nbexact.runner import inside
from nbexact.runner.interpreters import OWN_PYTHON
from nbexact.runner.languages import BY_SUFFIX, HEADERS, JAVA, JAVASCRIPT, LIBRARY_PATHS, PYTHON
from nbexact.runner.launch import Interface
from nbexact.runner.outcome import Outcome
from nbexact.runner.process import Limits
from nbexact.runner.sandbox import Sandbox, SandboxError
from nbexact.runner.sources import as_script, read_source

BUILD_LIMITS = Limits(seconds=60, megabytes=2048)
MAX_MISSING = 12
PLAIN = Interface()
LAUNCHER = f"{inside.PREFIX}driving.py"
DRIVER = f"{inside.PREFIX}driver.py"
IMPORTS = f"{inside.PREFIX}imports.py"
OUTPUT_FILE = f"{inside.PREFIX}output.txt"
PACKAGE = re.compile(r"\bpackage\s+([\w.]+)\s*;")
NOT_CODE = re.compile(r"""//.*|/\*[\s\S]*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?""")


class BuiltProgram:
    """A main file among a submission's files, which lie in the sandbox's scratch folder."""

    def __init__(
        self,
        sandbox: Sandbox,
        main: Path,
        files: list[Path],
        forks: bool = False,
        interface: Interface = PLAIN,
    ) -> None:
        """With `forks`, a script for nbexact's own Python runs in a fork of the supervisor."""
        self.language = BY_SUFFIX[main.suffix]
        self.missing: list[str] = []
        """The libraries that it asks for and that are not installed. Python reports its own."""
        self._python = sandbox.python.python.executable
        self._sandbox, self._main, self._interface = sandbox, main, interface
        self._build = sandbox.scratch / ".build"
        self._build.mkdir(exist_ok=True)
        self._jars = [path for path in files if path.suffix == ".jar"]
        self._texts = _read_sources(main, files, (*self.language.suffixes, *HEADERS))
        self._entry, self._hash_seed = "", 0
        self._forks = forks and self.language is PYTHON and self._python == OWN_PYTHON
        if self.language is JAVA:
            self._prepare_java()
        is_module = re.search(r"^import\b[^(]", self._texts[self._main], re.M)
        if self.language is JAVASCRIPT and is_module and main.suffix == ".js":
            main.with_name("package.json").write_text('{"type": "module"}')

    @cached_property
    def sources(self) -> dict[Path, str]:
        """The main file and every file that it mentions, directly or not."""
        names = {path: set(re.findall(r"\w+", path.stem)) for path in self._texts}
        used = [self._main]
        for path in used:
            words = set(re.findall(r"\w+", self._texts[path]))
            used += [other for other, name in names.items() if name <= words and other not in used]
        return {path: self._texts[path] for path in used}

    def build(self) -> Outcome | None:
        """Compile the program. If nothing works, return the attempt that says best why."""
        failure = self._compile()
        self._sandbox.keep()
        return failure

    def _compile(self) -> Outcome | None:
        mains = re.compile(self.language.main)
        helpers = [path for path, text in self._texts.items() if not mains.search(text)]
        choices = [list(self.sources), [self._main, *helpers], [self._main]]
        source_sets = dict.fromkeys(frozenset(filter(_is_compiled, paths)) for paths in choices)
        failure = None
        for command, sources in itertools.product(self.language.builds, source_sets):
            outcome = self._run(command, [], BUILD_LIMITS, sorted(sources))
            if outcome.verdict == "ok":
                for product in self._build.glob("program"):
                    product.chmod(0o755)  # Under Landlock the linker cannot.
                return None
            if outcome.verdict != "crashed":
                return outcome
            failure = failure or outcome
        return failure

    def run(
        self,
        inputs: Mapping[str, str],
        limits: Limits,
        launch: int = 0,
        meanwhile: Callable[[], object] | None = None,
    ) -> Outcome:
        """Run a fresh copy of it on files with these paths and texts: training's, then the test's.

        Starting Python is most of a case's time, so it is forked unless `launch` numbers a real
        launch. Each number gives Python 3 another order for its sets, as each start does for users.
        """
        interface, output = self._interface, self._sandbox.scratch / OUTPUT_FILE
        data = self._sandbox.write_all(inputs)
        arguments = interface.filled(data[0], data[1], output) if data else []
        outcome = self._start(arguments, limits, launch, meanwhile)
        return outcome.with_output(output, limits.output) if interface.writes_a_file else outcome

    def _start(
        self,
        arguments: list[str],
        limits: Limits,
        launch: int,
        meanwhile: Callable[[], object] | None,
    ) -> Outcome:
        if self._interface.driver:
            driver, name = self._main.with_name(DRIVER), self._interface.name
            arguments = [str(driver), name, str(self._main), str(self._main), *arguments]
        self._hash_seed = launch if self._sandbox.python.python.version >= (3, 0) else 0
        if self._forks and not launch:
            self._sandbox.restore()
            command = [self._python, str(self._script), *arguments]
            outcome = self._sandbox.run(command, limits, self._main.parent, {}, True, meanwhile)
            kind = outcome.crash.kind if outcome.crash else ""
            self._forks = kind not in ("ImportError", "ModuleNotFoundError")
            if self._forks:  # Otherwise it needs the placeholders, which only a launch has.
                return outcome
        return self._run(self.language.run, arguments, limits)

    @property
    def _script(self) -> Path:
        return self._main.with_name(LAUNCHER) if self._interface.driver else self._main

    def _run(
        self, template: str, arguments: Sequence[str], limits: Limits, sources: Sequence[Path] = ()
    ) -> Outcome:
        tool, *words = self._fill_in(template, limits, sources)
        found = tool if os.path.isabs(tool) else shutil.which(tool)
        if not found:
            raise SandboxError(f"{tool} is not installed")
        limits = limits._replace(megabytes=limits.megabytes + self.language.overhead)
        # Once a program has run, its folder may hold links, so its sources must not be edited.
        repairable = bool(sources) or not self.language.builds
        while True:
            self._sandbox.restore()
            command = [found, *words, *arguments]
            outcome = self._sandbox.run(command, limits, self._main.parent, self._variables())
            if not (repairable and outcome.verdict == "crashed" and self._supply(outcome.stderr)):
                return outcome

    def _fill_in(self, template: str, limits: Limits, sources: Sequence[Path]) -> list[str]:
        """Return the words of one of the language's commands."""
        values = {
            "python": self._python,
            "main": self._script,
            "entry": self._entry,
            "build": self._build,
            "megabytes": limits.megabytes,
            "classpath": os.pathsep.join(map(str, [self._build, *self._jars, "."])),
        }
        words: list[str] = []
        for word in template.split():
            if word == "{sources}":
                words += map(str, sources)
            elif word == "{includes}":
                folders = {path.parent for path in self._texts if path.suffix in HEADERS}
                words += [f"-idirafter{folder}" for folder in sorted(folders)]
            else:
                words.append(word.format_map(values))
        return words

    def _variables(self) -> dict[str, str]:
        if self.language is PYTHON:
            return {"PYTHONPATH": self._watched_path, "PYTHONHASHSEED": str(self._hash_seed)}
        if self.missing:
            return dict.fromkeys(LIBRARY_PATHS, f"{self._sandbox.inputs}/libraries")
        return {}

    @cached_property
    def _watched_path(self) -> str:
        startup = inside.for_any_python(f"{inside.__name__}.startup")
        for name, text in (inside.files() | {"sitecustomize.py": startup}).items():
            folder = self._sandbox.write(f"python/{name}", text).parent
        libraries = self._sandbox.python.variables.get("PYTHONPATH")
        return os.pathsep.join(filter(None, [str(folder), libraries]))

    def _supply(self, complaint: str) -> bool:
        """Work around newly missing libraries, in case they are never used. Say if any were."""
        names = re.findall(self.language.missing, complaint, re.M)
        new = [name for name in dict.fromkeys(names) if name not in self.missing]
        if len(self.missing) >= MAX_MISSING:
            return False
        self.missing += new
        for name in new:
            if not self.language.stand_in:  # Java, whose compiler will say if it was needed.
                statement = re.compile(rf"\bimport\s+(static\s+)?{re.escape(name)}(\.\*)?\s*;")
                for path in self._texts:
                    path.write_text(statement.sub("", read_source(path)), "utf-8")
            elif re.fullmatch(r"\w[\w-]{0,60}([./]\w[\w-]{0,60}){0,8}", name):
                self._sandbox.write(f"libraries/{self.language.stand_in.format(name=name)}", "")
        return bool(new)

    def _prepare_java(self) -> None:
        """Save each file under its public class's name, and find the class to run."""
        for path, text in list(self._texts.items()):
            code = NOT_CODE.sub(" ", text)
            types = list(_outer_types(code))
            public = [declared["name"] for declared in types if "public" in declared["modifiers"]]
            named = path.with_stem(public[0]) if public else path
            if path == self._main:
                main_class = _main_class(code, types) or path.stem
                self._entry = ".".join([*PACKAGE.findall(code), main_class])
            if path.suffix == ".java" and not named.exists():
                path.rename(named)
                self._texts[named] = self._texts.pop(path)
                if path == self._main:
                    self._main = named


def _read_sources(main: Path, files: list[Path], suffixes: Sequence[str]) -> dict[Path, str]:
    """Where names repeat, as in a backup folder, keep the file that is nearest to the main one."""
    nearest = sorted(files, key=lambda path: -len(os.path.commonpath([main, path])))
    texts = {path: read_source(path) for path in reversed(nearest) if path.suffix in suffixes}
    unique = {(path.name, *PACKAGE.findall(text)): path for path, text in texts.items()}
    return {path: texts[path] for path in sorted(unique.values())}


def _is_compiled(path: Path) -> bool:
    return path.suffix not in HEADERS


def _main_class(code: str, types: list[re.Match[str]]) -> str | None:
    """Return the last of the Java types that is declared before the main method."""
    if not (method := re.search(JAVA.main, code)):
        return None
    before = [declared["name"] for declared in types if declared.start() < method.start()]
    return before[-1] if before else None


def add_driver(main: Path, driver: Path) -> Path:
    """Put a driver beside a student's module. Return a file that imports both, for a survey."""
    main.with_name(DRIVER).write_bytes(as_script(driver))
    main.with_name(LAUNCHER).write_text(inside.for_any_python(f"{inside.__name__}.driving"))
    imports = main.with_name(IMPORTS)
    imports.write_text(f"import {Path(DRIVER).stem}, {main.stem}\n")
    return imports


def _outer_types(code: str) -> Iterator[re.Match[str]]:
    depth = 0
    modifiers = r"(?P<modifiers>(?:(?:public|final|abstract)\s+){0,3})"
    declaration = rf"\b{modifiers}(?:class|interface|enum|record)\s+(?P<name>\w{{1,200}})"
    for match in re.finditer(rf"[{{}}]|{declaration}", code):
        if match[0] == "{":
            depth += 1
        elif match[0] == "}":
            depth -= 1
        elif depth == 0:
            yield match
