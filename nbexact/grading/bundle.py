"""The zip that configures a Gradescope autograder. It carries this very copy of nbexact."""

import json
from importlib.metadata import requires
from pathlib import Path

import nbexact
from nbexact.assignment.interface import named_files
from nbexact.assignment.rubric import Rubric, default_text, load_rubric
from nbexact.assignment.settings import departures
from nbexact.cases.golden import ROOT as GOLDEN
from nbexact.check.program.assignment import Assignment
from nbexact.check.program.suite import Suite
from nbexact.grading.policy import Policy
from nbexact.grading.record import FORMAT
from nbexact.grading.store import write
from nbexact.runner.archives import zipped

PACKAGE = Path(nbexact.__file__).parent
SCRIPTS = ("setup.sh", "run_autograder")
TOOLS = (
    "javac openjdk-17-jdk-headless java-17-openjdk-devel",
    "ruby ruby ruby",
    "node nodejs nodejs",
    "gcc gcc gcc",
    "g++ g++ gcc-c++",
)
"""Each program that must exist, with the package that brings it for apt, and for dnf or yum."""
ASSIGNMENT_FILE, RUBRIC_FILE = "assignment.toml", "rubric.toml"


def write_bundle(
    assignment: str, out: Path, seed: int, minutes: float, rubric_file: Path | None
) -> list[str]:
    """Write the zip, and return notices for the staff about its cases."""
    rubric = load_rubric(assignment, rubric_file)
    Policy(rubric)  # It refuses a price for a mistake that does not exist.
    file, is_built_in = rubric.file, rubric.is_built_in
    is_python = rubric.assignment == "reviews" or file["program"]["driver"]
    libraries = [line for line in requires("nbexact") or [] if "extra ==" not in line]
    files: dict[str, Path | str] = {name: PACKAGE / "grading/templates" / name for name in SCRIPTS}
    files |= {
        RUBRIC_FILE: rubric_file or (default_text(assignment) if is_built_in else ""),
        "tools.txt": "".join(f"{line}\n" for line in ([] if is_python else TOOLS)),
        "requirements.txt": "\n".join([*libraries, ""]),
    }
    if not is_built_in:
        files[ASSIGNMENT_FILE] = Path(assignment)
    moved, data_files = _data_files(rubric)
    files |= data_files

    cases, notices = [], []
    if rubric.assignment != "reviews":  # The cases are drawn here, once for the whole class.
        suite = Suite(Assignment(file), rubric.tolerance, seed)
        cases, notices = [case.to_json() for case in suite], suite.exposure.notes
    name = assignment if is_built_in else ASSIGNMENT_FILE
    settings = {"format": FORMAT, "assignment": name, "seed": seed, "minutes": minutes}
    files["settings.json"] = json.dumps(settings | {"moved": moved, "cases": cases}) + "\n"
    files |= _package_files()
    write(out, zipped({place: _content(source) for place, source in files.items()}))
    return notices


def _data_files(rubric: Rubric) -> tuple[dict[str, str], dict[str, Path]]:
    """Return the place in the zip of each path that the settings name, and the files to put there.

    Paths that share a folder here share one in the zip.
    """
    named = named_files(rubric.file) if departures(rubric.file) else {}
    if rubric.dictionary:
        named[rubric.dictionary_name] = str(rubric.dictionary)
    paths = {name: Path(path) for name, path in named.items()}
    folders = list(dict.fromkeys(path.absolute().parent for path in paths.values()))
    moved: dict[str, str] = {}
    files: dict[str, Path] = {}
    for name, path in paths.items():
        place = f"files/{folders.index(path.absolute().parent)}/{path.name}"
        moved[name] = place
        if inside := sorted(filter(Path.is_file, path.rglob("*"))):
            files |= {f"{place}/{file.relative_to(path)}": file for file in inside}
        else:
            files[place] = path
    return moved, files


def _package_files() -> dict[str, Path]:
    files = {}
    for folder, place in ((PACKAGE, "nbexact"), (GOLDEN, "nbexact/_golden")):
        for path in sorted(folder.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                files[f"package/{place}/{path.relative_to(folder)}"] = path
    return files


def _content(source: Path | str) -> bytes:
    return source.encode() if isinstance(source, str) else source.read_bytes()
