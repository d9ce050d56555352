# ruff: noqa: F811 (the `marked` fixture is imported)
import errno
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import ANY

import pytest

from nbexact.grading.store import Store
from tests.grading.classes import marked, results, rows, scores  # noqa: F401

ROOT = Path(__file__).parents[2]
FIXTURES = Path(__file__).parent / "format-1"
HOSTILE = ["=1+1", '<b>"O\'Neil, A"', "@SUM(A1)", "-2+3", "\x1b[2Jred", "a\nb", "{{7*7}}", ".x"]


@pytest.fixture
def grade(cli, write):
    def run(answers, *options):
        for student, answer in answers.items():
            write(f"class/{student}/answer.txt", str(answer))
        return cli("grade", "votes", *(f"class/{s}" for s in answers), "--out", "out", *options)

    return run


def published(out):
    files = [path for path in out.rglob("*") if path.is_file() and "store" not in path.parts]
    return {str(path.relative_to(out)): path.read_bytes() for path in files}


def test_a_class_gets_results_grades_feedback_and_a_table(grade):
    run = grade({"ada": 100, "bo": 62.5, "cy": "review"}, "--seed", 7)
    assert [line.split() for line in run.out.splitlines()] == [
        ["Student", "Score", "Remarks"],
        ["ada", "100", "/", "100"],
        ["bo", "62.5", "/", "100", "laplace"],
        ["cy", "needs-review", "It", "needs", "Java."],
    ]
    saved = json.loads(Path("out/results.json").read_text())
    assert (run.status, saved["format"], saved["seed"], saved["isolation"]) == (0, 1, 7, "none")
    assert results()["bo"]["mistakes"] == ["laplace"]
    assert [row[:5] for row in rows(Path("out/grades.csv").read_text())[1:]] == [
        ["ada", "", "graded", "100", "100"],
        ["bo", "", "graded", "62.5", "100"],
        ["cy", "", "needs-review", "", "100"],
    ]
    feedback = Path("out/feedback/bo.txt").read_text()
    assert feedback.startswith("Score: 62.5 / 100\n")
    assert "laplace: Do not add one." in feedback and "democrat,0.75" in feedback
    assert "ada" not in feedback


def test_a_fault_of_ours_is_for_review_and_stops_nobody_else(grade):
    assert grade({"ada": 100, "bo": "not a number", "cy": 50}).status == 0
    assert scores() == {"ada": 100, "bo": None, "cy": 50}
    assert "fault in nbexact" in results()["bo"]["notes"][0]


def test_a_failed_regrade_keeps_the_earlier_marks_until_one_succeeds(grade):
    grade({"ada": 80})
    for _ in range(2):
        grade({"ada": "not a number"})
        assert (results()["ada"]["status"], results()["ada"]["score"]) == ("needs-review", 80)
    grade({"ada": 90})
    assert (results()["ada"]["status"], results()["ada"]["score"]) == ("graded", 90)


def test_a_rerun_keeps_the_seed_marks_what_changed_and_says_what_moved(grade, marked):
    grade({"ada": 100, "bo": 50, "cy": "review"})
    seed = json.loads(Path("out/results.json").read_text())["seed"]
    marked.clear()
    run = grade({"ada": 100, "bo": 75, "cy": "review"})
    assert sorted(marked) == ["bo", "cy"]
    assert run.out.endswith("Moved since the last run:\n  bo: 50 -> 75 (new work)\n")
    assert f"seed {seed}" in results()["bo"]["cases"][0]["detail"]


@pytest.mark.parametrize("change", ["rubric", "seed", "timeout", "late policy"])
def test_only_settings_that_decide_marks_cause_a_regrade(grade, marked, write, change):
    grade({"ada": 50}, "--seed", 1)
    marked.clear()
    options = {
        "rubric": ["--rubric", write("tolerance.toml", "tolerance = 0.01")],
        "late policy": ["--rubric", write("late.toml", "late.percent_per_day = 5")],
        "seed": ["--seed", 2],
        "timeout": ["--timeout", 3],
    }
    grade({"ada": 50}, *options[change])
    assert bool(marked) == (change != "late policy")


def test_regrading_one_student_keeps_the_rest(grade):
    grade({"ada": 100, "bo": 50})
    grade({"bo": 60})
    assert scores() == {"ada": 100, "bo": 60}


def test_any_number_of_jobs_gives_the_same_files(grade, tmp_path):
    answers = {f"s{number}": number for number in range(30)}
    grade(answers, "--seed", 1, "--jobs", 1)
    first = published(tmp_path / "out")
    shutil.rmtree("out")
    grade(dict(reversed(answers.items())), "--seed", 1, "--jobs", 8)
    assert published(tmp_path / "out") == first


