import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

import naiveBayes as nb
from nbexact.cases.golden import ROOT
from nbexact.errors import NbexactError
from tests import textbook

SMALL = ROOT / "reviews/small-corpus"
documents = st.lists(st.lists(st.integers(0, 5), min_size=3, max_size=3), min_size=1, max_size=5)
FUNCTIONS = {
    "Mul": (textbook.multinomial_theta, textbook.multinomial),
    "Bern": (textbook.bernoulli_theta, textbook.bernoulli),
}


@pytest.mark.parametrize("name", FUNCTIONS)
@given(documents, documents, documents, st.fractions(0, 1, max_denominator=4))
def test_the_functions_agree_with_the_oracle(name, positive, negative, test, prior):
    estimate, likelihood = FUNCTIONS[name]
    train, evaluate = (getattr(nb, f"naiveBayes{name}Feature_{step}") for step in ("train", "test"))
    pos, neg = train(numpy.array(positive + negative).T, [1] * len(positive) + [-1] * len(negative))
    assert (pos, neg) == (estimate(positive), estimate(negative))
    wins = [prior * likelihood(pos, row) > (1 - prior) * likelihood(neg, row) for row in test]
    answer = evaluate(numpy.array(test).T, [1] * len(test), pos, neg, prior)
    assert answer == ([1 if won else -1 for won in wins], sum(wins) / len(wins))


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("names", [(1, -1), (1, 0), ("pos", "neg")])
@pytest.mark.parametrize("form", [numpy.array, numpy.matrix, pandas.DataFrame, csr_matrix])
def test_any_matrix_either_way_round_and_labels_in_kind(form, names):
    x, _, y, _ = nb.loadData(SMALL)
    theta = nb.naiveBayesMulFeature_train(x, y)
    labels = [names[label == -1] for label in y]
    for matrix in (form(numpy.array(x, float)), form(numpy.array(x).T)):
        assert nb.naiveBayesMulFeature_train(matrix, numpy.array(labels)[:, None]) == theta
        assert nb.naiveBayesMulFeature_test(matrix, labels, *numpy.array(theta, float)) == (
            labels,
            1,
        )


def test_numpy_takes_theta():
    theta, _ = nb.naiveBayesMulFeature_train([[1, 0], [0, 1], [0, 0]], [1, -1])
    assert isinstance(theta[0], Fraction)
    assert numpy.allclose(numpy.log(theta), numpy.log([0.5, 0.25, 0.25]))


def test_a_float_theta_counts_at_its_exact_value():
    third = Fraction(1, 3)
    assert nb.naiveBayesMulFeature_test([[1]], [1], [third], [1 / 3])[0] == [1]
    assert nb.naiveBayesMulFeature_test([[1]], [1], [third], [third])[0] == [-1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1, 2]], [1, 2], [0.5], [0.5]), "labels"),
        (([[1, 2]], [1, 1, 1], [0.5], [0.5]), "1 by 2"),
        (([[1, 2], [1]], [1, 1], [0.5], [0.5]), "one length"),
        (([[1, -2]], [1, 1], [0.5], [0.5]), "count is -2"),
        (([[1, 2]], [1, 1], [-0.7], [0.5]), "theta is -0.7"),
        (([[1, 2]], [1, 1], [float("nan")], [0.5]), "theta is nan"),
        (([[1, 2]], [1, 1], [0.5, 0.5], [0.5, 0.5]), "1 words; expected 2"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(NbexactError, match=message):
        nb.naiveBayesMulFeature_test(*arguments)


def test_load_data_calls_transfer_and_gives_a_column_a_document(monkeypatch):
    monkeypatch.setattr(nb, "transfer", lambda path, vocabulary: [7, 8])
    assert nb.loadData(SMALL) == (
        [[7] * 8, [8] * 8],
        [[7] * 4, [8] * 4],
        [1] * 4 + [-1] * 4,
        [1, 1, -1, -1],
    )


def test_transfer(tmp_path):
    (tmp_path / "r").write_bytes(b"\xef\xbb\xbfloved Love\r\nbad caf\xe9 loving\t? UNK gloves")
    assert nb.transfer(tmp_path / "r", ["UNK", "love", "?", "bad"]) == [4, 2, 1, 1]
    assert nb.transfer(tmp_path / "r", ["love", "loved"]) == [1, 1]
    assert nb.transfer(tmp_path / "r", {"UNK": 1, "love": 0}) == [2, 6]
    with pytest.raises(NbexactError, match="list of words"):
        nb.transfer(tmp_path / "r", "handout")


def test_a_review_of_200000_tokens(tmp_path):
    # pos/neg = 2^(great − bad), so one word in 200,001 decides.
    theta = [Fraction(n, 16) for n in (2, 1)], [Fraction(n, 16) for n in (1, 2)]
    for last, label in [("great", 1), ("bad", -1), ("", -1)]:
        (tmp_path / "r").write_text("great bad " * 100_000 + last)
        words = ["great", "bad"]
        assert (
            nb.naiveBayesMulFeature_testDirectOne(tmp_path / "r", *theta, vocabulary=words) == label
        )


def test_zips_wrappers_and_clutter_change_nothing(cli, write):
    clean = cli("reviews", SMALL, "--format", "json")
    shutil.copytree(SMALL, "top/wrapper/data_sets")
    Path("top/wrapper/data_sets/test_set/pos").rename("top/wrapper/data_sets/test_set/POS")
    for name in ("wrapper/data_sets/training_set/pos/.DS_Store", "__MACOSX/training_set/._x"):
        write(f"top/{name}", b"\0\1")
    archive = shutil.make_archive("data sets", "zip", "top")
    for places in (["top"], [archive], [archive, SMALL / "test_set"], [SMALL, archive]):
        assert cli("reviews", *places, "--format", "json") == clean


def test_bad_folders(cli, write):
    assert cli("reviews", "nowhere").refusal.startswith("nowhere: no such folder")
    assert "training_set" in cli("reviews", SMALL / "test_set").refusal
    assert "expected a folder or a zip" in cli("reviews", write("a.zip", "text")).refusal
    shutil.copytree(SMALL, "data")
    write("data/test_set/neg/wide.txt", b"b\0d")
    assert "wide.txt:1: not text" in cli("reviews", "data").refusal
    for path in Path("data/training_set/neg").iterdir():
        path.unlink()
    assert "training_set/neg is empty" in cli("reviews", "data").refusal


@pytest.mark.parametrize(
    "text",
    [
        "bad\n,\nUNK\n",
        "\ufeffbad \r\n\r\n,\r\n",
        '"bad",\n","\nunk',
        'bad;\n","\n',
        '["bad", ",", "UNK"]\n',
        "{\n'bad',\n,\n}",
    ],
)
def test_a_dictionary_as_people_save_it(cli, write, text):
    record = cli("reviews", SMALL, "--vocabulary", write("words", text), "--format", "json").json
    assert record["vocabulary"] == ["bad", ",", "UNK"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bad\nlove,12\n", "words:2: 'love 12'; expected one word a line"),
        ("bad\nlove\nbad\n", "words:3: 'bad' is also on line 1"),
        ("Bad\nLove\n", "words: 'Bad' can never match"),
        ("\n", "words: no words"),
    ],
)
def test_a_bad_dictionary(cli, write, text, message):
    assert cli("reviews", SMALL, "--vocabulary", write("words", text)).refusal.startswith(message)


