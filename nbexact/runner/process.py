"""One run of a program: its limits, its outcome, and a way to run it with no isolation."""

import subprocess
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

from nbexact.files import StrPath
from nbexact.runner.outcome import Outcome, Verdict
from nbexact.runner.supervisor import Report, watch


class Limits(NamedTuple):
    seconds: float = 20
    """On Linux, time spent waiting for a busy processor does not count."""
    megabytes: int = 1024
    """Resident memory, over all of the program's processes. Linux only."""
    output: int = 1_000_000
    """Bytes of standard output. Standard error has no limit, but only its two ends are kept."""


def outcome_of(report: Report, tidy: Callable[[str], str] = str) -> Outcome:
    breach, status, output, errors, seconds = report
    stdout, stderr = (tidy(text.decode(errors="replace")) for text in (output, errors))
    outcome = Outcome.of(status, stdout, stderr, seconds)
    return outcome._replace(verdict=cast(Verdict, breach), crash=None) if breach else outcome


def run(
    command: Sequence[StrPath], limits: Limits, cwd: StrPath | None = None, stop: int | None = None
) -> Outcome:
    """Run a trusted program with empty standard input. Raise OSError if it cannot be started.

    If the other end of the pipe `stop` is closed, the program is ended and EOFError is raised.

    >>> run(["echo", "democrat,0.75"], Limits())[:3]
    ('ok', 0, 'democrat,0.75\\n')
    """
    pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=cwd, stdin=nothing, stdout=pipe, stderr=pipe, start_new_session=True
    ) as child:
        assert child.stdout and child.stderr
        pipes = child.stdout.fileno(), child.stderr.fileno()
        return outcome_of(watch(child.pid, pipes, *limits, stop))
