"""Put the reviews wherever the program looks for them, as on its author's computer."""

import io
import os
import re
import shutil
import sys
from typing import Any

builtins: Any = __import__("builtins" if sys.version_info[0] > 2 else "__builtin__")
real_stat = os.stat

DATA, FOLDER = os.path.abspath("run/data_sets"), os.path.abspath("run/program")
ELSEWHERE = re.compile(
    r"(?i)(?:.*data[_ ]?sets?[^/]*|(?:[/~.]|\w:).*(?=/(?:training|test)_set))(/.*|)$"
)
"""A path to the data on the author's own disk. The group is its part inside the data folder."""
COURSE_REVIEW = re.compile(r"(\w+_set/+(?:pos|neg))/+(cv\d+_\d+\.txt)$")
DICTIONARY = re.compile(r"(?i)(dictionary|vocab)[^/]*\.txt$")

corpus: dict[str, Any] = {}
opened: list[str] = []
"""The reviews that the program has opened, in order."""
report: Any = None


def review_files() -> list[str]:
    return [DATA + "/" + name for name in sorted(corpus)]


def _text(path: Any) -> str:
    path = path.__fspath__() if hasattr(path, "__fspath__") else path
    path = path.encode("utf-8") if type(path).__name__ == "unicode" else path
    return path if isinstance(path, str) and len(path) < 1000 and "\0" not in path else ""


def review_name(value: Any) -> str | None:
    """Return such as "test_set/pos/1.txt" for a review's path or its open file, or else None."""
    path = _text(value.name if hasattr(value, "readline") and hasattr(value, "name") else value)
    name = "/".join(os.path.abspath(path.replace("\\", "/")).split("/")[-3:])
    return name if name in corpus else None


def _exists(path: str) -> bool:
    try:
        return bool(real_stat(path))
    except OSError, ValueError:
        return False


def move_in(plan: Any, emit: Any) -> None:
    """Give the program a fresh folder, with links to its other files and to the data."""
    global report
    report = emit
    corpus.update(plan["corpus"])
    shutil.rmtree("run", ignore_errors=True)
    for folder in set(map(os.path.dirname, review_files())) | {FOLDER}:
        os.makedirs(folder)
    for name, text in corpus.items():
        with open(DATA + "/" + name, "wb", 0) as file:
            file.write(text if isinstance(text, bytes) else text.encode("utf-8"))
    links = {name: os.path.join(plan["home"], name) for name in os.listdir(plan["home"])}
    own_data = [name for name in links if os.path.isdir(links[name] + "/training_set")]
    links.update(dict.fromkeys(own_data, DATA), data_sets=DATA)
    links.update({name: DATA + "/" + name for name in ("training_set", "test_set")})
    links.pop(os.path.basename(plan["script"]), None)
    for name, target in links.items():
        os.symlink(target, os.path.join(FOLDER, name))
    shutil.copy(plan["script"], FOLDER)


def watch_files(plan: Any) -> None:
    """Replace the functions that open files and list folders."""
    for module in (builtins, io):
        vars(module)["open"] = Function(forgiving(module.open, plan["words"]))
    sort_listings(plan["reverse"])
    for name in {"listdir", "scandir", "stat", "lstat", "chdir"} & set(dir(os)):
        vars(os)[name] = Function(redirecting(getattr(os, name)))


class Function(object):  # noqa: UP004
    """Like the built-in that it replaces, it does not become a method if kept in a class."""

    def __init__(self, function: Any) -> None:
        self.function = function

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)


def redirected(path: Any) -> Any:
    """Return the path of the data that a path with backslashes, or on another disk, stands for."""
    text = _text(path)
    if not re.search(r"(?i)set|\\", text) or _exists(text):
        return path
    places = [text.replace("\\", "/")]
    elsewhere = ELSEWHERE.match(places[0])
    if elsewhere and not os.path.abspath(places[0]).startswith(DATA):
        places.append(DATA + elsewhere.group(1))
    for place in filter(_exists, places):
        report("redirected")
        return place
    return path


def redirecting(function: Any) -> Any:
    def call(path: Any = ".", **keywords: Any) -> Any:
        return function(redirected(path), **keywords)

    return call


def _in_place_of(path: str, words: list[str]) -> str:
    """Return a file that can take the place of a missing one, or else the same path."""
    path_with_slashes = path.replace("\\", "/")
    beside = os.path.join(FOLDER, os.path.basename(path_with_slashes))
    review = COURSE_REVIEW.search(path_with_slashes)
    if review and not any(name.endswith(review.group(2)) for name in corpus):
        folder = os.path.normpath(review.group(1))  # One of the course's own, as a spot check.
        return next((name for name in review_files() if folder in name), path)
    if os.path.isfile(beside):
        return beside
    if DICTIONARY.search(beside):
        report("lent", os.path.basename(beside))
        with io.FileIO(FOLDER + "/../dictionary", "w") as stream:
            stream.write("".join(word + "\n" for word in words).encode("utf-8"))
        return FOLDER + "/../dictionary"
    return path


def _writable(path: str) -> str:
    """Keep writes out of the student's own files, and out of folders that only the author has."""
    if os.path.islink(path) and os.path.isfile(path) and os.path.abspath(path).startswith(FOLDER):
        original = os.path.realpath(path)
        os.remove(path)
        shutil.copyfile(original, path)
    if os.path.isabs(path) and not _exists(os.path.dirname(path)):
        return os.path.join(FOLDER, os.path.basename(path))
    return path


def forgiving(real_open: Any, words: list[str]) -> Any:
    """Note each review that is opened, and supply a file that the program's author had."""

    def open_file(file: Any = None, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
        file = keywords.pop("name", file)
        mode = mode.replace("U", "") or "r"
        path = _text(file)
        if path and "r" not in mode:
            file = _writable(path)
        elif path and not _exists(path):
            file = redirected(path)
            if not _exists(file):
                file = _in_place_of(file, words)
        stream = real_open(file, mode, *arguments, **keywords)
        review = review_name(file)
        if review:
            opened.append(review)
        return stream

    return open_file


class Entries(object):  # noqa: UP004
    """What os.scandir returns."""

    def __init__(self, entries: list[Any]) -> None:
        self.entries = iter(entries)

    def __next__(self) -> Any:
        return next(self.entries)

    def __iter__(self) -> Any:
        return self

    def close(self, *_: Any) -> None:
        pass

    __enter__, __exit__ = __iter__, close


def sort_listings(reverse: bool) -> None:
    """List folders in one order on every disk. Programs rely on neg before pos, or the reverse."""
    listdir, scandir = os.listdir, vars(os).get("scandir")

    def ordered(entries: Any) -> list[Any]:
        by_name = {getattr(entry, "name", entry): entry for entry in entries}
        if sorted(by_name) in (["neg", "pos"], ["test_set", "training_set"]):
            report("listed")
        return [by_name[name] for name in sorted(by_name, reverse=reverse)]

    vars(os)["listdir"] = lambda path: ordered(listdir(path))
    if scandir:
        vars(os)["scandir"] = lambda path: Entries(ordered(scandir(path)))
