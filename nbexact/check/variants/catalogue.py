"""The variants of a task with no mistake, one or two, under each reading."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import combinations, product
from typing import Any

from nbexact.cases.case import Changes
from nbexact.check.variants.advice import advice
from nbexact.check.variants.mistakes import MISTAKES, Form, Mistake
from nbexact.check.variants.variant import Same, Task, Variant

OWN_READING: Mapping[str, Form] = {"own": {}}
_UNSET = object()


class Catalogue:
    def __init__(
        self,
        task: Task,
        readings: Mapping[str, Form] = OWN_READING,
        mistakes: Mapping[str, Mistake] = MISTAKES,
    ) -> None:
        self.task, self.readings, self._mistakes = task, readings, mistakes
        self.settings = task.settings
        if task.text:
            [self.settings["kind"]] = task.kinds
        self._taken = {self.changes(form) for form in ({}, *readings.values())}
        applying = {
            name: mistake
            for name, mistake in mistakes.items()
            if not mistake.kinds or task.has(*mistake.kinds)
        }
        self.forms = self._take_new({name: own.forms(task) for name, own in applying.items()})
        """Those that change something, for each mistake that has any."""
        self._rare = self._take_new({name: own.rare(task) for name, own in applying.items()})
        self._variants: dict[int, list[Variant]] = {}

    def _take_new(self, forms: Mapping[str, Iterable[Form]]) -> dict[str, list[Form]]:
        """Keep the forms whose changes no reading and no earlier mistake has."""
        new: dict[str, list[Form]] = {}
        for name, own in forms.items():
            for form in own:
                if (changes := self.changes(form)) not in self._taken:
                    self._taken.add(changes)
                    new.setdefault(name, []).append(form)
        return new

    def changes(self, form: Form) -> Changes:
        """Return a form without the keys that it leaves as the file has them."""
        return frozendict({k: v for k, v in form.items() if v != self.settings.get(k, _UNSET)})

    @cached_property
    def usual_variants(self) -> list[Variant]:
        """Those with one mistake, in a form that is not rare."""
        return self._combined(self.forms, 1)

    def variants(self, size: int) -> list[Variant]:
        if size not in self._variants:
            if size == 1:
                self._variants[size] = self.usual_variants + self._combined(self._rare, 1)
            else:
                self._variants[size] = self._combined(self.forms, size)
        return self._variants[size]

    def _combined(self, known: Mapping[str, list[Form]], size: int) -> list[Variant]:
        variants: dict[tuple[object, Changes], Variant] = {}
        for names in combinations(known, size):
            for forms in product(*(known[name] for name in names)):
                together = {key: value for form in forms for key, value in form.items()}
                if len(together) < sum(map(len, forms)):
                    continue  # Both change the same thing, so one would hide the other.
                for reading, own in self.readings.items():
                    changes = self.changes({**own, **together})
                    variants.setdefault((names, changes), Variant(names, reading, changes))
        return list(variants.values())

    def advice(self, name: str, variant: Variant) -> str:
        task, mistake = self.task, self._mistakes[name]
        right: dict[str, Any] = {**task._asdict(), **self.settings}
        theirs = {
            key: right[value.key] if isinstance(value, Same) else value
            for key, value in variant.changes.items()
        }
        return advice(mistake.does, mistake.topic, right, right | theirs)
