import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbexact import files
from nbexact.assignment.votes import classify
from nbexact.cases.golden import ROOT
from nbexact.cases.votes import VotesCase
from nbexact.errors import InputError
from tests import textbook

SCRIPT = Path(__file__).parents[2] / "NaiveBayesClassifier.py"
REAL = [ROOT / "votes/real-records" / name for name in ("training.data", "test.data")]
TRAIN = "democrat,y,y,?\ndemocrat,y,n,n\nrepublican,n,y,y\nrepublican,y,n,y\nrepublican,n,n,?\n"
TEST = "n,y,?\ny,?,n\n"
# 2/5 · 1/5 · 1/2 against 3/5 · 2/3 · 1/3, then 2/5 · 2/2 · 1/2 against 3/5 · 1/3 · 1/5.
ANSWER = f"republican,{10 / 13}\ndemocrat,{5 / 6}\n"


def written(case):
    Path("training").write_text("".join(f"{p},{','.join(row)}\n" for p, row in case.training))
    Path("test").write_text("".join(f"{','.join(row)}\n" for row in case.test))
    return "training", "test"


@st.composite
def cases(draw):
    width = draw(st.integers(1, 20))
    row = st.text("yn?", min_size=width, max_size=width)
    labelled = st.tuples(st.sampled_from(["democrat", "republican"]), row)
    return VotesCase("", "", draw(st.lists(labelled, min_size=1, max_size=9)), draw(st.lists(row)))


@given(case=cases(), reading=st.sampled_from(["class-rows", "known-votes"]))
def test_every_format_agrees_with_the_oracle(cli, case, reading):
    exact = [textbook.votes(case.training, row, reading == "known-votes") for row in case.test]
    command = ["votes", *written(case), "--missing", reading]
    assert cli(*command).out == "".join(f"{label},{float(p)!r}\n" for label, p in exact)
    assert cli(*command, "--format", "fraction").out == "".join(f"{a},{p}\n" for a, p in exact)
    records = cli(*command, "--format", "json", "--digits", 30).json
    for record, (label, p) in zip(records, exact, strict=True):
        assert (record["class"], Fraction(record["exact"])) == (label, p)
        assert textbook.is_nearest_decimal(record["digits"], p, 30)
    logs = cli(*command, "--arithmetic", "log").out.split()
    assert [float(line.split(",")[1]) for line in logs] == pytest.approx([p for _, p in exact])


@pytest.mark.parametrize("reading", ["class-rows", "known-votes"])
def test_393_of_the_real_records_are_labelled_rightly(cli, reading):
    lines = cli("votes", *REAL, "--missing", reading).out.split()
    assert sum(a[0] == b[0] for a, b in zip(lines, REAL[0].read_text().split(), strict=True)) == 393


def test_the_shipped_records_are_the_published_ones(course_data):
    assert REAL[0].read_bytes() == (course_data / "house-votes-84.data").read_bytes()


def test_a_row_of_3000_votes(cli):
    training = [("democrat", "yn" * 1500), ("democrat", "yy" * 1500), ("republican", "n" * 3000)]
    case = VotesCase("", "", training, ["nnn?yy" * 500, "y" * 3000])
    paths, exact = written(case), [textbook.votes(training, row) for row in case.test]
    assert cli("votes", *paths).out == "".join(f"{label},{float(p)!r}\n" for label, p in exact)


def test_a_fraction_longer_than_python_will_print(cli):
    case = VotesCase(
        "", "", [("democrat", "y" * 15000), ("republican", "n" * 15000)], ["y" * 15000]
    )
    above, below = cli("votes", *written(case), "--format", "fraction").out[9:-1].split("/")
    assert len(above) == 4516 and int(above[-9:]) == pow(2, 15000, 10**9) == int(below[-9:]) - 1


def each_line(change):
    return lambda text: "".join(change(line.split(",")) + "\n" for line in text.split())


def header(text):
    return "party," * ("democrat" in text) + "water,budget,aid\n" + text


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte order mark": lambda text: "\ufeff" + text,
    "no last line end": str.strip,
    "blank and empty rows": lambda text: "\n,,,\n" + text.replace("\n", '\n \n"","",\n'),
    "spaces": each_line(lambda cells: " " + " ,\t".join(cells) + " "),
    "quotes": each_line(lambda cells: ",".join(f'"{cell}"' for cell in cells)),
    "single quotes": each_line(lambda cells: ",".join(map(repr, cells))),
    "capitals": str.upper,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "aligned with spaces": each_line("   ".join),
    "empty last column": lambda text: text.replace("\n", ",\n"),
    "header": header,
    "title and header": lambda text: "Democrat and republican votes (y/n), 1984\n\n" + header(text),
    "header of alike names": lambda text: "Party,Vote,Vote,Vote\n" * ("democrat" in text) + text,
    "class last": each_line(lambda cells: ",".join(sorted(cells, key=len))),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it(cli, write, save):
    assert cli("votes", write("train", save(TRAIN)), write("test", save(TEST))) == (0, ANSWER, "")


