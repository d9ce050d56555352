"""One run of a program: its limits, its outcome, and a way to run it with no isolation."""

import subprocess
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple, cast

from nbexact.files import StrPath
from nbexact.runner.crash import Crash, Sign, read_errors
from nbexact.runner.warden import Report, watch

Verdict = Literal["ok", "crashed", "timeout", "memory", "output-limit"]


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
    crash: Crash | None = None
    absent: Mapping[str, bool] = {}
    """A watched Python's missing imports, each with whether the code mentions it again."""

    @classmethod
    def of(cls, status: int, stdout: str, stderr: str, seconds: float = 0) -> Outcome:
        """Return the outcome of a program that ended by itself."""
        stderr, crash, absent = read_errors(stderr, status)
        verdict: Verdict = "ok"
        if crash:
            verdict = "memory" if Sign.OUT_OF_MEMORY in crash.signs else "crashed"
        return cls(verdict, status, stdout, stderr, seconds, crash, absent)

    @classmethod
    def from_report(cls, report: Report, tidy: Callable[[str], str] = str) -> Outcome:
        breach, status, output, errors, seconds = report
        stdout, stderr = (tidy(text.decode(errors="replace")) for text in (output, errors))
        outcome = cls.of(status, stdout, stderr, seconds)
        return outcome._replace(verdict=cast(Verdict, breach), crash=None) if breach else outcome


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
