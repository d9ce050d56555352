"""Judge a test function's labels and accuracy against the exact ones for what it received."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import cache

import numpy as np

from nbexact.assignment.reviews.corpus import CLASSES
from nbexact.assignment.reviews.model import MODELS, NEG, POS, decide
from nbexact.check.diagnosis import MOST_MISTAKES, Diagnosis, fewest
from nbexact.check.finding import Counterexample, Finding
from nbexact.check.reviews.counts import listed
from nbexact.check.reviews.decode_results import Array, DataConventions, Mask, shows
from nbexact.check.reviews.mistakes import LOG_OF_PRODUCT, REUSED, SCORING, catalogue, own_mistake
from nbexact.check.reviews.training import documents
from nbexact.check.reviews.verdicts import PASSED, wrong
from nbexact.check.variants import slips
from nbexact.check.variants.catalogue import Catalogue
from nbexact.check.variants.mistakes import MISTAKES
from nbexact.check.variants.variant import Habits, Variant, log_once
from nbexact.model.explain import aligned

SLACK = 1e-6
"""Either label passes when the log scores differ by less than this share of their size.

Each score sums terms of one sign, so float64 finds it to within (words + 2) · 2^-52 of its size.
Outside the slack, the label found here is therefore the exact one.
"""
UNDERFLOW = -700
"""The natural logarithm of a product that is about to leave the normal doubles."""
MOST_WORDS_TRIED = 200
MOST_TABLE_ROWS = 20
PRODUCT = r"(?:[^()\n]|\([^()\n]*\))*?(?:\([^()\n]*)?(?:\*|@|dot|multiply)"
TAKES_LOG_OF_PRODUCT = re.compile(
    rf"(?m)^[^#\n]*log\w*\({PRODUCT}|^[ \t]*(\w+) *={PRODUCT}(?:.*\n){{1,4}}.*log\w*\(\1\)"
)
"""The source takes the logarithm of a product, or of a variable that was just set to one."""
RIGHT = Habits()


def scores(model: str, x: Array, theta: Array, habits: Habits = RIGHT) -> Array:
    """Return each review's log score under one class's θ."""
    present, absent = habits.terms(is_presence=model == "bernoulli")
    rows, words = np.nonzero(x)
    total = np.bincount(rows, present(np.log, theta[words], x[rows, words]), len(x))
    if absent:
        total = total + np.where(x == 0, absent(np.log, 1 - theta), 0).sum(1)
    return np.where(total < UNDERFLOW, -np.inf, total) if habits.underflows else total


def disagreements(model: str, x: Array, theta: Array, said: Mask, habits: Habits = RIGHT) -> Mask:
    """Tell which predictions the scores rule out.

    Reviews whose scores are both infinite may get either label, but must all get the same one.
    """
    pos, neg = (scores(model, x, own, habits) for own in theta)
    vanished = np.isinf(pos) & np.isinf(neg)
    decided = np.isinf(pos - neg) | (abs(pos - neg) > SLACK * (abs(pos) + abs(neg)))
    ruled_out: Mask = decided & (said != (pos > neg))
    ruled_out[vanished] = said[vanished] != said[vanished.argmax()]
    return ruled_out


def can_test(model: str, x: Array, theta: Array) -> bool:
    """Whether θ fits the reviews and has the logarithms that the model needs."""
    if theta.shape[1] != x.shape[1] or not (np.isfinite(theta) & (theta > 0)).all():
        return False
    return model == "multinomial" or bool((theta < 1).all())


def is_telling(model: str, x: Array, theta: Array) -> bool:
    """Whether both labels are needed, so that no constant answer can pass."""
    constants = (np.full(len(x), label) for label in (True, False))
    return all(disagreements(model, x, theta, said).any() for said in constants)


@cache
def _catalogue(model: str, words: int, can_reuse: bool, shows_log_of_product: bool) -> Catalogue:
    """The logarithm of a product is tried only if the source shows one: labels cannot prove it."""
    mistakes = {}
    if shows_log_of_product:
        forms = [{"term": slips.log_of_product, "absent_term": slips.log_of_zero}]
        if model == "multinomial":
            forms += [{"term": log_once}, {"term": slips.times_count}]
        mistakes[LOG_OF_PRODUCT] = own_mistake(*forms)
    if can_reuse:  # The θ alone, or the whole multinomial classifier.
        mistakes[REUSED] = own_mistake({"reused": True}, {"reused": True, "kind": "multinomial"})
    mistakes |= {name: MISTAKES[name] for name in SCORING}
    skipped = range(words) if words <= MOST_WORDS_TRIED else (0, words - 1)
    mistakes["word-skipped"] = own_mistake(rare=[{"skipped": word} for word in skipped])
    return catalogue(model, mistakes)


def diagnose_scoring(
    model: str, x: Array, theta: Array, reused: Array | None, said: Mask, source: str
) -> Diagnosis:
    """`reused` is the multinomial θ, if a Bernoulli function could have taken that instead."""

    def fits(variant: Variant) -> bool:
        changes = variant.changes
        counts = x
        used = np.asarray(reused if "reused" in changes else theta)
        if "skipped" in changes:
            counts = np.delete(x, changes["skipped"], 1)
            used = np.delete(theta, changes["skipped"], 1)
        if "swapped" in changes:
            used = used[::-1]
        kind = changes.get("kind", model)
        return not disagreements(kind, counts, used, said, variant.habits).any()

    shows_it = bool(TAKES_LOG_OF_PRODUCT.search(source))
    variants = _catalogue(model, x.shape[1], reused is not None, shows_it).variants
    fitting = fewest(map(variants, range(MOST_MISTAKES + 1)), fits)
    return Diagnosis.of(fitting)


def wrong_label(
    model: str, x: Array, theta: Array, said: Mask, conventions: DataConventions
) -> tuple[Counterexample, Array]:
    """Work through the shortest review that has the wrong label, and return its counts too."""
    rows = np.flatnonzero(disagreements(model, x, theta, said))
    row = rows[x[rows].sum(1).argmin()]
    words = conventions.words_for(x.shape[1])
    [document] = documents(x[[row]])
    exact = [[*map(Fraction, own)] for own in theta.tolist()]
    [posterior] = MODELS[model].posteriors([document], exact)
    counts = listed({words[place]: float(count) for place, count in document.items()})
    expected = f"{CLASSES[decide(posterior)]}, as P(pos) = {posterior.digits(POS, 6)}"
    actual = CLASSES[POS if said[row] else NEG]
    calculation = _calculation(model, x[row], theta, words)
    example = Counterexample(f"a test review with {counts:.600}", expected, actual, calculation)
    return example, x[row]


def _calculation(model: str, counts: Array, theta: Array, words: Sequence[str]) -> str:
    """Tabulate the terms of one review's two log scores."""
    table = [["", *CLASSES]]
    for place, word in enumerate(words):
        if model == "bernoulli":
            sign, state = ("", "present") if counts[place] else ("1 - ", "absent")
            table.append([f"{word} {state}", *(f"log({sign}{t:.6g})" for t in theta[:, place])])
        elif counts[place]:
            table.append([word, *(f"{counts[place]:g} log({t:.6g})" for t in theta[:, place])])
    if len(table) > MOST_TABLE_ROWS:
        table = [*table[:MOST_TABLE_ROWS], ["..."]]
    sums = [scores(model, np.array([counts]), own)[0] for own in theta]
    table.append(["sum", *(f"{total:.6g}" for total in sums)])
    return aligned(table)


def judge_accuracy(reported: Sequence[str], right: int, reviews: int) -> Finding:
    """An accuracy is a share or a percentage, and may be rounded."""
    share = right / reviews
    if shows(reported, share):
        return PASSED
    counted = f"{reviews} test reviews, of which it labels {right} rightly"
    example = Counterexample(counted, repr(share), reported[0])
    return wrong("Its accuracy is wrong.", ("wrong-accuracy",), example)
