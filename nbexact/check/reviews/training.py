"""Judge a training function's θ against the exact one for the data that it received."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import product

import numpy as np

from nbexact.assignments.reviews.corpus import CLASSES
from nbexact.assignments.reviews.model import MODELS, NEG, POS
from nbexact.check.finding import Counterexample, Finding
from nbexact.check.reviews.counts import listed
from nbexact.check.reviews.mistakes import LOGS, REUSED, SWAPPED, Names
from nbexact.check.reviews.stages import Standard
from nbexact.check.reviews.values import Array, Data, Style
from nbexact.check.reviews.verdicts import PASSED, unjudged, wrong
from nbexact.kernel.models import SparseRow
from nbexact.model.estimate import Estimate

OTHER_ALPHAS = (2, 0.5, 0.1, 0.01, 0.001)
ROUNDED_PLACES = range(4, 13)
"""A θ that is rounded to so many decimals, or to one digit more, passes if it is the exact one."""


def documents(counts: Array) -> list[SparseRow]:
    found: list[dict[int, int | Fraction]] = [{} for _ in counts]
    rows, words = np.nonzero(counts)
    for row, word, n in zip(
        rows.tolist(), words.tolist(), counts[rows, words].tolist(), strict=True
    ):
        found[row][word] = int(n) if n.is_integer() else Fraction(n)
    return [*found]


def estimate(model: str, data: Data, style: Style) -> list[list[Estimate]]:
    labels = [POS if positive else NEG for positive in data.is_positive(style)]
    return MODELS[model].train(documents(data.counts), labels, data.counts.shape[1])


def floats(estimates: Sequence[Sequence[Estimate]]) -> Array:
    return np.array([[float(each.value) for each in own] for own in estimates])


def near(found: Array, right: Array, tolerance: float) -> bool:
    """Whether every value is within a relative tolerance, or within half of its last digit."""
    if found.shape != right.shape or not np.isfinite(found).all():
        return False
    errors = abs(found - right)
    if (errors <= tolerance * abs(right)).all():
        return True
    if errors.max() > 10.0 ** -ROUNDED_PLACES[0]:
        return False
    written = [Decimal(repr(value)).as_tuple() for value in found.ravel().tolist()]
    places = max(-int(number.exponent) for number in written)
    digits = max(len(number.digits) for number in written)
    units: list[float | Array] = [10.0**-places] if places in ROUNDED_PLACES else []
    if digits - 1 in ROUNDED_PLACES and right.all():
        units.append(10.0 ** (np.floor(np.log10(abs(right))) + 1 - digits))
    return any((errors <= 0.50001 * unit).all() for unit in units)


def readings(theta: Array) -> list[Array]:
    """Return the probabilities that θ may stand for: itself, or else its powers in usual bases."""
    is_log = (theta <= 0).all() and (theta < 0).any()
    return [base**theta for base in (np.e, 2.0, 10.0)] if is_log else [theta]


def _formulas(
    model: str, data: Data, style: Style, right: list[list[Estimate]], words: int
) -> Iterator[tuple[Names, Array]]:
    """Yield the right θ, and then that of each wrong formula."""
    counts = np.array([[each.matches for each in own] for own in right], float)
    total = np.array([[own[0].total] for own in right], float)
    added, size = float(right[0][0].added_to_total), counts.shape[1]
    yield (), floats(right)
    if model == "multinomial" and size < words:  # transfer has paid for the entries that it lacks.
        yield (), (counts + 1) / (total + words)
    for more in (0, added):
        yield ("no-smoothing",), counts / (total + more)
    for more in {0, 0.5, 1, 2, size - 1, size, size + 1} - {added}:
        yield ("wrong-denominator",), (counts + 1) / (total + more)
    for alpha in OTHER_ALPHAS:
        yield ("wrong-alpha",), (counts + alpha) / (total + alpha * added)
    if model == "bernoulli":
        yield (REUSED,), floats(estimate("multinomial", data, style))


def _is_split_wrongly(model: str, data: Data, style: Style, found: Array, tolerance: float) -> bool:
    """Whether each class's θ is right for its rows, give or take one at either end of its block."""
    positive = data.is_positive(style)
    changes = np.flatnonzero(positive[1:] != positive[:-1])
    if len(changes) != 1:
        return False
    table = (data.counts > 0) * 1.0 if model == "bernoulli" else data.counts

    def thetas(members: Array) -> Iterator[Array]:
        own = table[members > 0].sum(0)
        for row in (None, 0, changes[0], changes[0] + 1, len(table) - 1):
            sign = 0 if row is None else 1 - 2 * members[row]
            counts = own + sign * table[row or 0]
            totals = [counts.sum() + len(counts)]
            if model == "bernoulli":
                totals = [members.sum() + sign + 2, members.sum() + 2]
            yield from ((counts + 1) / total for total in totals)

    return all(
        any(near(theta, variant, tolerance) for variant in thetas(members.astype(float)))
        for theta, members in zip(found, (positive, ~positive), strict=True)
    )


