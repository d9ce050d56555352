"""One run of a program: its limits, its outcome, and a way to run it with no isolation."""

import re
import subprocess
from collections.abc import Sequence
from typing import Literal, NamedTuple, cast

from nbexact.files import StrPath
from nbexact.runner.warden import Report, watch

Verdict = Literal["ok", "crashed", "timeout", "memory", "output-limit"]

OUT_OF_MEMORY = re.compile(r"MemoryError(:|\)|\n)|instance of 'std::bad_alloc|heap out of memory")


class Limits(NamedTuple):
    seconds: float = 20
    """On Linux, time spent waiting for a busy processor does not count."""
    megabytes: int = 1024
    """Resident memory, over all of the program's processes. Linux only."""
    output: int = 1_000_000
    """Bytes of standard output. Standard error has no limit, but only its two ends are kept."""


class Outcome(NamedTuple):
    verdict: Verdict
    status: int
    """The exit status, or minus the number of the signal that ended the program."""
    stdout: str
    stderr: str
    seconds: float

    @classmethod
    def from_report(cls, report: Report) -> "Outcome":
        breach, status, output, errors, seconds = report
        stdout, stderr = output.decode(errors="replace"), errors.decode(errors="replace")
        failure = "memory" if OUT_OF_MEMORY.search(stderr) else "crashed"
        verdict = breach or (failure if status else "ok")
        return cls(cast(Verdict, verdict), status, stdout, stderr, seconds)


def run(command: Sequence[StrPath], limits: Limits, cwd: StrPath | None = None) -> Outcome:
    """Run a trusted program with empty standard input. Raise OSError if it cannot be started.

    >>> run(["echo", "democrat,0.75"], Limits())[:3]
    ('ok', 0, 'democrat,0.75\\n')
    """
    pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=cwd, stdin=nothing, stdout=pipe, stderr=pipe, start_new_session=True
    ) as child:
        assert child.stdout and child.stderr
        pipes = child.stdout.fileno(), child.stderr.fileno()
        return Outcome.from_report(watch(child.pid, pipes, *limits))
