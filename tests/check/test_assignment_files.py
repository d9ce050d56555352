"""Any assignment file gets fair cases, and a name for each mistake, with no code of its own."""

import json
import shlex
import sys
import tempfile
import tomllib
from functools import cache
from pathlib import Path

import pytest

from nbexact import testing
from nbexact.assignment import settings
from nbexact.check.marks import Marks
from nbexact.check.program.assignment import Assignment
from nbexact.check.program.convention import as_toml, find_convention
from nbexact.check.program.example import small_example
from nbexact.check.program.keys import CaseKey
from nbexact.check.program.outcomes import read_run
from nbexact.check.program.suite import Suite
from nbexact.check.shrink import Budget
from nbexact.check.variants.variant import Variant
from nbexact.runner import Outcome
from tests.check.courses import COURSES
from tests.samples import course_program

SEEDS = (1, 2)


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    @cache
    def drawn(name, seed):
        assignment = Assignment(settings.load(COURSES[name].write(tmp_path_factory.mktemp(name))))
        return [CaseKey(assignment, case) for case in Suite(assignment, 1e-4, seed)]

    return drawn


def runner(on):
    def run(key):
        with tempfile.TemporaryDirectory() as folder:
            try:
                text = "\n".join(course_program.answers(*key.case.write(Path(folder)), on))
            except (ValueError, ZeroDivisionError) as error:
                return read_run(key, Outcome.of(1, "", repr(error)))
        return read_run(key, Outcome.of(0, text, ""))

    return run


def marked(keys, on):
    return Marks(keys[0].assignment, [(key, runner(on)(key)) for key in keys], 1e-4)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", COURSES)
def test_a_right_program_passes_and_each_mistake_fails_under_its_name(keys, name, seed):
    course = COURSES[name]
    assert not marked(keys(name, seed), course.right).failed
    for mistake in course.mistakes:
        marks = marked(keys(name, seed), course.settings(mistake))
        assert any(mark.key.case.secret for mark in marks.failed), mistake
        assert mistake in marks.diagnosis.names
        assert set(marks.mistakes) <= {mistake}
        assert marks.mistakes or name == "accuracy", marks.rivals


@pytest.mark.parametrize("name", ["birds", "messages", "bucket"])
def test_an_unlisted_bug_fails_with_no_name_and_a_small_input(keys, name):
    on = COURSES[name].settings(odd=1)
    marks = marked(keys(name, 1), on)
    assert marks.failed and not marks.diagnosis.names
    assert find_convention(keys(name, 1)[0].assignment, marks, Budget(300)) is None
    small = small_example(marks, runner(on), Budget(200))
    assert len(small.key.case.training) <= 12 and len(small.key.case.test) <= 2
    assert marked([small.key], on).failed


def test_two_mistakes_at_once_are_both_named(keys):
    on = COURSES["birds"].settings("population-variance", no_prior=True)
    assert set(marked(keys("birds", 1), on).mistakes) == {"population-variance", "uniform-prior"}


def test_equal_rivals_are_listed_and_not_named(keys):
    on = COURSES["messages"].settings(no_prior=True)
    few = [key for key in keys("messages", 1) if key.name == "first-class-larger"]
    small = small_example(marked(few, on), runner(on), Budget(200)).key
    marks = marked([small], on)
    assert "uniform-prior" in marks.rivals and len(marks.rivals) > 1 and not marks.mistakes


@pytest.mark.parametrize("name", COURSES)
def test_a_constant_answer_fails_with_no_name(keys, name):
    drawn = keys(name, 1)
    shape = drawn[0].assignment.shape

    def constant(key):
        lines = [shape.line.example] * len(key.case.test) + [shape.summary.example]
        return key, read_run(key, Outcome.of(0, "\n".join(lines), ""))

    marks = Marks(drawn[0].assignment, list(map(constant, drawn)), 1e-4)
    assert len(marks.failed) > len(drawn) / 2 and not marks.diagnosis.names


@pytest.mark.parametrize("name", ["arff", "accuracy"])
def test_echoing_the_true_classes_fails(keys, name):
    for key in keys(name, 1):
        [answers] = [key.answers[reading] for reading in key.assignment.readings]
        assert any(answer.label != answer.given["actual"] for answer in answers), key.name


