"""Judge a training function's θ against the exact one for the data that it received."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cache

import numpy as np

from nbexact.assignment.reviews.corpus import CLASSES
from nbexact.assignment.reviews.model import MODELS, NEG, POS, RULES
from nbexact.check.diagnosis import MOST_MISTAKES, Diagnosis, fewest, group_name
from nbexact.check.finding import Counterexample, Finding
from nbexact.check.reviews.counts import listed
from nbexact.check.reviews.decode_results import Array, Data, DataConventions, Mask
from nbexact.check.reviews.mistakes import (
    LOGS,
    REUSED,
    SWAPPED,
    TRAINING,
    Names,
    catalogue,
    own_mistake,
)
from nbexact.check.reviews.stages import StageRules
from nbexact.check.reviews.verdicts import PASSED, unjudged, wrong
from nbexact.check.variants import likelihoods
from nbexact.check.variants.catalogue import Catalogue
from nbexact.check.variants.mistakes import MISTAKES, Form
from nbexact.check.variants.variant import Variant
from nbexact.kernel.models import SparseRow
from nbexact.model.classifier import Classifier
from nbexact.model.counts import Column, Counts
from nbexact.model.estimate import Estimate
from nbexact.model.features import Memo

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


def estimate(model: str, data: Data, conventions: DataConventions) -> list[list[Estimate]]:
    labels = [POS if positive else NEG for positive in data.is_positive(conventions)]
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


def is_log(theta: Array) -> bool:
    return bool((theta <= 0).all() and (theta < 0).any())


def readings(theta: Array) -> list[Array]:
    """Return the probabilities that θ may stand for: itself, or else its powers in usual bases."""
    return [base**theta for base in (np.e, 2.0, 10.0)] if is_log(theta) else [theta]


class _Tallies:
    """The counts of some reviews, from which the model gives θ under any variant."""

    def __init__(self, model: str, counts: Array, members: Sequence[Mask]) -> None:
        table = counts > 0 if model == "bernoulli" else counts
        self._model, self.rows = model, [int(own.sum()) for own in members]
        self._sums = [table[own].sum(0).astype(float) for own in members]
        self._tallies = [documents(own[None])[0] for own in self._sums]

    def theta(self, variant: Variant) -> Array:
        column = Column("words", self._model, self._tallies, range(len(self._sums[0])))
        counts = Counts(CLASSES[: len(self.rows)], self.rows, [column])
        [feature] = Classifier(counts, variant.rules(RULES)._replace(prior="uniform")).features
        vectors = []
        for label, sums in enumerate(self._sums):
            levels, places = np.unique(sums, return_inverse=True)
            values = [
                likelihoods.theta(feature, variant.habits, label, Fraction(n))
                for n in levels.tolist()
            ]
            vectors.append(np.array(values)[places])
        return np.array(vectors)


@cache
def _catalogue(model: str, dictionary: int | None) -> Catalogue:
    """Given the size of a `dictionary` that the vectors fall short of, θ may be smoothed by it."""
    mistakes = {name: MISTAKES[name] for name in TRAINING}
    mistakes["prior-in-theta"] = own_mistake({"scale": 0.5})
    mistakes["wrong-split"] = own_mistake({"split": True})
    if model == "bernoulli":
        mistakes[REUSED] = own_mistake({"kind": "multinomial"})
    readings: dict[str, Form] = {"own": {}}
    if dictionary and model == "multinomial":
        readings["whole dictionary"] = {"values": dictionary}
    return catalogue(model, mistakes, readings)


def _is_split_wrongly(
    model: str,
    data: Data,
    conventions: DataConventions,
    variant: Variant,
    found: Array,
    tolerance: float,
) -> bool:
    """Whether each class's θ is right for its rows, give or take one at either end of its block."""
    positive = data.is_positive(conventions)
    changes = np.flatnonzero(positive[1:] != positive[:-1])
    if len(changes) != 1:
        return False

    def thetas(members: Mask) -> Iterator[Array]:
        for row in (None, 0, changes[0], changes[0] + 1, len(members) - 1):
            changed = members.copy()
            if row is not None:
                changed[row] = not changed[row]
            tallies = _Tallies(model, data.counts, [changed])
            yield tallies.theta(variant)[0]
            tallies.rows = [int(members.sum())]  # It may still divide by the right number.
            yield tallies.theta(variant)[0]

    return all(
        any(near(own, other, tolerance) for other in thetas(members))
        for own, members in zip(found, (positive, ~positive), strict=True)
    )


