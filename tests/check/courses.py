"""Courses of several kinds: invented data, a file, and the sample program's settings for each."""

import json
from pathlib import Path
from random import Random
from typing import NamedTuple

from tests.samples import course_program

WORDS = "the a of film plot good bad slow fun actor scene dull twist story music cast end".split()  # noqa: SIM905


def _labels(draw, count, classes):
    return [classes[min(int(draw.random() ** 1.5 * len(classes)), 9)] for _ in range(count)]


def _text(draw, label, longest=12):
    words = WORDS[::-1] if label == "b" else WORDS
    chosen = [words[int(len(words) * draw.random() ** 2)] for _ in range(draw.randint(3, longest))]
    return [w.title() if draw.random() < 0.1 else w for w in chosen] + [f"w{draw.randint(1, 300)}"]


def arff(draw, count):
    header = "".join(f"@attribute 'v {n}' {{p, 'q q', r, s}}\n" for n in range(5))
    rows = [
        [draw.choice(["p", "'q q'", "r" if y == "a" else "p"]) for _ in range(5)] + [y]
        for y in _labels(draw, count, "ba")
    ]
    body = "".join(",".join(row) + "\n" for row in rows)
    return {"": f"@relation r\n{header}@attribute class {{b, a}}\n@data\n{body}"}


def birds(draw, count):
    lines = ["id,island,sex,bill,mass,species"]
    for number, y in enumerate(_labels(draw, count, "abc"), 1):
        shift = "abc".index(y)
        sex, bill = (
            draw.choice("mmffff") if draw.random() > 0.1 else "NA",
            draw.gauss(40 + 3 * shift, 3),
        )
        island = draw.choice("xyz"[: shift + 1])
        lines.append(
            f"{number},{island},{sex},{bill:.1f},{draw.gauss(3500 + 300 * shift, 400):.0f},{y}"
        )
    return {"": "\r\n".join(lines) + "\r\n"}


def measurements(draw, count):
    rows = [
        [f"{draw.gauss(int(y), 1.5):.2f}" for _ in range(3)] + [y]
        for y in _labels(draw, count, "123")
    ]
    return {"": "".join("  " + "   ".join(row) + "\n" for row in rows)}


def lines(draw, count):
    return {"": "".join(f"{y}\t{' '.join(_text(draw, y))}\n" for y in _labels(draw, count, "ab"))}


def counts(draw, count):
    rows = [(y, _text(draw, y)) for y in _labels(draw, count, "abc")]
    pairs = [(y, " ".join(f"{w}:{row.count(w)}" for w in sorted(set(row)))) for y, row in rows]
    return {"": "".join(f"{y} {text}\n" for y, text in pairs)}


def folders(draw, count):
    labels = enumerate(_labels(draw, count, "ab"))
    return {f"/{y}/{n}.txt": "\n".join(_text(draw, y, 30)) + "\n" for n, y in labels}


class Course(NamedTuple):
    data: object
    file: str
    right: dict
    mistakes: dict
    """The settings that make the sample program have each."""

    def write(self, folder, seed=0):
        """Write the assignment, and return the path of its file."""
        (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
        for part, count in ("train", 120), ("test", 30):
            for inside, text in self.data(
                Random(f"{part} {seed * (part == 'test')}"), count
            ).items():
                (path := folder / f"{part}{inside}").parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode())
        (folder / "stop.txt").write_text("the\na\nof\n")
        (path := folder / "course.toml").write_text(
            f'data.train = "train"\ndata.test = "test"\nprogram.name = "mine"\n{self.file}'
        )
        return path

    def settings(self, mistake=None, **more):
        return self.right | self.mistakes.get(mistake, {}) | more

    def source(self, mistake=None, **more):
        options = json.dumps(self.settings(mistake, **more))
        text = Path(course_program.__file__).read_text()
        return text.replace('OPTIONS = ""', f"OPTIONS = {options!r}")