@pytest.mark.parametrize("name", COURSES)
def test_a_case_is_in_the_courses_form_and_has_every_class(cli, keys, name):
    for key in keys(name, 1):
        assignment = key.assignment
        train, test = key.case.write(Path(key.name))
        assert (
            cli("key", assignment.settings["path"], train, test).out
            == key.expected["the file's own"]
        )
        for records in key.case.training, key.case.test:
            assert {record.label for record in records} == set(assignment.classes)
        for answer in key.prepare():
            assert sum(map(answer.accepts, assignment.classes)) == 1
    if name == "birds":
        text = train.read_bytes()
        assert text.startswith(b"id,island,sex,bill,mass,species\r\n") and text.endswith(b"\r\n")
        assert len({line.split(b",")[0] for line in text.split()}) == len(text.split())


def texts(path, seed):
    suite = Suite(Assignment(settings.load(path)), 1e-4, seed)
    return [(case.secret, case.files) for case in suite]


def test_unknown_cells_are_only_where_the_course_has_them(keys):
    rows = [row.cells for key in keys("birds", 1) for row in (*key.case.training, *key.case.test)]
    assert {place for row in rows for place, cell in enumerate(row) if cell == "NA"} == {1}


@pytest.mark.parametrize("name", ["birds", "bucket"])
def test_public_cases_depend_on_the_training_data_alone(tmp_path, name):
    first, other = (COURSES[name].write(tmp_path / str(seed), seed) for seed in (1, 2))
    public = texts(first, None)
    assert public == texts(other, None) and not any(secret for secret, _ in public)
    graded = texts(first, 5)
    assert graded == texts(first, 5) != texts(first, 6)
    assert all((case in public) != case[0] for case in graded) and not graded[0][0]


def test_the_instructor_is_told_what_labels_cannot_expose(tmp_path):
    suite = Suite(Assignment(settings.load(COURSES["messages"].write(tmp_path))), 1e-4, 1)
    assert len(list(suite)) > 5 and "unnormalised" in suite.exposure.hidden
    assert not set(suite.exposure.hidden) & set(COURSES["messages"].mistakes)


@pytest.mark.parametrize(
    ("name", "changes", "lines"),
    [
        ("birds", {"ddof": 0}, {"model": {"variance": "n"}}),
        (
            "birds",
            {"ddof": 0, "alpha": 0.25, "prior_alpha": 1},
            {"model": {"variance": "n", "alpha": 0.25, "prior_alpha": 1}},
        ),
        (
            "bucket",
            {"lower": True, "min": 2, "alpha": 2},
            {"model": {"alpha": 2}, "text": {"lowercase": True, "min_count": 2}},
        ),
    ],
)
def test_the_settings_that_a_program_follows_are_found(keys, name, changes, lines):
    marks = marked(keys(name, 1), COURSES[name].settings(**changes))
    found = find_convention(keys(name, 1)[0].assignment, marks, Budget(600))
    assert tomllib.loads(as_toml(found)) == lines


def test_settings_that_change_nothing_do_not_use_up_the_search(keys):
    drawn = keys("bucket", 0)
    assignment = drawn[0].assignment
    changes = frozendict(prior="uniform", unseen="zero-count", kind="bernoulli")
    program = Variant(("three settings",), assignment.readings[0], changes)
    marks = Marks(assignment, [(key, key.output(program)) for key in drawn], 1e-4)
    assert find_convention(assignment, marks, Budget(600)) == changes


def test_check_runs_a_command_and_saves_a_failure_that_it_can_show_again(cli, write):
    course = COURSES["birds"]
    path = course.write("course")
    write("right.py", course.source()), write("wrong.py", course.source("population-variance"))
    testing.assert_program(path, [sys.executable, "-S", "right.py"])
    run = cli("check", path, "--save", "kept", "--", sys.executable, "-S", "wrong.py")
    assert run.status == 1 and "You divide the variance by n. This assignment asks" in run.out
    assert "variance of " in run.out.partition("The calculation")[2]
    assert 'variance = "n"' in run.out and Path("kept/train").read_text().startswith("id,island,")
    again = cli(*shlex.split(Path("kept/reproduce.sh").read_text().splitlines()[1])[1:])
    assert again.status == 1 and "Mistake population-variance" in again.out
    write(str(path), path.read_text().replace('"n-1"', '"n"'))
    assert cli("check", path, "--", "wrong.py").status == 0


