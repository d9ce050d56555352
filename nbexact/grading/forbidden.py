"""The classification libraries that the votes handout forbids. Their use goes to a person."""

import re
from collections.abc import Mapping
from pathlib import Path

from nbexact.causes import Blocker, Cause
from nbexact.errors import quoted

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


def forbidden_library(sources: Mapping[Path, str]) -> Blocker | None:
    own = {path.stem for path in sources}
    for path, text in sources.items():
        for match in CLASSIFIERS.finditer(text):
            if (library := match[match.lastindex or 0]) not in own:
                names = {"file": quoted(path.name), "library": quoted(library)}
                return Cause.FORBIDDEN_LIBRARY.blocker(**names)
    return None
