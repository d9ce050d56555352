"""The one place that decides whether a failure may not be the student's fault.

It takes evidence: a missing import, NLTK resource or library attribute, code that belongs to
another version of the language, or a refusal by the machine. Any other failure is the student's.
"""

import errno
import re
import signal
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from nbexact.causes import Blocker, Cause
from nbexact.errors import quoted
from nbexact.runner.built_program import BuiltProgram
from nbexact.runner.crash import Crash, Sign
from nbexact.runner.interpreters import PYTHON_2_MODULES, STANDARD_MODULES, Python, Survey
from nbexact.runner.versions import (
    ADDED,
    LAZY_TYPES,
    NEWER_SYNTAX,
    PYTHON_2_ATTRIBUTES,
    PYTHON_2_FUNCTIONS,
    PYTHON_2_HABITS,
    PYTHON_2_NAMES,
    PYTHON_2_SYNTAX,
    REMOVED,
)

CHECKS_VERSION = re.compile(
    r"^[^#/*\n]*(RUBY_VERSION|rescue LoadError|java\.(specification\.)?version|process\.version)",
    re.MULTILINE,
)
"""The votes handout tells a program to check its language's version, and to stop if it is wrong."""
REFUSALS = {errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC, errno.EDQUOT}
REMOVED_FROM_ARRAYS = {"itemset", "newbyteorder", "ptp", "tostring"}


class Lack(Enum):
    MODULE = auto()
    ATTRIBUTE = auto()
    NLTK_DATA = auto()
    PYTHON_2 = auto()
    NEWER_PYTHON = auto()
    OLDER_PYTHON = auto()
    STANDARD_NAME = auto()
    """The standard library lacks a name. The student is at fault, unless another Python has it."""
    OTHER_VERSION = auto()
    """Of any language, for a reason that only the program's message tells."""
    PERMISSION = auto()
    MACHINE_MEMORY = auto()


class Need(NamedTuple):
    """Something that a program needs and that it did not get."""

    lack: Lack
    name: str = ""

    @property
    def is_evidence(self) -> bool:
        return self.lack is not Lack.STANDARD_NAME


def need_shown_by(
    crash: Crash, python: Python | None = None, survey: Survey | None = None
) -> Need | None:
    """Return what the crash shows to be lacking, or None if it is the program's own fault.

    A Python program has the interpreter that ran it, and its `survey`.
    """
    if crash.status == -signal.SIGKILL:
        return Need(Lack.MACHINE_MEMORY)
    if crash.errno in REFUSALS or Sign.REFUSED in crash.signs:
        return Need(Lack.PERMISSION, crash.text)
    may_be_python_2 = python and python.version >= (3, 0) and survey and not survey.is_python_3
    if may_be_python_2 and _is_python_2(crash):
        return Need(Lack.PYTHON_2, f"line {crash.line} is {quoted(crash.code, 60)}")
    if crash.kind == "SyntaxError" and NEWER_SYNTAX.search(crash.code):
        return Need(Lack.NEWER_PYTHON, f"line {crash.line} is {quoted(crash.code, 60)}")
    if crash.kind in ("ImportError", "ModuleNotFoundError") and crash.name:
        return need_for_import(crash.name)
    if crash.kind == "LookupError" and crash.library == "nltk" and crash.name:
        return Need(Lack.NLTK_DATA, crash.name)
    if crash.kind == "AttributeError":
        return _need_for_attribute(crash, survey)
    if crash.kind == "ValueError" and re.search(r"""open\(.*["']r?U["']""", crash.code):
        return Need(Lack.OLDER_PYTHON)
    return Need(Lack.OTHER_VERSION) if Sign.OTHER_VERSION in crash.signs else None


def need_for_import(name: str) -> Need:
    package = name.partition(".")[0]
    if package in PYTHON_2_MODULES:
        return Need(Lack.PYTHON_2, f"it imports {package}")
    return _need_for_standard(name) if package in STANDARD_MODULES else Need(Lack.MODULE, name)


def _need_for_standard(name: str) -> Need:
    if ADDED.fullmatch(name):
        return Need(Lack.NEWER_PYTHON, f"it uses {name}")
    return Need(Lack.OLDER_PYTHON if REMOVED.fullmatch(name) else Lack.STANDARD_NAME, name)


def _is_python_2(crash: Crash) -> bool:
    if crash.kind == "TabError":
        return True
    if crash.kind in ("SyntaxError", "IndentationError"):
        return bool(PYTHON_2_SYNTAX.search(crash.code))
    if crash.kind == "NameError":
        is_called = re.search(rf"\b{re.escape(crash.name)}\s*\(", crash.code)
        return crash.name in PYTHON_2_NAMES or bool(crash.name in PYTHON_2_FUNCTIONS and is_called)
    if crash.kind == "AttributeError":
        return bool(PYTHON_2_ATTRIBUTES.fullmatch(f"{crash.owner}.{crash.name}"))
    if crash.kind == "TypeError":
        return bool(LAZY_TYPES.intersection(crash.types) or PYTHON_2_HABITS.search(crash.code))
    return False


def _need_for_attribute(crash: Crash, survey: Survey | None) -> Need | None:
    """A library may have lost any attribute, but numpy's arrays have lost only a few."""
    if not crash.name:  # An old interpreter, which does not say what lacks it.
        return Need(Lack.ATTRIBUTE, quoted(crash.code)) if survey and survey.libraries else None
    package, _, class_name = crash.owner.partition(":")
    is_standard = package.partition(".")[0] in STANDARD_MODULES
    if package and not class_name:
        name = f"{package}.{crash.name}"
        return _need_for_standard(name) if is_standard else Need(Lack.ATTRIBUTE, name)
    numpy_never_had_it = package == "numpy" and crash.name not in REMOVED_FROM_ARRAYS
    if class_name and not is_standard and not numpy_never_had_it:
        return Need(Lack.ATTRIBUTE, f"{class_name}.{crash.name}")
    return None


def may_be_version_drift(crash: Crash) -> bool:
    """Whether other versions of the libraries could account for a crash that shows no need."""
    in_library = bool(crash.library) and crash.library not in STANDARD_MODULES
    return in_library or (crash.kind in ("TypeError", "ValueError") and "ndarray" in crash.types)


def needs_of_other_language(
    program: BuiltProgram, crashes: Sequence[Crash], silent: bool
) -> list[Need]:
    """Return what a failing program that is not in Python needs. A `silent` one gave no answer."""
    used_stand_in = any(Sign.UNDEFINED_NAME in crash.signs for crash in crashes)
    if program.missing and (silent or used_stand_in):
        return [Need(Lack.MODULE, ", ".join(map(quoted, program.missing)))]
    if silent and any(CHECKS_VERSION.search(text) for text in program.sources.values()):
        return [Need(Lack.OTHER_VERSION)]
    return [*dict.fromkeys(filter(None, map(need_shown_by, crashes)))]


def blocker_for(need: Need, language: str) -> Blocker:
    """Word a need that no Python environment can meet."""
    cause = {
        Lack.MODULE: Cause.MISSING_LIBRARY,
        Lack.ATTRIBUTE: Cause.MISSING_ATTRIBUTE,
        Lack.PERMISSION: Cause.REFUSED,
        Lack.MACHINE_MEMORY: Cause.KILLED,
    }.get(need.lack, Cause.OTHER_VERSION)
    return cause.blocker(name=need.name, error=need.name, language=language)
