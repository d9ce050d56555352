"""An assignment file: its keys, their values and their defaults. `rubric` reads the points."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from nbexact.errors import InputError, quoted
from nbexact.files import StrPath, read_text
from nbexact.model.rules import WORDS, Rules

FORMAT = 1
BUILT_IN = ("votes", "reviews")
MAX_FILE_CHARACTERS = 1_000_000
RUBRIC_KEYS = (
    *("tolerance", "readme_penalty", "dictionary"),
    *("points", "limits", "late", "manual", "python", "deductions"),
)
_NUMBER = r"\d{1,400}/0*[1-9]\d{0,400}|(\d{1,400}\.?\d{0,400}|\.\d{1,400})([eE][-+]?\d{1,3})?"

Settings = dict[str, Any]
"""A file's tables, with every key of KEYS filled in.

"path" is the file itself, "stated" holds the [model] keys that it gives, and "moved" says where
the files that it names are, if they have been copied elsewhere.
"""


class Setting(NamedTuple):
    default: Any
    words: tuple[str, ...] = ()
    """The fixed words that the value may be."""
    read: Callable[[Any], Any] = lambda value: None
    """Converts a valid value that is not one of the words, and returns None for an invalid one."""
    other: str = ""
    """Describes what `read` accepts, for a message."""


def _number(value: Any) -> Fraction | int | None:
    if type(value) not in (int, Decimal, str) or not re.fullmatch(_NUMBER, str(value).strip()):
        return None
    number = Fraction(str(value))
    return number.numerator if number.denominator == 1 else number


def _share(value: Any) -> Fraction | int | None:
    number = _number(value)
    return None if number is None or number > 1 else number


def _whole(value: Any) -> int | None:
    return value if type(value) is int and value > 0 else None


def _text(value: Any) -> str | None:
    """A name or a category may be written as a number."""
    return str(value) if type(value) in (str, int, Decimal) and "\0" not in str(value) else None


def _column(value: Any) -> str | int | None:
    return value if type(value) in (str, int) and value else None


def _list_of(read: Callable[[Any], Any]) -> Callable[[Any], list[Any] | None]:
    def read_list(value: Any) -> list[Any] | None:
        if not isinstance(value, list):
            return None
        items = [read(item) for item in value]
        return None if None in items else items

    return read_list


def _table_of(read: Callable[[Any], Any]) -> Callable[[Any], dict[str, Any] | None]:
    def read_table(value: Any) -> dict[str, Any] | None:
        if not isinstance(value, dict) or not value:
            return None
        items = {key: read(item) for key, item in value.items()}
        return None if None in items.values() else items

    return read_table


_texts = _list_of(_text)


def _flag(default: bool | None) -> Setting:
    return Setting(
        default, (), lambda v: v if isinstance(v, bool) else None, "true or false, unquoted"
    )


def _choice(*words: str) -> Setting:
    return Setting(words[0], words)


_BESIDES_WORDS = {
    "zero": (_share, "a number from 0 to 1"),
    "prior": (_table_of(_number), "a table of numbers"),
    "tie": (_text, "a class's name"),
}


def _rule(name: str) -> Setting:
    """Return the key for a field of Rules."""
    default = Rules._field_defaults[name]
    if name in _BESIDES_WORDS:
        read, other = _BESIDES_WORDS[name]
        return Setting(default, WORDS[name], read, other)
    if name in WORDS:
        return Setting(default, WORDS[name])
    if isinstance(default, bool):
        return _flag(default)
    return Setting(default, (), _number, "a number of 0 or more")


_FILE = Setting(None, (), lambda value: _text(value) or None, "a file name in quotes")
_COLUMNS = Setting([], (), _list_of(_column), "a list of columns' names or numbers")
_COUNT = Setting(1, (), _whole, "a whole number of 1 or more")
_TEXTS = "a list of texts in quotes"

KEYS: dict[str, dict[str, Setting]] = {
    "data": {
        "layout": _choice("table", "folders", "lines", "counts"),
        "train": _FILE,
        "test": _FILE,
        "header": _flag(True),
        "class": Setting(-1, (), _column, "a column's name, or its number from 1"),
        "test_has_class": _flag(None),
        "classes": Setting(None, (), lambda value: _texts(value) or None, _TEXTS),
        "categories": Setting(
            None, (), lambda v: _texts(v) or _table_of(_texts)(v), f"{_TEXTS}, or a table of them"
        ),
        "features": _COUNT._replace(default=None),
        "ignore": _COLUMNS,
        "unknown": Setting(["?", "NA", "N/A", ""], (), _texts, _TEXTS),
    },
    "model": {
        "kind": _choice("categorical", "multinomial", "bernoulli", "gaussian"),
        "gaussian": _COLUMNS,
        "categorical": _COLUMNS,
        **{name: _rule(name) for name in Rules._fields},
    },
    "text": {
        "lowercase": _flag(False),
        "tokens": _choice("whitespace", "words"),
        "aliases": Setting({}, (), _table_of(_text), 'a table such as {loved = "love"}'),
        "stop_words": _FILE,
        "stem": _flag(False),
        "min_count": _COUNT,
        "min_documents": _COUNT,
        "vocabulary": Setting(
            "all", ("all",), lambda v: _text(v) or _texts(v) or None, '"top:K", a file or a list'
        ),
        "clip": _flag(False),
    },
    "program": {
        "name": _FILE,
        "arguments": Setting(["{train}", "{test}"], (), _texts, _TEXTS),
        "driver": _FILE,
        "line": Setting("{class},{probability}", (), _text, "text in quotes"),
        "summary": Setting("", (), _text, "text in quotes"),
        "forbidden": Setting(None, (), _texts, _TEXTS),
    },
}


def built_in_text(name: str) -> str:
    return read_text(os.path.join(os.path.dirname(__file__), "builtin", f"{name}.toml"))


@cache
def built_in(name: str) -> Settings:
    """Return a built-in assignment, or what others start from, which is called "blank"."""
    defaults = {table: {k: key.default for k, key in keys.items()} for table, keys in KEYS.items()}
    start = {**defaults, "accept": [], "stated": frozenset(), "moved": {}}
    return changed(start, parse(built_in_text(name), name), name)


def load(path: StrPath) -> Settings:
    """Read an assignment file, or the built-in one of that name."""
    if path in BUILT_IN:
        return built_in(str(path))
    if not os.path.exists(path):
        raise InputError(path, "no such file; expected votes, reviews or an assignment file")
    changes = parse(read_text(path), path)
    base = "blank"
    if "assignment" in changes:
        base = _value("assignment", changes["assignment"], _choice(*BUILT_IN), path)
    return changed(built_in(base), changes, path)


def parse(text: str, path: object) -> dict[str, Any]:
    """A number means its decimal text exactly."""
    if len(text) > MAX_FILE_CHARACTERS:
        raise InputError(path, f"longer than the limit of {MAX_FILE_CHARACTERS:,} characters")
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except (ValueError, ArithmeticError) as error:
        raise InputError(path, f"expected TOML: {error}") from None
    except RecursionError:
        raise InputError(path, "nested too deeply; expected plain values") from None


def changed(base: Settings, changes: dict[str, Any], path: object) -> Settings:
    """Tables merge by key. The rubric's keys are kept as they come, under "rubric"."""
    settings = {**base, "path": path, "rubric": {}}
    for name, value in changes.items():
        if name in KEYS:
            settings[name] = _merged(name, base[name], value, path)
            if name == "model":
                settings["stated"] |= frozenset(value)
        elif name == "accept":
            if value != "none" and not isinstance(value, list):
                raise InputError(path, f"accept is {shown(value)}; expected [[accept]] tables")
            readings = [] if value == "none" else value
            settings[name] = [_merged("model", {}, own, path, "accept") for own in readings]
        elif name == "format":
            if value != FORMAT or type(value) is not int:
                raise InputError(path, f"format is {shown(value)}; expected {FORMAT}")
        elif name == "assignment":
            settings[name] = value
        elif name in RUBRIC_KEYS:
            settings["rubric"][name] = value
        else:
            raise unknown_key(
                path, name, value, ["format", "assignment", "accept", *KEYS, *RUBRIC_KEYS]
            )
    return settings


