import sys


def read(path):
    with open(path) as file:
        return [line.strip().split(",") for line in file]


def score(party, votes):
    rows = parties[party]
    result = float(len(rows)) / len(training)
    for bill, vote in enumerate(votes):
        if vote != "?":
            count = columns[party][bill].count(vote)
            result *= float(count) / len(rows) if count else 1.0 / len(training)
    return result


training = read(sys.argv[1])
parties = {p: [row[1:] for row in training if row[0] == p] for p in ("democrat", "republican")}
columns = {p: ["".join(row[bill] for row in parties[p]) for bill in range(16)] for p in parties}
for votes in read(sys.argv[2]):
    democrat, republican = score("democrat", votes), score("republican", votes)
    label = "democrat" if democrat > republican else "republican"
    print(label + "," + repr(max(democrat, republican) / (democrat + republican)))
