"""Marks that people gave are not lost or misread by a later run."""

from pathlib import Path

import pytest

from tests.grading.classes import marked, results, scores  # noqa: F401


@pytest.fixture
def adjust(cli, write):
    write("ada/answer.txt", "50"), write("bo/answer.txt", "60")
    cli(
        "grade", "votes", "ada", "bo", "--out=out", "--rubric", write("r.toml", "manual.essay = 20")
    )
    return lambda name, text: cli("regrade", "out", "--adjust", write(name, text))


def sheet():
    return Path("out/marks.csv").read_text("utf-8-sig")


def test_the_sheet_holds_the_marks_in_force(adjust):
    adjust("one.csv", "student,override,comment,mistake,price\nada,40/42,=Hi,,\n,,,laplace,7")
    assert adjust("two.csv", sheet().replace("bo,,,", "bo,,70,")).status == 0
    assert scores() == {"ada": 95.24, "bo": 70} and results()["ada"]["comment"] == "=Hi"
    assert "laplace,7" in sheet()


def test_a_file_begun_before_other_marks_were_applied_cannot_undo_them(adjust):
    blank = sheet()
    adjust("one.csv", blank.replace("ada,,,", "ada,,77,"))
    refusal = adjust("two.csv", blank.replace("bo,,,", "bo,,70,")).refusal
    assert "would undo the code of 'ada'" in refusal and scores() == {"ada": 77, "bo": 60}
    adjust("three.csv", blank.replace("ada,,,", "ada,,77,").replace("bo,,,", "bo,,70,"))
    assert scores() == {"ada": 77, "bo": 70}
    adjust("four.csv", sheet().replace("ada,,77,", "ada,,,"))
    assert scores() == {"ada": 50, "bo": 70}


def test_nor_can_one_that_is_copied_over_the_last_though_that_may_be_edited(adjust):
    def saved_by_the_page(time):
        header, rest = blank.split("\n", 1)
        return f"{header},# saved {time}\n{rest}"

    blank = sheet()
    for points in (77, 78):
        adjust("m.csv", saved_by_the_page("10:00").replace("ada,,,", f"ada,,{points},"))
        assert scores() == {"ada": points, "bo": 60}
    refusal = adjust("m.csv", saved_by_the_page("10:05").replace("bo,,,", "bo,,70,")).refusal
    assert "would undo the code of 'ada'" in refusal and scores() == {"ada": 78, "bo": 60}


def test_marks_typed_in_the_sheet_are_pointed_out_until_they_are_applied(adjust, cli, write):
    adjust("m.csv", "student,code\nada,70")
    write("out/marks.csv", sheet().replace("bo,,,", "bo,,65,"))
    assert "has been filled in" in cli("regrade", "out").err
    assert "filled in" not in cli("regrade", "out", "--adjust=out/marks.csv").err
    assert "filled in" not in adjust("later.csv", "student,code\nada,70\nbo,66").err


def test_an_override_keeps_its_meaning_when_the_scale_grows(adjust):
    adjust("m.csv", "student,override,essay\nada,90,")
    refusal = adjust("m.csv", "student,override,essay\nada,90,\nbo,,10").refusal
    assert refusal.endswith("write 90/100 or 90/120")
    adjust("m.csv", "student,override,essay\nada,90/100,\nbo,,10")
    assert scores() == {"ada": 108, "bo": 70}


def test_new_work_under_a_hand_mark_is_pointed_out_until_the_mark_changes(adjust, cli, write):
    words = "The work of ada has changed since it was marked 70 by hand"
    assert words not in adjust("m.csv", "student,code\nada,70").err
    write("ada/answer.txt", "100")
    assert all(words in cli("regrade", "out").err for _ in range(2)) and scores()["ada"] == 70
    assert "has changed" not in adjust("m.csv", "student,code\nada,95").err
