"""Start the student's program, and report what its functions receive and return.

Usage: python probe.py PLAN.json. `trace` writes the plan and reads the report. Nothing is judged.
"""

import ast
import collections
import copy
import functools
import gc
import inspect
import itertools
import json
import os
import random
import resource
import sys
import threading
import time
import traceback
import types
from collections.abc import Iterator
from typing import Any

from nbexact.check.reviews.inside import files, libraries, record
from nbexact.runner.inside import errors, placeholders

SET_UP = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Assign)
MOST_ITEMS = 100_000
MAX_FILE_BYTES = 1 << 26
emit, leave = record.emit, os._exit


def crash() -> dict[str, Any]:
    return errors.describe(sys.exc_info()[1], sys.exc_info()[2], files.FOLDER)


class ProgramStart:
    """One start of the program, with one way of giving it the data."""

    def __init__(self, start: str) -> None:
        self.results: dict[str, Any] = {}
        self.calls: list[str] = []
        self.functions: dict[str, Any] = {}
        self.watchers: list[Any] = []
        self.open_calls: list[str] = []
        self.transfer_extras: list[Any] = []
        self.broke = self.crashed = self.exited = False
        del files.opened[:]
        random.seed(0)
        os.chdir(files.FOLDER)
        for name in own_modules():
            del sys.modules[name]
        sys.argv = [PROGRAM] + [word.replace("D", files.DATA) for word in start.split()]
        sys.modules["__main__"] = self.module = types.ModuleType("__main__")
        self.names = vars(self.module)
        self.names["__file__"] = PROGRAM
        emit("attempt", start)
        try:
            self.run()
        except SyntaxError, ValueError:
            emit("stop", crash())
        self.read_reviews = bool(files.opened)

    def progress(self) -> tuple[Any, ...]:
        calls = len(self.results), len(set(self.calls))
        return self.read_reviews, not self.crashed, calls, not self.exited

    def is_conclusive(self) -> bool:
        """Whether it failed in a required function or after them, where arguments do not help."""
        return self.broke or sum(stage.endswith("_test") for stage in self.results) == 2

    def run(self) -> None:
        """Run a statement at a time, so that after a failure the definitions can still be made."""
        with open(PROGRAM, "rb") as file:
            source = file.read()
        tree = ast.parse(source, PROGRAM)
        flags = compile(source, PROGRAM, "exec").co_flags & ~0xFF  # Those of __future__ imports.
        emit("defines", [node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)])
        emit("globals", sorted(set(global_names(tree))))
        stopped = False
        for statement in list(tree.body):
            if statement.lineno in PLAN["skip"] or (stopped and not isinstance(statement, SET_UP)):
                continue
            emit("statement", statement.lineno)
            tree.body = [statement]
            record.drain()
            try:
                if PLAN["notebook"] and isinstance(statement, ast.Expr):  # A cell shows its value.
                    code = compile(ast.Interactive([statement]), PROGRAM, "single", flags)
                else:
                    code = compile(tree, PROGRAM, "exec", flags)
                exec(code, self.names)
            except BaseException as error:
                is_ending = isinstance(error, (SystemExit, EOFError))
                if isinstance(error, SystemExit):
                    self.exited = True
                if not (is_ending and self.results):
                    self.crashed = True
                stopped = True
                emit("stop", crash())
            self.watch_new_functions()
        record.drain()

    def watch_new_functions(self) -> None:
        """Watch whatever has a required function's name, here or in the program's own modules."""
        for names in [self.names] + [vars(sys.modules[name]) for name in own_modules()]:
            for name, value in list(names.items()):
                stage = STAGES.get(loosely(name))
                if stage and is_function(value) and value not in self.watchers:
                    names[name] = self.functions[stage] = self.watch(stage, value)
                    self.watchers.append(names[name])

    def watch(self, stage: str, function: Any) -> Any:
        declared = parameters(function)

        def watched(*arguments: Any, **keywords: Any) -> Any:
            is_elsewhere = (os.getpid(), threading.current_thread()) != (record.process, THREAD)
            if is_elsewhere or stage in self.open_calls:
                return function(*arguments, **keywords)
            values = list(arguments) + [keywords[name] for name in declared if name in keywords]
            return self.recorded(stage, values, lambda: function(*arguments, **keywords))

        kept = [name for name in functools.WRAPPER_ASSIGNMENTS if hasattr(function, name)]
        functools.update_wrapper(watched, function, kept)
        vars(watched)["__wrapped__"] = function
        emit("found", stage)
        return watched

    def recorded(self, stage: str, values: list[Any], call: Any) -> Any:
        opened, outermost = len(files.opened), not self.open_calls
        if stage == "transfer":
            self.transfer_extras = values[1:]
        self.calls.append(stage)
        if outermost:
            record.drain()
        shown = [] if stage == "transfer" else list(map(record.number, values))
        emit("call", stage, time.time() - STARTED, shown)
        self.open_calls.append(stage)
        try:
            result = stand_in(stage, values) if stage in PLAN["stand_ins"] else call()
            result, handed_on = spelt_out(result)
        except BaseException:
            if outermost and stage not in self.results:
                self.broke = True
            emit("raise", crash())
            raise
        finally:
            self.open_calls.pop()
        if stage == "transfer" and not files.opened[opened:]:  # It may have another way to read.
            files.opened.extend(reviews_among(values))
        reviews = files.opened[opened:]
        emit("return", record.number(result), reviews, self.is_left_over(stage, result))
        if stage not in self.results:  # A copy, as many programs overwrite X.
            self.results[stage] = copied(result) if stage == "loadData" else result
        if outermost:
            record.drain()
        return handed_on

    def is_left_over(self, stage: str, result: Any) -> bool:
        """Whether a test function returns the very objects that the other one did."""
        others = [self.results[s] for s in self.results if s.endswith("_test") and s != stage]
        if not (stage.endswith("_test") and others and isinstance(result, tuple)):
            return False
        return isinstance(others[0], tuple) and list(map(id, result)) == list(map(id, others[0]))

    def call(self, stage: str, *arguments: Any) -> bool:
        """Call a function as the handout describes it. Further parameters take globals."""
        if stage not in self.functions:
            return False
        function = self.functions[stage]
        declared = parameters(function.__wrapped__)
        needed = [name for name in list(declared)[len(arguments) :] if declared[name]]
        rest = [self.further_argument(name) for name in needed]
        try:
            function(*(list(arguments) + rest)[: most_arguments(function.__wrapped__)])
            return True
        except BaseException:
            return False

    def further_argument(self, name: str) -> Any:
        """Return the global of that name, or else what such a parameter usually stands for."""
        if name in self.names:
            return self.names[name]
        if "path" in name.lower():
            return files.DATA + "/test_set/"
        return self.vocabulary

    def result(self, stage: str) -> Any:
        return stand_in(stage, []) if stage in PLAN["stand_ins"] else self.results.get(stage)

    def call_the_rest(self) -> None:
        """Call what the main block did not, unless a function failed: that needs a stand-in."""
        sys.modules["__main__"] = self.module
        self.vocabulary = next(vocabularies(list(self.names.values())), PLAN["words"])
        # The main block may have given loadData a path that leads nowhere.
        may_load = "loadData" not in self.results and not (self.broke and self.read_reviews)
        if may_load and self.call("loadData", files.DATA + "/"):
            self.broke = False
        if not ("loadData" in self.results and "transfer" in self.results):
            for path in files.review_files():
                if not self.call("transfer", path, *self.transfer_extras):
                    break
        data = self.result("loadData")
        if self.broke or not isinstance(data, (tuple, list)) or len(data) < 4:
            return
        for stage, _ in PLAN["functions"][2:]:
            if stage in self.calls:
                continue
            Xtrain, Xtest, ytrain, ytest = copied(data[:4])
            theta = self.result(stage.replace("_test", "_train"))
            if stage.endswith("_train"):
                self.call(stage, Xtrain, ytrain)
            elif not stage.endswith("_test"):
                self.call(stage, Xtrain, ytrain, Xtest, ytest)
            elif isinstance(theta, (tuple, list)):
                self.call(stage, Xtest, ytest, *theta)


