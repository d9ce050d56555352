"""Write the students' kit."""

import json
import re
from pathlib import Path
from typing import Any

import nbexact
from nbexact.assignment.interface import supplied_files, word_lists
from nbexact.assignment.rubric import Rubric
from nbexact.check.kit.checker import ANSWERS
from nbexact.check.program.assignment import Assignment
from nbexact.check.program.keys import CaseKey
from nbexact.check.program.suite import Suite
from nbexact.check.variants.variant import Variant
from nbexact.errors import InputError

PACKAGE = Path(nbexact.__file__).parent
MODULES = (
    *("errors", "files", "check/kit/checker", "runner/inside/driving"),
    *(f"check/{name}" for name in ("compare", "diagnosis", "evidence", "lines", "marks")),
    *(f"check/{name}" for name in ("other_forms", "outputs", "printed")),
    *(f"runner/{name}" for name in ("crash", "launch", "outcome", "sources", "versions")),
)
"""These read and compare answers. None of them can work one out."""
ENTRY = '''"""Check your program on the public cases. See README.txt."""

import sys
from pathlib import Path

if sys.version_info < (3, 11):
    sys.exit("This checker needs Python 3.11 or later.")
sys.dont_write_bytecode = True

from checker.check.kit.checker import main

sys.exit(main(Path(__file__).absolute().parent))
'''
README = """\
This kit checks your program on the assignment's public cases. It needs Python 3.11 or later, and
nothing else. Unpack it, open a terminal in your program's folder, and run

{usage}

Write the path to check.py if the kit is in another folder. On Windows, `py` may stand for `python`.

It says which cases pass, and names your mistake if it is a known one. Each folder under cases/
holds training data, test data and expected.txt, which is what a right program prints.

Grading uses other cases of the same kinds too.
"""


def kit_files(rubric: Rubric) -> tuple[dict[str, bytes], list[str]]:
    """Return the kit's files by their paths, and what the instructor should know of its cases."""
    if rubric.assignment == "reviews":
        reason = (
            "its functions are judged by working out their answers, which a kit would give away"
        )
        raise InputError("reviews", f"has no kit: {reason}")
    assignment = Assignment(rubric.file)
    suite, interface = Suite(assignment, rubric.tolerance, None), assignment.interface
    keys = [CaseKey(assignment, case) for case in suite]
    variants = [*assignment.variants(0), *assignment.variants(1)]
    answers = {
        "line": assignment.shape.line.parts,
        "summary": assignment.shape.summary.parts,
        "classes": assignment.classes,
        "readings": assignment.readings,
        "tolerance": rubric.tolerance,
        "seconds": rubric.seconds,
        "name": interface.name,
        "arguments": interface.arguments,
        "driver": interface.driver and f"driver/{interface.driver.name}",
        "variants": [_stored_variant(assignment, variant) for variant in variants],
        "cases": [_stored_case(key, variants) for key in keys],
    }
    texts = {"check.py": ENTRY, "README.txt": _readme(assignment), ANSWERS: json.dumps(answers)}
    for key in keys:
        own = key.case.files | {"expected.txt": key.expected[assignment.readings[0]]}
        texts |= {f"cases/{key.name}/{name}": text for name, text in own.items()}
    texts |= _checker_sources()
    files = {name: text.encode() for name, text in texts.items()}
    files |= {name: path.read_bytes() for name, path in _copied_files(assignment).items()}
    return files, suite.exposure.notes


def _checker_sources() -> dict[str, str]:
    """Return MODULES as a package named `checker`."""
    sources = {}
    for module in MODULES:
        source = (PACKAGE / f"{module}.py").read_text("utf-8")
        sources[f"checker/{module}.py"] = re.sub(r"(?m)^from nbexact\.", "from checker.", source)
        for folder in Path("checker", module).parents[:-1]:
            sources[f"{folder}/__init__.py"] = ""
    return sources


def _copied_files(assignment: Assignment) -> dict[str, Path]:
    """Return the instructor's files that the kit holds, by their paths in it.

    Word lists lie at the top, for the student. A driver's folder also has all that it may open.
    """
    supplied, driver = supplied_files(assignment.settings), assignment.interface.driver
    if not driver:
        return supplied
    lists = {name: path for name, path in supplied.items() if path.suffix != ".py"}
    for_driver = {f"driver/{name}": path for name, path in supplied.items()}
    return lists | for_driver | {f"driver/{driver.name}": driver}


def _readme(assignment: Assignment) -> str:
    name = assignment.interface.name or "program"
    usage = [f"python check.py {name}.py"]
    if assignment.interface.driver:
        usage.append(f"python check.py {name}.ipynb")
    else:
        usage.append(f"python check.py java {name}    (or any command that runs your program)")
    text = README.format(usage="\n".join(f"    {line}" for line in usage))
    if lists := " and ".join(Path(own).name for own in word_lists(assignment.settings)):
        text += f"\nGrading puts {lists} beside your program. Do the same with this kit's copy.\n"
    return text


def _stored_variant(assignment: Assignment, variant: Variant) -> list[Any]:
    advice = "".join(assignment.advice(name, variant) for name in variant.mistakes)
    return [variant.mistakes, variant.reading, advice]


def _stored_case(key: CaseKey, variants: list[Variant]) -> dict[str, Any]:
    readings, rows = key.assignment.readings, range(len(key.case.test))
    return {
        "name": key.name,
        "size": key.size,
        "degenerate": key.is_degenerate,
        "paths": [f"cases/{key.name}/{name}" for name in key.case.form.names],
        "answers": [(reading, key.answers[reading]) for reading in readings],
        "expected": [(reading, key.expected[reading]) for reading in readings],
        "predictions": [[key.predict(variant, row) for row in rows] for variant in variants],
        "zeros": list(map(key.has_zero, variants)),
    }
