"""An assignment file and its data become a classifier and the rows to classify."""

from fractions import Fraction
from typing import NamedTuple

from nbexact.assignments.classes import Spellings
from nbexact.assignments.columns import Columns
from nbexact.assignments.documents import Corpus
from nbexact.assignments.numbers import has_fraction
from nbexact.assignments.settings import KEYS, Settings, bad_value, beside, readings
from nbexact.errors import InputError, quoted
from nbexact.files import StrPath
from nbexact.model.classifier import Classifier
from nbexact.model.counts import Counts
from nbexact.model.examples import Examples
from nbexact.model.explain import plain_number
from nbexact.model.rules import Rules
from nbexact.model.template import Template, TemplateError

_ROUNDED_PRIORS = Fraction(1, 50)
"""Three priors of 0.33 are taken as they stand."""


class Exercise(NamedTuple):
    classifier: Classifier
    examples: Examples
    line: Template
    summary: Template


def prepare(
    settings: Settings, train: StrPath | None = None, test: StrPath | None = None
) -> Exercise:
    """Use the file's own data, unless other data is given."""
    for key, given in ("train", train), ("test", test):
        if not given and not settings["data"][key]:
            problem = f"data.{key} is not set; expected it, or TRAIN and TEST after the assignment"
            raise InputError(settings["path"], problem)
    reader = Columns if settings["data"]["layout"] == "table" else Corpus
    training = reader(settings, train or beside(settings, settings["data"]["train"]))
    if isinstance(training, Columns) and not settings["has_kind"]:
        for column in training.doubtful_columns():
            if has_fraction(column.tallies[0]):
                problem = f"{quoted(column.name)} holds numbers; expected model.kind, or that"
                raise InputError(settings["path"], f"{problem} column in gaussian or categorical")
    rules = [_for_classes(own, training.counts, settings) for own in readings(settings)]
    line, summary = (_template(settings, key, training.counts) for key in ("line", "summary"))
    examples = training.read_test(test or beside(settings, settings["data"]["test"]))
    return Exercise(Classifier(training.counts, rules[0]), examples, line, summary)


def _for_classes(rules: Rules, counts: Counts, settings: Settings) -> Rules:
    """Check the classes that the rules name, and spell them as the data does."""
    path, classes, spellings = settings["path"], counts.classes, Spellings(declared=counts.classes)
    words = KEYS["model"]["tie"].words
    if rules.tie not in words:
        if (name := spellings.meaning(rules.tie)) not in classes or name is None:
            raise bad_value(path, "model.tie", rules.tie, [*words, *classes])
        rules = rules._replace(tie=name)
    if isinstance(rules.prior, str):
        return rules
    prior = {spellings.meaning(name) or "": value for name, value in rules.prior.items()}
    for name in prior.keys() - set(classes):
        raise bad_value(path, "a class in model.prior", name, classes)
    for name in classes:
        if name not in prior:
            raise InputError(path, f"model.prior has no {quoted(name)}; expected every class")
    total = Fraction(sum(prior.values()))
    if not 1 - _ROUNDED_PRIORS <= total <= 1 + _ROUNDED_PRIORS:
        raise InputError(path, f"model.prior adds up to {plain_number(total)}; expected 1")
    return rules._replace(prior=prior)


def _template(settings: Settings, key: str, counts: Counts) -> Template:
    spellings = Spellings(declared=counts.classes)
    try:
        return Template(
            settings["program"][key], counts.classes, spellings.meaning, key == "summary"
        )
    except TemplateError as error:
        found, words, other = error.args
        raise bad_value(settings["path"], f"a part of program.{key}", found, words, other) from None
