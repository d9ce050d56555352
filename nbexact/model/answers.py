"""The answers for all the rows, and the lines that a right program prints."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from itertools import repeat
from math import isfinite
from typing import Any

from nbexact.errors import InputError, NotFromCountsError, UndefinedError, printable, quoted
from nbexact.kernel.joint import Joint
from nbexact.kernel.posterior import Posterior
from nbexact.model.classifier import Classifier
from nbexact.model.examples import Cells, Documents, Examples
from nbexact.model.logspace import LogPosterior
from nbexact.model.template import Exact, Field, Template

MANY_FACTORS = 40_000
"""The kernel does this many in about the time that it takes to load numpy."""
_DOUBLE_SLACK = 2.0**-50


class Answers:
    def __init__(
        self, classifier: Classifier, examples: Examples, arithmetic: str = "exact", hint: str = ""
    ) -> None:
        """`hint` says what to do about a zero count that leaves a row with no answer."""
        self.classifier, self.examples, self._hint = classifier, examples, hint
        self.rows = range(len(examples.places))
        self.is_exact = arithmetic == "exact"
        self._solve: Any = classifier.posterior if self.is_exact else classifier.log_posterior
        if all(isinstance(column, Cells) for column in examples.columns):
            self._solve = lru_cache(1 << 16)(self._solve)  # Rows of categories often repeat.
        self.posterior = lru_cache(1 << 12)(self._posterior)

    @contextmanager
    def answering(self, row: int) -> Iterator[None]:
        """Say where a row is, and what to do, if the rules have no answer for it."""
        try:
            yield
        except NotFromCountsError as error:
            path, line = self.examples.places[row]
            raise InputError(path, str(error), line) from None
        except UndefinedError as error:
            reasons = self.unseen(row)
            cause = f" ({reasons[0]})" if reasons else ""
            path, line = self.examples.places[row]
            rules = self.classifier.rules
            hint = self._hint if not rules.alpha or rules.unseen == "error" else ""
            raise InputError(path, f"{error}{cause}{hint}", line) from None

    def unseen(self, row: int) -> list[str]:
        reasons = []
        for feature, column in zip(self.classifier.features, self.examples.columns, strict=True):
            name = quoted(feature.column.name)
            if isinstance(column, Documents):
                words = (word for word in column.tokens[row] if word not in feature.vocabulary)
                reasons += [f"{quoted(word)} is not in the vocabulary" for word in words]
            elif isinstance(column, Cells):
                value = column.value(row)
                if value is not None and value not in feature.vocabulary:
                    reasons.append(f"{name} is never {quoted(value)} in training")
        return reasons

    def _posterior(self, row: int) -> Any:
        with self.answering(row):
            return self._solve(tuple(self.examples.row(row)))

    def joints(self, row: int) -> list[Joint]:
        values = self.examples.row(row)
        with self.answering(row):
            densities = self.classifier.densities(values)
            return [Joint(score, densities) for score in self.classifier.scores(values)]

    @cached_property
    def _decided(self) -> Any:
        """What bounds on floats decide, if the rows are many enough to be worth it."""
        is_many = self.examples.has_at_least(MANY_FACTORS / len(self.classifier.classes))
        if not (self.is_exact and self.rows and is_many):
            return None
        from nbexact.model.bulk import decide

        return decide(self.classifier, self.examples)

    @cached_property
    def winners(self) -> list[int]:
        known = self._decided.labels if self._decided else repeat(-1)  # -1 is undecided.
        choose = self.classifier.choose
        return [
            label if label >= 0 else choose(self.posterior(row).winners)
            for row, label in zip(self.rows, known, strict=False)
        ]

    def probability(self, row: int, label: int) -> Exact:
        posterior: Posterior | LogPosterior = self.posterior(row)
        if isinstance(posterior, LogPosterior):
            return Exact.of(posterior.double(label))
        return Exact(partial(posterior.rounded, label), partial(posterior.digits, label))

    def probabilities(
        self, labels: Sequence[int], spec: str = "", digits: int | None = None
    ) -> list[str]:
        """Write one class's probability for each row."""
        if digits or not self._decided:
            return [self.probability(*pair).text(spec, digits) for pair in enumerate(labels)]
        doubles = self._decided.probabilities(labels)
        write = partial(_from_double, spec=spec) if spec else repr
        texts = map(write, doubles)  # A row that the bounds leave undecided has NaN.
        return [
            text if text != "nan" else self.probability(row, labels[row]).text(spec)
            for row, text in enumerate(texts)
        ]

    def log(self, row: int, label: int, spec: str, digits: int | None) -> str:
        if not self.is_exact:
            value = self.posterior(row).logs[label]
            return Exact.of(value).text(spec) if isfinite(value) else "-inf"
        joint = self._last_joints(row)[label]
        return "-inf" if joint.is_zero else Exact(joint.log).text(spec, digits)

    @cached_property
    def _last_joints(self) -> Any:
        return lru_cache(1 << 12)(self.joints)

    @property
    def has_truth(self) -> bool:
        return bool(self.examples.actual) and None not in self.examples.actual

    def truth(self) -> Sequence[str]:
        actual: Any = self.examples.actual
        if self.rows and not self.has_truth:
            path, line = self.examples.places[actual.index(None) if actual else 0]
            raise InputError(
                path, "no class; expected one, since the output needs the true classes", line
            )
        if actual and not set(actual) & set(self.classifier.classes):
            path, line = self.examples.places[0]
            problem = f"the class is {quoted(actual[0])}; expected a class of the training data"
            raise InputError(path, problem, line)
        return list(actual)

    @property
    def correct(self) -> int:
        classes = self.classifier.classes
        return sum(
            classes[own] == true for own, true in zip(self.winners, self.truth(), strict=True)
        )

    def lines(self, line: Template, summary: Template, digits: int | None = None) -> str:
        """Return what a right program prints."""
        text = ""
        if line.parts:
            columns = [
                repeat(p) if isinstance(p, str) else self._column(p, digits) for p in line.parts
            ]
            line_ends = ["\n"] * len(self.rows)
            text = "".join(map("".join, zip(*columns, line_ends, strict=False)))
        if summary.parts:
            parts = (p if isinstance(p, str) else self._total(p, digits) for p in summary.parts)
            text += "".join(parts) + "\n"
        return text

    def _column(self, field: Field, digits: int | None) -> Sequence[str]:
        name, label, spec = field
        if name == "probability":
            labels = self.winners if label is None else [label] * len(self.rows)
            return self.probabilities(labels, spec, digits)
        if name == "log" and label is not None:
            return [self.log(row, label, spec, digits) for row in self.rows]
        if name == "row":
            return [format(row + 1, spec) for row in self.rows]
        if name == "class":
            texts: Sequence[str] = list(map(self.classifier.classes.__getitem__, self.winners))
        elif name == "actual":
            texts = self.truth()
        else:
            texts = [os.path.basename(str(path)) for path, _ in self.examples.places]
        if spec.endswith("d"):  # As for a class that is a number, which stands to the right.
            spec = spec.removesuffix("d")
            if not any(mark in spec for mark in "<>^"):
                spec = f">{spec}"
        shown = {text: format(printable(text), spec) for text in set(texts)}
        return list(map(shown.__getitem__, texts))

    def _total(self, field: Field, digits: int | None) -> str:
        if field.name == "correct":
            return format(self.correct, field.spec)
        if field.name == "total":
            return format(len(self.rows), field.spec)
        if not self.rows:
            raise UndefinedError("there are no test rows, so there is no accuracy")
        share = Fraction(self.correct, len(self.rows))
        return Exact.of(100 * share if field.name == "percent" else share).text(field.spec, digits)


def _from_double(nearest: float, spec: str) -> str:
    """Write a probability from its nearest double, or give "nan" if that does not decide it.

    The slack covers that rounding, and the product by 100 for a percentage. Rounding is monotonic.
    """
    low = format(nearest * (1 - _DOUBLE_SLACK), spec)
    has_digits = nearest > 1e-300 or (nearest >= 0 and low == format(1e-300, spec))
    high = format(nearest * (1 + _DOUBLE_SLACK), spec)
    return low if has_digits and low == high else "nan"