def test_a_saved_output_and_the_built_in_path(cli, write):
    path = COURSES["arff"].write("course")
    assert cli("check", path).status == 0
    write("out.txt", cli("key", path).out.replace(" ", "   "))
    testing.assert_output(path, "course/train", "course/test", "out.txt")
    on = COURSES["arff"].settings("prior-not-smoothed")
    write("out.txt", "\n".join(course_program.answers("course/train", "course/test", on)))
    record = cli("check", path, "--output", "out.txt", "--format", "json").json
    assert (record["mistakes"], record["rivals"]) == (["prior-not-smoothed"], [])
    assert record["convention"] == "[model]\nprior_alpha = 0"


def test_programs_that_share_a_scratch_file_are_run_in_turn(cli, write):
    course = COURSES["arff"]
    lock = "import os, time\nos.mkdir('lock'); time.sleep(0.05); os.rmdir('lock')\n"
    write("mine.py", lock + course.source())
    assert cli("check", course.write("course"), "--", sys.executable, "-S", "mine.py").status == 0


def test_an_accepted_reading_passes(cli, write):
    course = COURSES["birds"]
    path = course.write("course")
    write(str(path), path.read_text() + '\n[[accept]]\nvariance = "n"\n')
    write("mine.py", course.source("population-variance"))
    record = cli("check", path, "--format", "json", "--", sys.executable, "-S", "mine.py").json
    assert record["agrees"] and record["reading"] == "accept 1"


def test_exported_cases_stand_alone(cli):
    path = COURSES["accuracy"].write("course")
    assert cli("golden", "export", "suite", "--assignment", path, "--seed", 3).status == 0
    Path("course").rename("gone")
    assert cli("golden", "verify", "suite").status == 0
    for folder in Path("suite/cases").iterdir():
        on = COURSES["accuracy"].right
        *_, accuracy = course_program.answers(folder / "train", folder / "test", on)
        assert float((folder / "expected.txt").read_text()) == pytest.approx(
            float(accuracy), abs=1e-6
        )
        assert json.loads((folder / "case.json").read_text())["seed"] == 3


TABLE = [
    ["x", "y z", "label"],
    *([str(n % 3), "ab"[n % 2] + " c", "pq"[n % 5 > 1]] for n in range(30)),
]


@pytest.mark.parametrize(
    "line",
    [
        lambda n, row: ",".join(row) + "\n",
        lambda n, row: ", ".join(row) + ",\r\n",
        lambda n, row: "\ufeff" * (n == 0) + ";".join(row) + "\n",
        lambda n, row: "\t".join(row) + "\n",
        lambda n, row: f'"{n or ""}",{row[0]},"{row[1]}","{row[2]}"\n',
        lambda n, row: f"{n or ''}," + ",".join(row) + "\n",
        lambda n, row: "Survey of 2026\n\n" * (n == 0) + "|".join(row) + "\n",
    ],
)
def test_a_tables_rows_are_written_as_the_course_types_them(write, tmp_path, line):
    text = "".join(line(n, row) for n, row in enumerate(TABLE))
    write("t.csv", text)
    file = settings.load(tmp_path / write("a.toml", 'data.train = "t.csv"\ndata.class = "label"'))
    form = Assignment(file).form
    written = form.files(form.training, form.training)["train.csv"]
    assert written == text


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("", "data.train is not set"),
        ('assignment = "reviews"', "check reviews"),
        ('data.train = "t.csv"\nprogram.arguments = ["{train}"]', "has no {test}"),
        ('data.train = "t.csv"\nprogram.line = "{row}"', "holds no answer"),
        ('data.train = "t.csv"\nprogram.driver = "d.py"', "program.name is not set"),
        (
            'data.train = "t.csv"\nprogram.driver = "d.py"\nprogram.name = "m"',
            "d.py:1: expected Python",
        ),
        (
            'data.train = "t.csv"\ndata.test_has_class = false\nprogram.summary = "{correct}"',
            "true classes",
        ),
    ],
)
def test_a_file_that_cannot_give_cases_is_refused(cli, write, lines, words):
    write("t.csv", "".join(",".join(row) + "\n" for row in TABLE)), write("d.py", "def (")
    assert words in cli("check", write("a.toml", lines), "--", "true").refusal
