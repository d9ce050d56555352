"""The known mistakes. Each has forms that follow from the assignment, and a form is some changes.

A form that changes nothing is dropped. Where two mistakes share a form, the earlier one has it.
"""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import partial
from math import log
from typing import Any, NamedTuple

from nbexact.check.variants import slips
from nbexact.check.variants.variant import Same, Task, log_of_power

type Form = Mapping[str, Any]

TABLE, WORDS = ("categorical", "flag"), ("multinomial", "bernoulli")
PRESENCE, COUNTED = ("flag", "bernoulli"), (*TABLE, *WORDS, "complement")
HALF = Fraction(1, 2)
ALPHAS = (HALF, 2, Fraction(1, 10), Fraction(1, 100), Fraction(1, 1000))
RARE_ALPHAS = (3, 5, 10, *map(Fraction, [".2", ".25", ".3", ".05", ".005", "1e-4"]))
SMALL = tuple(Fraction(1, 10**places) for places in (10, 9, 6, 5, 4, 3, 2))
USUAL_TOPS = (10, 20, 50, 100, 200, 500, 1000)
LOG_BASES = (log(10), log(2))
NO_GUARD: Form = {"variance_added": 0, "variance_smoothing": 0, "variance_floor": 0}


class Mistake(NamedTuple):
    forms: Callable[[Task], Iterable[Form]]
    does: str
    """What the program does. If it is empty, the changed setting says."""
    topic: str
    """A key of `advice.TOPICS`, which says what the assignment asks for; or else that sentence."""
    kinds: tuple[str, ...] = ()
    """It needs a feature of one of these kinds."""
    rare: Callable[[Task], Iterable[Form]] = lambda task: ()
    """More forms, which are named when they come alone, but for which no witness is sought."""


def _each(key: str, *values: Any, **others: Any) -> list[Form]:
    return [{key: value, **others} for value in values]


def _always(key: str, *values: Any, **others: Any) -> Callable[[Task], list[Form]]:
    forms = _each(key, *values, **others)
    return lambda task: forms


def _if(condition: object, forms: Iterable[Form]) -> list[Form]:
    return list(forms) if condition else []


def _text(key: str, forms: Callable[[Any], Iterable[Form]]) -> Callable[[Task], Iterable[Form]]:
    """Return the forms for the value that a [text] key has."""
    return lambda task: forms(task.text[key]) if task.text else []


def _in_either_file(**changes: Any) -> list[Form]:
    return [changes, *_each("only_in", "test", "training", **changes)]


def _laplace(task: Task) -> list[Form]:
    """For the votes handout, any way of adding one counts as this one mistake."""
    forms = _if(task.rules.alpha != 1, [{"alpha": 1, "zero": None}])
    if task.is_votes and not task.rules.alpha:
        for added in (0, 1):
            sizes = _each("values", 2, 1, 3, 0, task.width, "rows", prior_alpha=added)
            forms += [{**form, "alpha": 1, "zero": None} for form in sizes]
    return forms


def _no_smoothing(task: Task) -> list[Form]:
    plain: Form = {"alpha": 0, "zero": None}
    tiny = _each("zero", *SMALL[:3], alpha=0)  # Such a term still rules its class out.
    if not task.rules.alpha:
        return _if(task.rules.zero is not None, [plain, *tiny])
    undefined = _each("nan_label", 0, -1, **plain)
    return [plain, *undefined, *tiny, {"alpha": 0, "zero": 1}, {"reestimate": slips.none_added}]


def _wrong_denominator(task: Task) -> list[Form]:
    forms = _if(task.has(*TABLE), _each("denominator", "known-values", "class-rows"))
    if task.rules.alpha:
        sizes = [0, 1, 2, len(task.classes)]
        if task.width > 1:
            sizes.append(task.width)
        ways = [partial(slips.smoothed_over, size) for size in dict.fromkeys(sizes)]
        ways += [partial(slips.smoothed_over_more, more) for more in (1, -1)]
        if task.rules.alpha != 1:
            ways.append(partial(slips.size_added))
        if task.has("bernoulli"):
            ways.append(partial(slips.smoothed_over_words))
        forms += _each("reestimate", *ways)
        forms += _if(task.has_unknown, [{"values": "with-unknown"}])
        forms += _if(task.has("categorical", "multinomial"), [{"values": "all"}])
    if task.has("multinomial"):
        forms += _each("reestimate", slips.over_class_rows)
    if task.has("multinomial") and task.text and task.rules.unseen == "skip":
        one_fewer = partial(slips.smoothed_over_more, -1)  # Tokens outside the vocabulary count.
        forms += _each("unseen", "bucket", reread=slips.without_bucket, reestimate=one_fewer)
    return forms


