"""Runs in the student's interpreter: start their program and report what its functions do.

Usage: python probe.py PLAN.json. Each line of output is one event, in JSON; `trace` reads them.
It judges nothing. `trace` sends it without its annotations, and Python 2 must then accept it.
"""

# ruff: noqa: UP024, UP031

import ast
import copy
import functools
import inspect
import itertools
import json
import os
import random
import re
import signal
import sys
import threading
import traceback
import types
from collections.abc import Iterator
from typing import Any

from nbexact.check.reviews import habitat

SET_UP = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Assign)
MAX_CALLS = 8
"""Values are reported for this many calls of each function, and for every call of transfer."""


def plain(value: Any) -> Any:
    """Turn sparse matrices, data frames, arrays and exact numbers into what JSON can hold."""
    if hasattr(value, "toarray"):
        value = value.toarray()
    if hasattr(value, "columns"):
        value = value.values
    if hasattr(value, "tolist") and not isinstance(value, type):
        return float(value) if type(value.tolist()) is type(value) else value.tolist()
    if hasattr(value, "__len__") and hasattr(value, "__iter__"):
        return list(value)
    return float(value) if hasattr(value, "__float__") else None


def emit(kind: str, *values: Any) -> None:
    if os.getpid() != PROCESS:
        return
    try:
        line = json.dumps([kind, values], default=plain, skipkeys=True, separators=(",", ":"))
    except (ValueError, TypeError, RuntimeError, OverflowError):
        line = json.dumps([kind, [None] * len(values)])
    EVENTS.write(line + "\n")
    EVENTS.flush()


def drain() -> None:
    """Report both ends of what was printed since the last time, and restart the clock."""
    signal.setitimer(signal.ITIMER_PROF, PLAN["seconds"])  # Its signal ends the process.
    for stream in (sys.stdout, sys.stderr):
        try:  # noqa: SIM105
            stream.flush()
        except (AttributeError, ValueError, EnvironmentError):
            pass
    PRINTED.seek(0)
    text = PRINTED.read()
    PRINTED.truncate(0)
    if text:
        emit("print", (text[:10000] + text[10000:][-10000:]).decode("utf-8", "replace"))


def describe(error: BaseException) -> str:
    frames = traceback.extract_tb(sys.exc_info()[2])
    lines = [frame[1] for frame in frames if frame[0] == PROGRAM]
    message = " ".join(traceback.format_exception_only(type(error), error)[-1].split())[:300]
    message = re.sub(r"\*{9,} |\. Please use the NLTK.*", "", message)
    line = lines[-1] if lines else getattr(error, "lineno", None)
    return message + (" (line %d)" % line if line else "")


class Attempt:
    """One start of the program, with one way of giving it the data."""

    def __init__(self, start: str, source: bytes, moved: int) -> None:
        self.results: dict[str, Any] = {}
        self.calls: list[str] = []
        self.transfer_extras: list[Any] = []
        self.depth, self.broke, self.crashed = 0, False, False
        del habitat.opened[:]
        random.seed(0)
        os.chdir(os.path.dirname(PROGRAM))
        sys.argv = [PROGRAM]
        sys.argv += [word.replace("D", habitat.DATA) for word in start.split()]
        sys.modules["__main__"] = self.module = types.ModuleType("__main__")
        self.names = vars(self.module)
        self.names["__file__"] = PROGRAM
        emit("attempt", start, moved)
        try:
            self.run(source)
        except (SyntaxError, ValueError) as error:
            emit("stop", describe(error))
        self.progress = bool(habitat.opened), not self.crashed, len(self.results)

    def is_conclusive(self) -> bool:
        """Whether it failed in a required function or after them, where arguments do not help."""
        return self.broke or sum(stage.endswith("_test") for stage in self.results) == 2

    def run(self, source: bytes) -> None:
        """Run a statement at a time, so that after a failure the definitions can still be made."""
        stopped = False
        tree, flags = ast.parse(source, PROGRAM), compile(source, PROGRAM, "exec").co_flags
        emit("defines", [node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)])
        for statement in list(tree.body):
            if statement.lineno in PLAN["skip"] or (stopped and not isinstance(statement, SET_UP)):
                continue
            emit("statement", statement.lineno)
            tree.body = [statement]
            drain()
            try:
                exec(compile(tree, PROGRAM, "exec", flags & ~0xFF), self.names)
            except BaseException as error:
                if not habitat.excuse(statement, error, describe(error)):
                    self.crashed |= not (self.results and isinstance(error, (SystemExit, EOFError)))
                    stopped = True
                    emit("stop", describe(error))
            for name, value in list(self.names.items()):
                stage = STAGES.get(loosely(name))
                if stage and isinstance(value, types.FunctionType) and not hasattr(value, "stage"):
                    self.names[name] = value.__globals__[name] = self.watch(stage, value)
        drain()

    def watch(self, stage: str, function: Any) -> Any:
        @functools.wraps(function)
        def watched(*arguments: Any, **keywords: Any) -> Any:
            if (os.getpid(), threading.current_thread()) != (PROCESS, THREAD):
                return function(*arguments, **keywords)
            values = list(arguments) + [keywords[k] for k in parameters(function) if k in keywords]
            opened, outermost = len(habitat.opened), not self.depth
            if stage == "transfer":
                self.transfer_extras = values[1:]
            self.calls.append(stage)
            shown = stage == "transfer" or self.calls.count(stage) <= MAX_CALLS
            if outermost:
                drain()
            emit("call", stage)
            emit("arguments", values if shown and stage != "transfer" else [])
            self.depth += 1
            try:
                if stage in PLAN["stand_ins"]:
                    result = stand_in(stage, values)
                else:
                    result = function(*arguments, **keywords)
            except BaseException as error:
                self.broke |= outermost and stage not in self.results
                emit("raise", describe(error))
                raise
            finally:
                self.depth -= 1
            emit("reviews", habitat.reviews(values, opened))
            emit("return", result if shown else None)
            if stage not in self.results:  # A copy, as many programs overwrite X.
                self.results[stage] = copy.deepcopy(result) if stage == "loadData" else result
            if outermost:
                drain()
            return result

        vars(watched).update(stage=stage, original=function)
        emit("found", stage)
        return watched

    def call(self, stage: str, *arguments: Any) -> bool:
        """Call a function as the handout describes it. Further parameters take globals."""
        for function in list(self.names.values()):
            if isinstance(function, types.FunctionType) and getattr(function, "stage", 0) == stage:
                original = vars(function)["original"]
                names = parameters(original)
                needed = names[len(arguments) : len(names) - len(original.__defaults__ or ())]
                usual = {True: habitat.DATA + "/test_set/", False: self.vocabulary}
                rest = [self.names.get(name, usual["path" in name.lower()]) for name in needed]
                try:
                    function(*(list(arguments) + rest)[: len(names)])
                    return True
                except BaseException:
                    return False
        return False

    def result(self, stage: str) -> Any:
        return stand_in(stage, []) if stage in PLAN["stand_ins"] else self.results.get(stage)

    def call_the_rest(self) -> None:
        """Call what the main block did not, unless a function failed: that needs a stand-in."""
        sys.modules["__main__"] = self.module
        self.vocabulary = next(vocabularies(list(self.names.values())), PLAN["words"])
        if "loadData" not in self.calls and not self.broke:
            self.call("loadData", habitat.DATA + "/")
        if not ("loadData" in self.results and "transfer" in self.results):
            all(
                self.call("transfer", path, *self.transfer_extras)
                for path in habitat.review_files()
            )
        data = self.result("loadData")
        if self.broke or not isinstance(data, (tuple, list)) or len(data) < 4:
            return
        for stage, _ in PLAN["functions"][2:]:
            Xtrain, Xtest, ytrain, ytest = copy.deepcopy(data[:4])
            theta = self.result(stage.replace("_test", "_train"))
            if stage in self.calls:
                continue
            if stage.endswith("_train"):
                self.call(stage, Xtrain, ytrain)
            elif not stage.endswith("_test"):
                self.call(stage, Xtrain, ytrain, Xtest, ytest)
            elif isinstance(theta, (tuple, list)):
                self.call(stage, Xtest, ytest, *theta)


