import ast
import re
from pathlib import Path

import pytest

from nbexact.cases.reviews import read_corpus
from nbexact.causes import Cause
from nbexact.check.finding import Finding
from nbexact.check.reviews.examine import _late_failure_note
from nbexact.check.reviews.stages import (
    LOAD,
    RUN,
    SKLEARN,
    STAGES,
    TEST,
    TRAIN,
    TRANSFER,
    StageRules,
)
from nbexact.check.reviews.trace import FUNCTIONS, MODULES
from nbexact.runner import inside
from nbexact.runner.crash import Crash
from tests.samples import reviews_program as samples
from tests.samples.reviews_program import BAG, IMPORTS, MISTAKES, STYLES, TERM, THETA

(TRAIN_M, TRAIN_B), (TEST_M, TEST_B) = TRAIN.values(), TEST.values()
VOICES = Path(samples.__file__).with_name("reviews")
POOL = {
    IMPORTS: IMPORTS
    + "from concurrent.futures import ThreadPoolExecutor\nP = ThreadPoolExecutor()\n",
    "append(transfer(": "append(P.submit(transfer, ",
    "WORDS))": "WORDS).result())",
}
LEFT_OVER = {"evaluate(Xtest, ytest, score, thetaPosTrue, thetaNegTrue)": "yPredict, Accuracy"}
SHARED_ROW = {
    "POS, NEG =": "ROW = [0] * 15\nPOS, NEG =",
    f"return {BAG}": f"ROW[:] = map(sum, zip(ROW, {BAG}))\n    return ROW",
}
COPIED = {
    "ytest, score, thetaPosTrue, thetaNegTrue": "ytest, lambda row, theta: "
    f"sum({TERM} for x, t in zip(row, theta)), thetaPos, thetaNeg"
}
REUSED = "multinomial-theta-reused"
INSIDE = inside.files(*MODULES, *(f"{inside.__name__}.{n}" for n in ("startup", "survey")))
NO_MAIN = {'__name__ == "__main__"': "False"}


def failed(examination):
    return {s: f.verdict for s, f in examination.findings.items() if f.verdict != "passed"}


def starting(stage, statement):
    """Return the edit that puts a statement first in a function."""
    line = re.search(rf"def {FUNCTIONS[stage]}\(.*\n", samples.RIGHT).group()
    return {line: f"{line}    {statement}\n"}


MIXED_STYLES = {
    "columns labels-words final-slash unk-first sys-exit": ["slash", "SystemExit"],
    "one-test-folder spot-check sklearn-probabilities": ["one folder"],
    "labels-0-1 neg-first one-argument size-15 overwrites-x percentage": ["one argument"],
    "relative-paths training-accuracy": ["redirected"],
    "pos-is-0 transfer-takes-text no-arguments writes-files raw-bytes": [],
    "pos-first own-disk transfer-gives-dict nltk-download debugging": ["redirected"],
    "more-results globals y-in-two-dimensions waits-at-the-end unused-import": ["EOFError"],
    "listed-pos-first backslashes np-matrix rounded-accuracy": ["redirected"],
    "cross-validation id-column four-decimals rounded-theta": [],
    "learning-curve alpha-sweep theta-as-dict returns-priors": [],
    "own-vocabulary stop-list yields-thetas partial-fit five-digits": [],
    "top-400": [],
    "data-frame transfer-path-only dictionary-file leaves-a-child": ["dictionary.txt"],
}


def test_every_style_is_tried():
    assert sorted(" ".join(MIXED_STYLES).split()) == sorted(STYLES)


@pytest.mark.parametrize("styles", MIXED_STYLES)
def test_no_style_costs_anything(examine, styles):
    result = examine(*styles.split(), full="-first" in styles or "curve" in styles)
    assert (failed(result), result.mistakes, result.blockers) == ({}, [], [])
    for note, word in zip(result.notes, MIXED_STYLES[styles], strict=True):
        assert word in note


WHERE = {
    TRANSFER: "love-not-folded unk-missing unk-inflated punctuation-dropped substrings-counted "
    "counts-clipped",
    TRAIN_M: "no-smoothing wrong-denominator prior-in-theta thetas-swapped wrong-alpha wrong-split",
    TEST_M: "log-of-product probabilities-added no-logs wrong-accuracy",
    TEST_B: "multinomial-theta-reused absent-words-ignored one-minus-log word-skipped",
    SKLEARN: "sklearn-not-run",
}


@pytest.mark.parametrize("name", MISTAKES)
def test_each_mistake_gets_its_name_and_costs_one_stage(examine, name):
    result = examine(name)
    assert result.mistakes == [name]
    assert failed(result) == {stage: "wrong" for stage in WHERE if name in WHERE[stage].split()}


