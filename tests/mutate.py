"""Mutation testing: python -m tests.mutate SOURCE... --tests TESTS...

Changes one operator, constant or condition at a time, in a copy of the checkout, and prints each
change that the tests do not notice. A run that hangs or exhausts its memory counts as noticed.
"""

import argparse
import ast
import copy
import importlib
import os
import resource
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest

PAIRS = [
    *[(ast.Add, ast.Sub), (ast.Mult, ast.Div), (ast.LShift, ast.RShift), (ast.BitAnd, ast.BitOr)],
    *[(ast.Lt, ast.LtE), (ast.Gt, ast.GtE), (ast.Eq, ast.NotEq), (ast.Is, ast.IsNot)],
    *[(ast.In, ast.NotIn), (ast.And, ast.Or), (ast.USub, ast.UAdd)],
    *[("min", "max"), ("any", "all"), ("floor", "ceil"), ("minimum", "maximum"), ("f", "c")],
]
OTHER = {**dict(PAIRS), **{b: a for a, b in PAIRS}, ast.FloorDiv: ast.Mult, ast.Pow: ast.Mult}
IMPORTED_ONCE = ["hypothesis", "mpmath", "pandas", "scipy.sparse", "sklearn.naive_bayes"]


def changes(node):
    """Yield a field of the node and another value for it."""
    if type(getattr(node, "op", None)) in OTHER:
        yield "op", OTHER[type(node.op)]()
    for place, operator in enumerate(getattr(node, "ops", [])):
        yield "ops", [*node.ops[:place], OTHER[type(operator)](), *node.ops[place + 1 :]]
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        yield "value", node.value + 1
    if isinstance(node, ast.If | ast.IfExp):
        yield "test", ast.UnaryOp(ast.Not(), node.test)
    for field in ("id", "attr", "value"):
        if isinstance(name := getattr(node, field, None), str) and name in OTHER:
            yield field, OTHER[name]


def mutants(source):
    tree = ast.parse(source)
    types = [getattr(n, field, None) for n in ast.walk(tree) for field in ("annotation", "returns")]
    skipped = {id(inner) for node in types if node for inner in ast.walk(node)}
    for node in [node for node in ast.walk(tree) if id(node) not in skipped]:
        for field, value in [*changes(node)]:
            before = copy.copy(node)
            setattr(node, field, value)
            old, new = (ast.unparse(own).partition("\n")[0][:70] for own in (before, node))
            yield f"{node.lineno}:{node.col_offset}: {old}  ->  {new}", ast.unparse(tree)
            setattr(node, field, getattr(before, field))


def passes(tests, seconds):
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
    signal.setitimer(signal.ITIMER_PROF, seconds)
    os._exit(pytest.main(["-x", "--ff", "--tb=no", "--assert=plain", "-p", "no:xdist", *tests]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument("--tests", nargs="+", required=True)
    arguments = parser.parse_args()
    sys.dont_write_bytecode, os.environ["HYPOTHESIS_PROFILE"] = True, "mutants"
    for module in IMPORTED_ONCE:
        importlib.import_module(module)
    with tempfile.TemporaryDirectory() as folder:
        ignored = shutil.ignore_patterns(".*", "__pycache__")
        os.chdir(shutil.copytree(".", Path(folder, "copy"), ignore=ignored))
        sys.path.insert(0, os.getcwd())
        start = sum(os.times()[2:4])
        assert passes(arguments.tests, 600), "the tests fail with no mutation"
        limit = 3 * (sum(os.times()[2:4]) - start)
        for path in arguments.sources:
            source, survived, total = path.read_text(), 0, 0
            for total, (change, text) in enumerate(mutants(source), 1):  # noqa: B007
                path.write_text(text)
                if passes(arguments.tests, limit):
                    survived += 1
                    print(f"{path}:{change}", flush=True)
            path.write_text(source)
            print(f"{path}: {total - survived} of {total} noticed", flush=True)
