"""A mistake's price stands in place of the cases that it fails, and nothing is run again."""

import json
from pathlib import Path

import pytest

from tests.check.reviews.conftest import LIBRARIES
from tests.grading.classes import results, scores
from tests.samples import reviews_program, votes_program

VOTES = Path(votes_program.__file__).read_text()
CONSTANT = "import sys\nfor _ in open(sys.argv[2]): print('democrat,0.75')"


@pytest.fixture
def votes(cli, write):
    def run(programs, without_readme=()):
        for student, options in programs.items():
            source = VOTES.replace('OPTIONS = ""', f'OPTIONS = "{options}"')
            write(f"{student}/NaiveBayesClassifier.py", CONSTANT if options is None else source)
            write(f"{student}/readme.txt", "" if student in without_readme else "A")
        assert (
            cli("grade", "votes", *programs, "--seed=1", "--out=out", "--isolation=none").status
            == 0
        )
        return scores()

    return run


@pytest.fixture
def price(cli, write):
    def run(lines):
        done = cli("regrade", "out", "--rubric", write("rubric.toml", f"[deductions]\n{lines}"))
        assert "0 marked in this run" in done.err, done.err
        return scores()

    return run


def test_a_price_is_paid_once_and_other_failures_cost_as_usual(votes, price):
    programs = {"ada": "laplace", "bo": "tie-to-democrat", "cy": "laplace tie-to-democrat"}
    programs |= {"di": "laplace logs", "ed": None, "fay": "no-smoothing logs", "gus": ""}
    plain = votes(programs, without_readme=["di"])
    assert (plain["ada"], plain["bo"]) == (14.29, 95.24)
    priced = price("laplace = 15\nno-smoothing = 20")
    assert (priced["ada"], priced["bo"], priced["cy"], priced["gus"]) == (85, 95.24, 80.24, 100)
    assert priced["ed"] == plain["ed"] and priced["fay"] > plain["fay"] - 20
    # With logarithms it also fails on an absent party, as it would with no mistake.
    assert priced["di"] in (76.5, round((85 - 100 / 21) * 0.9, 2))
    assert "laplace costs 15 points, once" in Path("out/feedback/ada.txt").read_text()
    assert "the price of laplace from none to 15" in Path("out/history.csv").read_text()
    assert price("laplace = 15\ntie-to-democrat = 10")["cy"] == 75
    assert price("") == plain


def test_students_with_one_unnamed_output_are_a_group(cli, votes, price):
    programs = {"ada": "third-vote-twice", "bo": "third-vote-twice six-places logs"}
    plain = votes(programs | {"cy": "first-row-skipped", "di": None})
    groups = {student: entry["groups"] for student, entry in results().items()}
    assert groups["ada"] == groups["bo"] != groups["cy"] and groups["di"] == []
    [group] = groups["ada"]
    priced = price(f'{group} = {{points = 8, name = "counted-twice", comment = "See line 3."}}')
    assert (priced["ada"], priced["cy"]) == (92, plain["cy"])
    assert "counted-twice: See line 3." in Path("out/feedback/bo.txt").read_text()


def test_rivals_cost_the_lowest_of_their_prices(votes, price):
    votes({"ada": "uniform-prior"})
    [path] = Path("out/store/results").iterdir()
    entry = json.loads(path.read_text())
    entry["result"]["explanations"].append(["wrong-prior"])
    for case in entry["result"]["cases"]:
        if "causes" in case:
            case["causes"].append(["wrong-prior"])
    path.write_text(json.dumps(entry))
    assert price("uniform-prior = 30\nwrong-prior = 12")["ada"] == 88


def test_a_reviews_stage_is_given_back_unless_the_name_rests_on_the_source(cli, write, price):
    for name in "no-smoothing", "log-of-product", "absent-words-ignored":
        for file, text in {"naiveBayes.py": reviews_program.program(name), **LIBRARIES}.items():
            write(f"{name}/{file}", text)
        write(f"{name}/README.md", "Mine.")
    cli(
        "grade",
        "reviews",
        *(path.name for path in Path().glob("*-*")),
        "--out=out",
        "--isolation=none",
    )
    plain = scores()
    priced = price("no-smoothing = 2\nlog-of-product = 1\nabsent-words-ignored = 3.5")
    assert priced == plain | {"no-smoothing": 40, "absent-words-ignored": 38.5}
    assert results()["no-smoothing"]["readme"] == "Mine."


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("laplce = 5", "the nearest is 'laplace'"),
        ("laplace = -5", "expected a number from 0"),
        ("laplace = {point = 5}", "the nearest is 'deductions.laplace.points'"),
    ],
)
def test_a_bad_price_is_refused(cli, write, lines, words):
    write("ada/a.py", ""), write("r.toml", f"[deductions]\n{lines}")
    assert words in cli("grade", "votes", "ada", "--rubric=r.toml").refusal


def test_after_a_hand_mark_feedback_says_only_what_holds(cli, write, votes):
    votes({"ada": "laplace"}, without_readme=["ada"])
    assert "which costs 10%" in Path("out/feedback/ada.txt").read_text()
    write("r.toml", "deductions.laplace = 15")
    cli("regrade", "out", "--rubric=r.toml", "--adjust", write("m.csv", "student,code\nada,60"))
    text = Path("out/feedback/ada.txt").read_text()
    assert text.startswith("Score: 60 / 100\n") and "laplace: You add" in text
    assert "costs" not in text and "/ 4.76" not in text


def test_a_group_with_no_name_shows_no_id_and_is_missed_under_another_seed(cli, votes, price):
    votes({"ada": "third-vote-twice"})
    [group] = results()["ada"]["groups"]
    assert price(f"{group} = 8") == {"ada": 92}
    assert group not in Path("out/feedback/ada.txt").read_text()
    assert f"Nobody is in the group {group}" in cli("regrade", "out", "--seed=2").err