def loosely(name: str) -> str:
    return name.lower().replace("_", "")


def own_modules() -> list[str]:
    paths = {
        name: getattr(module, "__dict__", {}).get("__file__")
        for name, module in list(sys.modules.items())
    }
    return [
        name for name in paths if name != "__main__" and errors.is_own(paths[name], files.FOLDER)
    ]


def is_function(value: Any) -> bool:
    """A bound method or a partial will do too."""
    return callable(value) and not isinstance(value, (type, placeholders.Placeholder))


def parameters(function: Any) -> dict[str, bool]:
    """Return, in order, whether each named parameter needs an argument."""
    code, defaults = getattr(function, "__code__", None), getattr(function, "__defaults__", None)
    names = inspect.getargs(code).args if code else []
    names = names[1:] if inspect.ismethod(function) else names
    needed = len(names) - len(defaults or ())
    return collections.OrderedDict((name, place < needed) for place, name in enumerate(names))


def most_arguments(function: Any) -> int | None:
    code = getattr(function, "__code__", None)
    return len(parameters(function)) if code and not inspect.getargs(code).varargs else None


def spelt_out(value: Any) -> tuple[Any, Any]:
    """Return a result with lists for its iterators, to record, and one like it to hand on."""
    if type(value).__name__ in ("generator", "map", "zip"):
        items = list(itertools.islice(value, MOST_ITEMS))
        return items, itertools.chain(items, value)
    if type(value) is tuple and len(value) < 10:
        pairs = list(map(spelt_out, value))
        return tuple(pair[0] for pair in pairs), tuple(pair[1] for pair in pairs)
    return value, value