def test_hostile_names_and_output_stay_text(grade, tmp_path):
    words = "=cmd|' /C calc'!A0 </script><img src=x onerror=alert(1)> \x1b]0;title\x07 \0 \u202e"
    run = grade(dict.fromkeys(HOSTILE, f"50\n{words}") | {"waiting": f"review\n{words}"})
    assert scores() == dict.fromkeys(HOSTILE, 50) | {"waiting": None}
    files = published(tmp_path / "out")
    assert len(files) == 5 + len(HOSTILE) + 1
    for text in (run.out, run.err, *(content.decode() for content in files.values())):
        assert not set(text) & set("\x1b\x07\0\u202e")
    table = rows(files["grades.csv"].decode())
    assert len(table) == len(HOSTILE) + 2
    assert not [cell for row in table for cell in row if cell.startswith(tuple("=+-@"))]
    assert b"<img" not in files["index.html"] and b'<b>"O' not in files["index.html"]


def test_a_name_that_is_not_unicode_is_graded(grade):
    name = os.fsdecode(b"caf\xe9")
    assert grade({name: 50}).status == 0
    assert scores() == {name: 50}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["nobody"], "nobody: No such file"),
        (["--due", "2019-11-27 23:59"], "--due has no time zone"),
        (["--due", "Friday"], "expected a time with its zone"),
        (["--out-of", "nan"], "--out-of"),
        (["--column", "HW5"], "need --from"),
        (["--python", "no-such-python"], "--python"),
        (["--out", "class/ada/out"], "lies inside the submission"),
    ],
)
def test_bad_usage_writes_nothing(grade, options, message):
    assert message in grade({"ada": 1}, *options).refusal
    assert not Path("out").exists()


def test_files_of_the_users_own_are_never_overwritten(grade, write):
    write("out/grades.csv", "mine")
    assert "did not write" in grade({"ada": 1}).refusal
    os.remove("out/grades.csv")
    grade({"ada": 1})
    assert "would be overwritten" in grade({"ada": 1}, "--adjust", "out/grades.csv").refusal


def test_a_folder_holds_one_assignment(grade, cli):
    grade({"ada": 1})
    assert "holds votes grades" in cli("grade", "reviews", "class/ada", "--out", "out").refusal


def test_a_second_run_on_the_folder_is_refused(grade):
    with Store(Path("out")).locked():
        assert "in use by another run" in grade({"ada": 1}).refusal
    assert grade({"ada": 1}).status == 0


def test_a_full_disk_loses_no_saved_result(grade, marked, monkeypatch, tmp_path):
    grade({"ada": 10, "bo": 20})
    before = published(tmp_path / "out")

    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "No space left" in grade({"ada": 10, "bo": 30}).refusal
    assert published(tmp_path / "out") == before
    marked.clear()
    grade({"ada": 10, "bo": 20})
    assert (marked, scores()) == ({}, {"ada": 10, "bo": 20})


def test_killing_a_run_at_random_moments_changes_nothing(grade, tmp_path):
    answers = {f"s{number}": number for number in range(60)}
    grade(answers, "--seed", 5)
    command = [sys.executable, "-m", "tests.grading.classes", "grade", "votes", "--jobs=3"]
    command += [*(f"class/{student}" for student in answers), "--out", "broken"]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "STAND_IN_SECONDS": "0.03"}
    chance, saved = random.Random(1), tmp_path / "broken/store/results"
    options, counts = ["--seed", "5"], []
    for goal in (1, 15, 30, 45, 60, 60):
        process = subprocess.Popen([*command, *options], env=environment, stderr=subprocess.PIPE)
        while process.poll() is None and len(list(saved.glob("*.json"))) < goal:
            time.sleep(0.002)
        time.sleep(chance.uniform(0, 0.03))
        process.send_signal(signal.SIGINT if goal == 15 else signal.SIGKILL)
        assert b"Traceback" not in process.communicate()[1]
        options = []
        counts.append(len([json.loads(path.read_text()) for path in saved.glob("*.json")]))
    assert counts == sorted(counts) and counts[0] < 60
    subprocess.run(command, env=environment, check=True, capture_output=True)
    assert published(tmp_path / "broken") == published(tmp_path / "out")


def test_a_folder_of_format_1_still_opens(grade):
    shutil.copytree(FIXTURES / "out", "out")
    assert (
        "the copy in out/store/adjust.csv"
        in grade({"new": 5}, "--rubric", FIXTURES / "rubric.toml").err
    )
    assert scores() == {"ada": 50, "bo": 31.25, "cy": 40, "new": 5}
    assert results()["bo"]["comment"] == "See me."
    assert results()["cy"]["status"] == "needs-review"
    assert json.loads(Path("out/results.json").read_text())["seed"] == 7
    for old in json.loads((FIXTURES / "out/results.json").read_text())["submissions"]:
        assert results()[old["student"]].items() >= (old | {"notes": ANY}).items()


@pytest.mark.parametrize(
    ("content", "message"), [("{", "damaged"), ('{"format": 3}', "needs a newer nbexact")]
)
def test_a_store_that_cannot_be_read_is_left_alone(grade, content, message):
    grade({"ada": 1})
    [path] = Path("out/store/results").glob("*.json")
    path.write_text(content)
    assert message in grade({"ada": 1}).refusal
    assert path.read_text() == content
