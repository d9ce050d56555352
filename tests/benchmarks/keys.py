"""Large inputs for `nbexact key`, and the scripts that people would write instead."""

import random

_ANSWERS = """
answers = pd.DataFrame({"class": model.classes_[p.argmax(1)], "p": p.max(1)})
answers.to_csv(sys.stdout, header=False, index=False)
"""
TABLE_PEER = f"""
import sys
import pandas as pd
from sklearn.naive_bayes import CategoricalNB

training, test = (pd.read_csv(path, dtype="category") for path in sys.argv[1:])
*names, target = training.columns
def codes(frame):
    own = {{n: frame[n].cat.set_categories(training[n].cat.categories).cat.codes for n in names}}
    return pd.DataFrame(own)
model = CategoricalNB().fit(codes(training), training[target])
p = model.predict_proba(codes(test))
{_ANSWERS}"""
GAUSSIAN_PEER = f"""
import sys
import pandas as pd
from sklearn.naive_bayes import GaussianNB

training, test = map(pd.read_csv, sys.argv[1:])
model = GaussianNB().fit(training.iloc[:, :-1], training["y"])
p = model.predict_proba(test.iloc[:, :-1])
{_ANSWERS}"""
TEXT_PEER = """
import sys
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

training, test = ([line.split(None, 1) for line in open(path)] for path in sys.argv[1:])
words = CountVectorizer(analyzer=str.split)
model = MultinomialNB().fit(words.fit_transform(t for _, t in training), [y for y, _ in training])
p = model.predict_proba(words.transform(text for _, text in test))
sys.stdout.writelines(f"{y},{own}\\n" for y, own in zip(model.classes_[p.argmax(1)], p.max(1)))
"""


def table(rows, width, cell):
    def lines(draw):
        yield ",".join([*(f"x{n}" for n in range(width)), "y"])
        for label in draw.choices(range(3), k=rows):
            yield ",".join([*(cell(draw, label) for _ in range(width)), f"class{label}"])

    return lines


def category(draw, label):
    return ["red", "green", "blue", "grey", "black", "white"][
        int(draw.random() ** (1 + label / 5) * 6)
    ]


def documents(rows):
    """About 150 words each, by Zipf's law. The class moves one in ten."""

    def lines(draw):
        for label in draw.choices(range(20), k=rows):
            ranks = (int(50_000 ** draw.random()) for _ in range(draw.randint(50, 250)))
            words = (f"w{rank + 7 * label * (draw.random() < 0.1)}" for rank in ranks)
            yield f"topic{label} {' '.join(words)}"

    return lines


def cases(rows):
    """Yield a name, the peer, the assignment file, and what writes the lines of its data."""
    yield f"`key`, {rows:,} rows of 22 categories", TABLE_PEER, "", table(rows, 22, category)
    for name, places in [("4 places", 4), ("17 digits", 20)]:
        yield (
            f"`key`, {rows:,} rows of 30 measurements to {name}",
            *(GAUSSIAN_PEER, "model.kind = 'gaussian'"),
            table(
                rows, 30, lambda draw, y, places=places: repr(round(draw.gauss(y / 5, 1), places))
            ),
        )
    yield (
        f"`key`, {rows // 5:,} documents in 20 classes",
        *(TEXT_PEER, "data.layout = 'lines'\nmodel.kind = 'multinomial'"),
        documents(rows // 5),
    )


def files(folder, lines):
    paths = [folder / "train", folder / "test"]
    for path in paths:
        path.write_text("".join(f"{line}\n" for line in lines(random.Random(path.name))))
    return paths
