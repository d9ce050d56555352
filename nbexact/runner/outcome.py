"""How one run of a program ended, and what it printed. The students' kit holds this."""

import os
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from nbexact.runner.crash import Crash, Sign, read_errors

Verdict = Literal["ok", "crashed", "timeout", "memory", "output-limit"]
_NO_LINK_OR_WAIT = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class Outcome(NamedTuple):
    verdict: Verdict
    status: int
    """The exit status, or minus the number of the signal that ended the program."""
    stdout: str
    stderr: str
    seconds: float
    crash: Crash | None = None
    absent: Mapping[str, bool] = {}
    """A watched Python's missing imports, each with whether the code mentions it again."""

    @classmethod
    def of(cls, status: int, stdout: str, stderr: str, seconds: float = 0) -> "Outcome":
        """Return the outcome of a program that ended by itself."""
        stderr, crash, absent = read_errors(stderr, status)
        verdict: Verdict = "ok"
        if crash:
            verdict = "memory" if Sign.OUT_OF_MEMORY in crash.signs else "crashed"
        return cls(verdict, status, stdout, stderr, seconds, crash, absent)

    def with_output(self, path: Path, most: int) -> "Outcome":
        """Take the output from a file that the program wrote. A link or a pipe counts as empty."""
        content = b""
        with suppress(OSError), open(path, "rb", opener=_without_following) as file:
            if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                content = file.read(most + 1)
        verdict = "output-limit" if len(content) > most else self.verdict
        return self._replace(verdict=verdict, stdout=content.decode("utf-8-sig", "replace"))


def _without_following(path: str, flags: int) -> int:
    return os.open(path, flags | _NO_LINK_OR_WAIT)
