import pytest

from nbexact import testing
from nbexact.cases import golden

RECORDED = [
    (case, name) for case in golden.load(kinds=["table"]) for name in case.record["observed"]
]
FRUIT = golden.ROOT / "table/unknown-cells"
CHECK = [
    "check",
    "table",
    FRUIT / "training.csv",
    "--target",
    "fruit",
    "--test",
    FRUIT / "test.csv",
]


@pytest.mark.parametrize(("case", "name"), RECORDED, ids=lambda it: getattr(it, "name", it))
def test_the_real_libraries_follow_their_conventions(case, name):
    folder, observed = case.folder, case.folder / f"observed.{name}.txt"
    arguments = folder / "training.csv", case.record["target"], folder / "test.csv", observed
    testing.assert_table_output(*arguments, convention=name)
    expected = (folder / f"expected.{name}.txt").read_text().split()
    labels = [
        [line.split(",")[0] for line in own] for own in (observed.read_text().split(), expected)
    ]
    assert labels[0] == labels[1]


@pytest.mark.parametrize("name", ["nltk", "e1071", "weka"])
def test_another_convention_fails_and_is_named(cli, name):
    run = cli(*CHECK, "--output", FRUIT / f"observed.{name}.txt", "--format", "json")
    assert (run.status, run.json["conventions"]) == (1, [name])


def test_a_convention_is_named_even_where_the_chosen_one_has_no_answer(cli):
    folder = golden.ROOT / "table/unseen-value"
    run = cli(*CHECK[:-1], folder / "test.csv", "--output", folder / "observed.nltk.txt")
    assert run.status == 1 and "It follows --convention nltk" in run.out


def test_answers_as_r_saves_them(cli, write):
    lines = (FRUIT / "expected.plain.txt").read_text().upper().split()
    text = "".join('"{}";{}\r\n'.format(*line.split(",")) for line in ["class,p", *lines])
    assert cli(*CHECK, "--output", write("out", text)).status == 0
    assert cli(*CHECK, "--output", write("out", text.strip().replace("\n", '\n"7";'))).status == 0
    run = cli(*CHECK, "--output", write("out", text.replace("LIME", "lim", 1)))
    assert run.status == 1 and "line 2 is 'lim," in run.out
    run = cli(*CHECK, "--output", write("out", text.replace("1.0", "0.9")))
    assert run.status == 1 and "No known convention" in run.out and "product / sum" in run.out
