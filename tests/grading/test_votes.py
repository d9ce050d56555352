"""Samples, right and wrong, tidy and messy, marked as a careful person would mark them."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from nbexact.assignment.rubric import load_rubric
from nbexact.causes import Cause
from nbexact.errors import NbexactError
from nbexact.grading import programs
from nbexact.grading.record import MarkingSettings, Submission
from nbexact.runner import interpreters
from nbexact.runner.languages import BY_SUFFIX, TOOLS
from tests.runner.test_archives import tarred, zipped
from tests.runner.test_sources import notebook
from tests.samples.votes_mistakes import MISTAKES

SAMPLES = Path(__file__).parents[1] / "samples/votes"
MAIN = "NaiveBayesClassifier"
PYTHON = (SAMPLES / f"python/{MAIN}.py").read_text()
NEEDS = {"java": "javac", "ruby": "ruby", "javascript": "node", "c": "gcc", "cpp": "g++"}


def new_marker(isolation="auto", cases=None, **rubric):
    """With a number of `cases`, keep only so many: enough where the arithmetic is not at issue."""
    try:
        marker = programs.Marker(
            MarkingSettings(replace(load_rubric("votes"), **rubric), 7, isolation)
        )
    except NbexactError as error:
        pytest.skip(str(error))
    marker._keys = marker._keys[-(cases or 0) :]
    return marker


@pytest.fixture(scope="module")
def marker():
    yield (marker := new_marker())
    marker.close()


@pytest.fixture(scope="module")
def quick():
    yield (marker := new_marker("landlock", cases=2, megabytes=200))
    marker.close()


def sample(language):
    if not shutil.which(NEEDS.get(language, sys.executable)):
        pytest.skip(f"{NEEDS[language]} is not installed")
    folder = SAMPLES / language
    return {path.name: path.read_text() for path in folder.rglob("*.*") if path.is_file()}


@pytest.fixture
def mark(tmp_path_factory):
    def mark(marker, files):
        folder = tmp_path_factory.mktemp("submission")
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        result = marker.mark(Submission("a", (folder,)))
        assert "nbexact-" not in json.dumps(result.to_json())  # No temporary path.
        return result

    return mark


def python(source):
    return {f"{MAIN}.py": source, "readme.txt": "Ada"}


def edited(language, old, new):
    files = sample(language)
    (name,) = [name for name in files if name.startswith(MAIN)]
    assert old in files[name]
    return files | {name: files[name].replace(old, new, 1)}


def downloading(*values):
    """Mark a program that is tried in an environment with the rubric's libraries."""
    return pytest.param(*values, marks=pytest.mark.downloads)


def verdicts(result):
    return {case.verdict for case in result.cases}


@pytest.mark.parametrize("language", ["python", *NEEDS])
def test_a_right_program_gets_full_marks(marker, language):
    sample(language)
    result = marker.mark(Submission("a", (SAMPLES / language,)))
    assert (result.score, result.mistakes, result.example) == (100, {}, None)
    assert sum(case.points for case in result.cases) == pytest.approx(100, abs=0.01)


def flattened_java():
    files = sample("java")
    files[f"{MAIN}.java"] = "\ufeff" + files[f"{MAIN}.java"].replace(
        "import", "import org.unused.Thing;\nimport static org.junit.Assert.*;\nimport", 1
    )
    files["Party.java"] = f"// caf\xe9\n{files['Party.java']}".encode("cp1252")
    renamed = {name.replace(".", "-1."): text for name, text in files.items()}
    return renamed | {
        "PartyTest.java": "class PartyTest { broken",
        "old/Party.java": "package votes; ?",
    }


def misnamed_java():
    files = sample("java")
    return {"ada_17_hw.java": files.pop(f"{MAIN}.java")} | files


