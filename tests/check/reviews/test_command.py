import json
from collections import Counter

import pytest
from click.testing import CliRunner

from nbexact.cases.reviews import folder_of, generate, read_corpus, write_corpus
from nbexact.check.reviews import floats
from nbexact.cli.check_reviews import command
from nbexact.errors import InputError
from nbexact.testing import assert_reviews_module
from tests.samples.reviews_program import THETA


def check(*arguments):
    words = [*map(str, arguments), "--format", "json"]
    result = CliRunner().invoke(command, words, catch_exceptions=False, standalone_mode=False)
    report = json.loads(result.stdout)
    assert result.return_value == (0 if report["agrees"] else 1)
    return report


@pytest.mark.parametrize(
    ("edit", "names", "part", "most_tokens"),
    [
        ("love-not-folded", ["love-not-folded"], "", 4),
        ("no-logs", ["no-logs"], "test_set", 400),
        ({THETA: "(count + 30) / (sum(counts) + 30)"}, [], "", 20),
    ],
)
def test_a_small_input_is_saved_and_fails_again(
    sample, examine, tmp_path, edit, names, part, most_tokens
):
    module, saved = sample(edit), tmp_path / "saved"
    report = check("--module", module, "--save", saved)
    [finding] = report["findings"]
    assert (report["mistakes"], finding["kind"]) == (names, "wrong")
    assert finding["input"]["expected"] != finding["input"]["actual"]

    corpus = read_corpus(saved)
    assert sorted(Counter(map(folder_of, corpus)).values()) == [300, 300, 700, 700]
    kept = [text for name, text in corpus.items() if name.startswith(part) and text != "film \n"]
    assert 0 < len(" ".join(kept).split()) <= most_tokens
    assert f"check reviews {saved} --module {module}" in (saved / "reproduce.sh").read_text()
    again = examine(path=module, given=corpus).evidence[finding["where"]]
    assert (again.finding.verdict, again.exam.corpus) == ("wrong", corpus)


def test_the_assertion_fails_with_the_advice_and_the_calculation(sample, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert_reviews_module(sample("logs-as-theta"))
    with pytest.raises(AssertionError, match=r"(?s)Mistake one-minus-log.*UNK \w+ +log\("):
        assert_reviews_module(sample("one-minus-log"))


def test_unbalanced_reviews_are_refused(sample, tmp_path):
    corpus = generate(0, training=2, test=1) | {"training_set/pos/more.txt": "great"}
    write_corpus(corpus, tmp_path / "data")
    with pytest.raises(InputError, match="3 pos and 2 neg training reviews"):
        check(tmp_path / "data", "--module", sample())


def test_the_float_paths_agree_with_the_exact_answers():
    report = check()
    assert report["agrees"]
    assert sum(report["answers"].values()) == 4 * 600


def test_a_wrong_float_path_is_found(tmp_path, monkeypatch):
    write_corpus(generate(0, training=20, test=8), tmp_path)
    monkeypatch.setitem(floats.PEERS, "bernoulli", floats.MultinomialNB)
    findings = check(tmp_path)["findings"]
    assert {finding["where"].rpartition(",")[0] for finding in findings} == {
        "scikit-learn, bernoulli"
    }