def _merged(table: str, base: Settings, changes: Any, path: object, called: str = "") -> Settings:
    called, keys, merged = called or table, KEYS[table], dict(base)
    if not isinstance(changes, dict):
        raise InputError(path, f"{called} is {shown(changes)}; expected a [{called}] table")
    for name, value in changes.items():
        if name not in keys:
            raise unknown_key(path, f"{called}.{name}", value, [f"{called}.{key}" for key in keys])
        if value == "none":
            merged[name] = keys[name].default
        else:
            merged[name] = _value(f"{called}.{name}", value, keys[name], path)
    return merged


def _value(name: str, value: Any, key: Setting, path: object) -> Any:
    if isinstance(value, str) and value.lower() in key.words:
        return value.lower()
    if (read := key.read(value)) is not None:
        return read
    raise bad_value(path, name, value, key.words, key.other)


def bad_value(
    path: object, name: str, value: Any, words: Iterable[str], other: str = ""
) -> InputError:
    words = list(words)
    choices = [quoted(word) for word in words[:8]]
    if len(words) > 8:
        choices.append("...")
    if other:
        choices.append(other)
    expected = ", ".join(choices)
    if len(choices) > 1:
        expected = f"{', '.join(choices[:-1])} or {choices[-1]}"
    if len(words) > 1:
        expected += f" (the nearest is {quoted(nearest(str(value), words))})"
    return InputError(path, f"{name} is {shown(value)}; expected {expected}")