@pytest.mark.parametrize(
    ("train", "test", "message"),
    [
        (TRAIN + "democrat,y,maybe,n", TEST, "train:6: vote 2 is 'maybe'; expected y, n or ?"),
        (TRAIN + "\n\ndemocrat,y,n", TEST, "train:8: 2 votes; expected 3, as in the first row"),
        (TRAIN + "democrat,y,,n", TEST, "train:6: vote 2 is ''"),
        ("demcrat,y,y,n\n" + TRAIN, TEST, "train:1: the party is 'demcrat'"),
        ("democrat,1,0,2\n" + TRAIN, TEST, "train:1: vote 1 is '1'"),
        ("democratyyn\n" + TRAIN, TEST, "train:1: the party is 'democratyyn'"),
        ("democrat,true,false,yep\n" + TRAIN, TEST, "train:1: vote 1 is 'true'"),
        ("Dem,1,0,2\n" + TRAIN, TEST, "train:1: the party is 'dem'"),
        (TRAIN + "republican,n\n", TEST, "train:6: 1 vote; expected 3"),
        ("democrat\n", TEST, "train:1: 0 votes; expected votes after the party"),
        (TRAIN, "yes,no,yes\n" + TEST, "test:1: vote 1 is 'yes'"),
        (TRAIN, "y,x,z\n" + TEST, "test:1: vote 2 is 'x'"),
        (TRAIN, TEST + "y,n,y,n", "test:3: 4 votes; expected 3, as in train"),
        (TRAIN, "Dear reader\n", "test: no rows of votes"),
        (TRAIN, "Dear reader\n" * 20, "test:11: expected rows of y, n and ?"),
        ("\n", TEST, "train: no training rows"),
        (TEST, TRAIN, "train:1: a row with no party"),
        (TRAIN, TEST + TRAIN, "test:3: a row with a party"),
        (TRAIN, TRAIN + TEST, "test:6: a row with no party"),
        (header(TRAIN), "aid,water,budget\n" + TEST, "test: the header is in another order"),
        (TRAIN.encode("utf-16-le"), TEST, "train:1: not text"),
        (TRAIN, b"y,y,y\ny,\xff,y\n", "test:2: vote 2 is 'ÿ'"),
        pytest.param(TRAIN, TEST + "y," * 10**6, "test:3: longer than the limit", id="long line"),
        (TRAIN + "democrat,y,\x1b[2j,n", TEST, "train:6: vote 2 is '\\x1b[2j'"),
    ],
)
def test_bad_input_is_named_with_its_place(cli, write, train, test, message):
    assert cli("votes", write("train", train), write("test", test)).refusal.startswith(message)


def test_lines_are_counted_across_blocks(cli, write, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE", 20)
    assert cli("votes", write("train", TRAIN), write("test", TEST * 9)).out == ANSWER * 9
    assert cli("votes", "train", write("test", TEST * 9 + "y,y")).refusal.startswith("test:19:")


@given(st.lists(st.sampled_from(["democrat", "republican", *"yn?,,,;\t \"'\n\r|x\x85İ"])))
def test_any_text_gives_answers_or_one_message(tmp_path, pieces):
    good, odd = tmp_path / "good", tmp_path / "odd"
    odd.write_text("".join(pieces), "utf-8")
    for train, test, text in [(odd, good, "y\n"), (good, odd, TRAIN)]:
        good.write_text(text)
        try:
            lines = "".join(classify.run(train, test)).split()
        except InputError as error:
            assert "expected" in str(error)
        else:
            assert all(0.5 <= float(line.split(",")[1]) <= 1 for line in lines)


def test_the_explanation_shows_counts_smoothing_and_normalising(cli, write):
    text = " ".join(cli("votes", write("a", TRAIN), write("b", TEST), "--explain").out.split())
    assert "prior 2/5 3/5 vote 1 = n 1/5 smoothed from 0/2 2/3 vote 2 = y 1/2 1/3" in text
    assert "vote 3 = ? left out left out product 1/25 2/15" in text
    assert "sum of products 13/75 product / sum 3/13 10/13" in text


def test_options_that_contradict_each_other(cli):
    assert "together" in cli("votes", *REAL, "--arithmetic", "log", "--digits", 5).refusal
    assert "10000" in cli("votes", *REAL, "--digits", 10**9).refusal
    assert cli("votes", "nowhere", "b").refusal == "nowhere: No such file or directory"


def test_the_script_needs_nothing_installed(write, tmp_path):
    command = [sys.executable, "-S", SCRIPT, write("train", TRAIN), write("test", TEST)]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == ANSWER
    failed = subprocess.run(command[:-1], capture_output=True, text=True)
    assert (failed.returncode, failed.stdout) == (2, "") and failed.stderr.startswith("usage:")


def test_the_script_refuses_an_old_python():
    code = f"import sys; sys.version_info = (3, 8); exec(open({str(SCRIPT)!r}).read())"
    command = [sys.executable, "-S", "-c", code]
    failed = subprocess.run(command, cwd=SCRIPT.parent, capture_output=True, text=True)
    assert failed.returncode == 2 and "needs Python 3.15" in failed.stderr


@pytest.mark.parametrize("command", [[SCRIPT], ["-m", "nbexact", "votes"]])
def test_a_closed_pipe_ends_quietly(command, tmp_path):
    (tmp_path / "many").write_text(REAL[1].read_text() * 20)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, *command, REAL[0], tmp_path / "many"], **pipes) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 141)


def test_ctrl_c_ends_quietly(cli, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(classify, "load", interrupted)
    assert cli("votes", *REAL) == (130, "", "")
