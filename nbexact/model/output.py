"""How `votes` and `table` write their answers."""

import json
import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from nbexact.errors import printable
from nbexact.kernel.posterior import Posterior, decimal_text, nearest_decimal
from nbexact.model.classifier import Classifier, Row
from nbexact.model.explain import explain_row
from nbexact.model.logspace import LogPosterior

_FORMULA = re.compile(r"=.|[-+@].*[-+*/(|!]")


def fraction_text(value: Fraction) -> str:
    """Write n/d at any length. `str` refuses an integer beyond 4,300 digits; Decimal does not."""
    return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}".removesuffix("/1")


def class_text(name: str) -> str:
    """Write a class as a CSV cell that a spreadsheet will not run. -1 and +ve stay as they are."""
    text = printable(name)
    if _FORMULA.match(name):
        text = f"'{text}"
    if "," in text or '"' in text:
        return '"' + text.replace('"', '""') + '"'
    return text


class Style(NamedTuple):
    format: str = "float"
    digits: int | None = None
    arithmetic: str = "exact"
    explain: bool = False

    def number(self, posterior: Posterior | LogPosterior, index: int) -> str:
        if isinstance(posterior, Posterior) and self.format == "fraction":
            return fraction_text(posterior.fraction(index))
        if isinstance(posterior, Posterior) and self.digits:
            return posterior.digits(index, self.digits)
        return repr(posterior.double(index))

    def ratio(self, above: int, below: int) -> str:
        """Write a probability that is at hand as two integers."""
        if self.format == "fraction":
            return fraction_text(Fraction(above, below))
        if self.digits:
            return decimal_text(nearest_decimal(above, below, 0, self.digits), self.digits)
        return repr(above / below)

    def answer(self, classifier: Classifier, row: Row, every_class: bool = False) -> str:
        """Write one row's answer: the winning class, or a line for every class."""
        if self.explain:
            return explain_row(classifier, row, self.digits)
        is_exact = self.arithmetic == "exact"
        posterior = classifier.posterior(row) if is_exact else classifier.log_posterior(row)
        classes, winner = classifier.classes, classifier.choose(posterior.winners)
        ordered = sorted(range(len(classes)), key=classes.__getitem__)
        if self.format == "json":
            records = {classes[index]: self.record(posterior, index) for index in ordered}
            best = classes[winner]
            tie = len(posterior.winners) > 1
            return json.dumps({"class": best, **records[best], "tie": tie, "classes": records})
        return "\n".join(
            f"{class_text(classes[index])},{self.number(posterior, index)}"
            for index in (ordered if every_class else [winner])
        )

    def record(
        self, posterior: Posterior | LogPosterior, index: int, exact: bool = True
    ) -> dict[str, Any]:
        record: dict[str, Any] = {"probability": posterior.double(index)}
        if exact and isinstance(posterior, Posterior) and posterior.is_rational:
            record["exact"] = fraction_text(posterior.fraction(index))
        if self.digits:
            record["digits"] = self.number(posterior, index)
        return record

    def document(self, answers: Iterable[str]) -> str:
        """Put the rows' answers together."""
        if self.explain:
            return "\n".join(f"test row {n}\n{text}\n" for n, text in enumerate(answers, 1))
        if self.format == "json":
            return "[\n" + ",\n".join(answers) + "\n]\n"
        return "".join(f"{answer}\n" for answer in answers)
