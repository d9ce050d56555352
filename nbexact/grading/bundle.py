"""The zip that configures a Gradescope autograder. It carries this very copy of nbexact."""

import json
from importlib.metadata import requires
from pathlib import Path

import nbexact
from nbexact.assignments.rubric import default_text, load_rubric
from nbexact.corpus.golden import ROOT as GOLDEN
from nbexact.grading.record import FORMAT
from nbexact.grading.store import write, zipped

PACKAGE = Path(nbexact.__file__).parent
SCRIPTS = ("setup.sh", "run_autograder")
TOOLS = {
    "votes": [
        "javac openjdk-17-jdk-headless java-17-openjdk-devel",
        "ruby ruby ruby",
        "node nodejs nodejs",
        "gcc gcc gcc",
        "g++ g++ gcc-c++",
    ],
    "reviews": [],
}
"""Each program that must exist, with the package that brings it for apt, and for dnf or yum."""


def write_bundle(
    assignment: str, out: Path, seed: int, minutes: float, rubric: Path | None
) -> None:
    marks = load_rubric(assignment, rubric)
    libraries = [line for line in requires("nbexact") or [] if "extra ==" not in line]
    settings = {"format": FORMAT, "assignment": assignment, "seed": seed, "minutes": minutes}
    files: dict[str, Path | str] = {name: PACKAGE / "grading/templates" / name for name in SCRIPTS}
    files |= {
        "settings.json": json.dumps(settings) + "\n",
        "rubric.toml": rubric or default_text(assignment),
        "tools.txt": "".join(f"{line}\n" for line in TOOLS[assignment]),
        "requirements.txt": "\n".join([*libraries, ""]),
    }
    if marks.dictionary:
        files["dictionary.txt"] = marks.dictionary
    for folder, place in ((PACKAGE, "nbexact"), (GOLDEN, "nbexact/_golden")):
        for path in sorted(folder.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                files[f"package/{place}/{path.relative_to(folder)}"] = path
    contents = {n: f.encode() if isinstance(f, str) else f.read_bytes() for n, f in files.items()}
    write(out, zipped(contents))