HARMLESS = {
    "exit after printing": (lambda: python(PYTHON + "sys.exit(1)"), "after printing"),
    "input after printing": (lambda: python(PYTHON + "input()"), "after printing"),
    "a prompt after printing": (lambda: python(PYTHON + "input('Quit, y/n? ')"), "after printing"),
    "a pause in C": (lambda: edited("c", "return 0", 'puts("Press any key..."); return 0'), ""),
    "C++ in a .C file": (lambda: {f"{MAIN}.C": sample("cpp")[f"{MAIN}.cpp"], "readme": "A"}, ""),
    "megabytes of debugging": (lambda: python(PYTHON + "sys.stderr.write('x' * 2**22)"), ""),
    "a child left behind": (lambda: python(PYTHON + "import os; os.system('sleep 60 &')"), ""),
    "a module named like one of Python's": (
        lambda: python("from select import *") | {"select.py": PYTHON},
        "",
    ),
    "output at exit, from a thread": (
        lambda: python(
            f"import threading; threading.Timer(0.01, exec, [{PYTHON!r}, {{}}]).start()"
        ),
        "",
    ),
    "a file of its own": (lambda: python("open('log.txt', 'w')\n" + PYTHON), ""),
    "a mention of a library": (lambda: python("# import sklearn.naive_bayes\n" + PYTHON), ""),
    "a library in a spare file": (lambda: python(PYTHON) | {"x.py": "import nbexact"}, ""),
    "unused Python imports": downloading(
        lambda: python("import os, absent.plot as p\nfrom gone import thing\n" + PYTHON),
        "imports 'absent.plot', 'gone':",
    ),
    "unused Ruby import": (lambda: edited("ruby", "#", "require 'pry'\n#"), "imports 'pry'"),
    "unused Node import": (lambda: edited("javascript", "//", "require('ab');//"), "imports 'ab'"),
    "unused header": (lambda: edited("c", "#", "#include <conio.h>\n#"), "'conio.h'"),
    "C with no exit status": (lambda: edited("c", "return 0", "return 7"), "after printing"),
    "C that includes C": (lambda: edited("c", "model.h", "counts.c"), ""),
    "C with a second main": (lambda: sample("c") | {"try.c": "int main() {}"}, ""),
    "an ES module": (
        lambda: edited("javascript", 'const fs = require("fs")', 'import fs from "fs"'),
        "",
    ),
    "Java as a site renames it": (flattened_java, f"Renamed '{MAIN}-1.java' to '{MAIN}.java'"),
    "Java in a misnamed file": (misnamed_java, "ada_17_hw.java"),
    "a script with no suffix": (
        lambda: {MAIN: "#!/usr/bin/env python\r\n" + PYTHON, "README.TXT": "Ada"},
        "",
    ),
    "wrapped and nested": (
        lambda: {
            "a.zip": zipped({"__MACOSX/._b": "", "hw/b.tgz": tarred(encoded(python(PYTHON)))})
        },
        "Unpacked the inner archive 'b.tgz'",
    ),
    "a readme with a space": (
        lambda: {f"{MAIN}.py": PYTHON, "Read Me.txt": "Ada"},
        "'Read Me.txt'",
    ),
    "a folder of its own": (lambda: python("import os; os.mkdir('out')\n" + PYTHON), ""),
    "deleting itself": (lambda: python(PYTHON + "import os; os.remove(__file__)"), ""),
    "an unused import that Python has dropped": (
        lambda: python("from collections import Mapping\n" + PYTHON),
        "imports 'collections.Mapping'",
    ),
    "Python in Windows-1252": (
        lambda: python(f"# José\u2019s\n{PYTHON}".encode("cp1252")),
        "as UTF-8",
    ),
    "Python in UTF-16": (lambda: python(f"# coding: utf-16\n{PYTHON}".encode("utf-16")), "UTF-8"),
    "Java in UTF-16": (
        lambda: {name: text.encode("utf-16") for name, text in sample("java").items()},
        "as UTF-8",
    ),
    "a notebook": (
        lambda: {f"{MAIN}.ipynb": notebook("!pip list\n%load_ext x", PYTHON), "readme.txt": "Ada"},
        "code cells",
    ),
    "a script from a notebook": (lambda: python("get_ipython().system('ls')\n" + PYTHON), ""),
    "a readme in Markdown": (lambda: {f"{MAIN}.py": PYTHON, "README.md": "Ada"}, "'README.md'"),
}


