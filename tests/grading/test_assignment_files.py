"""`grade`, `bundle` and `kit` on assignment files."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from nbexact.grading import autograder
from nbexact.runner.interpreters import installed_pythons
from tests.check.courses import COURSES
from tests.samples import votes_program

DRIVER = """\
import sys
import mine
import helper
print("\\n".join(mine.answers(*sys.argv[1:], helper.settings(mine))))
"""
HELPER = "import json\ndef settings(module):\n    return json.loads(module.OPTIONS)\n"


def notebook(*cells):
    cells = [{"cell_type": "code", "source": cell} for cell in cells]
    return json.dumps({"cells": cells, "nbformat": 4})


@pytest.fixture
def grade(cli):
    def run(path, *arguments):
        done = cli("grade", path, *arguments, "--seed=1", "--out=out")
        if done.status and "cannot isolate" in done.err:
            pytest.skip(done.err)
        assert done.status == 0, done.err
        results = json.loads(Path("out/results.json").read_bytes())["submissions"]
        return {entry["student"]: entry for entry in results}, done

    return run


@pytest.fixture
def driven(write):
    """A course whose handout asks for functions, beside the instructor's own solution."""
    path = COURSES["messages"].write("course")
    write(str(path), path.read_text() + '\nprogram.driver = "driver.py"\n')
    write("course/driver.py", DRIVER), write("course/helper.py", HELPER)
    write("course/mine.py", COURSES["messages"].source() + "\n# The solution.\n")
    return path


def test_a_class_is_graded_from_a_file(grade, write):
    course = COURSES["birds"]
    path = course.write("course")
    write("ada/mine.py", course.source()), write("bo/mine.py", course.source("sd-for-variance"))
    write("cy/mine.py", "import os, sys\nos.symlink('/etc/passwd', sys.argv[-1])")
    results, _ = grade(path, "ada", "bo", "cy")
    assert (results["ada"]["score"], results["cy"]["score"]) == (100, 0)
    assert "root" not in json.dumps(results["cy"])
    assert (results["bo"]["mistakes"], results["bo"]["rivals"]) == (["sd-for-variance"], [])
    assert results["bo"]["example"]["input"].startswith("train:\nid,island,")


def test_stored_results_depend_on_the_file_its_data_and_its_driver(cli, grade, write, driven):
    write("ada/mine.py", COURSES["messages"].source())
    assert "does not expose" in grade(driven, "ada")[1].err

    def marked_again():
        run = cli("regrade", "out")
        assert "does not expose" in run.err
        return "1 marked in this run" in run.err

    write(str(driven), driven.read_text() + "# A comment.\n")
    assert not marked_again()
    for name, added in ("train", "a\tgood fun\n"), ("driver.py", "pass\n"), ("helper.py", "pass\n"):
        write(f"course/{name}", Path("course", name).read_text() + added)
        assert marked_again() and not marked_again()
    write(str(driven), driven.read_text() + "model.alpha = 2\n")
    assert marked_again() and "the assignment file" in Path("out/history.csv").read_text()
    other = write("course/other.toml", driven.read_text())
    assert "use another --out" in cli("grade", other, "ada", "--out=out").refusal


def test_a_driver_imports_modules_and_notebooks(grade, write, driven):
    course = COURSES["messages"]
    noisy = course.source().replace("    training = read(", "    print('hm')\n    training = read(")
    cells = "%matplotlib inline", "data = open('mine.csv')", "print(data)", "input()"
    write("ada/Project 3.ipynb", notebook(*cells, noisy, "print('Test passed')"))
    write("bo/mine.py", course.source("case-not-folded")), write("bo/driver.py", "print('a')")
    write("cy/mine.py", "def other(): pass")
    write(
        "di/mine.py",
        "TABLE = open('theirs.csv')\n" + course.source().replace("= Counter(l", "= TABLE(l"),
    )
    results, _ = grade(driven, "ada", "bo", "cy", "di")
    assert results["ada"]["score"] == 100 and results["bo"]["mistakes"] == ["case-not-folded"]
    assert results["cy"]["score"] == 0 and "has no attribute" in json.dumps(results["cy"])
    assert results["di"]["status"] == "needs-review" and "theirs.csv" in results["di"]["notes"][0]


def test_check_takes_the_module_that_a_driver_imports(cli, write, driven):
    write("work.ipynb", notebook("print('Hello')", COURSES["messages"].source("wrong-cut-off")))
    assert cli("check", driven, "--format=json", "--", "work.ipynb").json["mistakes"] == [
        "wrong-cut-off"
    ]
    write("mine.py", COURSES["messages"].source())
    assert cli("check", driven, "--", sys.executable, "course/driver.py").status == 0


def test_a_program_finds_the_stop_list_beside_it(grade, write):
    course = COURSES["accuracy"]
    source = course.source(stop=[]).replace('on.get("stop", [])', 'read_text("stop.txt").split()')
    write("ada/mine.py", source)
    assert grade(course.write("course"), "ada")[0]["ada"]["score"] == 100


