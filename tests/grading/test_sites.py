"""Exports written as each site writes them. Every name is invented."""
# ruff: noqa: F811 (the `marked` fixture is imported)

import io
import os
import zipfile
from pathlib import Path

import pytest

from tests.grading.classes import marked, results, rows, scores, zipped  # noqa: F401

DUE = ["--due", "2019-11-27T23:59:00-05:00"]


@pytest.fixture
def grade(cli, write):
    def run(site, files, *options, gradebook=None, assignment="reviews"):
        export = write("export.zip", files if isinstance(files, bytes) else zipped(files))
        sheet = ["--gradebook", write("book.csv", gradebook)] if gradebook else []
        return cli("grade", assignment, "--from", site, export, "--out", "out", *sheet, *options)

    return run


def upload(name):
    return Path("out/upload", name).read_bytes().decode()


CANVAS = {
    "okoroada_4107_99012_answer-1.txt": "42",
    "okoroada_4107_99013_2019_11_notes.tar-1.gz": "",
    "núñezjosé_LATE_4108_99020_answer-0b0e7c52-9c1a-4a55-8a55-0123456789ab.txt": "30",
    "oneilkai_4109_text.html": "<p>My laptop broke.</p>",
    "team_1_4110_99040_answer.txt": "21",
    "satolena_4112_99050_answer.txt": "review",
    "parkbo_4113_99060_answer.txt": "10",
    "droppedsam_5000_99070_answer.txt": "5",
    "droppedsam_5000_4111_2019_notes.txt": "",
}
GRADEBOOK = """\
\ufeffStudent,ID,SIS User ID,SIS Login ID,Section,HW4 (811),HW5 (812),Final Score
,,,,,Manual Posting,Manual Posting,
    Points Possible,,,,,10.00,42.00,(read only)
"Okoro, Ada",4107,007,ada,A,9.00,{},90
"Núñez, José",4108,008,jose,A,8.00,{},80
"O'Neil, Kai",4109,009,kai,A,7.00,12.00,70
"Rao, Dev",4110,010,dev,A,,{},
"Lind, Noor",4111,011,noor,A,6.00,{},60
"Sato, Lena",4112,012,lena,A,5.00,33.00,50
"Park, Bo",4113,013,bo,A,5.00,EX,50
""".replace("\n", "\r\n")
BLANK = GRADEBOOK.format("", "1.00", "", "")


def test_canvas(grade, marked):
    run = grade("canvas", CANVAS, "--column", "hw5", gradebook=BLANK)
    assert upload("canvas.csv") == GRADEBOOK.format(42, 30, 21, "")
    assert marked["4107"] == ["2019_11_notes.tar.gz", "answer.txt"]
    assert results()["4108"]["name"] == "Núñez, José"
    assert "Only text" in results()["4109"]["notes"][0]
    for listed in ("droppedsam (5000)", "Lind, Noor (4111)", "team_1, under Rao", "had 1.00"):
        assert listed in run.err
    assert "To upload: out/upload/canvas.csv\n" in run.err


def test_canvas_late_work_waits_for_a_person_who_can_also_grade_a_group_member(grade, write):
    grade("canvas", CANVAS, "--column", "812", *DUE, "--late-by=nbexact", gradebook=BLANK)
    assert upload("canvas.csv") == GRADEBOOK.format(42, "1.00", 21, "")
    adjust = write("adjust.csv", 'student,days late,override\n4108,1,\n"Lind, Noor",,21\n')
    grade("canvas", CANVAS, "--column", "HW5 (812)", *DUE, "--adjust", adjust, gradebook=BLANK)
    assert upload("canvas.csv") == GRADEBOOK.format(42, 27, 21, 21)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give --column one of 'HW4 (811)', 'HW5 (812)'"),
        (["--column", "Final Score"], "no assignment is 'Final Score'"),
        (["--column", "HW4"], "out of 10 there, but out of 42 here"),
    ],
)
def test_a_doubtful_column_or_maximum_stops_before_grading(grade, marked, options, message):
    assert message in grade("canvas", CANVAS, *options, gradebook=BLANK).refusal
    assert not marked and not os.path.exists("out")


@pytest.mark.parametrize(
    "who",
    [
        "name\nJose Nunez",
        "SIS Login ID\njose",
        "Student ID,Student\n008,José Núñez",
        "Last name,First name\nNúñez,José",
    ],
)
def test_adjustments_may_name_a_student_as_the_gradebook_does(grade, write, who):
    adjust = write("adjust.csv", who.replace("\n", ",bonus\n") + ",1")
    grade("canvas", CANVAS, "--column", "HW5", "--adjust", adjust, gradebook=BLANK)
    assert (scores()["4107"], scores()["4108"]) == (42, 31)


