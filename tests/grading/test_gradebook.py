"""No grade changes, disappears or reaches the wrong student unless someone asked for it."""
# ruff: noqa: F811 (the `marked` fixture is imported)

import io
import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest

from tests.grading.classes import marked, results, rows, scores, zipped  # noqa: F401
from tests.grading.test_course import FIXTURES, published
from tests.grading.test_sites import DUE, SAKAI, upload

BOOK = """Student,ID,SIS Login ID,Section,HW4 (76),HW5 (77)
Points Possible,,,,100,100
"Okoro, Ada",4107,ada,A,,
"Wałęsa, Łukasz",4108,lw,A,,
"O\u2019Brien, Kai",4109,kai,A,,
"""


@pytest.fixture
def grade(cli):
    return lambda *arguments: cli("grade", "votes", *arguments, "--out", "out")


@pytest.fixture
def canvas(grade, write):
    def run(ada=50, *options, name="canvas.zip"):
        files = {"okoroada_4107_1_answer.txt": str(ada), "wałęsałukasz_4108_2_answer.txt": "60"}
        first = (
            []
            if os.path.exists("out")
            else ["--gradebook", write("book.csv", BOOK), "--column=HW5"]
        )
        return grade("--from", "canvas", write(name, zipped(files)), *first, *options)

    return run


def uploaded():
    return [row[5] for row in rows(upload("canvas.csv"))[2:]]


def history():
    return [(row[1], *row[3:]) for row in rows(Path("out/history.csv").read_text())[1:]]


def everything():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


def test_the_deadline_is_kept_until_it_is_cleared(cli, write):
    command = ["grade", "reviews", "--from", "sakai", write("a.zip", zipped(SAKAI)), "--out", "out"]
    cli(*command, *DUE)
    before = published(Path("out"))
    assert "As before: --due 2019-11-27T23:59:00-05:00" in cli(*command).err
    assert (scores()["j/n"], published(Path("out"))) == (24, before)
    cause = "lateness: 0 days, option --due from 2019-11-27T23:59:00-05:00 to none"
    assert f"j/n: 24 -> 30 ({cause})" in cli("regrade", "out", "--due", "none").out
    assert history() == [("j/n", "24", "30", cause)]


@pytest.mark.parametrize(
    "option", ["--rubric=rubric.toml", "--timeout=3", "--data=data", "--python=python3"]
)
def test_an_option_that_is_left_out_marks_nobody_again(cli, write, marked, option):
    write("ada/answer.txt", "21"), write("rubric.toml", "points.run = 14"), write("data/a", "")
    cli("grade", "reviews", "ada", "--out", "out", option)
    before = published(Path("out"))
    marked.clear()
    cli("grade", "reviews", "ada", "--out", "out"), cli("regrade", "out")
    assert (marked, published(Path("out"))) == ({}, before)
    cli("regrade", "out", option.partition("=")[0], "None")
    assert list(marked) == ["ada"]


def test_a_regrade_of_one_student_keeps_the_scale_and_marks_nobody_else(grade, cli, write, marked):
    write("ada/answer.txt", "50"), write("bo/answer.txt", "review")
    grade("ada", "bo", "--out-of", 10)
    write("ada/answer.txt", "80")
    for run in (lambda: grade("ada"), lambda: cli("regrade", "out", "ADA")):
        marked.clear()
        run()
        assert (scores(), list(marked)) == ({"ada": 8, "bo": None}, ["ada"])
    assert history() == [("ada", "5", "8", "new work")]


def test_history_names_the_rubric_key_the_row_and_the_scale(grade, cli, write):
    write("ada/answer.txt", "40")
    grade("ada")
    cli("regrade", "out", "--adjust", write("marks.csv", "student,bonus\nada,5\n"))
    cli("regrade", "out", "--rubric", write("rubric.toml", "points.cases = 50"))
    cli("regrade", "out", "--out-of", 10)
    assert history() == [
        ("ada", "40", "45", "a row of marks: marks.csv:2"),
        ("ada", "45 / 100", "45 / 50", "rubric key points.cases from 100 to 50"),
        ("ada", "45 / 50", "9 / 10", "option --out-of from none to 10"),
    ]


