"""`key` and `new` as an instructor meets them: messages, formats and drafts."""

import json
import re
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbexact.assignment.settings import KEYS
from nbexact.cases.golden import ROOT
from nbexact.model.template import Exact

TABLE = "sky,km,go\nsun,1.5,yes\nsun,2.5,yes\nrain,7.0,no\nsun,9.5,no\n"
FILE = 'data = {train = "t.csv", test = "t.csv"}\n'
MIXED = FILE + 'model.gaussian = ["km"]\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model.alhpa = 1", "unknown key 'model.alhpa' = '1'; the nearest is 'model.alpha'"),
        ("alpha = 1", "the nearest is 'model.alpha'"),
        ('model.kind = "gausian"', "model.kind is 'gausian'; .*the nearest is 'gaussian'"),
        ("model.alpha = -1", "model.alpha is '-1'; expected a number of 0 or more"),
        ("model.alpha = 1e5000", "model.alpha is"),
        ("model.zero = 2", "from 0 to 1"),
        ('assignment = "vote"', "the nearest is 'votes'"),
        ("limits.second = 3", "the nearest is 'limits.seconds'"),
        (FILE + 'model.gaussian = ["kms"]', "model.gaussian is 'kms'; .*the nearest is 'km'"),
        (FILE, "'km' holds numbers; expected model.kind"),
        (MIXED + 'model.tie = "yess"', "the nearest is 'yes'"),
        (MIXED + "model.prior = {yes = 0.8, no = 0.3}", "adds up to 1.1"),
        (MIXED + "model.prior = {yes = 1}", "has no 'no'"),
        (MIXED + "model.prior = {z = 1, a = 0, b = 0, c = 0}", "a class in model.prior is 'z'"),
        (MIXED + 'program.line = "{prob}"', "the nearest is '{probability}'"),
        (MIXED + 'program.line = "{log[yse]}"', "the nearest is 'yes'"),
        (MIXED + 'program.line = "{class.__class__}"', "a part of program.line"),
        (MIXED + 'program.line = "{probability:x}"', "a format such as"),
        ("", "data.train is not set"),
    ],
)
def test_a_bad_file_gets_one_line(cli, write, text, message):
    write("t.csv", TABLE)
    assert re.search(f"^a.toml: .*{message}", cli("key", write("a.toml", text)).refusal)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,x y\nb,y z\n", "the class runs into a quote, comma"),
        ('"a"\t"x"\n"b"\t"y"\n', "the class runs into a quote"),
        ("label\ttext\na\tx\na\ty\nb\tx\nb\tz\n", "so it may be a heading"),
        ("".join(f"text {n}\ta\n" for n in range(6)), "every line has a class of its own"),
        ("a\tx y\t1\nb\tz\t2\n", "3 columns"),
        ("# one\n# two\na x\nb y\n", "a comment"),
        ("a x\na y\n", "every document has the class 'a'"),
    ],
)
def test_lines_in_another_form_are_refused(cli, write, text, message):
    file = write("a.toml", 'data.layout = "lines"\nmodel.kind = "multinomial"')
    assert message in cli("key", file, write("t", text), "t").refusal


def test_the_manual_lists_every_key_and_word():
    page = (Path(__file__).parents[2] / "docs/assignment-file.md").read_text("utf-8")
    names = [name for keys in KEYS.values() for k, key in keys.items() for name in (k, *key.words)]
    assert [name for name in names if not re.search(f'`"?{re.escape(name)}"?`', page)] == []


@pytest.mark.parametrize("case", ["handout-example", "zero-count", "identical-parties"])
def test_the_printed_votes_file_gives_the_votes_key(cli, write, case):
    files = [ROOT / "votes" / case / name for name in ("training.data", "test.data")]
    whole = cli("rubric", "votes").out.replace('assignment = "votes"', "")
    for assignment in "votes", write("a.toml", whole):
        assert cli("key", assignment, *files) == cli("votes", *files)


def test_the_built_in_reviews_file_gives_the_multinomial_accuracy(cli, course_data):
    sets = [course_data / "reviews" / name for name in ("training_set", "test_set")]
    assert cli("key", "reviews", *sets).out.endswith(f"accuracy: {407 / 600}\n")


