"""An assignment file and its data become a classifier and the rows to classify."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from nbexact.assignment.classes import Spellings
from nbexact.assignment.columns import Columns, read_training
from nbexact.assignment.documents import TrainingDocuments, read_documents
from nbexact.assignment.numbers import has_fraction
from nbexact.assignment.settings import KEYS, Settings, bad_value, beside, readings
from nbexact.errors import InputError, quoted
from nbexact.files import StrPath
from nbexact.model.classifier import Classifier
from nbexact.model.examples import Examples
from nbexact.model.explain import plain_number
from nbexact.model.rules import Rules
from nbexact.model.template import Template, TemplateError

_ROUNDED_PRIORS = Fraction(1, 50)
"""How far from 1 the priors may add up to, so that three priors of 0.33 are accepted."""


class Exercise(NamedTuple):
    classifier: Classifier
    examples: Examples
    line: Template
    summary: Template


def prepare(
    settings: Settings, train: StrPath | None = None, test: StrPath | None = None
) -> Exercise:
    """Use the file's own data, unless other data is given."""
    train, test = train or data_path(settings, "train"), test or data_path(settings, "test")
    if not train or not test:
        problem = "is not set; set it, or give TRAIN and TEST after the assignment"
        raise InputError(settings["path"], f"data.{'test' if train else 'train'} {problem}")
    training: Columns | TrainingDocuments
    if settings["data"]["layout"] == "table":
        training = read_columns(settings, train)
    else:
        training = TrainingDocuments(settings, *read_documents(settings, train))
    classes = training.counts.classes
    classifier = Classifier(training.counts, rules_for(settings, classes)[0])
    line, summary = templates(settings, classes)
    return Exercise(classifier, training.read_test(test), line, summary)


def data_path(settings: Settings, key: str) -> str | None:
    return beside(settings, settings["data"][key]) if settings["data"][key] else None


def read_columns(settings: Settings, train: StrPath) -> Columns:
    columns = Columns(settings, read_training(settings, train))
    if "kind" in settings["stated"]:
        return columns
    for column in columns.doubtful_columns():
        if has_fraction(column.tallies[0]):
            wanted = "model.kind to be set, or the column in model.gaussian or model.categorical"
            problem = f"{quoted(column.name)} holds numbers; expected {wanted}"
            raise InputError(settings["path"], problem)
    return columns


def rules_for(settings: Settings, classes: Sequence[str]) -> list[Rules]:
    """Return the assignment's own rules, and then each other reading that it accepts."""
    return [_for_classes(rules, classes, settings) for rules in readings(settings)]


def templates(settings: Settings, classes: Sequence[str]) -> tuple[Template, Template]:
    return _template(settings, "line", classes), _template(settings, "summary", classes)


def _for_classes(rules: Rules, classes: Sequence[str], settings: Settings) -> Rules:
    """Check the classes that the rules name, and spell them as the data does."""
    path, spellings = settings["path"], Spellings(declared=classes)
    words = KEYS["model"]["tie"].words
    if rules.tie not in words:
        name = spellings.meaning(rules.tie)
        if name is None or name not in classes:
            raise bad_value(path, "model.tie", rules.tie, [*words, *classes])
        rules = rules._replace(tie=name)
    if isinstance(rules.prior, str):
        return rules
    prior = {spellings.meaning(name) or "": value for name, value in rules.prior.items()}
    for name in prior:
        if name not in classes:
            raise bad_value(path, "a class in model.prior", name, classes)
    for name in classes:
        if name not in prior:
            raise InputError(path, f"model.prior has no {quoted(name)}; expected every class")
    total = Fraction(sum(prior.values()))
    if not 1 - _ROUNDED_PRIORS <= total <= 1 + _ROUNDED_PRIORS:
        raise InputError(path, f"model.prior adds up to {plain_number(total)}; expected 1")
    return rules._replace(prior=prior)


def _template(settings: Settings, key: str, classes: Sequence[str]) -> Template:
    spellings = Spellings(declared=classes)
    try:
        return Template(settings["program"][key], classes, spellings.meaning, key == "summary")
    except TemplateError as error:
        found, words, other = error.args
        raise bad_value(settings["path"], f"a part of program.{key}", found, words, other) from None
