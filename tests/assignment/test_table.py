import csv
import math
from fractions import Fraction

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from nbexact.cases.golden import ROOT
from tests import textbook

QUESTION = (ROOT / "table/handout-question-1a/training.csv").read_text()
ASK = ["--target", "G", "--given", "a=1,b=1"]


@pytest.mark.parametrize(
    "text",
    [
        QUESTION,
        "\ufeff" + QUESTION.replace("\n", "\r\n"),
        QUESTION.replace(",", ";").upper(),
        QUESTION.replace(",", "\t"),
        QUESTION.replace(",", " , "),
        QUESTION * 2,
        "G\n" + QUESTION.replace("\n1,", "\n1.0,"),
        "|"
        + QUESTION.replace("G\n", "G\n---,:---,---,---\n").replace(",", "|").replace("\n", "|\n|"),
        "Question 1, part a\n\n" + QUESTION.replace("\n", ",\n,,,,\n"),
        "".join(f'"{n or ""}",{line}\n' for n, line in enumerate(QUESTION.split())),
    ],
)
def test_question_1a_however_it_is_saved(cli, write, text):
    assert cli("table", write("t.csv", text), *ASK) == (0, "0,2/3\n1,1/3\n", "")


def test_a_word_is_one_value_in_any_letter_case(cli, write):
    write("t.csv", "a,G\nHigh,yes\nHIGH,Yes\nhigh,no\nlow,NO\n")
    assert cli("table", "t.csv", "--target", "g", "--given", "A=high").out == "no,1/3\nyes,2/3\n"


def test_every_given_counts_and_a_new_value_is_noted(cli, write):
    command = ["table", write("t.csv", QUESTION), "--target", "G"]
    assert cli(*command, "--given", "b=1", "--given", "a=1").out == "0,2/3\n1,1/3\n"
    run = cli(*command, "--test", write("q.csv", "a\n1\n7\n7\n"), "--convention", "laplace")
    assert (run.status, run.err) == (0, "q.csv:3: note: 'a' is never '7' in training\n")


cell = st.sampled_from(["p", "q", "r", "?", "NA", ""])


@given(st.lists(st.tuples(cell, cell, st.sampled_from("ABC")), min_size=1), cell, cell)
def test_laplace_agrees_with_plain_fractions(cli, write, rows, first, second):
    def term(column, label, value):
        known = [row for row in rows if row[column] in {*"pqr"}]
        own = [row[column] for row in known if row[2] == label]
        size = len({row[column] for row in known})
        return Fraction(own.count(value) + 1, len(own) + size) if size and value in {*"pqr"} else 1

    labels = sorted({row[2] for row in rows})
    priors = [sum(row[2] == label for row in rows) for label in labels]
    terms = [[term(0, label, first), term(1, label, second)] for label in labels]
    exact = textbook.normalised(
        [math.prod(own, start=n) for own, n in zip(terms, priors, strict=True)]
    )
    write("t.csv", "u,v,class\n" + "".join(",".join(row) + "\n" for row in rows))
    query = ["--given", f"u={first},v={second}", "--convention", "laplace"]
    out = cli("table", "t.csv", "--target", "class", *query).out
    assert out == "".join(f"{label},{p}\n" for label, p in zip(labels, exact, strict=True))


def test_a_test_file_may_reorder_omit_and_add_columns(cli, write):
    command = ["table", write("t.csv", QUESTION), "--target", "G", "--test"]
    for text in ["b,a\n1,1\n", "G,c,b,a\n1,NA,1,1\n", "id,a,b,c\n7,1,1,\n"]:
        assert cli(*command, write("q.csv", text)).out == f"0,{2 / 3}\n"
    assert "no column 'bb'" in cli(*command, write("q.csv", "a,bb\n1,1\n")).refusal


@pytest.mark.parametrize(
    ("text", "given", "message"),
    [
        (QUESTION, "a=2", "every class has probability zero ('a' is never '2' in training); --con"),
        (QUESTION, "d=1", "found 'd'; expected COLUMN=VALUE"),
        (QUESTION, "a", "found 'a'; expected COLUMN=VALUE"),
        (QUESTION, "a=1,A=0", "given twice"),
        ("a,G\n1,x\n?,y\n", "a=1", "0/0; --convention laplace"),
        (QUESTION + "1,1\n", "a=1", "t.csv:10: 2 cells; expected 4"),
        (QUESTION + "1,1,1,1,9\n", "a=1", "t.csv:10: '9' is in no column"),
        (QUESTION + "1,1,1,?\n", "a=1", "t.csv:10: 'G' is unknown"),
        ("a,G\nAa,x\naa,y\n", "a=aa", "t.csv:3: 'a' has both 'Aa' and 'aa'"),
        ("a,A,G\n1,1,1\n", "a=1", "t.csv:1: two columns"),
        ("a,H\n1,1\n", "a=1", "t.csv: found 'a', 'H'; expected a header with 'G'"),
        ("a,G\n", "a=1", "a header and no rows"),
        ("", "a=1", "the file is empty"),
        ('a,G\n1,x\n1,"y\n2,x\n', "a=1", "t.csv:3: "),
    ],
)
def test_what_cannot_be_answered_is_named(cli, write, text, given, message):
    assert message in cli("table", write("t.csv", text), "--target", "G", "--given", given).refusal


def test_class_names_stay_text(cli, write):
    write("t.csv", 'a,G\n1,=1+1\n1,"x, ""y"""\n1,-1\n1,\x1b[2J\n')
    out = cli("table", "t.csv", "--target", "G", "--given", "a=1").out
    assert [row[0] for row in csv.reader(out.splitlines())] == ["\\x1b[2J", "-1", "'=1+1", 'x, "y"']


@given(st.text('aG1?,,;\t"\n\n\r '), st.text('a=1,"\n'))
def test_any_text_gives_answers_or_one_message(cli, write, text, given):
    assume(not given.startswith("-"))
    run = cli("table", write("t.csv", "a,G\n" + text), "--target", "G", "--given", given)
    if run.status:
        assert run.refusal
    else:
        assert sum(Fraction(line.rpartition(",")[2]) for line in run.out.splitlines()) == 1
