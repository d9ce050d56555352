"""Call the class under test: here, or in a process of its own, where it may hang or die."""

import inspect
import multiprocessing
import os
import signal
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from nbexact.check.compare import Answer
from nbexact.check.estimator.problems import Problem
from nbexact.errors import InputError, quoted

METHODS = ("fit", "predict")
PARAMETERS = ("alpha", "fit_prior", "var_smoothing")
IMPORT_SECONDS = 120


class Reply(NamedTuple):
    """There are either answers or a problem."""

    answers: list[Answer]
    failure: str = ""
    problem: str = ""


class Local:
    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator
        self.name = f"{estimator.__module__}:{getattr(estimator, '__name__', 'estimator')}"
        parameters = inspect.signature(estimator).parameters
        declared = {name: parameters[name].default for name in PARAMETERS if name in parameters}
        self.defaults = {k: v for k, v in declared.items() if isinstance(v, int | float)}
        """The usual parameters that it takes."""
        self.has_probabilities = hasattr(estimator, "predict_proba")
        self.alive = True

    def __call__(self, problem: Problem) -> Reply:
        import numpy

        dtype = "float32" if problem.float32 else None
        x, queries = numpy.array(problem.x, dtype), numpy.array(problem.queries, dtype)
        first = problem.first_label
        y = numpy.array(problem.y) + first
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                model = self._estimator(**problem.parameters)
                model.fit(x, y)
                labels = model.predict(queries.copy())
                table = model.predict_proba(queries) if self.has_probabilities else None
            except (Exception, SystemExit) as error:
                if problem.optional and isinstance(error, ValueError | TypeError):
                    return Reply([])
                return Reply([], "crashed", f"{type(error).__name__}: {quoted(str(error), 200)}")
        try:
            names = [str(int(c) - first) for c in getattr(model, "classes_", numpy.unique(y))]
            shares: list[dict[str, float]] = [{} for _ in queries]
            if self.has_probabilities:
                rows = numpy.asarray(table, float)
                shares = [dict(zip(names, map(float, row), strict=True)) for row in rows]
            answers = [
                Answer(str(int(label) - first), own)
                for label, own, _ in zip(labels, shares, queries, strict=True)
            ]
            if sorted(names) == sorted({*map(str, problem.y)}):
                return Reply(answers)
        except TypeError, ValueError, OverflowError:
            pass
        found = f"{quoted(str(labels))} and {quoted(str(table))}"
        wanted = "one label for each row, and one probability for each row and class"
        return Reply([], "bad-format", f"got {found}; expected {wanted}")


class Remote:
    """The class that `MODULE:CLASS` or `FILE.py:CLASS` names. What it prints is dropped."""

    def __init__(self, name: str, timeout: float) -> None:
        self.name, self._timeout, self.alive = name, timeout, True
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(name, theirs))
        self._process.start()
        theirs.close()
        loaded = self._receive(IMPORT_SECONDS)
        if isinstance(loaded, Reply):
            self.close()
            raise InputError(name, f"{loaded.problem}; expected MODULE:CLASS, as Python imports it")
        self.defaults: dict[str, float] = loaded[0]
        self.has_probabilities: bool = loaded[1]

    def __call__(self, problem: Problem) -> Reply:
        self._pipe.send(problem)
        reply: Reply = self._receive(self._timeout)
        return reply

    def _receive(self, seconds: float) -> Any:
        try:
            if self._pipe.poll(seconds):
                return self._pipe.recv()
            reply = Reply([], "timeout", f"no answer in {seconds:g} s")
        except KeyboardInterrupt:
            self.close()
            raise
        except EOFError, ConnectionError:
            reply = Reply([], "crashed", "its process ended without an answer")
        self.close()
        return reply

    def close(self) -> None:
        if self.alive and self._process.pid and hasattr(os, "killpg"):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)  # With whatever it has started.
        self.alive = False
        self._process.kill()
        self._process.join()


def _serve(name: str, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "setsid"):
        os.setsid()
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    module, _, attribute = name.rpartition(":")
    path = Path(module)
    sys.path.insert(0, str(path.parent.absolute()))
    try:
        estimator = getattr(import_module(path.name.removesuffix(".py")), attribute)
        for method in METHODS:
            getattr(estimator, method)
        subject = Local(estimator)
    except (Exception, SystemExit) as error:
        pipe.send(Reply([], "crashed", f"{type(error).__name__}: {error}"[:200]))
        return
    pipe.send((subject.defaults, subject.has_probabilities))
    while True:
        pipe.send(subject(pipe.recv()))