def loosely(name: str) -> str:
    return name.lower().replace("_", "")


def parameters(function: Any) -> list[str]:
    return inspect.getargs(function.__code__).args


def vocabularies(values: list[Any]) -> Iterator[Any]:
    for value in values:
        words = value if isinstance(value, (list, tuple, set, dict)) else ()
        if all(isinstance(word, str) for word in words) and "love" in words and len(words) > 10:
            yield value


def stand_in(stage: str, arguments: list[Any]) -> Any:
    """Return the value that the plan gives in place of a function that cannot be used."""
    try:
        array = __import__("numpy").array
    except ImportError:
        array = list
    value = PLAN["stand_ins"][stage]
    if stage == "transfer":
        return copy.copy(value[habitat.reviews(arguments, len(habitat.opened))[0]])
    if not isinstance(value, list):
        return value
    return tuple(array(part) if isinstance(part, list) else part for part in value)


def main() -> None:
    with open(PLAN["program"], "rb") as file:
        source = file.read().decode("latin-1")  # Each byte comes back as it was.
    source = re.sub(r"\bnltk\.download\(", "(lambda *_, **__: True)(", source)
    sources = [source, habitat.portable(source)]
    habitat.move_in(PLAN, source, emit)
    attempts = []
    for moved, start in itertools.product(range(len(set(sources))), PLAN["starts"]):
        attempts.append(Attempt(start, sources[moved].encode("latin-1"), moved))
        read = [attempt for attempt in attempts if attempt.progress[0]]
        if read and (not read[-1].crashed or (len(read) > 1 and read[-1].is_conclusive())):
            break
    best = max(attempts, key=lambda attempt: attempt.progress)
    emit("chosen", attempts.index(best))
    best.call_the_rest()
    emit("end", best.progress[0])


if __name__ == "__main__":
    SELF = sys.modules["__main__"]  # Python 2 empties a module that nothing refers to.
    with open(sys.argv[1]) as file:
        PLAN = habitat.native(json.load(file))
    STAGES = {loosely(name): stage for stage, name in PLAN["functions"]}
    PROGRAM = os.path.join(habitat.FOLDER, os.path.basename(PLAN["program"]))
    PROCESS, THREAD, EVENTS = os.getpid(), threading.current_thread(), os.fdopen(os.dup(1), "w")
    PRINTED = open("printed", "a+b", 0)  # noqa: SIM115
    os.remove("printed")
    os.dup2(PRINTED.fileno(), 1)
    os.dup2(PRINTED.fileno(), 2)
    try:
        main()
    except Exception:
        emit("fault", traceback.format_exc())
    habitat.leave(0)  # Without waiting for the program's threads.
