"""Settings in words, so that advice can say what a program does and what the assignment asks."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from nbexact.model.explain import plain_number

type Values = Mapping[str, Any]
"""The [model] and [text] keys together, and "kinds" for those of the features."""


def _number(value: Any) -> str:
    return value.replace("rows", "(training rows)") if isinstance(value, str) else _short(value)


def _short(value: Any) -> str:
    if 0 < value < Fraction(1, 10**4):
        return f"{float(value):g}".replace("e-0", "e-")
    return plain_number(Fraction(value))


def _smoothing(own: Values) -> str:
    if own["alpha"]:
        return f"add {_number(own['alpha'])} to every count"
    if own["zero"] is None:
        return "add nothing to the counts"
    return f"turn a zero count into {_number(own['zero'])}, and leave every other count as it is"


def _formula(own: Values) -> str:
    rows = "the class's rows"
    if own["denominator"] == "known-values" and own["has_unknown"]:
        rows += " in which the feature is known"
    parts = {
        "categorical": (rows, "the number of the feature's values"),
        "flag": (rows, "2"),
        "multinomial": ("the class's tokens", "the size of the vocabulary"),
        "complement": ("the other classes' tokens", "the size of the vocabulary"),
        "bernoulli": ("the class's documents", "2"),
    }
    total, size = next(parts[kind] for kind in parts if kind in own["kinds"])
    if not own["alpha"]:
        return f"divide each count by {total}"
    alpha = _number(own["alpha"])
    added_to_total = size if alpha == "1" else f"{alpha} x {size}"
    return f"divide (count + {alpha}) by ({total} + {added_to_total})"


def _prior(own: Values) -> str:
    prior = own["prior"]
    if prior == "uniform":
        return "give every class the same prior"
    if not isinstance(prior, str):
        return "use the priors " + ", ".join(f"{name} {_number(prior[name])}" for name in prior)
    if own["prior_alpha"]:
        return f"add {_number(own['prior_alpha'])} to each class's rows in the prior"
    return "take each class's plain share of the training rows as its prior"


def _guard(own: Values) -> str:
    steps = {
        "variance_added": "add {} to each variance",
        "variance_smoothing": "add {} times the largest variance to each variance",
        "variance_floor": "raise each variance to at least {}",
    }
    taken = [words.format(_number(own[key])) for key, words in steps.items() if own[key]]
    return " and ".join(taken) or "use each variance as it is"


def _tie(own: Values) -> str:
    classes = own["classes"]
    names = {"first": classes[0], "last": classes[-1]} if len(classes) == 2 else {}
    others = {
        "first": "the first of the tied classes",
        "last": "the last of the tied classes",
        "first-met": "the class that training meets first",
    }
    return f"give an exact tie to {(others | names).get(own['tie'], own['tie'])}"


def _cut_off(own: Values) -> str:
    needs = {
        "min_count": "occurs at least {} times",
        "min_documents": "is in at least {} documents",
    }
    said = [words.format(own[key]) for key, words in needs.items() if own[key] > 1]
    return f"keep a word if it {' and '.join(said)}" if said else "keep a word however rare it is"


def _vocabulary(own: Values) -> str:
    choice = own["vocabulary"]
    if not isinstance(choice, str):
        return "count only the words of the given list"
    if choice == "all":
        return "count all the words"
    return f"count the {choice.removeprefix('top:')} commonest words"


def _one_of(key: str, words: Mapping[Any, str]) -> Callable[[Values], str]:
    return lambda own: words[own[key]]


def _switch(key: str, on: str, off: str) -> Callable[[Values], str]:
    return lambda own: on if own[key] else off


TOPICS: dict[str, Callable[[Values], str]] = {
    "smoothing": _smoothing,
    "formula": _formula,
    "prior": _prior,
    "guard": _guard,
    "tie": _tie,
    "cut-off": _cut_off,
    "vocabulary": _vocabulary,
    "density": lambda _: "use exp(-(x - mean)^2 / (2 variance)) / sqrt(2 pi variance)",
    "values": lambda own: (
        "smooth over only the values or words that the class itself has"
        if own["values"] == "per-class"
        else "smooth over the same values or words in every class"
    ),
    "unseen": _one_of(
        "unseen",
        {
            "skip": "leave out a value or word that is not in the vocabulary",
            "zero-count": "smooth a value or word outside the vocabulary, as a count of zero",
            "bucket": "count all the values or words outside the vocabulary as one more",
            "error": "refuse a value or word outside the vocabulary",
        },
    ),
    "variance": _one_of(
        "variance", {"n": "divide the variance by n", "n-1": "divide the variance by n − 1"}
    ),
    "tokens": _one_of(
        "tokens",
        {
            "whitespace": "split the text at white space only",
            "words": "take each run of letters and digits as a word",
        },
    ),
    "kind": _one_of(
        "kind",
        {
            "multinomial": "use the multinomial model, with a factor for each token",
            "bernoulli": "use the Bernoulli model, with a factor for each word of the vocabulary",
        },
    ),
    "lowercase": _switch("lowercase", "put the text in lower case", "keep capital letters"),
    "aliases": _switch("aliases", "count the listed forms as one word", "count each form apart"),
    "stop_words": _switch("stop_words", "drop the stop words", "keep the stop words"),
    "stem": _switch("stem", "stem each word", "leave each word unstemmed"),
    "clip": _switch("clip", "count a word once a document", "count every occurrence of a word"),
}


def advice(does: str, topic: str, right: Values, theirs: Values) -> str:
    """Say what a program does, and then what to do instead.

    >>> advice("", "variance", {"variance": "n-1"}, {"variance": "n"})
    'You divide the variance by n. This assignment asks you to divide the variance by n − 1.'
    """
    if topic not in TOPICS:
        return f"{does} {topic}"
    where = {"test": " in testing", "training": " in training"}.get(theirs.get("only_in", ""), "")
    asker = "The check expects" if right.get("is_estimator") else "This assignment asks"
    does = does or f"You {TOPICS[topic](theirs)}{where}."
    return f"{does} {asker} you to {TOPICS[topic](right)}."