def test_each_of_many_mistakes_is_named(examine):
    result = examine(path=VOICES / "many_mistakes.py", full=True)
    assert {stage: found.mistakes for stage, found in result.findings.items()} == {
        RUN: (),
        TRANSFER: ("love-not-folded", "unk-inflated"),
        LOAD: (),
        TRAIN_M: ("wrong-denominator", "prior-in-theta", "logs-as-theta"),
        TEST_M: ("wrong-accuracy",),
        TRAIN_B: ("no-smoothing",),
        TEST_B: ("absent-words-ignored",),
        SKLEARN: ("sklearn-not-run",),
    }
    assert {*STAGES} - {*failed(result)} == {RUN, LOAD}


@pytest.mark.parametrize(
    ("edits", "stages", "names"),
    [
        # log(0) in the test function is the fault of the function that made the 0.
        (["unk-missing", "no-smoothing"], [TRANSFER, TRAIN_M], ["unk-missing", "no-smoothing"]),
        (
            ["transfer-gives-dict", "unk-missing", starting(TEST_B, "[][0]")],
            [TRANSFER, TEST_B],
            ["unk-missing"],
        ),
        (["listed-pos-first", "no-smoothing"], [TRAIN_M], ["no-smoothing"]),
        ([POOL, "love-not-folded"], [TRANSFER], ["love-not-folded"]),
        (["percentage", "wrong-accuracy"], [TEST_M], ["wrong-accuracy"]),
        (["pos-is-0", "transfer-takes-text", "unk-inflated"], [TRANSFER], ["unk-inflated"]),
        (
            ["multinomial-theta-reused", "absent-words-ignored"],
            [TEST_B],
            ["multinomial-theta-reused", "absent-words-ignored"],
        ),
        ([{"ytest, truePos, trueNeg": "ytest, trueNeg, truePos"}], [TEST_B], ["thetas-swapped"]),
        (
            ["thetas-swapped", {"thetaPos, thetaNeg = n": "thetaNeg, thetaPos = n"}],
            [TRAIN_M],
            ["thetas-swapped"],
        ),
        (
            [
                {
                    "sum(" + TERM: "math.log(math.prod(t**x",
                    "row, theta))\n\n    y": "row, theta)))\n    y",
                }
            ],
            [TEST_M],
            ["no-logs"],
        ),
        # The handout's 15 is no second mistake in a vector that lacks UNK.
        (["unk-missing", "size-15", {' + ["UNK"]': ""}], [TRANSFER], ["unk-missing"]),
        ([{"ytest, truePos, trueNeg": "ytest, truePos, thetaNeg"}], [TEST_B], [REUSED]),
        ([COPIED], [TEST_B], [REUSED]),
        (
            ["substrings-counted", "unk-inflated"],
            [TRANSFER],
            ["substrings-counted", "unk-inflated"],
        ),
        (["id-column", "unk-missing"], [TRANSFER], ["unk-missing"]),
        (
            ["own-vocabulary", {"bag[token] += 1": "bag[token] += 1; bag['UNK'] += 1"}],
            [TRANSFER],
            ["unk-inflated"],
        ),
        (["cross-validation", "no-smoothing"], [TRAIN_M], ["no-smoothing"]),
        (["learning-curve", "one-minus-log"], [TEST_B], ["one-minus-log"]),
        (
            [{"return yPredict, Accuracy": "return yPredict, Accuracy - 1 / len(ytest)"}],
            [TEST_M],
            ["wrong-accuracy"],
        ),
        # Bugs that have no name.
        ([{"ytest, truePos, trueNeg": "ytest, truePos, truePos"}], [TEST_B], []),
        ([starting(TRAIN_M, "return naiveBayesMulFeature_train(Xtrain, ytrain)")], [TRAIN_M], []),
        ([{"loadData(data)": "loadData('data')"}], [RUN], []),
        ([{"open(fileDj)": "open('fileDj')"}], [TRANSFER], []),
        ([{TERM: "bool(x) * math.log(t)"}], [TEST_M], []),
        ([LEFT_OVER], [TEST_B], []),
        ([LEFT_OVER, starting(TEST_M, "1 / 0")], [RUN, TEST_M, TEST_B], []),
        ([SHARED_ROW], [TRANSFER], []),
        ([{'"test_set"': '"testing_set"'}], [LOAD], []),
        ([starting(TEST_B, 'range(1 / 2, int(f"1"))')], [TEST_B], []),
        ([{"y.append(label)": "y.append(1)"}], [LOAD], []),
        ([starting(TRAIN_M, "return [10**400] * 700, [math.nan] * 700")], [TRAIN_M], []),
        ([{"Xtest, ytest, truePos": "Xtrain, ytrain, truePos"}], [TEST_B], []),
        ([{'("pos", POS), ("neg", NEG)': '("pos", NEG), ("neg", POS)'}], [LOAD], []),
        ([{"name)):": "name))[1:]:"}, starting(TEST_M, "return ytest, 1.0")], [LOAD, TEST_M], []),
        (
            [
                {BAG: "[bag[word] ** 2 for word in vocabulary[:-1]] + [bag['UNK']]"},
                {THETA: "(count + 30) / (sum(counts) + 30)", "if x else": "if x == 1 else"},
                starting(TEST_M, "return [1] * len(ytest), 0.5"),
            ],
            [TRANSFER, TRAIN_M, TEST_M, TEST_B],
            [],
        ),
    ],
)
def test_a_fault_is_charged_where_it_lies(examine, edits, stages, names):
    result = examine(*edits)
    assert (list(failed(result)), result.mistakes, result.blockers) == (stages, names, [])


