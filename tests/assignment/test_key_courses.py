"""Short files for what eight courses ask, on data in their forms, give the oracle's key."""

import random
import tomllib
from fractions import Fraction
from pathlib import Path

import pytest

from tests.assignment import oracle
from tests.assignment.oracle import fixed, nearest

FOLDER = Path(__file__).with_name("courses")
TRAINING, TESTS = 30, 6
LABELS = [*"abc" * 10, *"aabbcc"]


def arff(rows, labels):
    header = "@relation r\n" + "".join(f"@attribute 'v {n}' {{p, q, r, s}}\n" for n in range(3))
    body = "".join(f"{','.join(row)},{y}\n" for row, y in zip(rows, labels, strict=True))
    return {"": f"{header}@attribute class {{c, a, b}}\n@data\n{body}"}


def spaced(rows, labels):
    return {"": "".join(f"  {'   '.join(r)} {y}\n" for r, y in zip(rows, labels, strict=True))}


def lines(rows, labels):
    return {"": "".join(f"{y}\t{' '.join(r)}\n" for r, y in zip(rows, labels, strict=True))}


def counts(rows, labels):
    return lines([[f"{word}:{row.count(word)}" for word in set(row)] for row in rows], labels)


def folders(rows, labels):
    return {f"/{y}/{n:02}.txt": " ".join(rows[n]) for n, y in enumerate(labels)}


CELLS = {
    "categorical": (lambda draw: draw.choice("pqr"), str),
    "bernoulli": (lambda draw: draw.choice("01"), int),
    "gaussian": (lambda draw: f"{draw.gauss(5, 2):.2f}", Fraction),
}
COURSES = {
    "arff": (arff, lambda n, y, c, p, logs: f"{c} {y} {fixed(p[c], 12)}"),
    "messages": (lines, lambda n, y, c, p, logs: c),
    "stop-list": (folders, None),
    "word-counts": (
        counts,
        lambda n, y, c, p, logs: " ".join([y, *(str(nearest(p[k])) for k in "abc")]),
    ),
    "matrix": (spaced, lambda n, y, c, p, logs: c),
    "measurements": (
        spaced,
        lambda n, y, c, p, logs: (
            f"ID={n + 1:5d}, predicted={c}, probability = {fixed(p[c], 4)}, true={y}"
        ),
    ),
    "fixed-prior": (lines, lambda n, y, c, p, logs: c),
    "bucket": (
        folders,
        lambda n, y, c, p, logs: f"{n:02}.txt {c} {nearest(logs['a'])} {nearest(logs['b'])}",
    ),
}


@pytest.mark.parametrize("name", COURSES)
def test_a_courses_key_equals_the_oracles(cli, write, name):
    (form, line), path, draw = COURSES[name], FOLDER / f"{name}.toml", random.Random(name)
    file = tomllib.loads(path.read_text(), parse_float=str)
    rules, text = file["model"], file.get("text", {})
    assert len(path.read_text().splitlines()) < 25
    if form in (arff, spaced):
        kind = rules.get("kind", "categorical")
        make, read = CELLS[kind]
        rows = [[make(draw) for _ in range(3)] for _ in LABELS]
        known = [list(map(read, row)) for row in rows]
        declared = ["cab", "pqrs"] if form is arff else []
        answers = [
            oracle.table_answer(
                [kind] * 3, known[:TRAINING], LABELS[:TRAINING], row, rules, *declared
            )
            for row in known[TRAINING:]
        ]
    else:
        rows = [
            [f"{draw.choice('wwW')}{int(30 ** draw.random()) - 1}" for _ in range(9)]
            for _ in LABELS
        ]
        known = [[word.lower() if "lowercase" in text else word for word in row] for row in rows]
        known = [
            [w for w in row if "stop_words" not in text or w not in ("w0", "w1")] for row in known
        ]
        answers = [
            oracle.text_answer(known[:TRAINING], LABELS[:TRAINING], row, rules, text)
            for row in known[TRAINING:]
        ]
    for part, span in ("train", slice(TRAINING)), ("test", slice(TRAINING, None)):
        for inside, content in form(rows[span], LABELS[span]).items():
            write(part + inside, content)

    truth = LABELS[TRAINING:]
    expected = [line(n, truth[n], *answer) for n, answer in enumerate(answers)] if line else []
    correct = sum(true == answer[0] for true, answer in zip(truth, answers, strict=True))
    if "summary" in file["program"]:
        expected.append(str(correct) if form is arff else f"{correct / TESTS:.6f}")
    assert cli("key", path, "train", "test") == (0, "\n".join([*expected, ""]), "")
