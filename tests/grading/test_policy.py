# ruff: noqa: F811 (the `marked` fixture is imported)
import os
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbexact.assignment.rubric import load_rubric
from nbexact.errors import InputError
from nbexact.grading.adjust import Adjustment, read_adjustments
from nbexact.grading.policy import Policy
from nbexact.grading.record import Result, Submission
from nbexact.grading.store import Entry
from tests.grading.classes import marked, results, scores  # noqa: F401

DUE = datetime.fromisoformat("2019-11-27T23:59:00-05:00")
REVIEWS = load_rubric("reviews")


def graded(after=None, late=None, rubric=REVIEWS, **numbers):
    submission = Submission("a", (), submitted=None if after is None else DUE + after, late=late)
    numbers = {key.replace("_", " "): Decimal(value) for key, value in numbers.items()}
    policy = Policy(rubric, DUE, adjustments={"a": Adjustment(numbers=numbers)})
    return policy.grade(Entry(submission, Result("a", 40, rubric.max_score)))


@pytest.mark.parametrize(
    ("after", "used", "score"),
    [
        (timedelta(days=-2), 3, 40),
        (timedelta(0), 5, 40),
        (timedelta(microseconds=1), 0, 36),
        (timedelta(days=1), 2, 36),
        (timedelta(days=1, seconds=1), 0, 32),
        (timedelta(days=3), 0, 28),
        (timedelta(days=3, seconds=1), 0, 0),
        (timedelta(hours=25), 2, 0),
    ],
)
def test_each_started_day_costs_a_tenth_until_the_late_days_run_out(after, used, score):
    assert graded(after, late_days_used=used).score == score


def test_without_a_time_only_work_known_to_be_on_time_is_graded():
    assert [graded(late=flag).score for flag in (False, True, None)] == [40, None, None]
    assert graded(late=True).status == "needs-review"
    assert graded(late=True, days_late=2).score == 32
    assert graded(timedelta(days=9), days_late=0).score == 40


def test_votes_has_no_late_policy_unless_the_rubric_sets_one():
    votes = load_rubric("votes")
    assert graded(timedelta(days=9), rubric=votes).score == 40
    assert graded(late=True, rubric=votes).score == 40
    assert graded(timedelta(days=1), rubric=replace(votes, late_percent_per_day=25)).score == 30


@pytest.fixture
def adjust(cli, write):
    for student, answer in {"ada": "42", "007": "30", "cy": "review"}.items():
        write(f"{student}/answer.txt", answer)

    def run(text, *options):
        given = [] if text is None else ["--adjust", write("adjust.csv", text)]
        return cli("grade", "reviews", "ada", "007", "cy", "--out", "out", *given, *options)

    return run


def test_reviews_is_out_of_42_until_people_bring_the_rest(adjust):
    adjust("student,report,questions,extra credit\nada,,,1\n")
    assert (scores()["ada"], results()["ada"]["max_score"]) == (43, 42)
    adjust("student,report,questions\nada,35.5,18\n007,40,\ncy,40,18\n")
    assert scores() == {"ada": 95.5, "007": None, "cy": None}
    assert (results()["007"]["max_score"], results()["007"]["code_score"]) == (100, 30)


def test_out_of_rescales_and_rounds_halves_up(adjust):
    adjust("student,report,questions\nada,35.45,18\n007,0,0\n", "--out-of", 10)
    assert scores() == {"ada": 9.55, "007": 3, "cy": None}


def test_an_override_settles_a_review(adjust, marked):
    adjust(None)
    marked.clear()
    adjust("student,override,comment\ncy,21,Marked by hand\nada,0,\n007,50%,\n")
    assert scores() == {"ada": 0, "007": 21, "cy": 21} and not marked
    assert (results()["cy"]["status"], results()["cy"]["comment"]) == ("graded", "Marked by hand")


def test_an_override_that_fits_both_scales_is_refused(adjust):
    refusal = adjust("student,override\ncy,9\n", "--out-of", 10).refusal
    assert "adjust.csv:2" in refusal and "out of 42 or of 10" in refusal


def test_adjustments_survive_regrades(adjust, write):
    adjust("student,extra credit\nada,1\n")
    write("ada/answer.txt", "20"), write("adjust.csv", "student,extra credit\nada,2\n")
    adjust(None)
    assert scores()["ada"] == 22
    for seed in (1, 2):
        adjust(None, "--seed", seed)
        assert scores()["ada"] == 22


