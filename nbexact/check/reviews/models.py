"""Judge the training and the testing functions against the exact answer for what they received."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np

from nbexact.assignments.estimate import Estimate
from nbexact.assignments.explain import aligned
from nbexact.assignments.reviews.corpus import CLASSES
from nbexact.assignments.reviews.model import MODELS, NEG, POS, decide
from nbexact.check.compare import judge_value
from nbexact.check.reviews.counts import listed
from nbexact.check.reviews.findings import PASSED, REUSED, SWAPPED, Example, Finding
from nbexact.check.reviews.values import Array, Data, Mask, Style, shows
from nbexact.kernel.models import SparseRow

Names = tuple[str, ...]
SLACK = 1e-6
"""Either label passes when the log scores differ by less than this share of their size.

Each score sums terms of one sign, so float64 finds it to within (words + 2) · 2^-52 of its size.
Outside the slack, the label found here is therefore the exact one.
"""
UNDERFLOW = -700
"""The natural logarithm of a product that is about to leave the normal doubles."""


class Standard(NamedTuple):
    dictionary: Sequence[str]
    tolerance: float
    """The relative error allowed in θ."""


def documents(counts: Array) -> list[SparseRow]:
    return [
        {word: int(n) if n.is_integer() else Fraction(n) for word, n in enumerate(row) if n}
        for row in counts.tolist()
    ]


def estimate(model: str, data: Data, style: Style) -> list[list[Estimate]]:
    labels = [POS if positive else NEG for positive in data.is_positive(style)]
    return MODELS[model].train(documents(data.counts), labels, data.counts.shape[1])


def floats(estimates: Sequence[Sequence[Estimate]]) -> Array:
    return np.array([[float(each.value) for each in own] for own in estimates])


def near(found: Array, right: Array, tolerance: float) -> bool:
    """Whether every value is within a relative tolerance."""
    return found.shape == right.shape and all(
        judge_value(exact, actual, tolerance * abs(exact)).passed
        for exact, actual in zip(right.ravel().tolist(), found.ravel().tolist(), strict=True)
    )


def readings(theta: Array) -> list[Array]:
    """Return the probabilities that θ may stand for: itself, or else its powers in usual bases."""
    is_log = (theta <= 0).all() and (theta < 0).any()
    return [base**theta for base in (np.e, 2.0, 10.0)] if is_log else [theta]


def _training_variants(
    model: str, data: Data, style: Style, right: list[list[Estimate]], found: Array, words: int
) -> Iterator[tuple[Names, Array]]:
    counts = np.array([[each.matches for each in own] for own in right], float)
    total = np.array([[own[0].total] for own in right], float)
    added, size = float(right[0][0].added_to_total), counts.shape[1]
    forms: list[tuple[Names, Array]] = [((), floats(right))]
    if model == "multinomial" and size < words:  # transfer has paid for the entries that it lacks.
        forms.append(((), (counts + 1) / (total + words)))
    forms += [(("no-smoothing",), counts / (total + more)) for more in (0, added)]
    for more in {0, 0.5, 1, 2, size - 1, size, size + 1} - {added}:
        forms.append((("wrong-denominator",), (counts + 1) / (total + more)))
    if model == "bernoulli":
        forms.append(((REUSED,), floats(estimate("multinomial", data, style))))
    orders: list[tuple[Names, int]] = [((), 1), ((SWAPPED,), -1)]
    priors: list[tuple[Names, float]] = [((), 1), (("prior-in-theta",), 0.5)]
    for (swap, step), (prior, share), (form, theta) in product(orders, priors, forms):
        yield form + prior + swap, theta[::step] * share
    for swap, step in orders:  # Any other denominator, so long as it serves the whole class.
        numerators = counts[::step] + 1
        if found.all():
            yield ("wrong-denominator", *swap), numerators * (found / numerators)[:, :1]


def judge_training(
    model: str, data: Data, style: Style, theta: Array, standard: Standard
) -> Finding:
    right, words = estimate(model, data, style), len(standard.dictionary)
    if theta.shape[1] != len(right[0]):
        return Finding("wrong", f"Theta has {theta.shape[1]} entries; expected {len(right[0])}.")
    logs = ("logs-as-theta",) * (len(readings(theta)) > 1)
    for found in readings(theta):
        for names, variant in _training_variants(model, data, style, right, found, words):
            if near(found, variant, standard.tolerance):
                if not names:
                    return PASSED._replace(mistakes=logs)
                return _wrong_theta(model, style, right, found, names + logs)
    return _wrong_theta(model, style, right, readings(theta)[0], ())


def _wrong_theta(
    model: str, style: Style, right: list[list[Estimate]], found: Array, names: Names
) -> Finding:
    errors = np.nan_to_num(abs(found / floats(right) - 1), nan=np.inf)
    label, place = divmod(int(errors.argmax()), errors.shape[1])
    words, exact = _words(style, len(right[0])), right[label][place]
    subject = f"theta({words[place]} | {CLASSES[label]})"
    counted = listed({words[n]: float(e.matches) for n, e in enumerate(right[label]) if e.matches})
    whole = "tokens, with the counts" if model == "multinomial" else "reviews, which hold the words"
    example = Example(
        f"{CLASSES[label]} has {exact.total} training {whole} {counted:.600}",
        f"{subject} = {exact} = {float(exact.value)!r}",
        f"{subject} = {found[label, place].item()!r}",
    )
    return Finding("wrong", "Theta is wrong.", names, example)


def _words(style: Style, size: int) -> Sequence[str]:
    return style.words if len(style.words) == size else [f"entry {n + 1}" for n in range(size)]


class Scoring(NamedTuple):
    """A way to score reviews x under one class's θ. Some differ from others only in the source."""

    names: Names
    score: Callable[[Array, Array], Array]
    source: str = ""


