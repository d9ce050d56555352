"""A line with fields, such as `{class} {probability:.6f}`, and how numbers are written."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from string import Formatter
from typing import Any, NamedTuple

from nbexact.errors import NbexactError
from nbexact.kernel.posterior import decimal_text, nearest_decimal, nearest_double

LINE_FIELDS = ("class", "actual", "row", "name", "probability", "probability[CLASS]", "log[CLASS]")
SUMMARY_FIELDS = ("correct", "total", "accuracy", "percent")
_TEXT_FIELDS = ("class", "actual", "name")
_WHOLE_FIELDS = ("row", "correct", "total")
_PADDING = r"(?P<align>.?[<>^])?"
_WIDTH = r"(?P<width>[1-9]\d{0,2})?"
_SIGN = r"(?P<sign>[-+ ]?)(?P<zeros>0?)"
_NUMBER_SPEC = re.compile(
    rf"{_PADDING}{_SIGN}{_WIDTH}(?:\.(?P<places>\d{{1,3}}))?(?P<kind>[feg%])|"
)
_TEXT_SPEC = re.compile(f"{_PADDING}{_WIDTH}[sd]?")
_WHOLE_SPEC = re.compile(f"{_PADDING}{_SIGN}{_WIDTH}d?")


class TemplateError(NbexactError):
    """Holds what was found, the words that it could be, and a description of any other."""


class Field(NamedTuple):
    name: str
    label: int | None
    """The class in brackets."""
    spec: str


class Template:
    def __init__(
        self,
        text: str,
        classes: Sequence[str],
        spelt: Callable[[str], str | None] = str,
        is_summary: bool = False,
    ) -> None:
        """`spelt` gives a class's name as `classes` has it."""
        self.parts: list[str | Field] = []
        names = SUMMARY_FIELDS if is_summary else LINE_FIELDS
        try:
            pieces = list(Formatter().parse(text))
        except ValueError:
            raise TemplateError(text, [], "braces in pairs, as in {class}") from None
        for literal, field, spec, conversion in pieces:
            self.parts.append(literal)
            if field is None:
                continue
            name, label = field, None
            if bracketed := re.fullmatch(r"(\w+)\[(.*)\]", field):
                name, label = bracketed[1], spelt(bracketed[2])
            form = f"{name}[CLASS]" if bracketed else name
            if conversion or form not in names:
                found = f"{{{field}!{conversion}}}" if conversion else f"{{{field}}}"
                raise TemplateError(found, [f"{{{known}}}" for known in names], "")
            if bracketed and label not in classes:
                raise TemplateError(bracketed[2], classes, "")
            pattern, wanted = _allowed_specs(name)
            if not pattern.fullmatch(spec or ""):
                raise TemplateError(f"{{{field}:{spec}}}", [], wanted)
            index = None if label is None else classes.index(label)
            self.parts.append(Field(name, index, spec or ""))

    @property
    def fields(self) -> list[Field]:
        return [part for part in self.parts if isinstance(part, Field)]


def _allowed_specs(name: str) -> tuple[re.Pattern[str], str]:
    """Return the pattern of what may follow a field's colon, and its description."""
    if name in _TEXT_FIELDS:
        return _TEXT_SPEC, "a width, as in {class:>8}"
    if name in _WHOLE_FIELDS:
        return _WHOLE_SPEC, "a width, as in {row:5d}"
    return _NUMBER_SPEC, "a format such as :.6f, :.3e, :.4g or :.1%"


class Exact(NamedTuple):
    """A number that has not been rounded yet."""

    rounded: Callable[[Callable[[int, int, int], Any]], Any]
    """Applies a function that rounds n/d · 2^e."""
    own_digits: Callable[[int], str] | None = None
    """For a number that may be too small to write out."""

    @staticmethod
    def of(value: Fraction | float) -> Exact:
        return Exact(lambda nearest: nearest(*value.as_integer_ratio(), 0))

    def digits(self, digits: int) -> str:
        if self.own_digits:
            return self.own_digits(digits)
        value = self.rounded(lambda n, d, e: nearest_decimal(n, d, e, digits))
        if 0 < value.adjusted() < digits:
            return f"{value:.{digits - 1 - value.adjusted()}f}"
        return ("-" if value < 0 else "") + decimal_text(value, digits)

    def text(self, spec: str = "", digits: int | None = None) -> str:
        """Write the number as Python would write a float, but rounded from its exact value."""
        if digits:
            return self.digits(digits)
        parts = _NUMBER_SPEC.fullmatch(spec)
        if not spec or not parts:
            return repr(self.rounded(nearest_double))
        body = self._body(parts["kind"], int(parts["places"] or 6))
        if not body.startswith("-"):
            body = parts["sign"].replace("-", "") + body
        if parts["zeros"] and not parts["align"]:
            return body.zfill(int(parts["width"] or 0))
        return format(body, f"{parts['align'] or '>'}{parts['width'] or ''}")

    def _body(self, kind: str, places: int) -> str:
        if kind == "f":
            return self._fixed(places, scale=10**places)
        if kind == "%":
            return self._fixed(places, scale=10 ** (places + 2)) + "%"
        return self._significant(kind, places)

    def _fixed(self, places: int, scale: int) -> str:
        """Round the number times `scale` to a whole one, and put a point before its last places."""
        negative, whole = self.rounded(
            lambda n, d, e: (n < 0, _nearest_whole(abs(n) * scale, d, e))
        )
        fixed = Decimal((negative, Decimal(whole).as_tuple().digits, -places))
        return f"{fixed:f}"

    def _significant(self, kind: str, places: int) -> str:
        """Write the format e or g."""
        figures = places + 1 if kind == "e" else max(places, 1)
        text = self.digits(figures)
        mantissa, _, tens = text.partition("e")
        value = Decimal(mantissa)
        exponent = int(tens or 0) + (value.adjusted() if value else 0)
        if kind == "g" and -4 <= exponent < figures:
            return _without_zeros(f"{Decimal(text):f}")
        leading = "".join(map(str, value.as_tuple().digits)).ljust(figures, "0")
        sign = "-" if value < 0 else ""
        mantissa = f"{sign}{leading[0]}.{leading[1:]}".rstrip(".")
        if kind == "g":
            mantissa = _without_zeros(mantissa)
        return f"{mantissa}e{exponent:+03}"


def _without_zeros(text: str) -> str:
    return text.rstrip("0").rstrip(".") if "." in text else text


def _nearest_whole(above: int, below: int, exponent: int) -> int:
    """A halfway case goes to the even one. A tiny value is not written out."""
    if above.bit_length() - below.bit_length() + exponent < -2:
        return 0
    return round(Fraction(above << max(exponent, 0), below << max(-exponent, 0)))