def _mistakes(
    model: str, data: Data, style: Style, right: list[list[Estimate]], found: Array, rules: Standard
) -> Names | None:
    """Return the mistakes that reproduce θ, or None if none do."""
    orders: list[tuple[Names, int]] = [((), 1), ((SWAPPED,), -1)]
    priors: list[tuple[Names, float]] = [((), 1), (("prior-in-theta",), 0.5)]
    for (swap, step), (prior, share) in product(orders, priors):
        for names, theta in _formulas(model, data, style, right, len(rules.dictionary)):
            if near(found, theta[::step] * share, rules.tolerance):
                return names + prior + swap
    numerators = np.array([[each.matches + 1 for each in own] for own in right], float)
    for swap, step in orders:
        if _is_split_wrongly(model, data, style, found[::step], rules.tolerance):
            return ("wrong-split", *swap)
        scaled = numerators[::step] * (found / numerators[::step])[:, :1]
        if found.all() and near(found, scaled, rules.tolerance):  # Any other denominator.
            return ("wrong-denominator", *swap)
    return None


def order_of(theta: Array, model: str, data: Data, style: Style) -> list[str]:
    """Return the keys of rows that are dicts, in the order in which θ has their words.

    Every usual formula ranks the words as their counts do.
    """
    right = floats(estimate(model, data, style))
    theirs, ours = (np.lexsort(own.round(12)).tolist() for own in (theta, right))
    return [data.keys[place] for _, place in sorted(zip(theirs, ours, strict=True))]


def judge_training(
    model: str, data: Data, style: Style, theta: Array, standard: Standard
) -> Finding:
    right = estimate(model, data, style)
    if theta.shape[1] != len(right[0]):
        message = f"Theta has {theta.shape[1]} entries; expected {len(right[0])}."
        ignores_columns = theta.shape[1] == len(standard.dictionary) < len(right[0])
        has_unseen_words = bool(data.keys) and theta.shape[1] > len(right[0])
        return unjudged(message) if ignores_columns or has_unseen_words else wrong(message)
    logs = (LOGS,) if len(readings(theta)) > 1 else ()
    for found in readings(theta):
        names = _mistakes(model, data, style, right, found, standard)
        if names == ():
            return replace(PASSED, mistakes=logs)
        if names:
            return _wrong_theta(model, style, right, found, names + logs)
    return _wrong_theta(model, style, right, readings(theta)[0], ())


def _wrong_theta(
    model: str, style: Style, right: list[list[Estimate]], found: Array, names: Names
) -> Finding:
    errors = np.nan_to_num(abs(found / floats(right) - 1), nan=np.inf)
    label, place = divmod(int(errors.argmax()), errors.shape[1])
    words, exact = style.words_for(len(right[0])), right[label][place]
    subject = f"theta({words[place]} | {CLASSES[label]})"
    counted = listed({words[n]: float(e.matches) for n, e in enumerate(right[label]) if e.matches})
    whole = "tokens, with the counts" if model == "multinomial" else "reviews, which hold the words"
    example = Counterexample(
        f"{CLASSES[label]} has {exact.total} training {whole} {counted:.600}",
        f"{subject} = {exact} = {float(exact.value)!r}",
        f"{subject} = {found[label, place].item()!r}",
    )
    return wrong("Theta is wrong.", names, example)
