"""Reasons why a person, and not the cases alone, should mark a votes program. Each is a note."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from nbexact.errors import quoted
from nbexact.grading.record import Result
from nbexact.runner import Outcome
from nbexact.runner.languages import BY_SUFFIX, PYTHON
from nbexact.runner.program import Program
from nbexact.runner.view import describe_python

CLASSIFIERS = re.compile(
    r"""
    ^[^#/*"'\n]{0,80}(?:
        (?:import|from)\b.{0,200}?\b(
            sklearn\b.{0,200}?\b(?:naive_bayes|svm|tree|ensemble|linear_model|neighbors)
            | nltk\b.{0,200}?(?:classify|Classifier) | textblob\.classifiers | weka\.classifiers
            | pgmpy | pomegranate | river\.naive_bayes | pyspark\.ml | smile\.classification
            | org\.apache\.(?:mahout|spark) | nbexact)
        | \b(nltk\.(?:classify|NaiveBayesClassifier) | sklearn\.naive_bayes)
        | (?:require|from)[ (]*["'](classifier(?:-reborn)? | stuff-classifier | ai4r | rumale
            | ankusa | natural | (?:n|naive[-_]?|ml-naive)?bayes)["'/]
    )
    | ^[ \t]*\#\s*include\s*[<"](mlpack | opencv2/ml)
    """,
    re.MULTILINE | re.VERBOSE,
)

PYTHON_2 = "It is written in Python 2. Install that, so that `python2` runs, and grade again."
OLD_SYNTAX = re.compile(
    r"""\bprint *["'>]|(^|[:;])[ \t]*print +[\w\[]|^[ \t]*(except [\w.]+|raise \w+) *,|lambda \(""",
    re.MULTILINE,
)
OLD_HABITS = re.compile(
    r"^TabError|name '(xrange|unicode|long|reduce|file|cmp|raw_input|basestring)' is not defined"
    r"|no attribute '(has_key|iter(items|keys|values)|maxint|next|i(zip|map|filter))'"
    r"|module 'string' has no|'(dict_\w+|map|filter|zip|range)' object|object of type '(map|zip|fi)"
    r"|invalid mode: 'r?U|should return strings, not bytes|bytes-like object is required",
    re.MULTILINE,
)
CHECKS_VERSION = re.compile(
    r"sys\.(hex)?version|python_version|except ImportError|RUBY_VERSION|rescue LoadError"
    r"|java\.(specification\.)?version|process\.version"
)
USES_STAND_IN = re.compile(
    r"NotInstalled|NameError|NoMethodError|TypeError: .*(is not a|undefined)"
)
REFUSALS = re.compile(
    r"No space left on device|Disk quota exceeded|Read-only file system|Permission denied",
    re.IGNORECASE,
)


def forbidden_libraries(program: Program) -> Iterator[str]:
    sources = program.sources
    own = {path.stem for path in sources}
    for path, text in sources.items():
        for match in CLASSIFIERS.finditer(text):
            if (library := match[match.lastindex or 0]) not in own:
                yield (
                    f"{quoted(path.name)} uses {quoted(library)}, and the handout forbids a "
                    "classification library. Read the code, and give the mark yourself."
                )
                return


def wrong_program(program: Program, main: Path, stem: str, files: list[Path]) -> Iterator[str]:
    """When a program gives no answers at all, ask whether the real one was overlooked."""
    others = set(files) - set(program.sources)
    rivals = [path for path in others if path.suffix in BY_SUFFIX or path.stem == stem]
    if main.stem != stem and rivals:
        yield (
            f"{quoted(main.name)} gives no answers, but the program may be "
            f"{quoted(min(rivals).name)}. See the readme, and run it by hand."
        )


def answered(result: Result) -> bool:
    return any(case.verdict in ("passed", "wrong") for case in result.cases)


def not_its_fault(program: Program, result: Result, outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Look for failures that another machine, or more patience, might not have seen."""
    verdicts = [case.verdict for case in result.cases]
    crashes = [own for own, v in zip(outcomes, verdicts, strict=False) if v == "crashed"]
    complaints = "\n".join(dict.fromkeys(outcome.stderr for outcome in crashes))
    text = "\n".join(program.sources.values())
    # The handout tells a program to check its language's version, and to stop if that is wrong.
    declines = result.example and not answered(result) and CHECKS_VERSION.search(text)
    if "skipped" in verdicts:
        yield (
            f"It ran out of time {verdicts.count('timeout')} times, so {verdicts.count('skipped')} "
            "cases were skipped. See why it hangs, and give the mark yourself."
        )
    elif (
        result.example
        and program.language is PYTHON
        and describe_python(program.python).version > 2
        and (
            ("SyntaxError" in complaints and OLD_SYNTAX.search(text))
            or OLD_HABITS.search(complaints)
            or (re.match(r"#!.*python2", text) and not result.mistakes)
            or (declines and re.search(r"(?i)python 2|2\.7", outcomes[0].stdout + complaints))
        )
    ):
        yield PYTHON_2
    elif program.missing and (USES_STAND_IN.search(complaints) or not answered(result)):
        yield (
            f"It needs {', '.join(map(quoted, program.missing))}. "
            "Install that, or ask for the file if it is the student's own, and grade again."
        )
    elif declines or re.search(program.language.too_new, complaints, re.MULTILINE):
        yield (
            f"It may need another version of {program.language.name}, or of a library. "
            "See its message, install that, and grade again."
        )
    elif found := REFUSALS.search(complaints):
        yield f"The sandbox or the machine refused it something: {found[0]}. Read the code."
    elif any(outcome.status == -9 for outcome in crashes):
        yield "It was killed, perhaps as the machine ran out of memory. Grade with fewer --jobs."