@pytest.mark.parametrize(
    "text",
    [
        "student,report,questions\n007,37.5,10\n",
        "student,section,report,questions\nParticipant 7,A,3.75E+01,10\n",
        "\ufeffStudent;Report;Questions;;\r\n7;37,5;10;;\r\n;;;;\r\n",
        "Student marks\n\nName\tID\tReport (40)\tQuestion points / 18\nBond\t7.0\t37.50\t10\n",
        'REPORT, QUESTIONS, STUDENT, # who marked\r 37.5 , "10", \'007, "Lee, A"\r',
        "student_id,report_points,question_points,extra_credit,late_days_used,comments\n"
        "007,37.5,10,,0,\n",
        "Students,Report (0-40),Q&A,Late days used so far,Comments to student\n007,37.5,10,1,Hi\n",
        "SIS User ID,ID,Section,Report score out of 40,Questions [18 pts],Grader\n"
        "x1,007,A,37.5,10/18,Lee\n",
    ],
)
def test_the_file_may_be_saved_as_spreadsheets_and_people_save_it(adjust, text):
    assert adjust(text).status == 0
    assert scores()["007"] == 77.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("student,reprot\nada,1\n", ":1: unknown column 'reprot'"),
        ("student,report\nada,41\n", ":2: report is '41'; expected a number from 0 to 40"),
        ("student,report\nada,35/50\n", ":2: report is given out of 50; expected 0 to 40"),
        ("student,Report (10)\nada,9\n", ":2: report is given out of 10"),
        ("student,Report (%)\nada,30\n", ":2: report is given out of 100"),
        ("student,bonus\nada,5%\n", ":2: extra credit is given out of 100"),
        ("student,report,score\nada,30,30\n", ":1: 'score' may be a sum"),
        ("id,TA score\nada,1\n", ":1: unknown column 'TA score'"),
        ("id,notes\nada,Copied?\n", ":1: 'notes' may be private"),
        ("student,late days\nada,1\n", ":1: unknown column 'late days'"),
        ("id,name,report\n007,Ada,1\n", ":2: '007', 'Ada' could be 007 or ada"),
        ("student,report\nada,37,5\n", ":2: '5' is under no heading"),
        ("student,report\nada,1\nADA,2\n", ":3: 'ADA' is also on line 2"),
        ("student,report\n,1\n", ":2: the student is missing"),
        ("student,days late\nada,1.5\n", "expected a whole number"),
        ("student,override\nada,85\n", "more than 42"),
        ('student,comment\nada,"Good\n007,Bad\n', ":2: a quote is never closed"),
        ("student,extra,bonus\n", "two columns hold extra credit"),
        ("ada,40,18\n", "no column is headed student"),
    ],
)
def test_a_doubtful_file_is_refused_before_grading(adjust, text, message):
    assert message in adjust(text).refusal
    assert not os.path.exists("out")


@pytest.mark.parametrize(
    "text", ["score\ncy,21", "Final grade\ncy,21", "Override (%)\ncy,50", "override\ncy,5/10"]
)
def test_an_override_under_any_heading_and_scale(adjust, text):
    adjust(f"student,{text}\n")
    assert scores() == {"ada": 42, "007": 30, "cy": 21}


def test_code_marked_by_hand_still_gets_its_report_points_and_loses_its_late_days(adjust):
    adjust("student,code,report,questions,days late\ncy,40,32,18,1\n")
    assert (results()["cy"]["status"], scores()["cy"]) == ("graded", 81)


def test_an_override_that_looks_like_code_points_stands_and_is_pointed_out(adjust):
    run = adjust("student,report,questions,override\ncy,32,18,40\nada,32,18,90\n")
    assert scores()["cy"] == 40 and run.err.count("the override is the whole grade") == 1


def test_notes_beside_comments_are_private(adjust):
    adjust("student,comment,notes\nada,Good,Copied?\n")
    assert results()["ada"]["comment"] == "Good" and "Copied" not in str(results())


def test_a_row_for_nobody_is_listed(adjust):
    assert "adjust.csv:2: 'adda' matches no student" in adjust("student,bonus\nadda,1\n").err


CELLS = st.sampled_from(["student", "report", "override", "ada", "1", "5%", "-", '"', "", "٣", "²"])


@given(st.lists(st.lists(CELLS | st.text(max_size=3), max_size=4), max_size=4), st.booleans())
def test_any_file_is_read_or_refused(tmp_path, table, headed):
    text = "student,report,override\n" * headed + "\n".join(map(",".join, table))
    (path := tmp_path / "any.csv").write_bytes(text.encode())
    try:
        adjustments, _ = read_adjustments(path, REVIEWS)
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert all(0 <= row.numbers.get("report", 0) <= 40 for row in adjustments)