def _present(x: Array) -> Array:
    return (x > 0).astype(float)


def _no_logs(scores: Array) -> Array:
    return np.where(scores < UNDERFLOW, -np.inf, scores)


PRODUCT = r"(?:[^()\n]|\([^()\n]*\))*?(?:\([^()\n]*)?(?:\*|@|dot|multiply)"
LOG_OF_PRODUCT = (
    rf"(?m)^[^#\n]*log\w*\({PRODUCT}|^[ \t]*(\w+) *={PRODUCT}(?:.*\n){{1,4}}.*log\w*\(\1\)"
)
"""The source takes the logarithm of a product, or of a variable that was just set to one."""
ADDED, IGNORED = "probabilities-added", "absent-words-ignored"
SCORINGS = {
    "multinomial": [
        Scoring((), lambda x, t: x @ np.log(t)),
        Scoring(("no-logs",), lambda x, t: _no_logs(x @ np.log(t))),
        Scoring(("log-of-product",), lambda x, t: _present(x) @ np.log(t), LOG_OF_PRODUCT),
        Scoring(("log-of-product",), lambda x, t: np.log(x * t).sum(1), LOG_OF_PRODUCT),
        Scoring(("log-of-product",), lambda x, t: x @ t, LOG_OF_PRODUCT),
        Scoring((ADDED,), lambda x, t: x @ t),
        Scoring((ADDED,), lambda x, t: _present(x) @ t),
        Scoring((ADDED,), lambda x, t: (t**x).sum(1)),
        Scoring((ADDED,), lambda x, t: (_present(x) * t**x).sum(1)),
    ],
    "bernoulli": [
        Scoring((), lambda x, t: _present(x) @ np.log(t) + (x == 0) @ np.log1p(-t)),
        Scoring((IGNORED,), lambda x, t: _present(x) @ np.log(t)),
        Scoring((IGNORED,), lambda x, t: x @ np.log(t)),
        Scoring((IGNORED,), lambda x, t: _no_logs(x @ np.log(t))),
        Scoring(
            ("one-minus-log",), lambda x, t: _present(x) @ np.log(t) + (x == 0) @ (1 - np.log(t))
        ),
        Scoring((ADDED,), lambda x, t: _present(x) @ t + (x == 0) @ (1 - t)),
        Scoring((IGNORED, "log-of-product"), lambda x, t: np.log(x * t).sum(1), LOG_OF_PRODUCT),
        Scoring((IGNORED, ADDED), lambda x, t: _present(x) @ t),
        Scoring((IGNORED, ADDED), lambda x, t: x @ t),
    ],
}
"""The right way comes first. Of those that fit, the first is named."""


