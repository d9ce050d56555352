"""A sample submission for golden/examples/commute: python commute.py TRAIN TEST"""

import csv
import math
import sys
from statistics import mean, variance


def read(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def score(training, mode, row):
    own = [other for other in training if other["mode"] == mode]
    total = math.log(len(own) / len(training))
    for column in ("sky", "luggage"):
        if row[column] != "?":
            values = {other[column] for other in training} - {"?"}
            known = [other[column] for other in own if other[column] != "?"]
            total += math.log((known.count(row[column]) + 1) / (len(known) + len(values)))
    distances = [float(other["km"]) for other in own]
    spread = variance(distances)
    gap = float(row["km"]) - mean(distances)
    return total - gap**2 / (2 * spread) - math.log(2 * math.pi * spread) / 2


training, test = read(sys.argv[1]), read(sys.argv[2])
correct = 0
for row in test:
    scores = {mode: score(training, mode, row) for mode in ("bike", "bus", "walk")}
    best = max(scores, key=scores.get)
    print(best, 1 / sum(math.exp(other - scores[best]) for other in scores.values()))
    correct += best == row["mode"]
print(f"accuracy: {correct}/{len(test)}")
