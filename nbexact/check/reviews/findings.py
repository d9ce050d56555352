"""What can be found at a stage, and the mistakes that have names."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Verdict = Literal[
    "passed", "wrong", "bad-format", "crashed", "timeout", "memory", "output-limit", "skipped"
]


class Example(NamedTuple):
    input: str
    expected: str
    actual: str
    working: str = ""
    review: str | None = None
    """The one review that shows the fault, if one does."""


class Finding(NamedTuple):
    """The verdict on a stage. "skipped" means that it could not be judged."""

    verdict: Verdict
    detail: str = ""
    mistakes: tuple[str, ...] = ()
    example: Example | None = None


PASSED, UNREACHED = Finding("passed"), Finding("skipped", "It was not reached.")
SWAPPED, REUSED = "thetas-swapped", "multinomial-theta-reused"


def combined(findings: Iterable[Finding]) -> Finding:
    """Return one finding for a stage that may be wrong in several ways."""
    wrong = [finding for finding in findings if finding.verdict == "wrong"]
    names = tuple(name for finding in wrong for name in finding.mistakes)
    example = next((finding.example for finding in wrong if finding.example), None)
    return Finding("wrong", " ".join(f.detail for f in wrong), names, example) if wrong else PASSED


ADVICE = {
    "love-not-folded": "'loved', 'loves' and 'loving' must all count as 'love'. str.replace "
    "returns a new string, so keep its result.",
    "unk-missing": "Tokens outside the dictionary are never counted. Add each one to UNK, which "
    "is an entry of the vector like any other.",
    "unk-inflated": "UNK counts more than the tokens outside the dictionary. Count a token once, "
    "and use split() with no argument, which yields no line ends or empty strings.",
    "punctuation-dropped": "'?' and '!' are never counted. They are tokens, so split on white "
    "space and keep them.",
    "no-smoothing": "These are plain relative frequencies. Add 1 to every count, and add the "
    "vocabulary size (multinomial) or 2 (Bernoulli) to the denominator.",
    "wrong-denominator": "The numerators are right, but not the denominator. It is the class's "
    "tokens plus the vocabulary size (multinomial), or its reviews plus 2 (Bernoulli).",
    "prior-in-theta": "Each theta is multiplied by the prior of 1/2. Theta is P(word | class) "
    "alone; the prior enters once, when a review is scored.",
    "logs-as-theta": "The training function returns log theta. That costs nothing, but the "
    "handout asks for the probabilities themselves.",
    SWAPPED: "The positive and the negative class are exchanged. Check which label goes "
    "with thetaPos, and the order in which the two thetas are returned and passed on.",
    REUSED: "The Bernoulli model is given the multinomial theta. It needs its "
    "own: the share of a class's reviews that hold each word.",
    "absent-words-ignored": "The Bernoulli score uses only the words that are present. Add "
    "log(theta) once for each word that is present, and log(1 - theta) for each that is absent.",
    "one-minus-log": "An absent word adds 1 - log(theta). It should add log(1 - theta).",
    "log-of-product": "The score uses log(theta * count). A word that occurs count times adds "
    "count * log(theta).",
    "probabilities-added": "The score adds up probabilities. They multiply, so add up their "
    "logarithms.",
    "no-logs": "The product of the probabilities underflows to 0 for both classes on a long "
    "review. Add up logarithms instead.",
    "wrong-accuracy": "The accuracy does not match the function's own predictions. It is the "
    "number that equal ytest, divided by the number of test reviews.",
    "sklearn-not-run": "An accuracy is reported as scikit-learn's, but MultinomialNB never "
    "produced it. Call its fit on the training data and its score on the test data.",
}
