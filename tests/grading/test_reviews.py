import zipfile
from contextlib import closing

import pytest

from nbexact.assignment.rubric import load_rubric
from nbexact.causes import Cause
from nbexact.errors import NbexactError
from nbexact.grading.record import MarkingSettings, Submission
from nbexact.grading.reviews import Marker
from nbexact.runner.interpreters import installed_pythons
from tests.check.reviews.conftest import LIBRARIES
from tests.check.reviews.test_examine import VOICES
from tests.runner.test_sources import notebook
from tests.samples.reviews_program import END, IMPORTS, program


def marker_for(rubric=None):
    try:
        return Marker(MarkingSettings(load_rubric("reviews", rubric), seed=3))
    except NbexactError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def marker():
    with closing(marker_for()) as marker:
        yield marker


def submission(folder, *edits, own_sklearn=False):
    """A small scikit-learn of its own spares a test the real one's start, which takes seconds."""
    with zipfile.ZipFile(folder / "ann.zip", "w") as archive:
        for name, text in LIBRARIES.items():
            if own_sklearn and name.startswith("sklearn/"):
                archive.writestr(f"hw5/{name}", text)
        archive.writestr("hw5/naiveBayes-1.py", program(*edits))
        archive.writestr("__MACOSX/hw5/._naiveBayes-1.py", "\0")
        archive.writestr("hw5/data_sets/training_set/pos/own.txt", "not our data")
    return Submission("ann", (folder / "ann.zip",))


@pytest.mark.downloads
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


USES_ABSENT = {
    IMPORTS: IMPORTS + "import not_installed\n",
    "text.split()": "not_installed.split(text)",
}
GUARD = {
    "    data, test_data = sys.argv[1:]": "    len(sys.argv) == 2 or exit()\n    data = sys.argv[1]"
}
LEMMAS = {
    IMPORTS: IMPORTS + "from nltk.stem import WordNetLemmatizer\n",
    "text.split()": "map(WordNetLemmatizer().lemmatize, text.split())",
}


@pytest.mark.downloads
@pytest.mark.parametrize(
    ("edits", "cause", "words"),
    [
        ([{END: 'print"done"'}], Cause.OTHER_PYTHON, "Python 2"),
        ([{"len(counts))": "len(xrange(15)))"}], Cause.OTHER_PYTHON, "xrange"),
        ([USES_ABSENT, GUARD], Cause.MISSING_PACKAGE, "'not_installed'"),
        (
            [{IMPORTS: IMPORTS + "import numpy\nnumpy.gone\n"}],
            Cause.MISSING_ATTRIBUTE,
            "numpy.gone",
        ),
        ([LEMMAS], Cause.MISSING_NLTK_DATA, "wordnet"),
    ],
)
def test_what_cannot_be_had_needs_review(marker, tmp_path, edits, cause, words, monkeypatch):
    monkeypatch.setattr(marker._assessor._environments, "pythons", list)
    result = marker.mark(submission(tmp_path, *edits, "sklearn-not-run"))
    [blocker] = result.blockers
    assert (result.score, blocker.cause) == (None, cause) and words in blocker.words


@pytest.mark.downloads
def test_python_2_gets_its_own_libraries_if_it_is_installed(marker, tmp_path):
    result = marker.mark(submission(tmp_path, {END: 'print"done"'}, "one-minus-log"))
    if any(python.version == (2, 7) for python in installed_pythons()):
        assert (result.score, list(result.mistakes)) == (36, ["one-minus-log"])
        assert "It was run with Python 2.7." in result.notes
    else:
        assert [blocker.cause for blocker in result.blockers] == [Cause.OTHER_PYTHON]


BY_POSITION = {
    IMPORTS: IMPORTS + "import pandas\n",
    "        thetas.append": "        series = pandas.Series(counts, WORDS)\n"
    "        counts = [series[n] for n in range(15)]\n"
    "        thetas.append",
}
CHAINED = {
    IMPORTS: IMPORTS + "import pandas\n",
    "        thetas.append": "        frame = pandas.DataFrame({'n': [0.0] * 15})\n"
    "        for place, count in enumerate(counts):\n            frame['n'][place] = count\n"
    "        counts = list(frame['n'])\n        thetas.append",
}
MATRICES = {
    IMPORTS: IMPORTS + "from numpy import matrix\n",
    "fit(*zip(*pairs(Xtrain, ytrain)))": "fit(matrix(Xtrain), matrix(ytrain).T)",
}


@pytest.mark.downloads
@pytest.mark.parametrize("edit", [BY_POSITION, CHAINED, MATRICES])
def test_a_program_that_was_right_with_older_libraries_is_marked_with_them(marker, tmp_path, edit):
    result = marker.mark(submission(tmp_path, edit, own_sklearn=edit is not MATRICES))
    assert result.score == 42 and any("older libraries" in note for note in result.notes)


@pytest.mark.downloads
@pytest.mark.parametrize("name", ["arrays", "dicts", "two_choices"])
def test_right_programs_in_other_voices_pass(marker, name):
    result = marker.mark(Submission(name, (VOICES / f"{name}.py",)))
    assert (result.score, result.mistakes) == (42, {})


@pytest.mark.downloads
def test_nltks_tokeniser_and_stop_words_work_with_no_download(marker, tmp_path):
    edit = {
        IMPORTS: IMPORTS + "import nltk\nnltk.download('punkt')\n"
        "STOP = set(nltk.corpus.stopwords.words('english'))\nSTOP.remove('not')\n",
        "text.split()": "[word for word in nltk.word_tokenize(text) if word not in STOP]",
    }
    assert marker.mark(submission(tmp_path, edit)).score == 42


def test_a_notebook_is_graded_and_checked_alike(marker, tmp_path, cli):
    source = program("no-arguments", "no-smoothing", {'if __name__ == "__main__":': "if True:"})
    shown = source.replace('print("BNBC', 'str("BNBC')  # The last cell shows it instead.
    (path := tmp_path / "HW5.ipynb").write_text(notebook("%matplotlib inline", shown, "Accuracy"))
    result = marker.mark(Submission("ann", (path,)))
    report = cli("check", "reviews", "--module", path, "--seed", 3, "--format", "json").json
    assert (result.score, list(result.mistakes)) == (36, report["mistakes"])
    assert {case.name: case.verdict for case in result.cases} == report["stages"]


def test_check_follows_the_rubric(cli, write):
    write("words.txt", "funny\ndull\nawful\n!\n"), write("rubric.toml", 'dictionary = "words.txt"')
    write("mine.py", program())
    for name, text in LIBRARIES.items():
        write(name, text)
    run = cli("check", "reviews", "--module", "mine.py", "--rubric", "rubric.toml", "--format=json")
    assert [finding["where"] for finding in run.json["findings"]] == ["transfer"]


def test_a_submission_without_a_program_needs_review(marker, tmp_path):
    (tmp_path / "report.pdf").write_text("")
    assert marker.mark(Submission("bo", (tmp_path,))).status == "needs-review"


def test_the_rubric_sets_the_points_and_the_dictionary(tmp_path):
    (tmp_path / "words.txt").write_text("plot\nlove\nfine\ndull\nawful\n")
    (tmp_path / "rubric.toml").write_text('dictionary = "words.txt"\n[points]\nsklearn = 0.5\n')
    with closing(marker_for(tmp_path / "rubric.toml")) as marker:
        result = marker.mark(submission(tmp_path, "dictionary-file", "sklearn-not-run"))
    assert (result.score, result.max_score) == (40, 40.5)
