import shlex
import sys
from functools import cache
from pathlib import Path

import pytest

from nbexact import testing
from nbexact.assignment.settings import built_in
from nbexact.cases import golden
from nbexact.cases.votes_suite import read_case, votes_suite
from nbexact.check.marks import Marks
from nbexact.check.program.assignment import Assignment
from nbexact.check.program.example import small_example
from nbexact.check.program.keys import CaseKey
from nbexact.check.program.outcomes import read_run
from nbexact.check.shrink import Budget
from nbexact.runner import Outcome
from tests.samples import votes_program
from tests.samples.votes_mistakes import MISTAKES

HANDOUT = Assignment(built_in("votes"))
SAMPLE = [sys.executable, "-S", votes_program.__file__]


def files(name):
    return [golden.ROOT / "votes" / name / file for file in ("training.data", "test.data")]


@cache
def keys(seed):
    return [CaseKey(HANDOUT, case) for case in votes_suite(seed) if len(case.training) < 1000]


def sample(options):
    def run(case):
        training, test = (text.splitlines(keepends=True) for text in case.files.values())
        try:
            lines = [*votes_program.answers(training, test, options.split())]
        except (ValueError, ZeroDivisionError) as error:
            return Outcome.of(1, "", repr(error))
        return Outcome("ok", 0, "\n".join(lines) + "\n\n", "", 0)

    return run


def marked(run, seed=0, tolerance=None):
    return marks_on(keys(seed), run, tolerance)


def marks_on(keys, run, tolerance=None):
    return Marks(HANDOUT, [(key, read_run(key, run(key.case))) for key in keys], tolerance)


def shrunk(marks, run):
    return small_example(marks, lambda key: read_run(key, run(key.case)), Budget(200)).key


@pytest.mark.parametrize("reading", ["class-rows", "known-votes"])
@pytest.mark.parametrize("style", ["products", "logs", "decimals", "six-places"])
def test_right_programs_pass_with_no_name(style, reading):
    marks = marked(sample(f"{style} {reading}"))
    assert (marks.failed, marks.mistakes, marks.reading) == ([], {}, reading)


@pytest.mark.parametrize("style", ["", "known-votes logs six-places"])
@pytest.mark.parametrize("name", MISTAKES)
def test_each_mistake_gets_its_name_and_a_small_input(name, style):
    run = sample(f"{name} {style}")
    marks = marked(run)
    assert [*marks.mistakes] == [name]
    small = (key := shrunk(marks, run)).case
    assert len(small.training) <= 12 and len(small.test) == 1 and len(small.test[0].cells) == 16
    assert marks_on([key], run).failed


@pytest.mark.parametrize(
    "names",
    [
        "laplace unknown-as-value",
        "laplace tie-to-democrat",
        "uniform-prior no-smoothing",
        "unknown-as-no unnormalised",
        "democrat-probability last-vote-lost",
    ],
)
def test_two_mistakes_at_once(names):
    assert set(marked(sample(names)).mistakes) == set(names.split())


def test_the_fewest_mistakes_win():
    assert [*marked(sample("prior-per-vote smoothing-by-class")).mistakes] == ["joint-denominator"]


@pytest.mark.parametrize("bug", ["stops-at-unknown", "third-vote-twice", "first-row-skipped"])
def test_an_unlisted_bug_fails_with_no_name_and_a_small_input(bug):
    marks = marked(sample(bug))
    assert marks.failed and not marks.mistakes
    assert marks.notes == ["The automatic check cannot name the cause of the wrong answers."]
    assert len(shrunk(marks, sample(bug)).case.training) <= 5


@pytest.mark.parametrize("line", ["republican,0.5", "democrat,1.0", "republican,NaN", "democrat,0"])
def test_a_constant_answer_gets_no_name(line):
    marks = marked(lambda case: Outcome("ok", 0, f"{line}\n" * len(case.test), "", 0))
    assert marks.failed and not marks.mistakes


def test_a_name_does_not_hang_on_degenerate_cases_or_an_unrelated_crash():
    def fragile(options):
        broken = ("absent-party", "never-known-vote", "one-test-row")
        crash = Outcome.of(1, "", "IndexError")
        return lambda case: crash if case.name in broken else sample(options)(case)

    assert [*marked(fragile("uniform-prior")).mistakes] == ["uniform-prior"]
    marks = marked(fragile(""))
    assert len(marks.failed) == 3 and not marks.mistakes


@pytest.mark.parametrize("stderr", ["", "NameError: name 'rowz' is not defined"])
def test_trouble_in_the_smoothing_branch_is_not_called_no_smoothing(stderr):
    broken = Outcome.of(int(bool(stderr)), "smoothing\n", stderr)

    def run(case):
        columns = case.form.learn(case.training, frozendict()).counts.columns
        zero = any(0 in tally.values() for column in columns for tally in column.tallies)
        return broken if zero else sample("")(case)

    assert marked(run).failed and not marked(run).mistakes


def test_a_name_shows_through_low_precision():
    for style in ("float32", "two-places"):
        assert [*marked(sample(f"laplace {style}")).mistakes] == ["laplace"]
    assert "less precise" in marked(sample("float32")).notes[0]


def test_a_program_that_trips_only_on_the_form_of_the_files(cli, write):
    train, test = files("real-first-20")
    run = cli(
        "check", "votes", write("a", train.read_text().upper()), test, "--save=kept", "--", *SAMPLE
    )
    assert run.status == 1 and "plain format" in run.out and "check votes a " in run.out


