import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from nbexact.assignments.rubric import load_rubric
from nbexact.errors import NbexactError
from nbexact.grading.record import Settings, Submission
from nbexact.grading.reviews import Marker
from tests.samples.reviews_program import END, program


def marker_for(rubric=None):
    try:
        return Marker(Settings(load_rubric("reviews", rubric), seed=3))
    except NbexactError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def marker():
    with closing(marker_for()) as marker:
        yield marker


def submission(folder, *edits):
    with zipfile.ZipFile(folder / "ann.zip", "w") as archive:
        archive.writestr("hw5/naiveBayes-1.py", program(*edits))
        archive.writestr("__MACOSX/hw5/._naiveBayes-1.py", "\0")
        archive.writestr("hw5/data_sets/training_set/pos/own.txt", "not our data")
    return Submission("ann", (folder / "ann.zip",))


def test_right_mathematics_gets_every_point(marker, tmp_path):
    result = marker.mark(submission(tmp_path, "no-arguments", "unused-import", "logs-as-theta"))
    assert (result.status, result.score, result.example) == ("graded", 42, None)
    assert [case.max_points for case in result.cases] == [6, 6, 4, 6, 6, 6, 6, 2]
    assert [case.name for case in result.cases if not case.secret] == ["run"]
    assert list(result.mistakes) == ["logs-as-theta"]
    assert any("Renamed" in note for note in result.notes)


def test_each_mistake_costs_its_stage_and_the_result_repeats(marker, tmp_path):
    work = submission(tmp_path, "wrong-denominator", "absent-words-ignored", "sklearn-not-run")
    result = marker.mark(work)
    assert result.score == 42 - 6 - 6 - 2
    assert list(result.mistakes) == ["wrong-denominator", "absent-words-ignored", "sklearn-not-run"]
    assert result.example.input.startswith("naiveBayesMulFeature_train: ")
    assert result.example.expected != result.example.actual
    assert "Expected: " in result.cases[6].detail
    assert marker.mark(work) == result


@pytest.mark.parametrize(
    ("edit", "note"),
    [
        ({END: 'print "done"'}, "Python 2"),
        (
            {
                "import math": "import nbexact",
                "math.log(1 - p)": "nbexact.log(1 - p)",
                "def transfer": "import math\ndef transfer",
            },
            "missing",
        ),
    ],
)
def test_what_cannot_run_here_needs_review(marker, tmp_path, edit, note, monkeypatch):
    monkeypatch.setattr("nbexact.grading.reviews.python2", lambda: None)
    result = marker.mark(submission(tmp_path, edit, "sklearn-not-run"))
    assert (result.status, result.score) == ("needs-review", None)
    assert note in result.notes[0]


def test_a_program_in_python_2_is_run_with_it(marker, tmp_path, monkeypatch):
    (tmp_path / "python2").symlink_to(Path(sys.executable).resolve())
    monkeypatch.setattr("nbexact.grading.reviews.python2", lambda: str(tmp_path / "python2"))
    old = {"    positive, neg": "    'python2' in sys.executable or xrange\n    positive, neg"}
    result = marker.mark(submission(tmp_path, old, "sklearn-not-run"))
    assert (result.score, result.notes[-1]) == (40, "It was run with Python 2.")


def test_a_submission_without_a_program_needs_review(marker, tmp_path):
    (tmp_path / "report.pdf").write_text("")
    assert marker.mark(Submission("bo", (tmp_path,))).status == "needs-review"


def test_the_rubric_sets_the_points_and_the_dictionary(tmp_path):
    (tmp_path / "words.txt").write_text("plot\nlove\nfine\ndull\nawful\n")
    (tmp_path / "rubric.toml").write_text('dictionary = "words.txt"\n[points]\nsklearn = 0.5\n')
    with closing(marker_for(tmp_path / "rubric.toml")) as marker:
        result = marker.mark(submission(tmp_path, "dictionary-file", "sklearn-not-run"))
    assert (result.score, result.max_score) == (40, 40.5)