@pytest.mark.parametrize(
    ("stage", "statement", "verdict"),
    [
        (TRANSFER, "return None", "bad-format"),
        (LOAD, "1 / 0", "crashed"),
        (TRAIN_M, "os._exit(0)", "crashed"),
        (TEST_M, "os.abort()", "crashed"),
        (SKLEARN, "while True: print('x' * 100_000)", "output-limit"),
        (TRAIN_B, "while True: pass", "timeout"),
        (TEST_B, "[bytearray(b'x') * 10**8 for _ in range(9)]", "memory"),
    ],
)
def test_only_the_function_that_breaks_fails(examine, stage, statement, verdict):
    result = examine(starting(stage, statement), seconds=1.5 if verdict == "timeout" else 60)
    assert (failed(result), result.mistakes, result.blockers) == ({stage: verdict}, [], [])


def test_a_stand_in_takes_the_form_that_the_program_expects(examine):
    assert failed(examine("neg-first", starting(LOAD, "1 / 0"), full=True)) == {LOAD: "crashed"}


def test_a_program_that_hangs_everywhere_is_left_to_a_person(examine):
    result = examine(*(starting(stage, "while True: pass") for stage in FUNCTIONS), seconds=1)
    assert failed(result)[LOAD] == "timeout"
    assert failed(result)[TEST_B] == "skipped"
    assert [blocker.cause for blocker in result.blockers] == [Cause.HANGS]


@pytest.mark.parametrize(
    ("edit", "verdict"),
    [
        (NO_MAIN, "wrong"),
        (NO_MAIN | {"    rows, truth =": "    print(*range(101))\n    rows, truth ="}, "wrong"),
        ({'print("BNBC': 'str("BNBC'}, "wrong"),
        ({IMPORTS: IMPORTS + "undefined\n"}, "crashed"),
        ({"    data, test": "    os.abort()\n    data, test"}, "crashed"),
    ],
)
def test_functions_are_called_directly_if_the_main_block_fails(examine, edit, verdict):
    result = examine(edit)
    assert (failed(result), result.blockers) == ({RUN: verdict}, [])


@pytest.mark.parametrize(
    "edits",
    [
        [{samples.RIGHT: "print('MNBC classification accuracy = 0.6783333333333333')"}],
        [{"def pairs": "deff pairs"}],
        [starting(stage, "raise NotImplementedError") for stage in FUNCTIONS],
        ["one-argument", *(starting(stage, "return unwritten") for stage in FUNCTIONS)],
        ["one-argument", *(starting(stage, "return unwritten") for stage in (TRANSFER, LOAD))],
    ],
)
def test_a_program_that_computes_nothing_passes_nothing(examine, edits):
    result = examine(*edits)
    assert (list(failed(result)), result.blockers) == (list(STAGES), [])


@pytest.mark.parametrize(
    ("edit", "cause", "words"),
    [
        ({TRAIN_B: "train_bernoulli"}, Cause.NOT_FOLLOWED, "train_bernoulli"),
        ({TEST_B: "second_model"}, Cause.NOT_FOLLOWED, "other code"),
        ({"    data, test": "    input('Choice?')\n    data, test"}, Cause.TYPED_INPUT, "typed"),
        ({"POS, NEG =": "open('stop.txt')\nPOS, NEG ="}, Cause.MISSING_FILE, "'stop.txt'"),
        (
            {"return yPredict, Accuracy": "return Accuracy"}
            | {"yPredict, Accuracy = naiveBayesMul": "Accuracy = naiveBayesMul"},
            Cause.NOT_FOLLOWED,
            "no predictions",
        ),
        ({THETA: f"{THETA} + 1e-7 * (count % 2)"}, Cause.RIGHT_PREDICTIONS, "Its theta is wrong"),
    ],
)
def test_what_cannot_be_judged_goes_to_a_person(examine, edit, cause, words):
    [blocker, *_] = examine(edit, full=True).blockers
    assert blocker.cause is cause and words in blocker.for_staff


