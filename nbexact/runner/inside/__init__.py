"""Code that runs in the student's interpreter, where nbexact is hidden.

`for_any_python` sends it there without its annotations, and Python 2.7 must then accept it. So it
imports only the standard library and, with `from ... import module`, other code of its kind.
"""

import ast
from functools import cache
from importlib.util import find_spec
from pathlib import Path

PREFIX = "_nbexact_"
"""Keeps these modules apart from any of the student's."""


class _Untyped(ast.NodeTransformer):
    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return node.value and ast.Assign([node.target], node.value, lineno=node.lineno)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        """Import our own modules from beside this one. The others serve only annotations."""
        if not str(node.module).startswith("nbexact."):
            return None
        return ast.Import([ast.alias(PREFIX + alias.name, alias.name) for alias in node.names])


@cache
def for_any_python(module: str) -> str:
    """Return the source of one of nbexact's modules, as any Python can run it."""
    spec = find_spec(module)
    assert spec and spec.origin
    return ast.unparse(_Untyped().visit(ast.parse(Path(spec.origin).read_bytes())))


def files(*modules: str) -> dict[str, str]:
    """Return the file name and text of these modules, and of those that every launch needs."""
    modules = (f"{__name__}.errors", f"{__name__}.placeholders", *modules)
    return {f"{PREFIX}{name.rpartition('.')[2]}.py": for_any_python(name) for name in modules}