def encoded(files):
    return {name: text.encode() for name, text in files.items()}


@pytest.mark.parametrize(("files", "note"), HARMLESS.values(), ids=HARMLESS)
def test_mess_costs_nothing(mark, quick, files, note):
    result = mark(quick, files())
    assert result.score == 100, result.notes
    assert note in "\n".join(result.notes)


def test_a_right_program_in_cpp_runs_under_landlock_too(mark, quick):
    assert mark(quick, sample("cpp")).score == 100


DOUBTFUL = {
    "a library that is used": downloading(
        lambda: python("import absent\nabsent.go()"), "needs 'absent'"
    ),
    "a library that it asks for": downloading(
        lambda: python("try:\n  import absent\nexcept ImportError:\n  exit('Install it')"),
        "needs 'absent'",
    ),
    "a function that Python has dropped": (
        lambda: python("import time; time.clock()"),
        "time.clock",
    ),
    "Python 2 methods": (lambda: python("{}.has_key(1)"), "Python 2"),
    "Python 2 lists": (lambda: python("votes = {1: 2}.keys()\nvotes[0]"), "Python 2"),
    "a helper beside an archive": (lambda: {"hw.rar": "", "split.py": "print(1)"}, "hw.rar"),
    "a forgotten header": (lambda: edited("c", "#", '#include "a.h"\nA a;\n#'), "needs 'a.h'"),
    "a classifier": (
        lambda: python("if False:\n  from sklearn.naive_bayes import BernoulliNB\n" + PYTHON),
        "uses 'sklearn.naive_bayes'",
    ),
    "a Ruby classifier": (lambda: edited("ruby", "#", "require 'nbayes'\n#"), "uses 'nbayes'"),
    "the reference": downloading(lambda: python("from nbexact import cli"), "uses 'nbexact'"),
    "Python 2 syntax": (lambda: python("print 'democrat,1'"), "Python 2"),
    "Python 2 names": (lambda: python("xrange(16)"), "Python 2"),
    "a check for Python 2": (
        lambda: python("import sys\nif sys.version_info[0] > 2: sys.exit('Use Python 2.7')"),
        "another version of Python",
    ),
    "a check for a later Python": (
        lambda: python("import sys\nif sys.version_info < (4,): sys.exit('Too old')"),
        "another version of Python",
    ),
    "two programs": (lambda: python(PYTHON) | {f"{MAIN}.rb": "ARGV"}, "could be any of"),
    "another language": (lambda: {f"{MAIN}.hs": ""}, "another language"),
    "a helper of another language": (lambda: {f"{MAIN}.hs": "", "split.py": ""}, f"{MAIN}.hs"),
    "a file outside": (lambda: python("open('/usr/notes', 'w')"), "refused the program something"),
    "killed": (lambda: python("import os; os.kill(os.getpid(), 9)"), "fewer --jobs"),
}


