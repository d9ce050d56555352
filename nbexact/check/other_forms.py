"""Find the answers in output that has the wrong form, to name that mistake. The kit holds this."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from nbexact.check.lines import CLASS_FIELDS, Digits, Line, Printed, Shape

_NUMBER = r"(?:0,\d++(?![\d.])|-?\d*+\.?\d++|-?\d++|-inf)(?:e[-+]?\d{1,4})?"
LONGEST_LINE = 2000
"""Of a line that is searched."""
PIECES_A_ROW = 10
"""Output with more lines or words than this is not searched."""


def read_any_form(shape: Shape, text: str, rows: int) -> Printed | None:
    """Return the answers, if some way of reading the text finds one for each test row."""
    lines = [line[:LONGEST_LINE] for line in text.splitlines() if line.strip()]
    if not shape.line.height:
        return _summary_alone(shape, lines)
    names = _spellings(shape.classes)
    by_index = {str(index): name for index, name in enumerate(shape.classes)}
    before_a_class = f"(?i)(?={'|'.join(map(re.escape, shape.classes))})"
    ways = (
        [line for line in lines if shape.line.read(line, Digits())],
        lines,
        lines[:-1],
        lines[1:],
        re.split(before_a_class, text),
        re.split(r"[][,\s]+", text),
    )
    most_pieces = PIECES_A_ROW * (rows + 10)
    short_ways = [pieces for pieces in ways if len(pieces) <= most_pieces]
    for spellings in (names, by_index | names):
        finder = _Finder(shape, spellings)
        for pieces in short_ways:
            digits = Digits()
            found = [line for piece in pieces if (line := finder.answer(piece, digits))]
            if len(found) == rows:
                return Printed(found, {}, (), digits.decimals, digits.significant)
    return None


def on_the_other_scale(printed: Printed) -> Printed | None:
    """Return the output that was meant, if it has a share for a percentage or the reverse."""
    summary = printed.summary
    if 0 < summary.get("percent", 0) <= 1:
        return printed._replace(summary={**summary, "percent": 100 * summary["percent"]})
    if summary.get("accuracy", 0) > 1:
        return printed._replace(summary={**summary, "accuracy": summary["accuracy"] / 100})
    return None


def _spellings(classes: Sequence[str]) -> dict[str, str]:
    """A class may have a capital or an ending, or be cut short."""
    meanings: dict[str, set[str]] = {}
    for name in classes:
        word = name.casefold()
        forms = [word[:1], word[:3], f"{word}s", f"{word}ic"] if word.isalpha() else []
        for form in forms:
            meanings.setdefault(form, set()).add(name)
    plain = {form: names.pop() for form, names in meanings.items() if len(names) == 1}
    return plain | {name.casefold(): name for name in classes}


class _Finder:
    def __init__(self, shape: Shape, spellings: Mapping[str, str]) -> None:
        self._shape, self._spellings = shape, spellings
        words = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
        a_class = rf"(?<![\w.'-]\w)(?<![\w.-])({words})(?:\.0?)?(?![\w%]|\.\d)"
        self._token = re.compile(rf"(?i){a_class}|(?<![\w.])({_NUMBER})( *%)?")
        self._class_slots = [slot for slot in shape.line.slots if slot.name in CLASS_FIELDS]

    def answer(self, text: str, digits: Digits) -> Line | None:
        """Take the last classes and the last numbers, since a row's number comes first."""
        tokens = self._token.findall(text[:LONGEST_LINE])
        labels = [self._spellings.get(word.casefold()) for word, _, _ in tokens if word]
        numbers = [(number, sign) for _, number, sign in tokens if number]
        measured = self._shape.measured
        not_whole = [(number, sign) for number, sign in numbers if not number.isdigit()]
        if len(not_whole) >= len(measured):
            numbers = not_whole
        if len(numbers) < len(measured):
            return None
        texts = dict(zip(measured, numbers[len(numbers) - len(measured) :], strict=True))
        after_class = {
            self._spellings.get(word.casefold()): (number, sign)
            for (word, _, _), (_, number, sign) in pairwise(tokens)
            if word and number
        }
        if len(measured) > 1 and all(slot.label in after_class for slot in measured):
            texts = {slot: after_class[slot.label] for slot in measured}
            labels = labels[: -len(measured)]
        line: dict[str, Any] = {}
        if self._shape.has_label:
            place = self._place_of_prediction(labels)
            if place is None:
                return None
            line["class"] = labels[place]
        for slot, (number, sign) in texts.items():
            line[slot.key] = digits.read(number.replace(",", "."), bool(sign))
        return line

    def _place_of_prediction(self, labels: Sequence[str | None]) -> int | None:
        """Return which of the classes on a line is the predicted one, if that can be told."""
        fields = [slot.name for slot in self._class_slots]
        if len(fields) > 1 and len(labels) >= len(fields):
            return len(labels) - len(fields) + fields.index("class")
        row_number_may_be_a_class = labels and self._shape.line.class_of("1")
        if len(set(labels)) == 1 or row_number_may_be_a_class:
            return len(labels) - 1
        return None


def _summary_alone(shape: Shape, lines: Sequence[str]) -> Printed | None:
    numbers = re.findall(rf"(?<![\w.])({_NUMBER})( *%)?", "\n".join(lines[-3:]))
    if not numbers:
        return None
    number, sign = numbers[-1]
    value = Digits().read(number.replace(",", "."))
    share = value / 100 if sign or value > 1 else value
    if number.isdigit() and any(slot.name == "correct" for slot in shape.summary.slots):
        return Printed(summary={"correct": value})
    return Printed(summary={"accuracy": share, "percent": 100 * share})