@pytest.mark.parametrize("folder", ["fixed/4107", "fixed/Ada Okoro"])
def test_a_replacement_reaches_the_upload_and_stays_until_the_site_has_new_files(
    canvas, grade, cli, write, folder
):
    canvas()
    write(f"{folder}/answer.txt", "90")
    before = everything()
    refusal = grade(folder).refusal
    assert "the Canvas download" in refusal and folder in refusal and everything() == before
    grade(folder, "--replace")
    assert (uploaded(), results()["4107"]["name"]) == (["90", "60", ""], "Okoro, Ada")
    canvas(name="later.zip"), canvas(50, "--replace"), cli("regrade", "out")
    assert uploaded() == ["90", "60", ""]
    canvas(70)
    assert uploaded() == ["70", "60", ""]
    assert [change[1:] for change in history()] == [
        ("50", "90", "new work"),
        ("90", "70", "new work"),
    ]


def test_work_that_came_by_mail_reaches_the_upload(canvas, grade, write):
    canvas()
    grade(Path(write("Kai O'Brien/answer.txt", "30")).parent)
    canvas()
    assert uploaded() == ["50", "60", "30"]


def test_another_assignments_download_is_another_place(canvas):
    canvas()
    assert "download of '77'" in canvas(10, "--column", "HW4").refusal


def test_another_section_overwrites_nobody_and_inherits_nothing(grade, write):
    for section, score in (("a", "50"), ("b", "70")):
        write(f"{section}/ada/answer.txt", score), write(f"{section}/{section}1/answer.txt", score)
    grade(
        "a/ada", "a/a1", "--adjust", write("marks.csv", "student,override,comment\nada,1,Private")
    )
    before = everything()
    refusal = grade("b/b1", "b/ada", "--out-of", 5).refusal
    assert "a/ada and b/ada hold different work" in refusal and everything() == before


def test_an_archive_beside_a_folder_is_the_same_student(grade, write):
    write("ada/answer.txt", "50"), write("bo/answer.txt", "60")
    grade("ada", "bo", "--adjust", write("marks.csv", "student,bonus\nada,-10\n"))
    write("ada.zip", zipped({"ada/answer.txt": "50"}))
    assert grade("ada", "ada.zip", "bo").status == 0 and scores() == {"ada": 40, "bo": 60}
    write("ada.zip", zipped({"answer.txt": "review"}))
    assert "ada and ada.zip hold different work" in grade("ada", "ada.zip", "bo").refusal
    for options in (["--replace"], [], ["--replace"]):
        assert grade("ada", "ada.zip", "bo", *options).status == 0
        assert [entry["status"] for entry in results().values()] == ["needs-review", "graded"]
    grade("ada", "--replace")
    assert scores() == {"ada": 40, "bo": 60}


def test_two_new_submissions_with_one_name_are_refused(grade, write):
    write("a/hw/answer.txt", "10"), write("b/hw/answer.txt", "20")
    assert "a/hw and b/hw hold different work" in grade("a/hw", "b/hw", "--replace").refusal
    assert grade("a/hw", "./a/hw/").status == 0 and scores() == {"hw": 10}