def test_a_gradebook_with_decimal_commas_gets_them_back(grade):
    book = "Student;ID;Section;HW5 (812)\nPoints Possible;;;10,00\nOkoro, Ada;4.107;A;{}\n"
    files = {"okoroada_4107_1_answer.txt": "21.5"}
    grade("canvas", files, "--out-of", 10, gradebook=book.format(""))
    assert upload("canvas.csv") == book.format("5,12")


@pytest.mark.parametrize(
    ("names", "student"),
    [
        (["lab_101_4107_900_answer.txt"], "4107"),
        (["lab_4108_4107_900_answer.txt", "lab_4108_4107_901_readme.txt"], "4107"),
        (["lab_4108_4107_900_answer.txt"], "lab_4108_4107"),
        (["okoroada_4107_4108_900_answer.txt"], "4107"),
    ],
)
def test_a_canvas_number_is_the_users_only_if_that_is_certain(grade, names, student):
    files = {name.replace("4108_900_answer", "4108_900_a"): "9" for name in names}
    run = grade("canvas", files, "--column", "HW5", gradebook=BLANK)
    assert list(scores()) == [student]
    assert ("one grade to the whole group" in run.err) == (student == "4107" and "lab" in names[0])


def test_a_grade_that_canvas_will_drop_is_pointed_out(grade):
    run = grade("canvas", CANVAS, "--column", "HW5", gradebook=GRADEBOOK.format("N/A", "", "", ""))
    assert "Canvas will drop the grade of Okoro, Ada" in run.err


def test_an_anonymous_id_is_never_taken_for_a_students(grade):
    grade("canvas", {"LATE_anon_4107_5_answer.txt": "1"}, "--column", "HW5", gradebook=BLANK)
    assert (scores(), upload("canvas.csv")) == ({"anon_4107": 1}, BLANK)


def test_utf8_names_that_the_zip_does_not_declare(grade):
    export = zipped({"zoXX_1_2_answer.txt": "1"}).replace(b"zoXX", "zoë".encode())
    grade("canvas", export)
    assert results()["1"]["name"] == "zoë"


def test_a_download_that_the_browser_unzipped(cli, write):
    write("submissions/okoroada_4107_1_answer.txt", "7"), write("submissions/.DS_Store", "")
    cli("grade", "votes", "--from", "canvas", "submissions", "--out", "out")
    assert scores() == {"4107": 7}


def test_a_damaged_file_stops_only_its_student(grade):
    export = zipped({"a_1_2_answer.txt": "41.25", "b_3_4_answer.txt": "7"})
    grade("canvas", export.replace(b"41.25", b"00.00"))
    assert scores() == {"1": None, "3": 7}


def test_an_upload_that_no_longer_agrees_is_removed(grade):
    grade("canvas", CANVAS, "--column", "HW5", gradebook=BLANK)
    assert "without --gradebook" in grade("canvas", CANVAS, "--gradebook=none").err
    assert os.listdir("out/upload") == ["canvas-feedback.zip"]


HEADINGS = (
    '\ufeffIdentifier,"Full name",Status,Group,Grade,"Maximum Grade","Grade can be changed",'
    '"Last modified (submission)","Last modified (grade)","Feedback comments"\n'
)
ON_TIME, AFTER = "Wednesday, 27 November 2019, 5:07 PM", "Thursday, November 28, 2019, 1:00 AM"


def worksheet(*people):
    line = 'Participant {},"{}",{},{},{},42.00,Yes,"{}",-,"{}"\n'
    return HEADINGS + "".join(line.format(*person) for person in people)


MOODLE = {
    "Ada Okoro_11_assignsubmission_file_/src/answer.txt": "42",
    "Ada Okoro_11_assignsubmission_onlinetext_/onlinetext.html": "Done.",
    "José Núñez_12_assignsubmission_file/answer.txt": "30\n<script>é</script>",
    "ko3 Kai ONeil_13_assignsubmission_file_answer.txt": "20",
    "Lena Sato_14_assignsubmission_onlinetext/onlinetext.html": "print(1)",
}
WORKSHEET = worksheet(
    (11, "Ada Okoro", "Submitted for grading", "", "", ON_TIME, "Nice report."),
    (12, "José Núñez", "Submitted for grading", "", "", AFTER, ""),
    (13, "Kai O'Neil", "Submitted for grading - 2 hours late", "", "", ON_TIME, ""),
    (14, "Lena Sato", "Submitted for grading", "", "9.00", ON_TIME, "Keep this."),
    (15, "Noor Lind", "No submission", "", "", "-", ""),
)