def test_a_failure_on_a_stand_in_is_not_charged(examine):
    result = examine(starting(TRAIN_B, "1 / 0"), starting(TEST_B, "thetaPosTrue.own_method()"))
    assert failed(result) == {RUN: "skipped", TRAIN_B: "crashed", TEST_B: "skipped"}


def test_a_global_that_a_replaced_function_would_have_set_is_not_charged(examine):
    sets = starting(LOAD, "global size; size = 15 / 0")
    result = examine(sets, {"len(counts))": "size)"})
    assert (failed(result)[LOAD], failed(result)[TRAIN_M]) == ("crashed", "skipped")


def test_last_years_dictionary_is_no_vocabulary_of_ones_own(examine):
    rules = StageRules(("funny", "perfect", "dull", "awful", "mess", "!", "UNK"), 1e-6, True)
    assert failed(examine(rules=rules)) == {TRANSFER: "wrong"}
    assert failed(examine("own-vocabulary", rules=rules)) == {}


def test_an_example_shows_a_count_that_is_wrong(examine):
    longer = {' + ["UNK"]': ' + ["w%d" % n for n in range(20)] + ["UNK"]'}
    result = examine(longer, {'form, "love")': 'form, "love", 1)'})
    example = result.findings[TRANSFER].example
    tokens = ast.literal_eval(example.input.removeprefix("the review ")).split()
    loves = sum(token in ("love", "loved", "loves", "loving") for token in tokens)
    assert f"love x {loves}" in example.expected and f"love x {loves}" not in example.actual


def test_a_dictionary_beside_the_program_is_its_vocabulary(examine, sample):
    path = sample("dictionary-file", "one-minus-log", {'open("dict': 'open("C:/hw5/dict'})
    words = ["plot", "love", "bad", "best", *(f"rare{n}" for n in range(96)), "UNK"]
    path.with_name("dictionary.txt").write_text("\n".join(words))
    result = examine(path=path)
    assert (failed(result), result.mistakes) == ({TEST_B: "wrong"}, ["one-minus-log"])


def test_the_programs_folder_is_left_as_it_was(examine, sample):
    path = sample("writes-files")
    path.with_name("results.txt").write_text("mine")
    before = sorted(path.parent.rglob("*"))
    assert failed(examine(path=path)) == {}
    assert sorted(path.parent.rglob("*")) == before
    assert path.with_name("results.txt").read_text() == "mine"


def test_another_tokeniser_on_real_text_is_only_a_note(examine, course_data):
    tokens = {"text.split()": "__import__('re').findall(r'\\w+|[?!]', text)"}
    result = examine(tokens, given=read_corpus(course_data / "reviews"))
    assert failed(result) == {}
    assert result.notes == ["On the given reviews, the counts differ from the reference's."]


def test_a_fault_that_only_the_given_reviews_show_fails(examine):
    given = {
        f"{part}/{label}/{n}.txt": text
        for part in ("training_set", "test_set")
        for label, text in (("pos", "great great"), ("neg", "bad"))
        for n in range(2)
    }
    assert failed(examine({"(len(rows) + 2)": "102"}, given=given)) == {TRAIN_B: "wrong"}


@pytest.mark.parametrize("name", INSIDE)
def test_what_runs_in_the_students_interpreter_avoids_python_3_syntax(name):
    tree = ast.parse(INSIDE[name])
    newer = (
        ast.JoinedStr,
        ast.AnnAssign,
        ast.NamedExpr,
        ast.Nonlocal,
        ast.YieldFrom,
        ast.ImportFrom,
    )
    for node in ast.walk(tree):
        assert not isinstance(node, newer) and not getattr(node, "annotation", None)
        assert not any(isinstance(item, ast.Starred) for item in getattr(node, "elts", ()))


def test_a_process_that_dies_after_its_results_gets_a_note_in_whole_sentences():
    ended = Crash("Python ended with status 3.", status=3)
    assert _late_failure_note(Finding("crashed", message=ended.text, crash=ended)) == (
        "The program prints its results, but does not end normally. Python ended with status 3."
    )