@pytest.mark.parametrize(
    ("name", "content", "option"),
    [
        ("roster.csv", "Student,ID\n", "--gradebook"),
        ("rubric.toml", "", "--rubric"),
        (
            "all.zip",
            zipped({"okoroada_4107_1_a.py": "", "lee_LATE_9_text.html": ""}),
            "--from canvas",
        ),
        ("all.zip", zipped({"Ada Okoro_11_assignsubmission_file/a.py": ""}), "--from moodle"),
        ("all.zip", zipped(SAKAI), "--from sakai"),
        ("all.zip", zipped({"export/submission_metadata.yml": ""}), "--from gradescope"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_download_or_a_roster_is_no_student(grade, write, name, content, option):
    write("ada/okoroada_4107_1_a.py", ""), write("ada/grades.csv", "")
    assert option in grade("ada", write(name, content)).refusal and not os.path.exists("out")
    assert grade("ada").status == 0


def test_a_star_may_match_the_files_that_the_options_name(grade, write):
    write("ada/answer.txt", "50")
    grade("ada", "--adjust", write("marks.csv", "student\n"))
    assert grade("ada", "marks.csv", "out").status == 0 and list(scores()) == ["ada"]


def test_a_student_who_is_dropped_leaves_the_results_and_the_upload(canvas, grade, cli, write):
    canvas()
    grade(Path(write("notes/answer.txt", "0")).parent)
    cli("regrade", "out", "--drop", "notes", "--drop", "lukasz walesa"), canvas()
    assert (scores(), uploaded()) == ({"4107": 50}, ["50", "", ""])
    assert os.listdir("out/feedback") == ["4107.txt"] and ("notes", "0", "", "dropped") in history()
    cli("regrade", "out", "4108")
    assert uploaded() == ["50", "60", ""] and history()[-1] == ("4108", "", "60", "added again")


@pytest.mark.parametrize(
    "name",
    [
        "Lukasz Walesa",
        "WAŁĘSA, Łukasz",
        "kai o'brien",
        "Kai OBrien",
        "Kai O Brien",
        "Kai O\u02bcBrien",
    ],
)
def test_names_match_whatever_their_accents_or_apostrophes(canvas, write, name):
    canvas(50, "--adjust", write("marks.csv", f'student,override\n"{name}",99%\n'))
    assert uploaded() == (["50", "60", "99"] if "kai" in name.lower() else ["50", "99", ""])


def test_the_course_folder_can_be_moved(cli, write, marked, monkeypatch, tmp_path):
    write("course/class/ada/answer.txt", "50"), write("course/marks.csv", "student,bonus\nada,1")
    monkeypatch.chdir("course")
    cli("grade", "votes", "class/ada", "--adjust", "marks.csv", "--out", "results/hw5")
    monkeypatch.chdir(tmp_path)
    shutil.copytree("course", "new/place")  # The old marks are still there, and must not be used.
    write("new/place/marks.csv", "student,bonus\nada,2")
    marked.clear()
    cli("regrade", "new/place/results/hw5")
    assert (scores("new/place/results/hw5"), marked) == ({"ada": 52}, {})
    os.remove("new/place/marks.csv")
    assert cli("regrade", "new/place/results/hw5").refusal.startswith(
        "new/place/marks.csv: was given"
    )
    shutil.rmtree("new/place/class")
    run = cli("regrade", "new/place/results/hw5", "--adjust", "none")
    assert "gone from new/place/class/ada" in run.err and scores("new/place/results/hw5") == {
        "ada": 50
    }


def test_canvas_and_nbexact_never_both_deduct(cli, write):
    export = write("a.zip", zipped({"okoroada_LATE_4107_1_answer.txt": "40"}))
    marks = write("marks.csv", "student,days late\n4107,2\n")
    command = [
        "grade",
        "reviews",
        "--from",
        "canvas",
        export,
        *DUE,
        "--adjust",
        marks,
        "--out",
        "out",
    ]
    assert "--late-by canvas" in cli(*command).refusal
    for who, score in (("canvas", 40), ("nbexact", 32)):
        cli(*command, "--late-by", who), cli(*command)
        assert scores() == {"4107": score}


def test_feedback_goes_to_canvas_under_the_readmes_name(grade, write):
    names = [
        "lee_LATE_4107_1_answer.py",
        "lee_LATE_4107_2_README.txt",
        "lee_LATE_4107_3_answer.txt",
    ]
    files = dict.fromkeys(names, "50") | {"ito_4108_4_answer.txt": "review", "o_4109_text.html": ""}
    grade("--from", "canvas", write("a.zip", zipped(files)))
    with zipfile.ZipFile(
        io.BytesIO(Path("out/upload/canvas-feedback.zip").read_bytes())
    ) as archive:
        sent = {name: archive.read(name) for name in archive.namelist()}
    assert sent == {names[1]: Path("out/feedback/4107.txt").read_bytes()}


OLD_OPTIONS = {"--rubric": "rubric.toml", "--due": "2019-11-27T23:59-05:00", "--out-of": "10"}


@pytest.fixture
def old(cli):
    """Open a course folder as 0.1.0 left it, somewhere else than where it was made."""
    shutil.copytree(FIXTURES / "course", ".", dirs_exist_ok=True)

    def run(*more, without=()):
        options = [f"{flag}={value}" for flag, value in OLD_OPTIONS.items() if flag not in without]
        return cli("grade", "votes", "--from", "sakai", "download", "--out", "out", *options, *more)

    return run


def test_a_folder_of_format_1_opens_whole_and_then_remembers(old, cli, marked):
    before, sent = results(), Path("out/upload/sakai.zip").read_bytes()
    assert old().status == cli("regrade", "out").status == 0
    assert (scores(), marked, history()) == ({"ada": 10, "bo": 7.2}, {}, [])
    assert all(results()[student].items() >= before[student].items() for student in before)
    assert json.loads(Path("out/results.json").read_bytes())["seed"] == 11
    assert Path("out/upload/sakai.zip").read_bytes() == sent
    cli("regrade", "out", "--again")
    assert sorted(marked) == ["ada", "bo"]


@pytest.mark.parametrize("flag", OLD_OPTIONS)
def test_an_option_that_format_1_did_not_record_is_asked_for(old, flag):
    before = everything()
    refusal = old(without=[flag]).refusal
    assert [own for own in OLD_OPTIONS if own in refusal] == [flag]
    assert everything() == before | {Path("out/store/lock"): b""}
    assert old(flag, "none", without=[flag]).status == 0


def test_marks_that_were_moved_and_edited_since_format_1_are_asked_for(old, write):
    write("marks.csv", "student,bonus\nbo,0\n")
    assert "give --adjust" in old().refusal
    old("--adjust", "marks.csv")
    assert history() == [("bo", "7.2", "6.4", "a row of marks: marks.csv:2")]


def test_an_upload_of_format_1_is_kept_until_its_site_is_named(old, cli):
    run = cli("regrade", "out", *(f"{flag}={value}" for flag, value in OLD_OPTIONS.items()))
    assert "is not up to date" in run.err and scores() == {"ada": 10, "bo": 7.2}
    assert os.listdir("out/upload") == ["sakai.zip"]


def test_a_replacement_waits_until_format_1_has_its_site_again(old, grade, write):
    write("fixed/bo/answer.txt", "50")
    assert "with --from" in grade("fixed/bo", "--replace").refusal
    old(), grade("fixed/bo", "--replace"), old()
    assert scores()["bo"] == 8.8


@pytest.fixture
def old_class(cli):
    """Three students whom 0.1.0 marked under --timeout 3, and a fingerprint that shows it."""
    shutil.copytree(FIXTURES / "class", ".", dirs_exist_ok=True)


def test_a_limit_of_format_1_is_asked_for_whenever_the_work_comes(old_class, grade, cli, marked):
    students = ["work/ada", "work/bo", "work/cy"]
    assert cli("regrade", "out").status == 0
    assert "--timeout" in grade(*students).refusal
    assert grade(*students, "--timeout", 3).status == 0 and marked == {}


def test_another_sections_work_does_not_pass_for_that_of_format_1(old_class, grade, write):
    write("other/ada/answer.txt", "1"), write("work/ada/answer.txt", "2")
    assert "give --replace" in grade("other/ada", "--timeout", 3).refusal
    grade("work/ada", "work/bo", "--timeout", 3)
    assert history() == [("ada", "50", "2", "new work")]


def test_a_worksheet_that_gives_a_number_to_someone_else_gets_nothing(cli, write):
    book = "Identifier,Full name,Grade,Maximum grade\nParticipant 11,{},,100\n"
    export = write("a.zip", zipped({"Ann Lee_11_assignsubmission_file/answer.txt": "90"}))
    write("book.csv", book.format("Ann Lee"))
    cli("grade", "votes", "--from", "moodle", export, "--gradebook", "book.csv", "--out", "out")
    write("book.csv", book.format("Zed Zo"))
    assert "Not uploaded for Zed Zo" in cli("regrade", "out").err
    assert (upload("moodle.csv"), list(scores())) == (book.format("Zed Zo"), ["11"])