def test_moodle(grade, write, marked):
    run = grade("moodle", MOODLE, "--adjust", write("a.csv", "id,bonus\n11,1"), gradebook=WORKSHEET)
    before, after = rows(WORKSHEET), rows(upload("moodle.csv"))
    assert [row[4] for row in after[1:]] == ["42", "30", "20", "9.00", ""]
    assert "earned 43 but gets 42" in run.err
    assert [row[:4] + row[5:9] for row in after] == [row[:4] + row[5:9] for row in before]
    assert after[4:] == before[4:] and marked["11"] == ["src/answer.txt"]
    assert after[1][9].startswith("Nice report.<br>") and "Score: 43 / 42" in after[1][9]
    assert "&lt;script&gt;é" in after[2][9] and "<script" not in after[2][9]


def test_moodle_work_that_the_download_lacks_is_not_called_absent(grade):
    files = {name: text for name, text in MOODLE.items() if "_12_" not in name}
    notices = grade("moodle", files, gradebook=WORKSHEET).err
    assert "download it again: José Núñez (12)." in notices
    assert "left as they were: Noor Lind (15)." in notices


def test_moodle_feedback_replaces_only_our_own(grade):
    grade("moodle", MOODLE, gradebook=WORKSHEET)
    first = upload("moodle.csv")
    grade("moodle", MOODLE, gradebook=first)
    assert upload("moodle.csv") == first


def test_moodle_flags_late_work(grade):
    grade("moodle", MOODLE, *DUE, gradebook=WORKSHEET)
    assert scores() == {"11": 42, "12": None, "13": None, "14": None}


def test_a_moodle_group_is_marked_once_and_never_taken_for_a_participant(grade, marked):
    people = {1: "Team_A", 2: "Team_A", 3: "Team B", 4: "Default group"}
    book = worksheet(*((n, f"Person {n}", "Submitted", g, "", "-", "") for n, g in people.items()))
    folders = {"Team A_3": "40", "Old team_1": "1", "Default group": "7"}
    files = {f"{name}_assignsubmission_file/answer.txt": score for name, score in folders.items()}
    run = grade("moodle", files, gradebook=book)
    assert [row[4] for row in rows(upload("moodle.csv"))[1:]] == ["40", "40", "", "7"]
    assert len(marked) == 3 and "Old team_1" in run.err


def test_a_moodle_number_under_another_name_is_not_trusted(grade):
    stranger = {"Team Z_15_assignsubmission_file/answer.txt": "1"}
    grade("moodle", MOODLE | stranger, gradebook=WORKSHEET)
    assert rows(upload("moodle.csv"))[5][4] == "" and scores()["Team Z_15"] == 1
    grade("moodle", {"s0815_15_assignsubmission_file/answer.txt": "2"}, gradebook=WORKSHEET)
    assert rows(upload("moodle.csv"))[5][4] == ""
    book = "Identifier,Full name,Email address,Grade,Maximum grade\n"
    book += "Participant 15,Noor Lind,s0815@example.edu,{},42\n"
    grade("moodle", {"s0815_15_assignsubmission_file/answer.txt": "2"}, gradebook=book.format(""))
    assert upload("moodle.csv") == book.format(2)


GERMAN = (
    "ID,Vollständiger Name,Status,Gruppe,Bewertung,Bestwertung,Bewertung kann geändert werden,"
    "Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar\n"
    'Teilnehmer/in11,Ada Okoro,Zur Bewertung abgegeben,Team A,,"42,00",Ja,-,-,\n'
    'Teilnehmer/in12,Bo Ito,Keine Abgabe,Team B,,"42,00",Ja,-,-,\n'
    'Teilnehmer/in13,Cy Ruz,Entwurf (nicht abgegeben),Team C,,"42,00",Ja,-,-,\n'
)


@pytest.mark.parametrize("options", [[], ["--column", "Bewertung"]])
def test_groups_drafts_and_comments_are_found_in_any_language(grade, options):
    files = {f"{who}_assignsubmission_file/answer.txt": "7.5" for who in ("Team A_12", "Team C_11")}
    grade("moodle", files, *options, gradebook=GERMAN)
    filled = rows(upload("moodle.csv"))[1:]
    assert [row[4] for row in filled] == ["7,5", "", ""] and "Score: 7.5" in filled[0][9]
    assert results()["13"]["review"][0]["cause"] == "DRAFT"