@pytest.mark.parametrize(
    "form",
    [
        "label,probability\n{lines}",
        "{lines}\nAccuracy: 0.93",
        "{label} {value}",
        "{Label},{value}",
        "Row {row}: ('{label}', np.float64({value}))",
        "{value};{label}",
        "{label}: {percent}%",
        "{label}\n{value}",
    ],
)
@pytest.mark.parametrize("mistake", ["", "laplace"])
def test_answers_in_another_form_fail_and_are_named(form, mistake):
    def run(case):
        lines = sample(mistake)(case).stdout
        rows = [line.split(",") for line in lines.split()]
        texts = (
            form.format(
                label=a, Label=a.title(), value=b, percent=100 * float(b), row=n, lines=lines
            )
            for n, (a, b) in enumerate(rows)
        )
        return Outcome.of(0, next(texts) if "{lines}" in form else "\n".join(texts), "")

    marks = marked(run, tolerance=1e-4)
    assert {mark.verdict for mark in marks.cases} == {"bad-format"}
    assert [*marks.mistakes] == [*mistake.split(), "output-format"]


def test_wrong_answers_in_another_form_get_no_name():
    assert not marked(lambda case: Outcome.of(0, "Democrat 0.75\n" * len(case.test), "")).mistakes


def test_one_reading_must_hold_throughout():
    marks = marked(lambda case: sample("known-votes" * ("real" in case.name))(case))
    assert marks.failed and "mixes two readings" in marks.notes[0]


@pytest.mark.parametrize("seed", range(1, 4))
def test_the_secret_cases_alone_expose_every_mistake(seed):
    secret = [key for key in keys(seed) if key.case.secret and "real" not in key.case.name]
    for name in MISTAKES:
        marks = (marks_on([key], sample(name), 1e-4) for key in secret)
        assert any(own.failed for own in marks), name


def test_each_witness_separates_its_mistake_from_all_the_others():
    witnesses = {
        c.record["catches"][0]: read_case("", c.folder / "training.data", c.folder / "test.data")
        for c in golden.load(kinds=["votes"])
        if "catches" in c.record
    }
    assert witnesses.keys() == set(MISTAKES)
    for name, case in witnesses.items():
        printed = [line.split(",") for line in sample(name)(case).stdout.split()]
        key = CaseKey(HANDOUT, case)
        for other in HANDOUT.variants(0) + HANDOUT.catalogue.usual_variants:
            pairs = zip(key.output(other).lines, printed, strict=True)
            least = 0.001 if other.mistakes else 0.01
            assert other.mistakes == (name,) or not all(
                line["class"] == label and abs(line["probability"] - float(p)) < least
                for line, (label, p) in pairs
            )


def test_a_command_is_checked_and_its_failure_can_be_reproduced(cli):
    run = cli("check", "votes", "--save", "kept", "--", *SAMPLE, "laplace")
    assert run.status == 1 and "Mistake laplace: You add one" in run.out
    assert Path("kept/training.data").read_text().count("\n") <= 3
    again = cli(*shlex.split(Path("kept/reproduce.sh").read_text().splitlines()[1])[1:])
    assert again.status == 1 and "Mistake laplace" in again.out
    testing.assert_votes_program([*SAMPLE, "logs"])


def test_the_built_in_path_agrees_but_not_in_every_digit(cli):
    record = cli("check", "votes", "--format", "json").json
    assert record["agrees"] and not record["findings"] and 0 < record["worst"]["ulps"] < 1000
    near = cli("check", "votes", *files("near-tie"), "--format", "json").json
    assert near["answers"] == {"near-tie": 1}


def test_a_saved_output(cli, write):
    paths = files("real-first-20")
    command = ["check", "votes", *paths, "--format", "json", "--output"]
    for options in (["--format", "fraction"], ["--digits", 5], ["--missing", "known-votes"]):
        text = "\ufeff" + cli("votes", *paths, *options).out.replace("\n", "\r\n")
        assert cli(*command, write("out", text)).json["agrees"]
    write("out", cli("votes", *paths, "--digits", 2).out)
    assert "Print more digits" in cli(*command, "out").json["notes"][0]
    assert cli(*command, "out", "--tolerance", 0.01).status == 0
    write("out", sample("laplace")(read_case("", *paths)).stdout)
    record = cli(*command, "out").json
    assert record["mistakes"] == ["laplace"] and record["findings"][0]["input"]["training"]
    with pytest.raises(AssertionError, match="Mistake laplace"):
        testing.assert_votes_output(*paths, "out")


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("1/0", "crashed"),
        ("import time; time.sleep(60)", "timeout"),
        ("import os; os.write(1, b'\\x1b[2J\\0\\xff' * 9999)", "bad-format"),
        ("while True: print('democrat,0.5' * 999)", "output-limit"),
        ("pass", "bad-format"),
        ("print('democrat,nan\\n' * 2)", "nan"),
    ],
)
def test_a_broken_program_is_a_finding(cli, code, kind):
    limit = ["--timeout", 0.3] * (kind == "timeout")
    command = [*files("handout-example"), *limit, "--", sys.executable, "-S", "-c", code]
    run = cli("check", "votes", *command)
    assert run.status == 1 and len(run.out) < 4000 and "\x1b" not in run.out
    assert cli("check", "votes", "--format", "json", *command).json["findings"][0]["kind"] == kind


def test_bad_usage(cli):
    assert "no-such-program" in cli("check", "votes", "--", "no-such-program").refusal
    assert "nope.py: no such file" in cli("check", "votes", "--", "python3", "nope.py").refusal
    assert "--output goes with" in cli("check", "votes", "--output", "x").refusal
    assert "Put -- before" in cli("check", "votes", "program").refusal
    assert "expected a number" in cli("check", "votes", "--tolerance", "nan").refusal