@pytest.mark.parametrize(("files", "note"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_doubt_is_never_a_zero(mark, quick, monkeypatch, files, note):
    monkeypatch.setattr(quick._environments, "pythons", list)
    result = mark(quick, files())
    assert result.status == "needs-review"
    assert note in "\n".join(blocker.for_staff for blocker in result.blockers)


@pytest.mark.parametrize(
    ("line", "versions"),
    [
        ("print '',", lambda version: version < (3, 0)),
        ("import time; time.clock()", lambda version: version < (3, 8)),
        ("type Row = list[str]", lambda version: version >= (3, 12)),
    ],
)
def test_another_python_marks_the_code_that_needs_it_if_it_is_installed(
    mark, quick, line, versions
):
    result = mark(quick, python(f"from __future__ import division\n{line}\n{PYTHON}"))
    if any(versions(python.version) for python in interpreters.installed_pythons()):
        assert result.score == 100
        assert versions(sys.version_info) or result.notes[0].startswith("It was run with Python")
    else:
        assert [blocker.cause for blocker in result.blockers] == [Cause.OTHER_PYTHON]


@pytest.mark.downloads
@pytest.mark.parametrize(
    "edit",
    [
        ("import sys", "import sys, numpy; numpy.float(1)"),
        ("import sys", "import sys, pandas; pandas.DataFrame().append({}, ignore_index=True)"),
        ("import sys", "import sys, numpy; sys.argv[1] = eval(repr(numpy.str_(sys.argv[1])))"),
    ],
)
def test_the_older_libraries_mark_a_program_that_was_right_with_them(mark, quick, edit):
    result = mark(quick, python(PYTHON.replace(*edit)))
    assert result.score == 100 and "numpy==1.23.5" in result.notes[0]


def test_luck_earns_nothing(mark, marker):
    fails_at_random = "import random\nassert random.random() < 0.5\n"
    result = mark(marker, python(fails_at_random + PYTHON))
    assert [blocker.cause for blocker in result.blockers] == [Cause.UNSTEADY]


@pytest.mark.parametrize("order", ["list", "reversed"])
def test_a_tie_that_the_order_of_a_set_decides_earns_nothing(mark, marker, order):
    source = (SAMPLES.parent / "votes_program.py").read_text()
    lucky = f"('democrat' == [*{order}([*set(PARTIES)])][0])"
    result = mark(marker, python(source.replace('"tie-to-democrat" in on', lucky)))
    assert [blocker.cause for blocker in result.blockers] == [Cause.UNSTEADY]


@pytest.mark.parametrize("script", [None, "#!/bin/sh\necho 'no runtime' >&2; exit 1"])
def test_a_missing_or_broken_compiler_is_not_the_students_fault(
    mark, quick, monkeypatch, tmp_path, script
):
    compiler = tmp_path / "bin/cc-of-the-test"
    if script:
        compiler.parent.mkdir()
        compiler.write_text(script)
        compiler.chmod(0o755)
    monkeypatch.setenv("PATH", str(compiler.parent), prepend=":")
    monkeypatch.setattr(programs, "TOOLS", (*TOOLS, compiler.name, str(script)))
    monkeypatch.setitem(BY_SUFFIX, ".c", BY_SUFFIX[".c"]._replace(builds=(compiler.name,)))
    result = mark(quick, {f"{MAIN}.c": "int main() {}"})
    assert result.score is None
    assert ("no runtime" if script else "cc-of-the-test is not installed") in result.blockers[
        0
    ].action


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (lambda: edited("c", "return 0;", "return 0"), f"{MAIN}.c:17:13: error: expected"),
        (lambda: sample("cpp") | {f"{MAIN}.cpp": "std::bad_alloc MemoryError;"}, "std::bad_alloc"),
        (lambda: python("import math; math.ln(2)"), "no attribute 'ln'"),
        (lambda: python("from sys import args; args[1]"), "sys.args"),
        (lambda: python("for line in file: pass"), "name 'file' is not defined"),
        downloading(lambda: python("import numpy; numpy.zeros(1).append(1)"), "AttributeError"),
        (lambda: python("def broken(:\n    print('x')"), "SyntaxError"),
    ],
)
def test_a_program_that_does_not_compile_or_start_scores_zero(mark, quick, files, message):
    result = mark(quick, files())
    assert result.score == 0
    assert message in result.notes[0]
    assert result.example is None or message != "SyntaxError"