def test_moodle_groups_that_differ_in_punctuation_are_kept_apart(grade):
    groups = {1: "Group 1-2", 2: "Group 12", 3: "Group 11", 4: "R&D"}
    book = worksheet(*((n, f"Person {n}", "Submitted", g, "", "-", "") for n, g in groups.items()))
    folders = {"Group 1-2_7": "1", "Group 12_8": "2", "Group 1.1_9": "3", "RD_6": "4"}
    grade(
        "moodle",
        {f"{n}_assignsubmission_file/answer.txt": folders[n] for n in folders},
        gradebook=book,
    )
    assert [row[4] for row in rows(upload("moodle.csv"))[1:]] == ["1", "2", "", "4"]


def test_a_moodle_draft_waits_for_a_person(grade, write):
    book = worksheet((11, "Ada Okoro", "Draft (not submitted)", "", "", ON_TIME, ""))
    files = {"Ada Okoro_11_assignsubmission_file/answer.txt": "42"}
    grade("moodle", files, gradebook=book)
    assert (scores(), upload("moodle.csv")) == ({"11": None}, book)
    run = grade("moodle", files, "--adjust", write("marks.csv", "id,code\n11,42"))
    assert scores() == {"11": 42} and "Moodle will skip this" in run.err


@pytest.mark.parametrize("who", ["Participant", "Person {}"])
def test_teams_as_older_moodles_name_them(grade, who):
    people = [
        (n, "" if who == "Participant" else who.format(n), "Submitted", "Team A", "", "-", "")
        for n in (11, 12)
    ]
    files = {f"Team A-{who.format(n)}_{n}_assignsubmission_file_/answer.txt": "9" for n in (11, 12)}
    grade("moodle", files, gradebook=worksheet(*people))
    assert [row[4] for row in rows(upload("moodle.csv"))[1:]] == ["9", "9"]


def test_a_worksheet_in_another_language(grade):
    book = 'ID,Vollständiger Name,Bewertung,Bestwertung\nTeilnehmer/in11,Ada Okoro,{},"42,00"\n'
    grade("moodle", MOODLE, "--column", "Bewertung", gradebook=book.format(""))
    assert upload("moodle.csv") == book.format(42)


SAKAI_GRADES = """\
"HW 5","SCORE_GRADE_TYPE"
""
"Display ID","ID","Last Name","First Name","grade","Submission date","Late submission"
{}
{}
"ko3","ko3","O'Neil","Kai","12.00","2019-11-20T10:00:00Z","On time"
"nl4","nl4","Lind","Noor","","",""
"""
SAKAI_ROWS = [
    "ao1,ao1,Okoro (Eze),Ada,{},2019-11-28T04:58:07Z,On time",
    "j/n,j/n,Núñez,José,{},2019-11-29T05:00:00Z,Late",
]
ADA, JOSE = "Okoro (Eze), Ada(ao1)", "Núñez, José(0b0e7c52-9c1a-4a55-8a55-0123456789ab)"
SAKAI = {
    "HW 5/grades.csv": SAKAI_GRADES.format(*(row.format("") for row in SAKAI_ROWS)),
    f"HW 5/{ADA}/Submission attachment(s)/answer.txt": "42",
    f"HW 5/{ADA}/Submission attachment(s)/grades.csv": "her own",
    f"HW 5/{ADA}/Feedback Attachment(s)/answer.txt": "0",
    f"HW 5/{ADA}/timestamp.txt": "2019-11-28T04:58:07.123Z",
    f"HW 5/{ADA}/comments.txt": "Très bien.",
    f"HW 5/{JOSE}/Submission attachment(s)/answer.txt": "30",
    f"HW 5/{JOSE}/timestamp.txt": "20191129050000000",
    "HW 5/O'Neil, Kai(ko3)/O'Neil, Kai(ko3)_submissionText.html": "Sorry.",
    "HW 5/O'Neil, Kai(ko3)/comments.txt": "Keep this.",
    "HW 5/Lind, Noor(nl4)/Submission attachment(s)/": "",
    "HW 5/Lind, Noor(nl4)/comments.txt": "",
}


