"""How a student's program is run: the [program] keys, checked, and the files that they name."""

import ast
from pathlib import Path

from nbexact.assignment.documents import names_vocabulary_file
from nbexact.assignment.settings import Settings, beside
from nbexact.errors import InputError, quoted
from nbexact.files import read_bytes

PLACEHOLDERS = ("{train}", "{test}")


def check_interface(settings: Settings) -> None:
    program, path = settings["program"], settings["path"]
    for placeholder in PLACEHOLDERS:
        if not any(placeholder in word for word in program["arguments"]):
            problem = (
                f"program.arguments has no {placeholder}; add it, so that the program gets its data"
            )
            raise InputError(path, problem)
    if not (program["line"].strip() or program["summary"].strip()):
        raise InputError(
            path, "program.line and program.summary are empty; set at least one of them"
        )
    if program["driver"] and not (program["name"] or "").isidentifier():
        found = quoted(program["name"]) if program["name"] else "not set"
        raise InputError(
            path, f"program.name is {found}; expected the module that the driver imports"
        )
    driver_files(settings)


def driver_files(settings: Settings) -> list[Path]:
    """Return the driver, and the modules beside it that it imports, but never a solution."""
    program = settings["program"]
    files = [Path(beside(settings, program["driver"]))] if program["driver"] else []
    for file in files:
        for name in _imports(file):
            helper = file.with_name(f"{name}.py")
            is_solution = name.casefold() == program["name"].casefold()
            if not is_solution and helper.is_file() and helper not in files:
                files.append(helper)  # The outer loop comes to it, and reads its imports too.
    return files


def _imports(path: Path) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(read_bytes(path))))
    except (SyntaxError, ValueError) as error:
        problem = f"expected Python: {getattr(error, 'msg', error)}"
        raise InputError(path, problem, getattr(error, "lineno", None)) from None
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    return [name.partition(".")[0] for name in names]


def word_lists(settings: Settings) -> list[str]:
    """Return the names of the files of words that the assignment hands out."""
    text = settings["text"]
    names = [text["stop_words"]] if text["stop_words"] else []
    if names_vocabulary_file(settings):
        names.append(text["vocabulary"])
    return names


def named_files(settings: Settings) -> dict[str, str]:
    """Return the path of all that grading reads besides the file itself, by its name there."""
    names = [settings["data"]["train"], settings["data"]["test"], *word_lists(settings)]
    if driver := settings["program"]["driver"]:
        helpers = driver_files(settings)[1:]
        names.append(driver)
        names += [str(Path(driver).with_name(helper.name)) for helper in helpers]
    return {name: beside(settings, name) for name in names if name}


def supplied_files(settings: Settings) -> dict[str, Path]:
    """Return what a program finds beside it, by name: word lists, and the driver's modules."""
    lists = {Path(name).name: Path(beside(settings, name)) for name in word_lists(settings)}
    return lists | {path.name: path for path in driver_files(settings)[1:]}