def _joint_denominator(task: Task) -> list[Form]:
    if task.has(*WORDS):
        return _each("reestimate", slips.over_all_classes)
    return [{"denominator": "rows"}]


def _unknown_as_value(task: Task) -> list[Form]:
    counted: Form = {"recount": slips.unknown_counted}
    sizes: list[Form] = [
        {"values": "in-training"},
        {"reestimate": partial(slips.smoothed_over_more, -1)},
    ]
    forms = [counted, *({**counted, **size} for size in sizes if task.rules.alpha)]
    return _if(task.has_unknown, forms)


def _unknown_as_no(task: Task) -> list[Form]:
    in_training: list[Form] = [{"recount": slips.rest_are_no}]
    if task.rules.zero == "1/rows":
        one_minus: Form = {"recount": slips.one_minus_smoothed, "denominator": "class-rows"}
        in_training += [one_minus, {**one_minus, "zero": None}]
    in_both = [{**form, "reread": slips.unknown_is_no} for form in [*in_training, {}]]
    return _if(task.has_unknown, in_training + in_both)


def _last_vote_lost(task: Task) -> list[Form]:
    forms = _each("reread_last", slips.lost, slips.always_no)
    forms += _each("recount_last", slips.unknown_counted)
    forms += _each("recount_last", slips.nothing_counted, denominator="class-rows")
    return _if(task.kinds == {"categorical"} and not task.is_estimator, forms)


def _smoothed_prior(task: Task, *amounts: Any) -> list[Form]:
    rules = task.rules
    if not amounts:
        amounts = (Same("alpha"),) if task.is_estimator else (1, rules.alpha)
    return _if(rules.prior == "share" and not rules.prior_alpha, _each("prior_alpha", *amounts))


def _wrong_prior(task: Task) -> list[Form]:
    rules = task.rules
    if rules.prior == "share":
        return _if(rules.prior_alpha, _each("prior_alpha", 1, HALF, rules.alpha or 1))
    forms: list[Form] = [{"prior": "share"}]
    if not isinstance(rules.prior, str):
        reversed_ = zip(task.classes, map(rules.prior.get, reversed(task.classes)), strict=True)
        forms.append({"prior": frozendict(reversed_)})
    return forms


def _fixed_priors(task: Task) -> list[Form]:
    shares = [Fraction(n, 20) for n in (2, 4, 5, 6, 8, 12, 14, 15, 16, 18)]
    tables = (frozendict(zip(task.classes, (own, 1 - own), strict=True)) for own in shares)
    return _each("prior", *tables) if len(task.classes) == 2 else []


def _is_for_democrats(task: Task) -> bool:
    return len(task.classes) == 2 and task.classes[0] == "democrat"


def _ties_to_republican(task: Task) -> bool:
    return _is_for_democrats(task) and task.rules.tie in ("last", task.classes[1])


def _log_base_mismatch(task: Task) -> list[Form]:
    scales = [base**sign for sign in (-1, 1) for base in LOG_BASES]
    forms = _each("log_scale", *scales) + _each("printed_log_scale", *scales[:2])
    for scale in scales[:2]:
        forms += _each("prior_power", partial(slips.constant, scale))
        if task.has(*COUNTED):
            forms += _each("counted_scale", scale)
        if task.has(*COUNTED) and task.has("gaussian"):
            forms += _each("counted_scale", scale, prior_power=partial(slips.constant, scale))
    return forms


def _probabilities_added(task: Task) -> list[Form]:
    if task.has(*PRESENCE):
        both: Form = {"term": slips.itself, "absent_term": slips.itself}
        return [both, *_each("term", slips.itself, slips.times_count)]
    forms = _each("term", slips.times_count, slips.itself)
    powers: list[Form] = [{"term": slips.power}, {"term": slips.power, "absent_term": slips.one}]
    return forms + _if(task.has("multinomial"), powers)


def _fixed_variance_smoothing(task: Task) -> list[Form]:
    amounts = [Same("variance_smoothing")] if task.is_estimator else []
    return [{**NO_GUARD, "variance_added": amount} for amount in (*amounts, *SMALL[1:])]


def _rare_variance_smoothing(task: Task) -> list[Form]:
    amounts = [Fraction(1, 10**places) for places in (10, 8, 7, 1, 0)]
    return [{**NO_GUARD, "variance_added": amount} for amount in amounts]


