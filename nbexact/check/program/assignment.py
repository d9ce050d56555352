"""An assignment file and its data, as checking and grading need them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from nbexact.assignment import settings as files
from nbexact.assignment.documents import with_word_lists
from nbexact.assignment.exercise import data_path, rules_for, templates
from nbexact.assignment.interface import check_interface
from nbexact.assignment.settings import Settings, beside
from nbexact.assignment.votes.model import READINGS
from nbexact.cases.case import Case, Changes
from nbexact.cases.forms import read_form
from nbexact.cases.table_form import TableForm
from nbexact.cases.votes_suite import handout_form, read_case
from nbexact.check.lines import Shape
from nbexact.check.variants.catalogue import Catalogue
from nbexact.check.variants.mistakes import Form
from nbexact.check.variants.simulation import Simulator
from nbexact.check.variants.variant import Task, Variant
from nbexact.errors import InputError
from nbexact.files import StrPath
from nbexact.model.rules import Rules
from nbexact.model.template import Field, Template
from nbexact.runner.launch import Interface


def is_votes_handout(settings: Settings) -> bool:
    """Whether the file asks for just the handout's answers, and so keeps its cases."""
    of_the_program = {f"program.{key}" for key in ("name", "arguments", "driver", "forbidden")}
    is_votes = settings.get("assignment") == "votes"
    return is_votes and set(files.departures(settings)) <= of_the_program


class Assignment:
    def __init__(self, settings: Settings, given: Sequence[StrPath] = ()) -> None:
        """`given` is training and test data to take in place of the file's own."""
        check_interface(settings)
        self.settings, self.is_handout = settings, is_votes_handout(settings)
        self.given: Case | None = None
        """The case that those files make."""
        if self.is_handout:
            self.given = read_case(str(given[1]), *given) if given else None
            self.form = self.given.form if self.given else handout_form()
        else:
            own = [data_path(settings, key) for key in ("train", "test")]
            train, test = given or own
            self.form = form = read_form(settings, train, test)
            self.given = Case(str(test), "", form, form.training, form.test) if given else None
        self.classes = self.form.classes
        self.line, self.summary = templates(settings, self.classes)
        self.shape = Shape(self._parts(self.line), self._parts(self.summary), self.classes)
        self._check_true_classes()
        self.rules, *accepted = map(_hashable, rules_for(settings, self.classes))
        names = [*READINGS] if self.is_handout else ["the file's own"]
        names += [f"accept {number}" for number in range(1, len(accepted) + 1)]
        changes = [{}, *map(_reading, accepted, settings["accept"])]
        self.catalogue = Catalogue(self._task(), dict(zip(names, changes, strict=False)))
        program = settings["program"]
        driver = Path(beside(settings, program["driver"])) if program["driver"] else None
        self.interface = Interface(program["name"] or "", program["arguments"], driver)

    def _parts(self, template: Template) -> list[Any]:
        def plain(field: Field) -> tuple[str, str | None, str]:
            label = None if field.label is None else self.classes[field.label]
            return field.name, label, field.spec

        return [part if isinstance(part, str) else plain(part) for part in template.parts]

    def _check_true_classes(self) -> None:
        shape = self.shape
        needs_them = shape.has_score or any(slot.name == "actual" for slot in shape.line.slots)
        if needs_them and not self.form.test_has_class:
            problem = "the output needs the true classes; expected them in the test data"
            raise InputError(self.settings["path"], problem)
        if not (shape.has_label or shape.measured or shape.has_score):
            problem = "the output holds no answer; expected a field such as {class} in program.line"
            raise InputError(self.settings["path"], problem)

    def _task(self) -> Task:
        form, is_votes = self.form, self.settings.get("assignment") == "votes"
        task = Task(self.rules, frozenset(form.kinds), self.classes, width=len(form.kinds))
        if isinstance(form, TableForm):
            has_unknown = self.is_handout or form.has_unknown
            return task._replace(
                has_unknown=has_unknown, has_declared=form.has_declared, is_votes=is_votes
            )
        return task._replace(text=with_word_lists(self.settings)["text"])

    @property
    def readings(self) -> list[str]:
        return list(self.catalogue.readings)

    @cached_property
    def right(self) -> Mapping[str, Variant]:
        """The variant with no mistake, for each reading."""
        return {
            name: Variant((), name, self.catalogue.changes(form))
            for name, form in self.catalogue.readings.items()
        }

    def variants(self, size: int) -> Sequence[Variant]:
        return self.catalogue.variants(size)

    def advice(self, mistake: str, variant: Variant) -> str:
        return self.catalogue.advice(mistake, variant)

    def simulator(self, case: Case) -> Simulator:
        def learn(changes: Changes) -> Any:
            counts, examples = case.form.learn(case.training, changes)
            return counts, lambda records: examples(records).rows()

        return Simulator(self.classes, self.rules, learn)


def _hashable(rules: Rules) -> Rules:
    return rules if isinstance(rules.prior, str) else rules._replace(prior=frozendict(rules.prior))


def _reading(rules: Rules, written: Mapping[str, Any]) -> Form:
    """Return an [[accept]] table, with its classes spelt as the data has them."""
    values = {key: getattr(rules, key, value) for key, value in written.items()}
    return {key: tuple(own) if isinstance(own, list) else own for key, own in values.items()}