def test_top_words_are_stemmed_ranked_and_seen_more_than_three_times(cli, write):
    write(
        "d/training_set/pos/a", "acting acted acts Act the the the the the , , , , rare rare rare"
    )
    write("d/training_set/neg/a", "zoo " * 5 + "bore " * 4)
    write("d/test_set/pos/a", "acts")
    write("d/test_set/neg/a", "boring")
    record = cli("reviews", "d", "--vocabulary", "top:9", "--format", "json").json
    assert record["vocabulary"] == ["zoo", "act", "bore", "UNK"]
    assert record["multinomial"]["theta_pos"] == ["1/11", "5/11", "1/11", "4/11"]
    assert nb.buildVocabulary("d", "top:1") == ["zoo", "UNK"]
    assert "top:K" in cli("reviews", "d", "--vocabulary", "top:0").refusal


def test_the_answer_key_and_the_explanation(cli):
    key = cli("reviews", SMALL, "--format", "markdown").out
    assert all(f"## Q{number}." in key for number in (5, 6, 7, 11, 12))
    assert "the same as Q6" in key and "| love | 4/6 = 0.6666666666666666 | 1/6 =" in key
    text = " ".join(cli("reviews", ROOT / "reviews/tokens", "--explain", "pos/01.txt").out.split())
    assert "love x 1 (1+1)/(6+15) (0+1)/(3+15) UNK x 1 (4+1)/(6+15) (2+1)/(3+15)" in text
    assert "bad absent (1+1)/(1+2) (0+1)/(1+2)" in text
    assert "one test review" in cli("reviews", SMALL, "--explain", "01.txt").refusal


def test_without_scikit_learn_the_script_prints_the_rest():
    run = subprocess.run([sys.executable, "-S", nb.__file__, SMALL], capture_output=True, text=True)
    assert run.returncode == 0 and "scikit-learn" in run.stderr
    assert "BNBC classification accuracy" in run.stdout and "Sklearn" not in run.stdout


def test_the_script_on_the_course_data(course_data):
    data = course_data / "reviews"
    out = subprocess.check_output([sys.executable, nb.__file__, data, data / "test_set"], text=True)
    groups = [group.splitlines() for group in out.split("-" * 20 + "\n")]
    assert groups[0][0].startswith(f"thetaPos = [{551 / 549150}, ")
    assert groups[1] == [
        f"{name} accuracy = 0.6783333333333333"
        for name in ("MNBC classification", "Sklearn MultinomialNB", "Directly MNBC testing")
    ]
    assert groups[2][1].startswith(f"thetaNegTrue = [{239 / 702}, ")
    assert groups[3] == ["BNBC classification accuracy = 0.6866666666666666"]


@pytest.mark.parametrize("arithmetic", ["exact", "log"])
def test_known_answers_on_the_course_data(cli, course_data, arithmetic):
    command = ["reviews", course_data / "reviews", "--format", "json", "--arithmetic", arithmetic]
    record = cli(*command).json
    models = [record["multinomial"], record["bernoulli"]]
    assert [Fraction(model["accuracy"]) * 600 for model in models] == [407, 412]
    love = [model[side][0] for model in models for side in ("theta_pos", "theta_neg")]
    assert love == ["551/549150", "382/491293", "287/702", "239/702"]
    record = cli(*command, "--vocabulary", course_data / "dictionary-100.txt").json
    assert [record[name]["right"] for name in ("multinomial", "bernoulli")] == [459, 440]
