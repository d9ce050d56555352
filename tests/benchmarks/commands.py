"""Time whole processes: nbexact's commands beside the scripts that people would write instead."""

import random
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks import keys

HEADER = ["Job", "Peer, s", "nbexact, s", "Times faster", "Peer, MB", "nbexact, MB"]
ROOT = Path(__file__).parents[2]
RECORDS = ROOT / "golden/votes/real-records"
FILES = ["training.data", "test.data"]

VOTES_PEER = """
import sys
import pandas as pd
from sklearn.naive_bayes import CategoricalNB

votes = dict.fromkeys(range(1, 17), pd.CategoricalDtype(["n", "y", "?"]))
training = pd.read_csv(sys.argv[1], names=range(17), dtype={0: "category", **votes})
test = pd.read_csv(sys.argv[2], names=range(1, 17), dtype=votes)
def codes(frame):
    return frame[list(votes)].apply(lambda column: column.cat.codes)
model = CategoricalNB().fit(codes(training), training[0].cat.codes)
p = model.predict_proba(codes(test))
answers = pd.DataFrame({"party": training[0].cat.categories[p.argmax(1)], "p": p.max(1)})
answers.to_csv(sys.stdout, header=False, index=False)
"""
REVIEWS_PEER = """
import sys
from pathlib import Path
import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, MultinomialNB

words = "love wonderful best great superb still beautiful bad worst stupid waste boring ? ! UNK"
known = {word: word for word in words.split()} | dict.fromkeys(["loved", "loves", "loving"], "love")
vectorizer = CountVectorizer(
    vocabulary=words.split(), analyzer=lambda text: [known.get(t, "UNK") for t in text.split()]
)
def load(name):
    paths = sorted(Path(sys.argv[1], name).glob("*/*.txt"))
    texts = (path.read_text("latin-1") for path in paths)
    return vectorizer.transform(texts), [path.parent.name for path in paths]
training, test = load("training_set"), load("test_set")
for model in MultinomialNB(), BernoulliNB():
    print(model.fit(*training).score(*test), np.exp(model.feature_log_prob_))
"""
# A child's peak memory starts from its parent's, so a small process starts each one.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
print(time.perf_counter() - start, megabytes, file=sys.stderr)
sys.exit(status != 0)
"""


def write_votes(folder, name, rows, changes):
    """Each row is a real record, with a vote drawn afresh that many times."""
    records = [line.split(",") for line in (RECORDS / name).read_text().split()]
    draw = random.Random(name)
    with (folder / name).open("w") as file:
        for _ in range(rows):
            fields = draw.choice(records).copy()
            for _ in range(changes):
                fields[-draw.randint(1, 16)] = draw.choice("yn?")
            print(",".join(fields), file=file)
    return folder / name


def run(arguments):
    """Return the seconds and the peak megabytes of a Python process."""
    command = [sys.executable, "-S", "-c", LAUNCHER, sys.executable, *arguments]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return tuple(map(float, done.stderr.split()[-2:]))


def cases(scale, course_data, folder):
    """Yield a name, the two commands, and a function that gives the files for both."""
    rows, nbexact = int(1_000_000 * scale), ["-m", "nbexact"]
    yield (
        "Votes script, 435 rows",
        VOTES_PEER,
        [ROOT / "NaiveBayesClassifier.py"],
        lambda: [RECORDS / name for name in FILES],
    )
    for kind, changes in [("near the real records", 2), ("nearly all different", 16)]:
        yield (
            f"`nbexact votes`, {rows:,} training and test rows, {kind}",
            *(VOTES_PEER, [*nbexact, "votes"]),
            lambda changes=changes: [write_votes(folder, name, rows, changes) for name in FILES],
        )
    key, rows = [*nbexact, "key"], int(100_000 * scale)
    for name, peer, assignment, write_data in keys.cases(rows):
        path = folder / "assignment.toml"
        path.write_text(assignment)
        yield name, peer, [*key, path], partial(keys.files, folder, write_data)
    tennis = ROOT / "golden/examples/play-tennis"
    tables = [tennis / "train.csv", tennis / "test.csv"]
    yield (
        "`key`, a textbook table",
        keys.TABLE_PEER,
        [*key, tennis / "assignment.toml"],
        lambda: tables,
    )
    if course_data:
        reviews = [course_data / "reviews"]
        yield "`nbexact reviews`, course data", REVIEWS_PEER, [*nbexact, "reviews"], lambda: reviews


def table(scale, course_data, repeats, only):
    with tempfile.TemporaryDirectory() as folder:
        for name, peer, ours, make_files in cases(scale, course_data, Path(folder)):
            if only.search(name):
                files = make_files()
                runs = [(run(["-c", peer, *files]), run([*ours, *files])) for _ in range(repeats)]
                (slow, large), (quick, small) = map(min, zip(*runs, strict=True))
                times = f"{slow:.3f}", f"{quick:.3f}", f"{slow / quick:.1f}"
                yield [name, *times, f"{large:.0f}", f"{small:.0f}"]
