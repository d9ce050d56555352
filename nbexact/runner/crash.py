"""What ended a program, as typed facts. This is the one place that reads other tools' errors."""

import json
import re
from enum import Enum
from typing import Any, NamedTuple

MARK = "\0nbexact "
"""Starts a line of standard error on which `inside/startup.py` reports facts."""


class Sign(Enum):
    """What a runtime's or a compiler's complaint shows, with the pattern that shows it."""

    OUT_OF_MEMORY = r"MemoryError(:|\)|$)|instance of 'std::bad_alloc|heap out of memory"
    REFUSED = (
        r"(?i)No space left on device|Disk quota exceeded|Read-only file sys|Permission denied"
    )
    MET_ZERO = r"domain error|positive input|by zero|ZeroDiv|Division undefined|NaN|Infinit"
    UNDEFINED_NAME = r"NameError|NoMethodError|TypeError: .*(is not a|undefined)"
    OTHER_VERSION = (
        r"preview feature|not supported in -source|symbol: +method (getFirst|getLast|reversed)"
        r"|-- mathn|undefined method .exists\?|uninitialized constant (\w+::)*Fixnum"
        r"|undefined reference to .(\w+_s|strlcpy|strlcat).$"
    )


class Crash(NamedTuple):
    """Only `text` and `signs` are known of every program. A watched Python tells the rest."""

    text: str
    """For people only."""
    signs: frozenset[Sign] = frozenset()
    kind: str = ""
    """The nearest built-in class of the exception."""
    line: int | None = None
    """The last line of the student's own that was running."""
    code: str = ""
    """The text of that line."""
    types: tuple[str, ...] = ()
    """The types of the variables on that line."""
    library: str = ""
    """The package in which it was raised, if not in the student's own code."""
    name: str = ""
    """The module, attribute, variable, NLTK resource or file that was not found."""
    owner: str = ""
    """What lacks the attribute: a module, or `package:Class`. Empty if the student wrote it."""
    errno: int | None = None
    status: int = 1
    """The exit status, or minus the number of the signal."""

    @classmethod
    def from_facts(cls, facts: dict[str, Any]) -> "Crash":
        line, errno = (facts.get(key) and int(facts[key]) for key in ("line", "errno"))
        known = {key: str(facts[key]) for key in facts.keys() - {"line", "errno", "types"}}
        fields: dict[str, Any] = known | {"line": line, "errno": errno}
        return cls(**fields, signs=_signs(known["text"]), types=tuple(facts["types"]))

    def is_like(self, other: "Crash | None") -> bool:
        return other is not None and (self.kind, self.line) == (other.kind, other.line)

    def __str__(self) -> str:
        return f"{self.text} (line {self.line})" if self.line else self.text


def _signs(text: str) -> frozenset[Sign]:
    return frozenset(sign for sign in Sign if re.search(sign.value, text, re.MULTILINE))


def read_errors(stderr: str, status: int) -> tuple[str, Crash | None, dict[str, bool]]:
    """Return what a program itself wrote, its crash, and its missing imports with their use."""
    crash = None
    absent: dict[str, bool] = {}
    for report in re.findall(f"{MARK}(.*)\n", stderr):
        try:
            kind, facts = json.loads(report)
            if kind == "crash":
                crash = Crash.from_facts(facts)
            else:
                module = str(facts[0])
                absent[module] = absent.get(module, False) or bool(facts[1])
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            continue  # The program wrote this line itself, or over it.
    stderr = re.sub(f"{MARK}.*\n", "", stderr)
    if status == 0:
        return stderr, None, absent
    return stderr, crash or _unreported_crash(stderr, status), absent


def _unreported_crash(stderr: str, status: int) -> Crash:
    """Describe a crash by the last line that names an error, or else by the last line."""
    lines = [line.strip() for line in stderr.splitlines() if line.strip()]
    telling = [line for line in lines if "Error" in line or "Exception" in line] or lines
    text = telling[-1][:300] if telling else ""
    kind = re.match(r"\w+Error\b", text)
    return Crash(text, _signs(stderr), kind[0] if kind else "", status=status)