def _wrong_variance_floor(task: Task) -> list[Form]:
    """The usual slip gives the variance a floor that was meant for σ, or the reverse."""
    floor = Fraction(task.rules.variance_floor)
    root = Fraction(float(floor) ** 0.5).limit_denominator(10**9)
    return _if(floor, _each("variance_floor", root, floor**2, SMALL[1], SMALL[2]))


def _wrong_cut_off(task: Task) -> list[Form]:
    if not task.text:
        return []
    count, documents = task.text["min_count"], task.text["min_documents"]
    forms: list[Form] = [{"min_count": documents, "min_documents": count}]
    for key, least in ("min_count", count), ("min_documents", documents):
        if least > 1:
            forms += _each(key, least + 1, least - 1, 1)
    return forms + _if(count == documents == 1, [{"min_count": 2}])


def _other_cut_offs(task: Task) -> list[Form]:
    forms = _each("min_count", *range(2, 7), 10) + _each("min_documents", *range(2, 7), 10)
    return _if(task.text, forms)


def _unseen_words_skipped(task: Task) -> list[Form]:
    if task.rules.unseen == "bucket":
        return _each("reread", slips.without_bucket)
    return _if(task.rules.unseen == "zero-count", [{"unseen": "skip"}])


def _for_estimators(*forms: Form) -> Callable[[Task], list[Form]]:
    return lambda task: _if(task.is_estimator, forms)