@pytest.mark.parametrize(
    ("listed", "line", "status"),
    [
        ("", "from sklearn.naive_bayes import GaussianNB", "needs-review"),
        ("program.forbidden = []", "from sklearn.naive_bayes import GaussianNB", "graded"),
        ('program.forbidden = ["statistics"]', "import re, statistics as s", "needs-review"),
        ('program.forbidden = ["os.path"]', "from os import sep, path", "needs-review"),
        ('program.forbidden = ["stat"]', "import statistics  # not import stat", "graded"),
    ],
)
def test_forbidden_libraries_go_to_a_person(grade, write, two_cases, listed, line, status):
    course = COURSES["arff"]
    path = course.write("course")
    write(str(path), f"{path.read_text()}\n{listed}")
    write("ada/mine.py", f"def unused():\n    {line}\n{course.source()}")
    assert grade(path, "ada")[0]["ada"]["status"] == status


def test_votes_with_other_smoothing_parties_and_width(grade, write):
    file = 'assignment = "votes"\n[data]\nclasses = ["green", "red"]\nfeatures = 10\n'
    write("ten.toml", file + '[model]\nalpha = 1\nzero = "none"\n')
    source = Path(votes_program.__file__).read_text().replace("democrat", "green")
    for name, options in ("ada", "laplace"), ("bo", ""), ("cy", "laplace uniform-prior"):
        own = source.replace("republican", "red").replace('OPTIONS = ""', f'OPTIONS = "{options}"')
        write(f"{name}/NaiveBayesClassifier.py", own), write(f"{name}/readme.txt", "A")
    results, _ = grade("ten.toml", "ada", "bo", "cy")
    assert results["ada"]["score"] == 100 > results["bo"]["score"]
    assert results["cy"]["mistakes"] == ["uniform-prior"]


def test_a_bundle_carries_the_file_and_its_cases(cli, write, driven, tmp_path, monkeypatch):
    assert cli("bundle", driven, "bundle.zip", "--seed=4").status == 0
    shutil.rmtree("course")
    shutil.unpack_archive("bundle.zip", "root/source")
    assert "The solution" not in "".join(
        p.read_text() for p in Path("root/source/files").rglob("*.py")
    )
    write("root/submission/mine.py", COURSES["messages"].source("wrong-tie"))
    monkeypatch.setattr(autograder, "_isolate", lambda root: "none")
    monkeypatch.setattr("nbexact.check.program.suite._Drawer", None)
    autograder.main(tmp_path / "root")
    results = json.loads(Path("root/results/results.json").read_text())
    assert 80 < results["score"] < 100 and "wrong-tie" in json.dumps(results)


def kit_check(*words):
    """Run the kit under the oldest Python that it claims, with no library at hand."""
    oldest = next(own for own in installed_pythons() if own.version >= (3, 11))
    command = [oldest.executable, "-S", "-E", "kit/check.py", *words]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_kit_names_mistakes_and_holds_nothing_secret(cli, write, driven):
    assert cli("kit", driven, "kit.zip").status == 0
    cli("golden", "export", "suite", "--assignment", driven, "--seed=0")
    with zipfile.ZipFile("kit.zip") as kit:
        contents = [kit.read(name) for name in kit.namelist()]
        kit.extractall("kit")
    for folder in Path("suite/cases").iterdir():
        is_secret = json.loads((folder / "case.json").read_text())["secret"]
        assert ((folder / "train").read_bytes() in contents) != is_secret
    for word in b"The solution", b"nbexact.", b"Fraction(", b"def advice(does":
        assert not any(word in content for content in contents), word
    shutil.rmtree("course")

    course = COURSES["messages"]
    write("mine.py", course.source())
    assert kit_check().returncode == 0
    run = kit_check(write("mine.ipynb", notebook("print(1)", course.source("smoothed-prior"))))
    assert run.returncode == 1 and "Mistake smoothed-prior: You add 1" in run.stdout
    run = kit_check(write("broken.py", "def answers(*_): 1 / 0\nOPTIONS = '1'"))
    assert "ZeroDivisionError" in run.stdout and "Mistake" not in run.stdout
    assert kit_check("no-such-program").returncode == 2


def test_the_kit_for_votes_and_for_an_output_file(cli, write):
    cli("kit", "votes", "kit.zip"), shutil.unpack_archive("kit.zip", "kit")
    assert kit_check("--", sys.executable, votes_program.__file__, "known-votes").returncode == 0
    assert "Mistake laplace" in kit_check(sys.executable, votes_program.__file__, "laplace").stdout
    cli("kit", COURSES["birds"].write("course"), "kit.zip"), shutil.unpack_archive("kit.zip", "kit")
    assert kit_check(write("mine.py", COURSES["birds"].source())).returncode == 0
    assert "would give away" in cli("kit", "reviews", "kit.zip").refusal
