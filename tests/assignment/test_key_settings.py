"""Random combinations of every setting give the oracle's key, by the kernel and in bulk."""

import json
import random
from fractions import Fraction

import pytest

from nbexact.model import answers
from tests.assignment import oracle

SEEDS = range(150)
MODEL = {
    "alpha": [0, "0.1", "1/3", 2],
    "denominator": ["known-values", "class-rows"],
    "values": ["all", "per-class", "with-unknown"],
    "zero": ["1/rows", "0.001"],
    "zero_over_zero": [True, False],
    "unseen": ["skip", "zero-count", "zero-count", "bucket", "bucket", "error"],
    "prior": ["share", "uniform", {"A": "0.5", "B": "1/3", "C": "1/6"}],
    "prior_alpha": [1, "0.5"],
    "variance": ["n", "n-1"],
    "variance_added": ["0.01"],
    "variance_smoothing": ["1e-9", "0.5"],
    "variance_floor": ["0.3"],
    "tie": ["first", "last", "first-met", "B"],
}
TEXT = {
    "lowercase": [True],
    "tokens": ["words"],
    "aliases": [{"cats": "cat"}],
    "stop_words": ["stop.txt"],
    "stem": [True],
    "min_count": [2],
    "min_documents": [2],
    "vocabulary": ["top:3"],
    "clip": [True],
}
LINE = "{class} {probability} {probability[B]} {probability[C]:.9f} {log[A]}"
STEMS = {"cats": "cat", "running": "run"}


def toml(tables):
    def value(own):
        if isinstance(own, dict):
            return "{" + ", ".join(f"{key} = {value(item)}" for key, item in own.items()) + "}"
        return json.dumps(own)

    return "".join(
        f"[{name}]\n" + "".join(f"{key} = {value(own)}\n" for key, own in table.items())
        for name, table in tables.items()
    )


def some(choices, draw):
    return {key: draw.choice(values) for key, values in choices.items() if draw.random() < 0.4}


def line(winner, shares, logs):
    numbers = map(oracle.nearest, [shares[winner], shares["B"]])
    log = logs["A"] if abs(logs["A"]) > 1e-90 else 0
    return "{} {} {} {} {}\n".format(
        winner, *numbers, oracle.fixed(shares["C"], 9), oracle.nearest(log) or 0.0
    )


def table_problem(draw, write):
    rules = some(MODEL, draw)
    kind = draw.choice(["categorical", "gaussian", "multinomial", "bernoulli"])
    kinds = [
        draw.choice([kind, kind, "categorical", "gaussian"]) for _ in range(draw.randint(1, 4))
    ]
    labels = draw.sample("ABC" * 3 + draw.choice(["", "A"]), 9)
    places = draw.choice([1, 1, 17])

    def cell(kind, values):
        if draw.random() < 0.08:
            return "?"
        if kind == "gaussian":
            return f"{draw.uniform(-3, 3):.{places}f}"
        return draw.choice(values) if kind == "categorical" else draw.choice("0013")

    def read(row):
        readers = {"categorical": str, "gaussian": Fraction}
        return [
            None if c == "?" else readers.get(k, int)(c) for k, c in zip(kinds, row, strict=True)
        ]

    rows = [[cell(own, "pq") for own in kinds] for _ in labels]
    tests = [[cell(own, "ppqqr") for own in kinds] for _ in range(3)]
    names = [f"x{index}" for index in range(len(kinds))]
    write(
        "train",
        "\n".join(
            map(",".join, [[*names, "y"], *([*r, y] for r, y in zip(rows, labels, strict=True))])
        ),
    )
    write("test", "\n".join(map(",".join, [names, *tests])))
    data = {"categories": ["p", "q", "r", "s"]} if draw.random() < 0.3 else {}
    listed = {
        own: [n for n, k in zip(names, kinds, strict=True) if k == own]
        for own in ("gaussian", "categorical")
    }
    tables = {"data": data, "model": {"kind": kind, **listed, **rules}}
    known = [read(row) for row in rows]
    return tables, (
        oracle.table_answer(kinds, known, labels, read(row), rules, declared=data.get("categories"))
        for row in tests
    )


def text_problem(draw, write):
    rules = some(MODEL, draw) | {"kind": draw.choice(["multinomial", "bernoulli"])}
    text, labels = some(TEXT, draw), [*"AB", *draw.sample("ABCC" * 2, 7)]
    labels = [labels[-1], *labels]

    def document(words):
        return draw.choices(words.split(), k=draw.randint(0, 6))

    def tokens(words):
        words = [word.lower() if "lowercase" in text else word for word in words]
        words = [word.strip("!") if "tokens" in text else word for word in words]
        words = [text.get("aliases", {}).get(word, word) for word in words]
        words = [word for word in words if word != "the" or "stop_words" not in text]
        return [STEMS.get(word, word) if "stem" in text else word for word in words]

    documents = [document("cat cats Cat dog dog! the run running") for _ in labels]
    tests = [document("cat cats Cat dog dog! the run running cat the new old") for _ in range(3)]
    write("stop.txt", "the\nof\n")
    write("train", "".join(f"{y} {' '.join(d)}\n" for y, d in zip(labels, documents, strict=True)))
    write("test", "".join(f"A\t{' '.join(d)}\n" for d in tests))
    known = [tokens(own) for own in documents]
    tables = {"data": {"layout": "lines"}, "model": rules, "text": text}
    return tables, (oracle.text_answer(known, labels, tokens(own), rules, text) for own in tests)


@pytest.mark.parametrize("problem", [table_problem, text_problem])
@pytest.mark.parametrize("many", [0, 10**9], ids=["bulk", "kernel"])
def test_every_setting_gives_the_oracles_key(cli, write, monkeypatch, problem, many):
    monkeypatch.setattr(answers, "MANY_FACTORS", many)
    answered = 0
    for seed in SEEDS:
        tables, expected = problem(random.Random(seed), write)
        run = cli(
            "key", write("a.toml", toml(tables | {"program": {"line": LINE}})), "train", "test"
        )
        try:
            key = "".join(line(*answer) for answer in expected)
        except oracle.Undefined:
            assert run.refusal, seed
            continue
        assert run == (0, key, ""), seed
        answered += 1
        if many and seed % 5 == 0:
            assert_other_formats_agree(cli, key)
    assert answered > 0.7 * len(SEEDS)


def assert_other_formats_agree(cli, key):
    def run(*options):
        return cli("key", "a.toml", "train", "test", *options)

    rows, in_floats = run("--format", "json").json["rows"], run("--arithmetic", "log").out
    for exact, row, rough in zip(key.splitlines(), rows, in_floats.splitlines(), strict=True):
        winner, share, _, _, log = exact.split()
        assert row["class"] == winner
        assert float(Fraction(row["probability"][winner])) == pytest.approx(float(share), rel=1e-15)
        assert float(rough.split()[-1]) == pytest.approx(float(log), rel=1e-6)
        if -700 < float(log) != 0:
            assert oracle.mp.ln(float(Fraction(row["joint"]["A"]))) == pytest.approx(float(log))
        for options in ["--explain"], ["--format", "markdown"]:
            text = run(*options).out
            assert share in text
            assert log == "-inf" or float(log) == 0 or f"{float(log):.10g}"[:8] in text
