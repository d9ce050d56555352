"""The mistakes of a reviews program: the catalogue's, and those of its tokens and wiring."""

from collections.abc import Iterable, Mapping

from nbexact.assignment.reviews.corpus import CLASSES
from nbexact.assignment.reviews.model import RULES
from nbexact.check.variants.catalogue import OWN_READING, Catalogue
from nbexact.check.variants.mistakes import MISTAKES, Form, Mistake
from nbexact.check.variants.variant import Task

Names = tuple[str, ...]
SWAPPED, REUSED, LOGS = "thetas-swapped", "multinomial-theta-reused", "logs-as-theta"
LOG_OF_PRODUCT = "log-of-product"
TRAINING = ("no-smoothing", "wrong-denominator", "wrong-alpha")
SCORING = ("absent-words-ignored", "one-minus-log", "probabilities-added", "no-logs")
"""The catalogue's mistakes that each kind of function can make."""

ADVICE = {
    "love-not-folded": "'loved', 'loves' and 'loving' must all count as 'love'. str.replace "
    "returns a new string, so keep its result.",
    "unk-missing": "Tokens outside the dictionary are never counted. Add each one to UNK, which "
    "is an entry of the vector like any other.",
    "unk-inflated": "UNK counts more than the tokens outside the dictionary. Count a token once, "
    "and use split() with no argument, which yields no line ends or empty strings.",
    "punctuation-dropped": "'?' and '!' are never counted. They are tokens, so split on white "
    "space and keep them.",
    "substrings-counted": "A word is also counted inside longer ones, as 'bad' is in 'badge'. "
    "Split the text into tokens, and compare whole tokens.",
    "counts-clipped": "A word counts once in a review, however often it occurs. The multinomial "
    "model needs every occurrence.",
    "no-smoothing": "These are plain relative frequencies. Add 1 to every count, and add the "
    "vocabulary size (multinomial) or 2 (Bernoulli) to the denominator.",
    "wrong-denominator": "The numerators are right, but not the denominator. It is the class's "
    "tokens plus the vocabulary size (multinomial), or its reviews plus 2 (Bernoulli).",
    "wrong-alpha": "The smoothing adds a number other than 1 to each count. The handout sets "
    "alpha to 1.",
    "wrong-split": "The training reviews are split into classes one row off. Choose a class's rows "
    "by their labels in ytrain, not by their position.",
    "prior-in-theta": "Each theta is multiplied by the prior of 1/2. Theta is P(word | class) "
    "alone; the prior enters once, when a review is scored.",
    LOGS: "The training function returns log theta. That costs nothing, but the "
    "handout asks for the probabilities themselves.",
    SWAPPED: "The positive and the negative class are exchanged. Check which label goes "
    "with thetaPos, and the order in which the two thetas are returned and passed on.",
    REUSED: "The Bernoulli model is given the multinomial theta. It needs its "
    "own: the share of a class's reviews that hold each word.",
    "word-skipped": "The score leaves out one entry of the vector, most often UNK. Loop over all "
    "of them.",
    **{
        name: f"{MISTAKES[name].does} {MISTAKES[name].topic}" for name in (*SCORING, LOG_OF_PRODUCT)
    },
    "wrong-accuracy": "The accuracy does not match the function's own predictions. It is the "
    "number that equal ytest, divided by the number of test reviews.",
    "sklearn-not-run": "An accuracy is reported as scikit-learn's, but MultinomialNB never "
    "produced it. Call its fit on the training data and its score on the test data.",
}


def own_mistake(*forms: Form, rare: Iterable[Form] = ()) -> Mistake:
    """Return a mistake whose changes only this package reads. ADVICE has its words."""
    return Mistake(lambda task: forms, "", "", rare=lambda task: rare)


def catalogue(
    model: str, mistakes: Mapping[str, Mistake], readings: Mapping[str, Form] = OWN_READING
) -> Catalogue:
    swapped = {SWAPPED: own_mistake({"swapped": True})}
    return Catalogue(Task(RULES, frozenset([model]), CLASSES), readings, {**mistakes, **swapped})
