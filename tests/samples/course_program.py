"""A sample float program for any of the courses in tests/check/courses.py, in the standard library.

    python course_program.py SETTINGS TRAIN TEST [OUTPUT]

SETTINGS is JSON: how the course works, with any mistake switched on. To make a submission, copy
this file and fill in OPTIONS.
"""

import csv
import json
import math
import os
import sys
from collections import Counter

OPTIONS = ""


def read(path, on):
    """Return each row's name, class and cells."""
    if os.path.isdir(path):
        return [
            (name, label, read_text(os.path.join(path, label, name)).split())
            for label in sorted(os.listdir(path))
            for name in sorted(os.listdir(os.path.join(path, label)))
        ]
    lines = read_text(path).splitlines()
    if on["layout"] == "lines":
        return [("", line.split()[0], line.split()[1:]) for line in lines]
    if on["layout"] == "counts":
        pairs = [[pair.split(":") for pair in line.split()[1:]] for line in lines]
        words = [[word for word, n in own for _ in range(int(n))] for own in pairs]
        return [("", line.split()[0], own) for line, own in zip(lines, words, strict=True)]
    if on["layout"] == "arff":
        rows = list(csv.reader(lines[lines.index("@data") + 1 :], quotechar="'"))
    else:
        rows = list(csv.reader(lines[1:])) if on["layout"] == "csv" else list(map(str.split, lines))
    return [("", row[-1], row[on.get("skip", 0) : -1]) for row in rows]


def read_text(path):
    with open(path) as file:
        return file.read()


def table_scorer(training, on):
    def term(label, column, cell):
        if cell == "NA" and not on.get("unknown_is_a_value"):
            return 0
        cells = [row[column] for _, own, row in training if own == label]
        known = [own for own in cells if own != "NA" or on.get("unknown_is_a_value")]
        if on["kinds"][column] == "g":
            numbers = [float(own) for own in cells if own != "NA"]
            return 0 if cell == "NA" else log_density(float(cell), numbers, on)
        everyone = {row[column] for _, _, row in training} - {"NA"}
        size = on.get("values") or len(set(known) if on.get("per_class") else everyone)
        return math.log((known.count(cell) + on["alpha"]) / (len(known) + on["alpha"] * size))

    return lambda label, row: sum(term(label, *pair) for pair in enumerate(row))


def log_density(x, numbers, on):
    mean = sum(numbers) / len(numbers)
    variance = sum((own - mean) ** 2 for own in numbers) / (len(numbers) - on.get("ddof", 1))
    variance = max(variance, on.get("floor", 0)) ** (0.5 if on.get("sd") else 1)
    centre = sorted(numbers)[len(numbers) // 2] if on.get("odd") else mean
    return -((x - centre) ** 2) / (2 * variance) - math.log(2 * math.pi * variance) / 2


def text_scorer(training, on):
    def tokens(words):
        words = [word.lower() if on.get("lower") else word for word in words]
        return [word for word in words if word not in on.get("stop", [])]

    documents = [(label, tokens(words)) for _, label, words in training]
    counts = Counter(word for _, words in documents for word in words)
    holders = Counter(word for _, words in documents for word in set(words))
    words = [w for w in counts if counts[w] >= on.get("min", 1) and holders[w] >= on.get("docs", 1)]
    words = sorted(words, key=counts.get, reverse=True)[: on.get("top")]
    vocabulary = set(words) | ({None} if on.get("bucket") else set())

    def counted(words):
        kept = [word if word in vocabulary else None for word in words[on.get("odd", 0) :]]
        kept = [word for word in kept if word in vocabulary]
        return sorted(set(kept), key=str) if on.get("clip") or on.get("presence") else kept

    tallies = {label: Counter() for label, _ in documents}
    for label, own in documents:
        tallies[label].update(counted(own))

    def score(label, row):
        tally, alpha, row = tallies[label], on["alpha"], counted(tokens(row))
        if on.get("presence"):
            total = sum(own == label for own, _ in documents) + 2 * alpha
            theta = {word: (tally[word] + alpha) / total for word in sorted(vocabulary)}
            absent = [] if on.get("no_absent") else [1 - theta[w] for w in theta if w not in row]
            return sum(map(math.log, [theta[word] for word in row] + absent))
        total = tally.total() + alpha * (
            on.get("top") or len(tally if on.get("per_class") else vocabulary)
        )
        return sum(math.log((tally[word] + alpha) / total) for word in row)

    return score


def answers(train, test, on):
    training = read(train, on)
    rows = Counter(label for _, label, _ in training)
    classes, added = on.get("classes") or sorted(rows), on.get("prior_alpha", 0)
    prior = on.get("prior") or {
        label: (rows[label] + added) / (len(training) + added * len(classes)) for label in classes
    }
    score = (table_scorer if "kinds" in on else text_scorer)(training, on)
    log = float if on.get("raw_prior") else math.log
    correct, tests = 0, read(test, on)
    for number, (name, actual, row) in enumerate(tests, on.get("start", 1)):
        logs = {c: score(c, row) + (0 if on.get("no_prior") else log(prior[c])) for c in classes}
        best = max(reversed(classes) if on.get("last") else classes, key=logs.get)
        weights = {label: math.exp(logs[label] - logs[best]) for label in classes}
        shares = {label: weights[label] / sum(weights.values()) for label in classes}
        correct += best == actual
        fields = {"row": number, "name": name, "actual": actual, "log": logs, "all": shares}
        yield on["line"].format(label=best, share=shares[best], **fields)
    yield on.get("summary", "").format(correct=correct, accuracy=correct / len(tests))


if __name__ == "__main__":
    settings, train, test, *output = [OPTIONS, *sys.argv[1:]] if OPTIONS else sys.argv[1:]
    text = "\n".join(answers(train, test, json.loads(settings))) + "\n"
    if output:
        with open(output[-1], "w") as file:
            file.write(text)
        print("Done.")
    else:
        print(text)