def sakai_upload():
    with zipfile.ZipFile(io.BytesIO(Path("out/upload/sakai.zip").read_bytes())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("folders", [True, False])
def test_sakai(grade, folders):
    flat = {
        name.replace(")/", ")_"): text
        for name, text in SAKAI.items()
        if not name.endswith(("timestamp.txt", "/"))
    }
    run = grade("sakai", SAKAI if folders else flat, *DUE)
    assert scores() == {"ao1": 42, "j/n": 24, "ko3": None} and "Lind, Noor (nl4)" in run.err
    files = sakai_upload()
    filled = SAKAI_GRADES.format(SAKAI_ROWS[0].format(42), SAKAI_ROWS[1].format(24))
    assert files.pop("HW 5/grades.csv").decode() == filled
    assert files.pop("HW 5/O'Neil, Kai(ko3)/comments.txt") == b"Keep this."
    assert files.pop(f"HW 5/{ADA}/comments.txt").startswith(b"Tr&#232;s bien.<br>")
    assert b"2 days late: 20% off" in files.pop(f"HW 5/{JOSE}/comments.txt")
    assert not files


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"HW 5"', 'Marks\n\n"HW 5"'),
        ('"Display ID","ID"', '"ID","Display ID"'),
        ('"grade"', 'x,"grade"'),
    ],
)
def test_sakai_grades_that_were_rearranged_are_refused(grade, old, new):
    book = SAKAI["HW 5/grades.csv"].replace(old, new)
    assert "Sakai" in grade("sakai", SAKAI, gradebook=book).refusal


def test_sakai_groups(grade):
    book = 'HW,Points\n""\nGroup,ID,Users,grade\nTeam (A),g-1,ao1; ko3,{}\n'
    files = {"HW/Team (A) (g-1)/Submission attachment(s)/answer.txt": "9"}
    grade("sakai", files | {"HW/grades.csv": book.format("")})
    assert sakai_upload()["HW/grades.csv"].decode() == book.format(9)


def test_sakai_grades_that_would_lose_their_first_student_are_refused(grade):
    files = SAKAI | {"HW 5/grades.csv": SAKAI["HW 5/grades.csv"].replace('\n""\n', "\n")}
    assert "export.zip/HW 5/grades.csv: expected a title" in grade("sakai", files).refusal


SPANISH = '"HW";"Puntos"\n""\n"Identificador";"ID";"Apellido";"Nombre";"Nota";"Fecha";"Tarde"\n'
SPANISH += (
    "ao1;ao1;Okoro;Ada;{};2019-11-20T10:00:00Z;A tiempo\nbi2;bi2;Ito;Bo;;;\ncr3;cr3;Ruz;Cy;;;\n"
)


@pytest.mark.parametrize("root", ["HW", "bulk_download/HW"])
@pytest.mark.parametrize("staff", ["Adjuntos al comentario", "Ab"])
@pytest.mark.parametrize("separator", "/_")
def test_sakai_in_another_language(grade, root, staff, separator):
    files = {
        "grades.csv": SPANISH.format(""),
        "Okoro, Ada(ao1)/Adjuntos/answer.txt": "37.8",
        f"Okoro, Ada(ao1)/{staff}/answer.txt": "0",
        "Ito, Bo(bi2)/Ito, Bo(bi2)_submissionText.html": "",
        "Ruz, Cy(cr3)/Adjuntos/answer.txt": "42",
    }
    run = grade("sakai", {f"{root}/{name.replace('/', separator)}": files[name] for name in files})
    assert sakai_upload()["HW/grades.csv"].decode() == SPANISH.format("37,8")
    assert scores() == {"ao1": 37.8, "cr3": None} and "left as they were: Ito, Bo" in run.err
    assert results()["cr3"]["review"][0]["cause"] == "DRAFT"


def test_sakai_folders_that_cannot_be_told_apart_go_to_a_person(grade):
    files = {f"HW/Okoro, Ada(ao1)/{folder}/answer.txt": "1" for folder in ("Aa", "Bb")}
    grade("sakai", files | {"HW/grades.csv": SPANISH.format("")})
    assert results()["ao1"]["status"] == "needs-review"


def test_a_sakai_group_in_another_language(grade):
    book = '"HW";"Puntos"\n""\nGrupo;ID;Usuarios;Nota;Fecha;Tarde\n'
    book += "Equipo A;g-1;Ada;{};2019-11-20T10:00:00Z;\n"
    grade("sakai", {"HW/Equipo A (g-1)/Adjuntos/answer.txt": "9", "HW/grades.csv": book.format("")})
    assert sakai_upload()["HW/grades.csv"].decode() == book.format(9)