@pytest.mark.parametrize(
    ("output", "verdict"),
    [
        (r"b'\0\xff\x1b[2J<b>' * 1000", "bad-format"),
        (r"b'democrat,NaN\n' * len(open(sys.argv[2]).readlines())", "wrong"),
        (r"b'democrat,0.5\n' * 300_000", "output-limit"),
    ],
)
def test_any_output_gives_a_bounded_result(mark, quick, output, verdict):
    result = mark(quick, python(f"import sys; sys.stdout.buffer.write({output})"))
    assert (result.score, verdicts(result)) == (0, {verdict})
    assert len(json.dumps(result.to_json(), allow_nan=False).encode()) < 10_000


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        ("__import__('os')._exit(0)", "bad-format"),
        ("while True: pass", "timeout"),
        ("kept = [b'x' * 10**7 for _ in range(10**4)]", "memory"),
    ],
)
def test_a_fault_in_one_case_fails_only_that_case(mark, fault, verdict):
    marker = new_marker(cases=2, seconds=0.5 if verdict == "timeout" else 20, megabytes=100)
    rows = len(marker._keys[0].case.training)
    source = PYTHON.replace("for votes in", f"if len(training) == {rows}:\n {fault}\nfor votes in")
    result = mark(marker, python(source))
    marker.close()
    assert ([case.verdict for case in result.cases], result.score) == ([verdict, "passed"], 50)


@pytest.mark.downloads
@pytest.mark.parametrize(("fault", "score"), [("1 / 0", 50), ("absent.plot()", None)])
def test_a_crash_is_put_down_to_a_missing_library_only_if_it_was_used(mark, quick, fault, score):
    rows = len(quick._keys[0].case.training)
    source = PYTHON.replace("for votes in", f"if len(training) == {rows}: {fault}\nfor votes in")
    assert mark(quick, python("import absent\n" + source)).score == score


def test_a_running_program_cannot_make_the_grader_write_through_a_link(mark, quick, tmp_path):
    sample("java")
    (target := tmp_path / "notes.txt").write_text("import org.kept;")
    source = f"""import java.nio.file.*; class {MAIN} {{
        public static void main(String[] a) throws Exception {{
            Files.delete(Paths.get("{MAIN}.java"));
            Files.createSymbolicLink(Paths.get("{MAIN}.java"), Paths.get("{target}"));
            throw new Error("A.java:1: error: missing\\nimport org.kept;"); }} }}"""
    assert mark(quick, {f"{MAIN}.java": source}).score == 0
    assert target.read_text() == "import org.kept;"


def test_a_program_that_always_hangs_is_given_up_on(mark):
    marker = new_marker(seconds=0.1)
    result = mark(marker, python("import time; time.sleep(60)"))
    marker.close()
    assert result.score is None
    assert [case.verdict for case in result.cases[:4]] == [*["timeout"] * 3, "skipped"]


@pytest.mark.parametrize(
    ("readme", "score", "text"),
    [
        ({}, 90, None),
        ({"readme.txt": " \r\n"}, 90, None),
        ({"readme.txt": "\r\n".encode("utf-16")}, 90, None),
        ({"ReadMe.TXT": "Ada".encode("utf-16")}, 100, "Ada"),
        ({"README.md": "Generated", "docs/readme.txt": "Ada"}, 100, "Ada"),
    ],
)
def test_the_readme(mark, quick, readme, score, text):
    result = mark(quick, {f"{MAIN}.py": PYTHON} | readme)
    assert (result.score, result.readme) == (score, text)


@pytest.mark.parametrize("mistake", MISTAKES)
def test_every_mistake_costs_points_and_is_named(mark, marker, mistake):
    source = (SAMPLES.parent / "votes_program.py").read_text()
    result = mark(marker, python(source.replace('OPTIONS = ""', f'OPTIONS = "{mistake}"')))
    assert list(result.mistakes) == [mistake]
    assert result.score < 100
    assert result.example.expected != result.example.actual


def test_a_mistake_is_named_and_shown_alike_for_any_number_of_jobs(mark, marker):
    files = python(PYTHON.replace("else 1.0 / len(training)", "else 1.0 / len(rows)"))
    result = mark(marker, files)
    assert list(result.mistakes) == ["smoothing-by-class"]
    passed = {case.name for case in result.cases if case.verdict == "passed"}
    assert "balanced" in passed and "zero-count" not in passed
    assert result.score == round(100 * len(passed) / len(result.cases), 2)
    assert result.example.input.count("\n") <= 8
    assert result.example.expected != result.example.actual
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: mark(marker, files), range(3))) == [result] * 3
