"""Turn what a user types into the command for one case. The students' kit holds this."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from nbexact.errors import InputError, NbexactError
from nbexact.files import StrPath
from nbexact.runner.inside import driving
from nbexact.runner.sources import NOTEBOOK, as_script

OUTPUT, OUTPUT_FILE = "{output}", "output.txt"


class Interface(NamedTuple):
    """How an assignment's programs are run."""

    name: str = ""
    arguments: Sequence[str] = ("{train}", "{test}")
    driver: Path | None = None

    @property
    def writes_a_file(self) -> bool:
        return any(OUTPUT in word for word in self.arguments)

    def filled(self, train: StrPath, test: StrPath, output: StrPath) -> list[str]:
        words = list(self.arguments)
        for placeholder, path in {"{train}": train, "{test}": test, OUTPUT: output}.items():
            words = [word.replace(placeholder, str(path)) for word in words]
        return words

    def runnable(self, command: Sequence[str], folder: Path) -> list[str]:
        """Return a command to which the arguments are added. It may keep files in the folder.

        A Python file or a notebook needs no interpreter before it. One that `grade` would repair
        is replaced by a script, and under a driver it becomes the module that the driver imports.
        """
        _refuse_missing_script(command)
        words = [sys.executable, *command] if _is_python_file(command[0]) else list(command)
        places = [n for n in range(1, len(words)) if _is_python_file(words[n])]
        if not places:
            return words
        place = places[0]
        file = Path(words[place])
        if self.driver and file.name == self.driver.name:
            file = self.module_here(file.parent)
        script = file
        if (content := as_script(file)) != file.read_bytes():
            script = folder / f"{file.stem}.py"
            script.write_bytes(content)
        if self.driver:
            paths = (driving.__file__, self.driver, script, file)
            launcher, driver, source, home = map(os.path.abspath, map(str, paths))
            words[place : place + 1] = [launcher, driver, self.name, source, home]
        elif script != file:
            for neighbour in file.parent.glob("*.py"):  # So that it finds its own modules.
                if neighbour.name != script.name:
                    (folder / neighbour.name).write_bytes(neighbour.read_bytes())
            words[place] = str(script)
        return words

    def module_here(self, other: Path = Path()) -> Path:
        """Find the program by its name, in the working folder or else in the other one."""
        names = [f"{self.name}.py", f"{self.name}{NOTEBOOK}"]
        for path in [folder / name for folder in (Path(), other) for name in names]:
            if path.is_file():
                return path
        raise NbexactError(f"found no {' or '.join(names)} here; expected one, or its path")


def _refuse_missing_script(command: Sequence[str]) -> None:
    """Python would start and then fail, which looks like a fault of the program."""
    is_python = re.fullmatch(r"python[\d.]*", os.path.basename(command[0]))
    script = command[1] if is_python and len(command) > 1 else ""
    if script.endswith((".py", NOTEBOOK)) and not os.path.exists(script):
        raise InputError(script, "no such file; expected the program to check")


def _is_python_file(word: str) -> bool:
    return word.endswith((".py", NOTEBOOK)) and os.path.isfile(word)