def test_grading_refuses_a_model_that_it_would_ignore(cli, write):
    rubric = write("r.toml", "model.alpha = 2")
    run = cli("bundle", "reviews", "out.zip", "--rubric", rubric)
    assert "model.alpha differs from the reviews handout's" in run.refusal


def test_a_class_name_stays_text_in_every_format(cli, write, tmp_path):
    name = "a_b & 50%"
    write("t.csv", TABLE.replace("yes", name).replace("sun", "[\\input{x}] #~^|£ș中"))
    command = ["key", write("a.toml", MIXED), "--format"]
    assert cli(*command, "text").out.startswith(f"{name},")
    assert cli(*command, "json").json["classes"] == [name, "no"]
    assert "| a\\_b \\& 50% | no |" in cli(*command, "markdown").out
    latex = cli(*command, "latex").out
    assert "a\\_b \\& 50\\%" in latex and "\\input" not in latex and "U+4E2D" in latex
    if shutil.which("pdflatex"):
        compile = ["pdflatex", "-halt-on-error", "-interaction=batchmode", write("s.tex", latex)]
        assert subprocess.run(compile, cwd=tmp_path, capture_output=True).returncode == 0


SPECS = st.from_regex(r"(\*[<>^])?[+ ]?(0?[1-9])?(\.1?[0-9])?[feg]", fullmatch=True)


@given(st.floats(allow_nan=False, allow_infinity=False).filter(bool), SPECS)
def test_an_exact_number_is_written_as_python_writes_an_equal_float(value, spec):
    spec = spec.replace("0", "", 1) if re.match(r"\*.[+ ]?0", spec) else spec
    assert Exact.of(value).text(spec) == format(value, spec)


def test_a_format_rounds_the_exact_value_and_not_its_double():
    assert (Exact.of(Fraction(15, 100)).text(".1f"), f"{0.15:.1f}") == ("0.2", "0.1")
    assert Exact.of(Fraction(-25, 2)).text(".1f", digits=5) == "-12.500"
    assert Exact.of(Fraction(1, 8)).text(".0%") == "12%"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"d": TABLE}, {"class": "go", "gaussian": ["km"]}),
        ({"d": "5,1;a\n4,9;a\n6,2;b\n6,7;b\n"}, {"header": False, "kind": "gaussian"}),
        ({"d": "x,go\n1.5,a\n2.5,a\nNaN,a\n3.5,b\n4.5,b\n"}, {"kind": "gaussian"}),
        ({"d": "x,go\n1.5,a\n1.5,a\n3.5,b\n4.5,b\n"}, {"variance_floor": "1e-9"}),
        ({"d": "dem,y,n\nrep,n,n\ndem,y,y\nrep,n,y\n"}, {"header": False, "class": 1}),
        ({"d": "very good\tsee you at home\nvery bad\twin a big prize\n" * 2}, {"layout": "lines"}),
        ({"d": "a x:1 y:2\nb y:3\n"}, {"layout": "counts"}),
        ({"d/train/a/1": "x", "d/train/b/1": "y", "d/test/a/1": "x"}, {"test": "d/test"}),
        ({"d/train.csv": "won,a,b\n1,x,p\n0,y,q\n", "d/test.csv": "a,b\nx,p\n"}, {"class": "won"}),
        ({"d/train": "a x y z\nb w\n" * 2, "d/test": "x w\n"}, {"test_has_class": False}),
    ],
)
def test_a_draft_works_as_it_is(cli, write, tmp_path, files, expected):
    for name, text in files.items():
        write(name, text)
    assert cli("new", "d", "a.toml").status == 0
    text = (tmp_path / "a.toml").read_text()
    assert all(f"{key} = {json.dumps(value)}" in text for key, value in expected.items()), text
    assert len(cli("key", "a.toml", "--format", "json").json["classes"]) == 2
    assert "already exists" in cli("new", "d", "a.toml").refusal


def test_a_draft_never_ignores_every_column(cli, write):
    text = "label,text\n" + "".join(f"{'ab'[n % 2]},message number {n}\n" for n in range(9))
    assert "no column to learn from" in cli("new", write("d.csv", text)).refusal
