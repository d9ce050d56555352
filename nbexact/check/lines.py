"""Read a program's output field by field, whatever its spacing. The students' kit holds this."""

import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from math import inf
from typing import Any, NamedTuple

from nbexact.check.compare import decimal_exponent
from nbexact.errors import quoted

_DECIMAL = re.compile(r"[-+]?(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([-+]?\d{1,9}))?", re.I | re.A)
_FRACTION = re.compile(r"(\d{1,400000})/(?=0*[1-9])(\d{1,400000})", re.A)
_NOT_FINITE = re.compile(r"[-+]?(nan(\(\w*\))?|na|inf|infinity)", re.I | re.A)
_UNSIGNED = r"(?>\d++\.?+\d*+|\.\d++)(?:e[-+]?\d++)?+|nan(?:\(\w*\))?|na|inf\w*"
NUMBER = rf"(?ai:\d++/\d++|[-+]?+(?:{_UNSIGNED}))"
_FORMAT = re.compile(r".*?(?:\.(\d+))?([feg%])")
CLASS_FIELDS, MEASURED_FIELDS = ("class", "actual"), ("probability", "log")

Line = Mapping[str, Any]
"""A line's values, by the keys of its fields. A class or a name is text; the rest are floats."""


class Slot(NamedTuple):
    """A field of the line or the summary, such as `{probability[spam]:.4f}`."""

    name: str
    label: str | None = None
    spec: str = ""

    @property
    def key(self) -> str:
        return self.name if self.label is None else f"{self.name}[{self.label}]"

    def unit(self, value: float) -> float:
        """Return a unit in the last place that the field's format prints."""
        if not (parts := _FORMAT.fullmatch(self.spec)):
            return 0
        places, kind = int(parts[1] or 6), parts[2]
        if kind == "f":
            return 10.0**-places
        if kind == "%":
            return 10.0 ** -(places + 2)
        if kind == "g":  # Its precision counts the first digit too.
            places = max(places, 1) - 1
        return 10.0 ** (decimal_exponent(value) - places)

    def write(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        if self.name in ("row", "correct", "total"):
            return format(int(value), self.spec)
        return format(value, self.spec) if self.spec else repr(value)


class Printed(NamedTuple):
    """What a program printed. There are either answers or a problem."""

    lines: Sequence[Line] = ()
    summary: Line = {}
    texts: Sequence[str] = ()
    """The lines and the summary as they were printed."""
    decimals: int = 0
    significant: int = 0
    problem: str = ""
    failure: str = "bad-format"
    """The kind of the problem."""
    met_zero: bool = False
    """Whether the program crashed on a logarithm of zero, or a division by it."""
    other_form: "Printed | None" = None
    """The answers, if they can be found in output that has the wrong form."""


class Digits:
    """The most decimal places, and significant digits, of the numbers that it has read."""

    def __init__(self) -> None:
        self.decimals = self.significant = 0

    def read(self, text: str, is_percentage: bool = False) -> float:
        value, decimals, significant = read_number(text) or (float("nan"), 0, 0)
        if is_percentage:
            value, decimals = value / 100, decimals + 2
        self.decimals = max(self.decimals, decimals)
        self.significant = max(self.significant, significant)
        return value


def read_number(text: str) -> tuple[float, int, int] | None:
    """Return the value of any ordinary spelling, its decimal places and its significant digits.

    >>> read_number("5.0E-1"), read_number("0.0125"), read_number("93%")
    ((0.5, 2, 2), (0.0125, 4, 3), None)
    """
    if found := _DECIMAL.fullmatch(text):
        whole, part, exponent = found.groups("")
        decimals = max(len(part) - int(exponent or 0), 0)
        significant = len((whole + part).lstrip("0"))
        return float(text), decimals, significant
    if found := _FRACTION.fullmatch(text):
        numerator, denominator = int(Decimal(found[1])), int(Decimal(found[2]))
        fits_a_float = numerator.bit_length() < denominator.bit_length() + 1000
        value = numerator / denominator if fits_a_float else inf
        return value, 400, 400  # A fraction is exact, so it hides no digit.
    if not _NOT_FINITE.fullmatch(text):
        return None
    return float(text if "inf" in text.lower() else "nan"), 0, 0


class Pattern:
    """One kind of line: literal text, and fields."""

    def __init__(self, parts: Iterable[str | Sequence[Any]], classes: Sequence[str]) -> None:
        self.parts = [part if isinstance(part, str) else Slot(*part) for part in parts]
        self.slots = [part for part in self.parts if isinstance(part, Slot)]
        self._classes = classes
        numbers = {name: read_number(name) for name in classes}
        self._by_value = {number[0]: name for name, number in numbers.items() if number}
        """A class that is a number may be printed as 1, +1 or 1.0."""
        literal = "".join(part if isinstance(part, str) else "x" for part in self.parts)
        self.height = len([line for line in literal.split("\n") if line.strip()])
        self._regex = re.compile("".join(map(self._regex_for, self.parts)))

    def _regex_for(self, part: str | Slot) -> str:
        if isinstance(part, str):
            return _literal_regex(part)
        if part.name in CLASS_FIELDS:
            longest_first = sorted(self._classes, key=len, reverse=True)
            spellings = list(map(re.escape, longest_first))
            if self._by_value:
                spellings.insert(0, NUMBER)
            return rf"\s*+({'|'.join(spellings)})"
        if part.name == "name":
            return r"\s*+(\S.{0,255}?)"
        if part.spec.endswith("%"):
            return rf"\s*+({NUMBER})\s*+%"
        return rf"\s*+({NUMBER})"

    def class_of(self, text: str) -> str | None:
        if text in self._classes:
            return text
        number = read_number(text)
        return self._by_value.get(number[0]) if number else None

    def read(self, text: str, digits: Digits) -> Line | None:
        if not (found := self._regex.fullmatch(text.strip())):
            return None
        line: dict[str, Any] = {}
        for slot, cell in zip(self.slots, found.groups(), strict=True):
            if slot.name in CLASS_FIELDS:
                line[slot.key] = self.class_of(cell)
            elif slot.name == "name":
                line[slot.key] = cell
            elif read_number(cell):
                reader = digits if slot.name in MEASURED_FIELDS else Digits()
                line[slot.key] = reader.read(cell, slot.spec.endswith("%"))
            else:
                return None
        return None if None in line.values() else line

    def write(self, line: Line) -> str:
        return "".join(p if isinstance(p, str) else p.write(line[p.key]) for p in self.parts)

    @property
    def example(self) -> str:
        values = {"probability": 0.75, "log": -12.5, "accuracy": 0.75, "percent": 75.0}
        samples = {**values, "name": "1.txt", **dict.fromkeys(CLASS_FIELDS, self._classes[0])}
        return self.write({slot.key: samples.get(slot.name, 1) for slot in self.slots})


def _literal_regex(text: str) -> str:
    """Match the words and marks of a text, with any spacing around them."""
    if not text:
        return ""
    words = [re.escape(word) for word in re.findall(r"\w+|\S", text)]
    if not words:
        return r"(?:\s++|$|^)"
    return r"\s*+".join(["", *words, ""])


class Shape:
    """The output that an assignment asks for: a line for each test row, and then a summary."""

    def __init__(self, line: Iterable[Any], summary: Iterable[Any], classes: Sequence[str]) -> None:
        self.line, self.summary = Pattern(line, classes), Pattern(summary, classes)
        self.classes = classes
        self.measured = [slot for slot in self.line.slots if slot.name in MEASURED_FIELDS]
        self.has_label = any(slot.name == "class" for slot in self.line.slots)
        self.has_score = any(slot.name != "total" for slot in self.summary.slots)

    def read(self, text: str, rows: int) -> Printed:
        """Blank lines are passed over."""
        filled = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
        patterns = [self.line] * rows if self.line.height else []
        if self.summary.height:
            patterns.append(self.summary)
        wanted = sum(pattern.height for pattern in patterns)
        lines, texts, digits, start = [], [], Digits(), 0
        for pattern in patterns:
            if not (own := filled[start : start + pattern.height]):
                break
            start += pattern.height
            texts.append("\n".join(line.rstrip() for _, line in own))
            if (line := pattern.read(texts[-1], digits)) is None:
                if len(filled) != wanted and self.summary.read(texts[-1], digits):
                    break  # The summary came early, so report the number of lines.
                found, example = quoted(texts[-1], 80), quoted(pattern.example, 120)
                return Printed(problem=f"line {own[0][0]} is {found}; expected one like {example}")
            lines.append(line)
        if len(filled) != wanted:
            return Printed(problem=self._wrong_length(len(filled), wanted))
        summary = lines.pop() if self.summary.height else {}
        return Printed(lines, summary, texts, digits.decimals, digits.significant)

    def _wrong_length(self, found: int, wanted: int) -> str:
        problem = f"the output has {_lines(found)}" if found else "it printed nothing"
        problem += f"; expected {_lines(wanted)}"
        if self.summary.height:
            problem += f", ending with one like {quoted(self.summary.example, 120)}"
        return problem


def _lines(count: int) -> str:
    return "1 line" if count == 1 else f"{count} lines"


def summary_of(correct: float, total: int) -> Line:
    share = correct / max(total, 1)
    return {"correct": correct, "total": total, "accuracy": share, "percent": 100 * share}