def disagreements(scoring: Scoring, x: Array, theta: Array, said: Mask) -> Mask:
    """Tell which predictions of pos the scoring rules out. Scores that both vanish tie one way."""
    pos, neg = (scoring.score(x, own) for own in theta)
    vanished = np.isinf(pos) & np.isinf(neg)
    decided = np.isinf(pos - neg) | (abs(pos - neg) > SLACK * (abs(pos) + abs(neg)))
    wrong: Mask = decided & (said != (pos > neg))
    wrong[vanished] = said[vanished] != said[vanished.argmax()]
    return wrong


def can_test(model: str, x: Array, theta: Array) -> bool:
    """Whether θ fits the reviews and has the logarithms that the model needs."""
    if theta.shape[1] != x.shape[1] or not (np.isfinite(theta) & (theta > 0)).all():
        return False
    return model == "multinomial" or bool((theta < 1).all())


def is_telling(model: str, x: Array, theta: Array) -> bool:
    """Whether both labels are needed, so that no constant answer can pass."""
    constants = (np.full(len(x), label) for label in (True, False))
    return all(disagreements(SCORINGS[model][0], x, theta, said).any() for said in constants)


def name_scoring(
    model: str, x: Array, thetas: Mapping[Names, Array], said: Mask, source: str
) -> Names | None:
    """Return the fewest mistakes that reproduce the predictions, or None if none do."""
    fits = [
        used + scoring.names + swap
        for (used, theta), scoring in product(thetas.items(), SCORINGS[model])
        for swap, step in (((), 1), ((SWAPPED,), -1))
        if re.search(scoring.source, source)
        and not disagreements(scoring, x, theta[::step], said).any()
    ]
    return min(fits, key=len, default=None)


def wrong_label(
    model: str, x: Array, theta: Array, said: Mask, style: Style
) -> tuple[Example, Array]:
    """Work through the shortest review that has the wrong label, and return its counts too."""
    wrong = np.flatnonzero(disagreements(SCORINGS[model][0], x, theta, said))
    row = wrong[x[wrong].sum(1).argmin()]
    words, [document] = _words(style, x.shape[1]), documents(x[[row]])
    exact = [[*map(Fraction, own)] for own in theta.tolist()]
    [posterior] = MODELS[model].posteriors([document], exact)
    table = [["", *CLASSES]]
    for place, word in enumerate(words):
        if model == "bernoulli":
            sign, state = ("", "present") if place in document else ("1 - ", "absent")
            table.append([f"{word} {state}", *(f"log({sign}{t:.6g})" for t in theta[:, place])])
        elif place in document:
            table.append([word, *(f"{x[row, place]:g} log({t:.6g})" for t in theta[:, place])])
    table[20:] = [["..."]] * (len(table) > 20)
    table.append(["sum", *(f"{SCORINGS[model][0].score(x[[row]], t)[0]:.6g}" for t in theta)])
    counts = listed({words[place]: float(count) for place, count in document.items()})
    expected = f"{CLASSES[decide(posterior)]}, as P(pos) = {posterior.digits(POS, 6)}"
    actual = CLASSES[POS if said[row] else NEG]
    return Example(f"a test review with {counts:.600}", expected, actual, aligned(table)), x[row]


def judge_accuracy(reported: Sequence[str], right: int, reviews: int, rounded: bool) -> Finding:
    """An accuracy is a share or a percentage. Few digits are excused only if the program rounds."""
    share = right / reviews
    pairs = product(map(float, reported), (share, 100 * share))
    if any(judge_value(exact, value, SLACK * exact).passed for value, exact in pairs):
        return PASSED
    if rounded and shows(reported, share):
        return PASSED
    counted = f"{reviews} test reviews, of which it labels {right} rightly"
    example = Example(counted, repr(share), reported[0])
    return Finding("wrong", "Its accuracy is wrong.", ("wrong-accuracy",), example)