def unknown_key(path: object, name: str, value: Any, beside: Iterable[str]) -> InputError:
    """A key that is spelt rightly may stand in the wrong table."""
    word = name.rpartition(".")[2]
    elsewhere = [f"{table}.{word}" for table, keys in KEYS.items() if word in keys]
    if word != name and word in ("format", "assignment", *RUBRIC_KEYS):
        advice = f"{quoted(word)}, above the first table"
    else:
        advice = quoted(elsewhere[0] if elsewhere else nearest(name, beside))
    setting = "" if isinstance(value, dict) else f" = {shown(value)}"
    return InputError(path, f"unknown key {quoted(name)}{setting}; the nearest is {advice}")


def nearest(text: str, choices: Iterable[str]) -> str:
    from difflib import SequenceMatcher

    def likeness(choice: str) -> tuple[bool, float]:
        found, wanted = text[:80].lower().strip("{}"), choice.lower().strip("{}")
        is_prefix = len(found) > 3 and wanted.startswith(found)
        return is_prefix, SequenceMatcher(None, found, wanted).ratio()

    return max(choices, key=likeness)


def shown(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return quoted(re.sub(r"Decimal\('(.*?)'\)", r"\1", str(value)))


def departures(settings: Settings) -> list[str]:
    """Return the keys that differ from the built-in file's, other than where the data is."""
    base = built_in(settings.get("assignment", "blank"))
    keys = [(table, key) for table in KEYS for key in KEYS[table] if key not in ("train", "test")]
    names = [f"{table}.{key}" for table, key in keys if settings[table][key] != base[table][key]]
    if settings["accept"] != base["accept"]:
        names.append("accept")
    return names


def readings(settings: Settings) -> list[Rules]:
    """Return the assignment's own rules, and then each other reading that it accepts."""
    models = [settings["model"], *(settings["model"] | own for own in settings["accept"])]
    return [Rules(**{name: model[name] for name in Rules._fields}) for model in models]


def beside(settings: Settings, name: str) -> str:
    """Return the path of a file that the assignment file names."""
    place: str = settings["moved"].get(name, name)
    return os.path.join(os.path.dirname(settings["path"]), place)
