"""The columns of a large, plain file, kept as bytes. They give what `Texts` gives, but sooner."""

from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cached_property
from typing import Any

import numpy as np

from nbexact.assignment.classes import key_of
from nbexact.assignment.column_cells import Groups, Refuse, Texts
from nbexact.assignment.numbers import NUMBER
from nbexact.fast.pairs import Array
from nbexact.fast.sums import class_moments
from nbexact.model.examples import Numbers

_LONGEST_CELL = 64
_MOST_DIGITS = 18
"""An int64 holds any integer of this length."""
_MOST_CELLS = 1 << 24
_BLOCK_BYTES = 1 << 20
_MASKS = np.array([2 ** (8 * size) - 1 for size in range(9)], "<u8")
_LINE_FEED, _ZERO, _POINT, _MINUS = b"\n0.-"


def plain_columns(body: bytes, separator: str, width: int) -> list[Texts] | None:
    """Return None unless each line is that many short, unquoted cells of ASCII, not all blank."""
    body = body.replace(b"\r\n", b"\n") if b"\r" in body else body
    if not body.isascii() or any(mark in body for mark in b"\"'\r\0"):
        return None
    blocks, start = [], 0
    while start < len(body):
        end = body.find(b"\n", start + _BLOCK_BYTES) + 1 or len(body)
        lines = body[start:end] if end < len(body) else body[start:].rstrip(b"\n") + b"\n"
        if (block := _split(lines, separator, width)) is None:
            return None
        blocks.append(block)
        start = end
    return [_Bytes(np.concatenate(parts)) for parts in zip(*blocks, strict=True)]


def _split(lines: bytes, separator: str, width: int) -> list[Array] | None:
    """Return each column's cells, padded with zeros to a multiple of eight bytes."""
    content = np.frombuffer(lines + bytes(_LONGEST_CELL), np.uint8)
    is_line_end, is_separator = content == _LINE_FEED, content == ord(separator)
    ends = np.flatnonzero(is_line_end | is_separator)
    line_ends = ends[width - 1 :: width]
    if len(ends) != width * np.count_nonzero(is_line_end) or not is_line_end[line_ends].all():
        return None
    starts = np.append(0, ends[:-1] + 1)
    lengths = ends - starts
    is_filled = np.logical_or.reduceat((content > ord(" ")) & ~is_separator, starts[::width])
    has_gaps = separator == " " and not lengths.all()
    if lengths.max() > _LONGEST_CELL or has_gaps or not is_filled.all():
        return None
    words = np.ndarray(len(content) - 7, "<u8", content, strides=(1,))  # One starts at each byte.
    columns = []
    for first, size in zip(starts.reshape(-1, width).T, lengths.reshape(-1, width).T, strict=True):
        offsets = range(0, max(int(size.max()), 1), 8)
        parts = [words[first + n] & _MASKS.take(size - n, mode="clip") for n in offsets]
        columns.append(np.stack(parts, axis=1).view(f"S{8 * len(parts)}").ravel())
    return columns


class _Bytes(Texts):
    def __getitem__(self, row: Any) -> Any:
        return self._cells[row].decode()

    def __iter__(self) -> Iterator[str]:
        return map(bytes.decode, self._cells)

    @cached_property
    def coded(self) -> tuple[Sequence[int], list[str]]:
        keys = self._cells.view(np.uint64) if self._cells.itemsize == 8 else self._cells
        ordered = np.sort(keys)
        different = ordered[np.append(True, ordered[1:] != ordered[:-1])]
        places = np.searchsorted(different, keys)
        firsts = np.full(len(different), len(keys))
        np.minimum.at(firsts, places, np.arange(len(keys)))
        order = np.argsort(firsts)
        codes: Any = np.argsort(order).astype(np.int32).take(places)
        return codes, [self[row] for row in firsts[order].tolist()]

    def counts(self, groups: Groups) -> Sequence[Mapping[int, int]]:
        (codes, texts), classes = self.coded, len(groups.sizes)
        if classes * len(texts) > _MOST_CELLS:
            return super().counts(groups)
        counts = np.bincount(_labels(groups) * len(texts) + codes, minlength=classes * len(texts))
        return [dict(enumerate(own)) for own in counts.reshape(classes, -1).tolist()]

    def numbers(self, unknown: Set[str], refuse: Refuse) -> Numbers:
        """Read cells such as -12.5 digit by digit. Leave a column with other numbers to `Texts`."""
        if any(map(NUMBER.fullmatch, unknown)):
            return super().numbers(unknown, refuse)
        characters = np.ascontiguousarray(self._cells.view(np.uint8).reshape(len(self), -1).T)
        lengths = (characters != 0).sum(axis=0, dtype=np.int8)
        values = characters - np.uint8(_ZERO)
        is_digit, is_point, is_negative = values < 10, characters == _POINT, characters[0] == _MINUS
        digits, points = is_digit.sum(axis=0, dtype=np.int8), is_point.sum(axis=0, dtype=np.int8)
        is_number = (digits > 0) & (points <= 1) & (digits + points + is_negative == lengths)
        gaps = np.flatnonzero(~is_number).tolist()
        places, has_point = np.zeros(len(self), np.int8), np.zeros(len(self), bool)
        for own_digits, own_points in zip(is_digit, is_point, strict=True):
            has_point |= own_points
            places += own_digits & has_point & is_number
        most = int(places.max())
        is_short = int(((digits - places) * is_number).max()) + most <= _MOST_DIGITS
        if not is_short or not set(map(key_of, {self[row] for row in gaps})) <= unknown:
            return super().numbers(unknown, refuse)
        integers: Any = np.zeros(len(self), np.int64)
        for own_values, own_digits in zip(values * is_digit, is_digit, strict=True):
            integers *= own_digits * np.uint8(9) + np.uint8(1)  # 10 at a digit, and 1 elsewhere.
            integers += own_values
        integers *= (10 ** np.arange(most, -1, -1, dtype=np.int64)).take(places)
        signs = 1 - 2 * is_negative.astype(np.int8)
        integers *= signs * is_number  # A gap holds 0.
        return Numbers(integers, 10**most, set(gaps))

    def _integer_sums(self, numbers: Numbers, groups: Groups) -> list[tuple[int, int]]:
        if not isinstance(numbers.integers, np.ndarray):
            return super()._integer_sums(numbers, groups)
        sums = class_moments(numbers.integers[:, None], _labels(groups), None, len(groups.sizes))
        return list(zip(*(tally.ratio()[0].ravel() for tally in sums), strict=True))


def _labels(groups: Groups) -> Array:
    groups.labels = np.asarray(groups.labels)
    return groups.labels