NO_PRIOR, LAST = {"no_prior": True}, {"last": True}
COURSES = {
    "arff": Course(
        arff,
        'model.prior_alpha = 1\nprogram.summary = "{correct}"\n'
        'program.line = "{class} {actual} {probability:.12f}"',
        {"layout": "arff", "kinds": "ccccc", "alpha": 1, "values": 4, "prior_alpha": 1}
        | {"classes": "ba", "line": "{label} {actual} {share:.12f}", "summary": "{correct}"},
        {
            "prior-not-smoothed": {"prior_alpha": 0},
            "distinct-categories": {"values": 0},
            "per-class-vocabulary": {"values": 0, "per_class": True},
            "wrong-denominator": {"values": 1},
            "wrong-tie": LAST,
            "output-format": {"line": "Predicted: {label}, true: {actual}, p = {share}"},
        },
    ),
    "birds": Course(
        birds,
        'data.ignore = ["id"]\nmodel.gaussian = ["bill", "mass"]\nmodel.variance = "n-1"\n'
        'program.arguments = ["{train}", "{test}", "--to", "{output}"]\n'
        'program.line = "{class};{probability[a]:.5f};{probability[b]:.5f};{probability[c]:.5f}"',
        {"layout": "csv", "skip": 1, "kinds": "ccgg", "alpha": 1}
        | {"line": "{label}; {all[a]}; {all[b]}; {all[c]}"},
        {
            "population-variance": {"ddof": 0},
            "sd-for-variance": {"sd": True},
            "unknown-as-value": {"unknown_is_a_value": True},
            "uniform-prior": NO_PRIOR,
            "no-smoothing": {"alpha": 0},
        },
    ),
    "measurements": Course(
        measurements,
        'data.header = false\nmodel.kind = "gaussian"\nmodel.variance = "n-1"\n'
        'model.variance_floor = 0.0001\nprogram.summary = "accuracy={accuracy:.4f}"\n'
        'program.line = "ID={row:5d}, predicted={class}, p = {probability:.4f}"',
        {"layout": "spaces", "kinds": "ggg", "floor": 1e-4, "summary": "accuracy={accuracy}"}
        | {"line": "ID={row},predicted={label},p={share:.4f}"},
        {
            "wrong-variance-floor": {"floor": 0.01},
            "no-variance-smoothing": {"floor": 0},
            "smoothed-prior": {"prior_alpha": 1},
            "wrong-accuracy": {"summary": "accuracy={correct}"},
        },
    ),
    "messages": Course(
        lines,
        'data.layout = "lines"\nmodel.kind = "multinomial"\ntext.lowercase = true\n'
        'text.min_documents = 5\nprogram.line = "{class}"',
        {"layout": "lines", "alpha": 1, "lower": True, "docs": 5, "line": "{label}"},
        {
            "case-not-folded": {"lower": False},
            "wrong-cut-off": {"docs": 6},
            "counts-clipped": {"clip": True},
            "smoothed-prior": {"prior_alpha": 1},
            "wrong-alpha": {"alpha": 0.5},
            "wrong-tie": LAST,
        },
    ),
    "fixed-prior": Course(
        lines,
        'data.layout = "lines"\nmodel.kind = "multinomial"\nmodel.alpha = 0.05\n'
        'model.prior = {a = 0.8, b = 0.2}\nprogram.line = "{class}"',
        {"layout": "lines", "alpha": 0.05, "prior": {"a": 0.8, "b": 0.2}, "line": "{label}"},
        {"laplace": {"alpha": 1}, "wrong-prior": {"prior": None}, "case-folded": {"lower": True}},
    ),
    "top": Course(
        lines,
        'data.layout = "lines"\nmodel.kind = "multinomial"\ntext.vocabulary = "top:40"\n'
        'program.line = "{row} {class} {probability:.2f}"',
        {"layout": "lines", "alpha": 1, "top": 40, "line": "{row} {label} {share:.2f}"},
        {
            "wrong-vocabulary": {"top": None},
            "prior-not-logged": {"raw_prior": True},
            "output-format": {"start": 0},
        },
    ),
    "accuracy": Course(
        folders,
        'data.layout = "folders"\nmodel.kind = "multinomial"\ntext.stop_words = "stop.txt"\n'
        'text.clip = true\nprogram.line = ""\nprogram.summary = "{accuracy:.6f}"',
        {"alpha": 1, "stop": ["the", "a", "of"], "clip": True, "line": "", "summary": "{accuracy}"},
        {
            "stop-words-kept": {"stop": []},
            "counts-not-clipped": {"clip": False},
            "uniform-prior": NO_PRIOR,
            "output-format": {"summary": "Accuracy: {accuracy:.4%}"},
            "per-class-vocabulary": {"per_class": True},
        },
    ),
    "word-counts": Course(
        counts,
        'data.layout = "counts"\nmodel.kind = "bernoulli"\nmodel.alpha = 0.1\n'
        'model.prior_alpha = 0.5\nprogram.line = "{actual} a {probability[a]} b {probability[b]}"',
        {"layout": "counts", "presence": True, "alpha": 0.1, "prior_alpha": 0.5}
        | {"line": "{actual} a {all[a]} b {all[b]}"},
        {
            "absent-words-ignored": {"no_absent": True},
            "wrong-kind": {"presence": False},
            "output-format": {"line": "{actual} b {all[b]} a {all[a]}"},
        },
    ),
    "bucket": Course(
        folders,
        'data.layout = "folders"\nmodel.kind = "multinomial"\nmodel.unseen = "bucket"\n'
        'text.min_count = 3\nprogram.line = "{name} {class} {log[a]} {log[b]}"',
        {"alpha": 1, "bucket": True, "min": 3, "line": "{name} {label} {log[a]} {log[b]}"},
        {"unk-missing": {"bucket": False}, "wrong-cut-off": {"min": 4}, "uniform-prior": NO_PRIOR},
    ),
}
