"""Columns of decimal text, read exactly."""

import re
from collections.abc import Callable, Collection, Container, Sequence
from decimal import MAX_PREC, Context, Decimal, localcontext
from itertools import repeat
from operator import mul

from nbexact.errors import quoted
from nbexact.model.examples import Numbers

MAX_PLACES = 400
MOST_CODES = 5
"""Up to this many different whole numbers in a column may be codes for categories."""
NUMBER = re.compile(r"[-+]?(\d{1,400}\.?\d{0,400}|\.\d{1,400})([eE][-+]?\d{1,3})?", re.ASCII)
_PLAIN = re.compile(r"[-+.\d\n]*", re.ASCII)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def with_point(text: str) -> str:
    return text.strip().replace(",", ".").replace("−", "-")


def read_numbers(
    cells: Sequence[str], unknown: Container[str], refuse: Callable[[int, str], Exception]
) -> Numbers:
    """A cell that is in `unknown` is a gap. `refuse` makes the error for a row."""
    gaps: set[int] = set()
    if unknown:
        gaps = {row for row, cell in enumerate(cells) if cell in unknown}
        cells = ["0" if cell in unknown else cell for cell in cells]
    integers, places = _short_decimals(cells) or _any_decimals(cells, refuse)
    return Numbers(integers, 10**places, gaps)


def _short_decimals(cells: Sequence[str]) -> tuple[list[int], int] | None:
    """Take the quick way through doubles, if that is exact.

    10^places is a double, so each product is within 2u of an integer below 10^15, and rounds to it.
    """
    text = "\n".join(cells)
    if not _PLAIN.fullmatch(text):
        return None
    places = 0
    while longer := re.search(rf"\.\d{{{places + 1},}}", text):
        places = len(longer[0]) - 1
    try:
        floats = list(map(float, cells))
    except ValueError:
        return None
    largest = max(max(floats, default=0), -min(floats, default=0))
    if places > 15 or largest * 10**places > 9e14:
        return None
    return list(map(float.__round__, map(mul, floats, repeat(float(10**places))))), places


def _any_decimals(
    cells: Sequence[str], refuse: Callable[[int, str], Exception]
) -> tuple[list[int], int]:
    text = "\0".join(cells)
    if "," in text:
        _check_commas(cells, refuse)
    texts = list(map(str.strip, with_point(text).split("\0")))
    if not all(map(NUMBER.fullmatch, texts)):
        row = next(row for row, text in enumerate(texts) if not NUMBER.fullmatch(text))
        raise refuse(row, f"{quoted(cells[row].strip())}; expected a number")
    numbers = list(map(Decimal, texts))
    with localcontext(Context(MAX_PREC)) as exact:  # An exact sum keeps its terms' most places.
        places = -int(sum(numbers, Decimal(0)).as_tuple().exponent)
    if places > MAX_PLACES or max(map(Decimal.adjusted, numbers)) > 300:
        row = max(range(len(numbers)), key=lambda row: abs(numbers[row].adjusted()))
        raise refuse(row, f"{quoted(texts[row])}; expected under 1e301, to {MAX_PLACES} places")
    return list(map(int, map(exact.scaleb, numbers, repeat(places)))), places


def _check_commas(cells: Sequence[str], refuse: Callable[[int, str], Exception]) -> None:
    """A comma is a decimal mark only if the column shows that it cannot group thousands."""
    rows = [row for row, cell in enumerate(cells) if "," in cell]
    has_points = any("." in cell for cell in cells)
    if has_points or all(_THOUSANDS.fullmatch(cells[row].strip()) for row in rows):
        problem = "whose comma may group thousands; expected numbers with only a decimal point"
        raise refuse(rows[0], f"{quoted(cells[rows[0]].strip())}, {problem}")


def non_numbers(values: Collection[str]) -> list[str]:
    return [value for value in values if not NUMBER.fullmatch(with_point(value))]


def has_fraction(values: Collection[str]) -> bool:
    numbers = map(Decimal, filter(NUMBER.fullmatch, map(with_point, values)))
    return any(number != number.to_integral_value() for number in numbers)


def are_measurements(values: Collection[str]) -> bool:
    """Whether these different values are numbers, and either many or not all whole.

    A marker or two among them, such as NaN, does not make them labels.
    """
    others = len(non_numbers(values))
    numbers = len(values) - others
    return others <= min(2, numbers // 3) and (numbers > MOST_CODES or has_fraction(values))