MISTAKES: dict[str, Mistake] = {
    # What libraries do
    "weka": Mistake(
        _for_estimators({"prior_alpha": 1}),
        "You add 1 to each class's rows in the prior, as Weka does.",
        "prior",
        COUNTED,
    ),
    "half-smoothing": Mistake(
        _for_estimators({"alpha": HALF}),
        "You add 1/2 to every count, as NLTK does.",
        "smoothing",
        COUNTED,
    ),
    "factor-floor": Mistake(
        _for_estimators({"term": slips.floored, "absent_term": slips.floored}),
        "You add 1e-9 to each factor, as river does.",
        "Use each factor as it is.",
        PRESENCE,
    ),
    "complement-with-prior": Mistake(
        _for_estimators({"prior": "share"}),
        "You multiply the complement score by the prior.",
        "Leave the prior out.",
        ("complement",),
    ),
    # Smoothing
    "laplace": Mistake(_laplace, "You add one to every count.", "smoothing", COUNTED),
    "wrong-alpha": Mistake(
        _always("alpha", *ALPHAS, zero=None),
        "",
        "smoothing",
        COUNTED,
        _always("alpha", *RARE_ALPHAS, zero=None),
    ),
    "no-smoothing": Mistake(
        _no_smoothing,
        "You do not smooth the counts, so one value that a class lacks can rule it out.",
        "smoothing",
        COUNTED,
    ),
    "zero-counts-skipped": Mistake(
        lambda task: _if(task.rules.alpha or task.rules.zero, [{"reestimate": slips.zero_skipped}]),
        "You leave out the term for a value that a class never has, which favours that class.",
        "smoothing",
        ("categorical", "multinomial"),
    ),
    "smoothing-by-class": Mistake(
        lambda task: _if(
            task.rules.zero == "1/rows",
            [{"zero": "1/class-rows"}, {"zero": "1/known-values", "denominator": "known-values"}],
        ),
        "You turn a zero count into 1/(that class's rows).",
        "smoothing",
        TABLE,
    ),
    "smoothing-by-votes": Mistake(
        lambda task: _if(task.rules.zero == "1/rows", _each("zero", "1/cells", "1/known-cells")),
        "You turn a zero count into 1/(all cells of the table).",
        "smoothing",
        TABLE,
    ),
    "wrong-zero": Mistake(
        lambda task: _if(not task.rules.alpha, _each("zero", "1/rows", *SMALL[:3], SMALL[5])),
        "",
        "smoothing",
        COUNTED,
    ),
    # Denominators
    "per-class-vocabulary": Mistake(
        lambda task: _if(task.rules.alpha, [{"values": "per-class"}]),
        "",
        "values",
        ("categorical", "multinomial"),
    ),
    "distinct-categories": Mistake(
        lambda task: _if(task.rules.alpha and task.has_declared, [{"values": "in-training"}]),
        "You smooth over the values that occur in training, not over all that a feature can take.",
        "formula",
        ("categorical",),
    ),
    "joint-denominator": Mistake(
        _joint_denominator,
        "You divide each count by the total over all classes, not by that class's own.",
        "formula",
        COUNTED,
    ),
    "wrong-denominator": Mistake(
        _wrong_denominator,
        "Your numerators are right, but not the denominator.",
        "formula",
        COUNTED,
    ),
    "votes-pooled": Mistake(
        lambda task: _if(
            task.width > 1 and not task.is_estimator,
            _each("denominator", "known-values", "class-cells", "class-rows", pooled=True),
        ),
        "You count the values of all the columns together.",
        "Each column needs its own counts.",
        ("categorical",),
    ),
    # Unknown and new values
    "unknown-as-value": Mistake(
        _unknown_as_value,
        "You treat an unknown cell as one more value.",
        "Do not count it in training, and leave its term out of the product in testing.",
        ("categorical",),
    ),
    "unknown-as-no": Mistake(
        _unknown_as_no,
        "You count an unknown cell as a no, which P(no) = 1 - P(yes) does too.",
        "Count each value separately, and leave an unknown cell out of them all.",
        TABLE,
    ),
    "unknown-as-zero": Mistake(
        lambda task: _if(task.has_unknown, [{"unknown_is_zero": True}]),
        "You take an unknown measurement for 0.",
        "Leave it out of the mean and the variance, and leave its term out in testing.",
        ("gaussian",),
    ),
    "last-vote-lost": Mistake(
        _last_vote_lost,
        "Your last column is lost or misread, most often because the line end stays on it.",
        "Strip each line before you split it, and loop over all the columns.",
    ),
    "unseen-words-counted": Mistake(
        lambda task: _if(
            task.rules.unseen in ("skip", "zero-count") and not task.is_estimator,
            _each("unseen", "zero-count", *(["bucket"] if task.text else [])),
        ),
        "",
        "unseen",
        ("categorical", *WORDS),
    ),
    "unseen-words-skipped": Mistake(
        _unseen_words_skipped,
        "In testing, you leave out whatever is not in the vocabulary.",
        "unseen",
        ("categorical", *WORDS),
    ),
    "unk-missing": Mistake(
        lambda task: _if(task.rules.unseen == "bucket", _each("unseen", "skip", "zero-count")),
        "",
        "unseen",
        ("categorical", *WORDS),
    ),
    # The prior
    "uniform-prior": Mistake(
        lambda task: [{"prior": "uniform"}, {"prior_power": partial(slips.constant, 0)}],
        "You leave out the prior, or give every class the same one.",
        "prior",
    ),
    "smoothed-prior": Mistake(
        _smoothed_prior, "", "prior", rare=lambda task: _smoothed_prior(task, HALF, 2)
    ),
    "prior-not-smoothed": Mistake(_always("prior_alpha", 0), "", "prior"),
    "wrong-prior": Mistake(_wrong_prior, "", "prior", rare=_fixed_priors),
    "prior-not-logged": Mistake(
        _always("prior_is_logged", False),
        "You add the prior itself to a sum of logarithms.",
        "Add its logarithm.",
    ),
    "prior-per-vote": Mistake(
        _always("prior_power", lambda terms: terms + 1, lambda terms: terms),
        "You multiply by the prior for every feature.",
        "It belongs in the product once.",
    ),
    "prior-by-votes": Mistake(
        lambda task: _if(
            task.has("multinomial") or (task.has_unknown and not task.has("gaussian")),
            [{"prior": "known-cells"}],
        ),
        "Your prior is the class's share of all the values or words that were counted.",
        "prior",
    ),
    # Measurements
    "sample-variance": Mistake(_always("variance", "n-1"), "", "variance", ("gaussian",)),
    "population-variance": Mistake(_always("variance", "n"), "", "variance", ("gaussian",)),
    "pooled-variance": Mistake(
        _always("pooled_variance", True),
        "You take each variance over the rows of all the classes.",
        "Each class needs its own.",
        ("gaussian",),
    ),
    "sd-for-variance": Mistake(
        _always("density", (0.5, 0.5, 2), (1, 0.5, 2), (0.5, 1, 2)),
        "You put the standard deviation where the variance belongs.",
        "density",
        ("gaussian",),
    ),
    "variance-for-sd": Mistake(
        _always("density", (2, 2, 2), (1, 2, 2), (2, 1, 2)),
        "You put the variance where the standard deviation belongs.",
        "density",
        ("gaussian",),
    ),
    "wrong-density": Mistake(
        _always("density", (0, 1, 2), (1, 1, 1), (1, -1, 2)),
        "Your density lacks its factor, or its exponent is not divided by twice the variance.",
        "density",
        ("gaussian",),
    ),
    "no-variance-smoothing": Mistake(lambda task: [NO_GUARD], "", "guard", ("gaussian",)),
    "fixed-variance-smoothing": Mistake(
        _fixed_variance_smoothing, "", "guard", ("gaussian",), _rare_variance_smoothing
    ),
    "scaled-variance-smoothing": Mistake(
        lambda task: [{**NO_GUARD, "variance_smoothing": SMALL[1]}], "", "guard", ("gaussian",)
    ),
    "wrong-variance-floor": Mistake(
        _wrong_variance_floor, "", "guard", ("gaussian",), _always("variance_floor", *SMALL[1:])
    ),
    # Tokens
    "case-not-folded": Mistake(
        _text("lowercase", lambda on: _if(on, _in_either_file(lowercase=False))), "", "lowercase"
    ),
    "case-folded": Mistake(_text("lowercase", lambda _: [{"lowercase": True}]), "", "lowercase"),
    "wrong-tokens": Mistake(
        _text("tokens", lambda _: _each("tokens", "whitespace", "words")), "", "tokens"
    ),
    "aliases-ignored": Mistake(
        _text("aliases", lambda _: [{"aliases": frozendict()}]), "", "aliases"
    ),
    "stop-words-kept": Mistake(
        _text("stop_words", lambda _: [{"stop_words": None}]), "", "stop_words"
    ),
    "wrong-stemming": Mistake(_text("stem", lambda on: [{"stem": not on}]), "", "stem"),
    "wrong-cut-off": Mistake(_wrong_cut_off, "", "cut-off", rare=_other_cut_offs),
    "wrong-vocabulary": Mistake(
        _text("vocabulary", lambda _: [{"vocabulary": "all"}]),
        "",
        "vocabulary",
        rare=_text("vocabulary", lambda _: _each("vocabulary", *(f"top:{k}" for k in USUAL_TOPS))),
    ),
    "counts-clipped": Mistake(
        _text("clip", lambda on: _if(not on, _in_either_file(clip=True))),
        "",
        "clip",
        ("multinomial",),
    ),
    "counts-not-clipped": Mistake(
        _text("clip", lambda on: _if(on, _in_either_file(clip=False))), "", "clip", ("multinomial",)
    ),
    "wrong-kind": Mistake(lambda task: _if(task.text, _each("kind", *WORDS)), "", "kind"),
    # Scores
    "absent-words-ignored": Mistake(
        lambda task: [
            {"absent_term": slips.nothing},
            {"absent_term": slips.nothing, "term": log_of_power},
        ],
        "Your Bernoulli score uses only the words that are present.",
        "Add log(theta) once for each word that is present, and log(1 - theta) for each other.",
        PRESENCE,
    ),
    "one-minus-log": Mistake(
        _always("absent_term", slips.one_minus_log),
        "An absent word adds 1 - log(theta).",
        "It should add log(1 - theta).",
        PRESENCE,
    ),
    "log-of-product": Mistake(
        _always("term", slips.log_of_product),
        "Your score uses log(theta * count).",
        "A word that occurs count times adds count * log(theta).",
        ("multinomial",),
    ),
    "probabilities-added": Mistake(
        _probabilities_added,
        "Your score adds up probabilities.",
        "They multiply, so add up their logarithms.",
        COUNTED,
    ),
    "log-base-mismatch": Mistake(
        _log_base_mismatch,
        "You mix logarithms of different bases.",
        "Use natural logarithms throughout, and undo them with exp.",
    ),
    "no-logs": Mistake(
        lambda task: [
            {"underflows": True},
            *_if(not task.is_estimator, [{"shares_underflow": True}]),
        ],
        "Your product of probabilities underflows to 0 on a long row.",
        "Add up logarithms instead, and subtract the greatest before you undo them.",
    ),
    # The answer
    "tie-to-democrat": Mistake(
        lambda task: _if(_ties_to_republican(task), [{"tie": "first"}]),
        "You print democrat on an exact tie.",
        "tie",
    ),
    "wrong-tie": Mistake(
        lambda task: _if(not _ties_to_republican(task), _each("tie", "first", "last", "first-met")),
        "",
        "tie",
    ),
    "unnormalised": Mistake(
        _always("normalised", False),
        "You print the joint probability.",
        "Divide it by the sum of all the classes' products.",
    ),
    "democrat-probability": Mistake(
        lambda task: _if(_is_for_democrats(task), [{"printed_class": 0}]),
        "You print P(democrat) whichever party wins.",
        "Print the probability of the party that you name.",
    ),
    "fixed-class-probability": Mistake(
        _always("printed_class", 0, -1),
        "You print the same class's probability whichever class wins.",
        "Print the probability of the class that you name.",
    ),
}
