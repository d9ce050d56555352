"""The libraries that an assignment forbids. Work that imports one is sent for review."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from nbexact.assignment.settings import Settings
from nbexact.causes import Blocker, Cause
from nbexact.errors import quoted
from nbexact.runner.inside import PREFIX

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
"""Those that are forbidden unless the file lists others."""
IMPORTED_AS = {"scikit-learn": "sklearn", "pytorch": "torch"}
IMPORT_STATEMENT = r"""
    ^(?: \s*\#\s*include
       | [^#/*"'\n]{0,80} \b(?:import|from|require)  # No comment or string has begun before it.
    )\b
    [ \t(<"']*
    (?:static\s+)?                                   # As in Java.
    (?:[\w.]+ (?:\s+as\s+\w+)? \s*,\s*){0,20}        # Other names, as in `import a as b, c`.
"""
"""All that stands before a library's name."""
ANY_DOT = r"(?:[./]|\s+import\b.{0,200}?\b)"
"""The dot of a.b is also written a/b, or `from a import b`."""


def _imports_of(libraries: Sequence[str]) -> re.Pattern[str]:
    """Match a statement, in any language, that brings in one of the libraries."""
    names = (IMPORTED_AS.get(name.lower(), name) for name in libraries)
    any_name = "|".join(ANY_DOT.join(map(re.escape, name.split("."))) for name in names)
    return re.compile(rf"{IMPORT_STATEMENT}({any_name})(?![\w-])", re.MULTILINE | re.VERBOSE)


def forbidden_library(sources: Mapping[Path, str], file: Settings) -> Blocker | None:
    own_modules = {path.stem for path in sources}
    listed = file["program"]["forbidden"]
    if listed == []:
        return None
    pattern = CLASSIFIERS if listed is None else _imports_of(listed)
    for path, text in sources.items():
        if path.name.startswith(PREFIX):
            continue
        for match in pattern.finditer(text):
            library = match[match.lastindex or 0]
            if library not in own_modules:
                names = {"file": quoted(path.name), "library": quoted(library)}
                return Cause.FORBIDDEN_LIBRARY.blocker(**names)
    return None