def copied(value: Any) -> Any:
    try:
        return copy.deepcopy(value)
    except Exception:  # A generator, say.
        return value


def global_names(node: Any, in_function: bool = False) -> Iterator[str]:
    """Yield the names that the module sets, or may set once its main block has run."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and not in_function:
        yield node.id
    if isinstance(node, ast.Global):
        for name in node.names:
            yield name
    for child in ast.iter_child_nodes(node):
        for name in global_names(child, in_function or isinstance(node, ast.FunctionDef)):
            yield name


def reviews_among(values: list[Any]) -> list[str]:
    """Return the reviews that are given by their path, or as the text that was last read."""
    named = [name for name in map(files.review_name, values) if name]
    if named or not files.opened:
        return named
    last = files.opened[-1]
    texts = [value.split() for value in values if isinstance(value, str)]
    return [last] if files.corpus[last].split() in texts else []


def vocabularies(values: list[Any]) -> Iterator[Any]:
    for value in values:
        words = value if isinstance(value, (list, tuple, set, dict)) else ()
        if all(isinstance(word, str) for word in words) and "love" in words and len(words) > 10:
            yield value


def stand_in(stage: str, arguments: list[Any]) -> Any:
    """Return the value that the plan gives in place of a function that cannot be used."""
    value, as_arrays = PLAN["stand_ins"][stage]
    numpy = sys.modules.get("numpy")
    convert = numpy.array if numpy and as_arrays else copy.deepcopy
    if stage == "transfer":
        return convert(value[reviews_among(arguments)[0]])
    if not isinstance(value, list):
        return value
    return tuple(convert(part) if isinstance(part, list) else part for part in value)


def native(value: Any) -> Any:
    """Give Python 2 its own kind of string."""
    if isinstance(value, dict):
        return {native(key): native(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(native, value))
    return value if isinstance(value, (str, int, float, type(None))) else value.encode("utf-8")


def exit_program(status: int) -> None:
    """Replace os._exit, so that it ends the program or its child process, but not the probe."""
    if os.getpid() == record.process:
        sys.exit(status)
    leave(status)


def needs_no_other_start(tried: list[ProgramStart]) -> bool:
    readers = [start for start in tried if start.read_reviews]
    if not readers:
        return False
    latest = readers[-1]
    return not latest.crashed or (len(readers) > 1 and latest.is_conclusive())


def main() -> None:
    gc.set_threshold(50_000)  # Collecting would be a fifth of the time to import scikit-learn.
    files.move_in(PLAN, emit)
    files.watch_files(PLAN)
    sys.path[0] = files.FOLDER
    resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE_BYTES, MAX_FILE_BYTES))
    vars(os)["_exit"] = exit_program
    placeholders.install(files.FOLDER, functools.partial(emit, "absent"), True)
    libraries.install()
    tried = []
    for start in PLAN["starts"]:
        tried.append(ProgramStart(start))
        if needs_no_other_start(tried):
            break
    best = max(tried, key=ProgramStart.progress)
    emit("chosen", tried.index(best))
    best.call_the_rest()
    emit("end", best.read_reviews or bool(files.opened))


if __name__ == "__main__":
    SELF = sys.modules["__main__"]  # Python 2 empties a module that nothing refers to.
    with open(sys.argv[1]) as file:
        PLAN = json.load(file) if sys.version_info[0] > 2 else native(json.load(file))
    STAGES = {loosely(name): stage for stage, name in PLAN["functions"]}
    PROGRAM = os.path.join(files.FOLDER, os.path.basename(PLAN["script"]))
    THREAD, STARTED = threading.current_thread(), time.time()
    record.start()
    try:
        main()
    except Exception:
        emit("fault", traceback.format_exc())
    leave(0)  # Without waiting for the program's threads.
