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


def _imports_of(libraries: Sequence[str]) -> re.Pattern[str]:
    """Match a statement, in any language, that brings in one of the libraries."""
    names = (IMPORTED_AS.get(name.lower(), name) for name in libraries)
    dotted = "|".join(
        re.escape(name).replace(r"\.", r"(?:[./]|\s+import\b.{0,200}?\b)") for name in names
    )
    start = r"""^(?:\s*\#\s*include|[^#/*"'\n]{0,80}\b(?:import|from|require))\b"""
    before = r"""[ \t(<"']*(?:static\s+)?(?:[\w.]+(?:\s+as\s+\w+)?\s*,\s*){0,20}"""
    return re.compile(rf"{start}{before}({dotted or '(?!)'})(?![\w-])", re.MULTILINE)


def forbidden_library(sources: Mapping[Path, str], file: Settings) -> Blocker | None:
    own_modules = {path.stem for path in sources}
    listed = file["program"]["forbidden"]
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