def _in_order_of(variant: Variant, theta: Array) -> Array:
    return theta[::-1] if "swapped" in variant.changes else theta


def _diagnose(
    model: str,
    data: Data,
    conventions: DataConventions,
    right: list[list[Estimate]],
    found: Array,
    rules: StageRules,
) -> Diagnosis:
    positive, words = data.is_positive(conventions), len(rules.dictionary)
    tallies = Memo(lambda kind: _Tallies(kind, data.counts, [positive, ~positive]))
    numerators = np.array([[each.matches + each.added for each in own] for own in right], float)

    def unswapped_and_unscaled(variant: Variant) -> Array:
        scale: float = variant.changes.get("scale", 1)
        return _in_order_of(variant, found) / scale

    def fits(variant: Variant) -> bool:
        if "split" in variant.changes:
            is_plain = variant.changes.keys() <= {"split", "swapped"}
            return is_plain and _is_split_wrongly(
                model, data, conventions, variant, unswapped_and_unscaled(variant), rules.tolerance
            )
        own = tallies[variant.changes.get("kind", model)].theta(variant)
        own = _in_order_of(variant, own) * variant.changes.get("scale", 1)
        return near(found, own, rules.tolerance)

    def fits_any_denominator(variant: Variant) -> bool:
        own = unswapped_and_unscaled(variant)
        scaled = numerators * (own / numerators)[:, :1]
        return bool(found.all()) and near(own, scaled, rules.tolerance)

    variants = _catalogue(model, words if found.shape[1] < words else None).variants
    if fitting := fewest(map(variants, range(MOST_MISTAKES + 1)), fits):
        return Diagnosis.of(fitting)
    swaps = [own for own in variants(1) if own.mistakes == (SWAPPED,)]
    fitting = fewest([variants(0), swaps], fits_any_denominator)
    return Diagnosis(tuple(("wrong-denominator", *own.mistakes) for own in fitting))


def order_of(theta: Array, model: str, data: Data, conventions: DataConventions) -> list[str]:
    """Return the keys of rows that are dicts, in the order in which θ has their words.

    Every usual formula ranks the words as their counts do.
    """
    right = floats(estimate(model, data, conventions))
    theirs, ours = (np.lexsort(own.round(12)).tolist() for own in (theta, right))
    return [data.keys[place] for _, place in sorted(zip(theirs, ours, strict=True))]


def judge_training(
    model: str, data: Data, conventions: DataConventions, theta: Array, rules: StageRules
) -> Finding:
    right = estimate(model, data, conventions)
    if theta.shape[1] != len(right[0]):
        message = f"Its theta has {theta.shape[1]} entries; expected {len(right[0])}."
        ignores_columns = theta.shape[1] == len(rules.dictionary) < len(right[0])
        has_unseen_words = bool(data.keys) and theta.shape[1] > len(right[0])
        return unjudged(message) if ignores_columns or has_unseen_words else wrong(message)
    logs = (LOGS,) if is_log(theta) else ()
    for found in readings(theta):
        diagnosis = _diagnose(model, data, conventions, right, found, rules)
        if diagnosis.names:
            finding = _wrong_theta(model, conventions, right, found, diagnosis.names + logs)
            return replace(finding, rivals=diagnosis.rivals)
        if diagnosis.explanations:
            return replace(PASSED, mistakes=logs)
    return _wrong_theta(model, conventions, right, readings(theta)[0], ())


def _wrong_theta(
    model: str,
    conventions: DataConventions,
    right: list[list[Estimate]],
    found: Array,
    names: Names,
) -> Finding:
    errors = np.nan_to_num(abs(found / floats(right) - 1), nan=np.inf)
    label, place = divmod(int(errors.argmax()), errors.shape[1])
    words, exact = conventions.words_for(len(right[0])), right[label][place]
    subject = f"theta({words[place]} | {CLASSES[label]})"
    counted = listed({words[n]: float(e.matches) for n, e in enumerate(right[label]) if e.matches})
    whole = "tokens, with the counts" if model == "multinomial" else "reviews, which hold the words"
    example = Counterexample(
        f"{CLASSES[label]} has {exact.total} training {whole} {counted:.600}",
        f"{subject} = {exact} = {float(exact.value)!r}",
        f"{subject} = {found[label, place].item()!r}",
    )
    values = [sorted(f"{value:.4g}" for value in own) for own in found.tolist()]
    is_constant = len({*values[0], *values[1]}) == 1
    group = "" if names or is_constant else group_name((model, values))
    return wrong("Its theta is wrong for the data that it got.", names, example, group=group)
