"""Write sample naiveBayes.py programs: a right one, with any styles and mistakes as edits.

python tests/samples/reviews_program.py labels-words no-logs > naiveBayes.py
"""

import sys

RIGHT = """\
import math
import os
import sys

WORDS = ["love", "wonderful", "best", "great", "superb", "still", "beautiful",
         "bad", "worst", "stupid", "waste", "boring", "?", "!"] + ["UNK"]
POS, NEG = 1, -1


def transfer(fileDj, vocabulary):
    with open(fileDj) as file:
        text = file.read()
    for form in ("loved", "loves", "loving"):
        text = text.replace(form, "love")
    bag = dict.fromkeys(vocabulary, 0)
    for token in text.split():
        if token in bag:
            bag[token] += 1
        else:
            bag["UNK"] += 1
    return [bag[word] for word in vocabulary]


def read_set(folder):
    X, y = [], []
    for name, label in (("pos", POS), ("neg", NEG)):
        for review in os.listdir(os.path.join(folder, name)):
            X.append(transfer(os.path.join(folder, name, review), WORDS))
            y.append(label)
    return X, y


def loadData(Path):
    Xtrain, ytrain = read_set(os.path.join(Path, "training_set"))
    Xtest, ytest = read_set(os.path.join(Path, "test_set"))
    return Xtrain, Xtest, ytrain, ytest


def pairs(X, y):
    return list(zip(X, y))


def split(X, y):
    return [[row for row, own in pairs(X, y) if own == label] for label in (POS, NEG)]


def evaluate(X, y, score, thetaPos, thetaNeg):
    rows, truth = zip(*pairs(X, y))
    yPredict = [POS if score(row, thetaPos) > score(row, thetaNeg) else NEG for row in rows]
    return yPredict, sum(ours == true for ours, true in zip(yPredict, truth)) / float(len(truth))


def naiveBayesMulFeature_train(Xtrain, ytrain):
    thetas = []
    for rows in split(Xtrain, ytrain):
        counts = [float(sum(column)) for column in zip(*rows)]
        thetas.append([(count + 1) / (sum(counts) + len(counts)) for count in counts])
    return thetas[0], thetas[1]


def naiveBayesMulFeature_test(Xtest, ytest, thetaPos, thetaNeg):
    def score(row, theta):
        return sum(x * math.log(t) for x, t in zip(row, theta))

    yPredict, Accuracy = evaluate(Xtest, ytest, score, thetaPos, thetaNeg)
    return yPredict, Accuracy


def naiveBayesMulFeature_sk_MNBC(Xtrain, ytrain, Xtest, ytest):
    from sklearn.naive_bayes import MultinomialNB

    return MultinomialNB().fit(*zip(*pairs(Xtrain, ytrain))).score(*zip(*pairs(Xtest, ytest)))


def naiveBayesBernFeature_train(Xtrain, ytrain):
    positive, negative = (
        [(sum(x > 0 for x in column) + 1.0) / (len(rows) + 2) for column in zip(*rows)]
        for rows in split(Xtrain, ytrain)
    )
    return positive, negative


def naiveBayesBernFeature_test(Xtest, ytest, thetaPosTrue, thetaNegTrue):
    def score(row, theta):
        return sum(math.log(p) if x else math.log(1 - p) for x, p in zip(row, theta))

    return evaluate(Xtest, ytest, score, thetaPosTrue, thetaNegTrue)


if __name__ == "__main__":
    data, test_data = sys.argv[1:]
    Xtrain, Xtest, ytrain, ytest = loadData(data)
    thetaPos, thetaNeg = naiveBayesMulFeature_train(Xtrain, ytrain)
    print("thetaPos = %s\\nthetaNeg = %s" % (thetaPos, thetaNeg))
    yPredict, Accuracy = naiveBayesMulFeature_test(Xtest, ytest, thetaPos, thetaNeg)
    print("MNBC classification accuracy = %s" % Accuracy)
    print("Sklearn accuracy = %s" % naiveBayesMulFeature_sk_MNBC(Xtrain, ytrain, Xtest, ytest))
    truePos, trueNeg = naiveBayesBernFeature_train(Xtrain, ytrain)
    print("thetaPosTrue = %s\\nthetaNegTrue = %s" % (truePos, trueNeg))
    yPredict, Accuracy = naiveBayesBernFeature_test(Xtest, ytest, truePos, trueNeg)
    print("BNBC classification accuracy = %s" % Accuracy)
    # The end.
"""

IMPORTS, END, LOADED = "import sys\n", "# The end.", "    return X, y\n"
PAIRS, BAG = "list(zip(X, y))", "[bag[word] for word in vocabulary]"
THETA = "(count + 1) / (sum(counts) + len(counts))"
TERM, ABSENT = "x * math.log(t)", "math.log(1 - p)"
BERNOULLI_THETA = "(sum(x > 0 for x in column) + 1.0) / (len(rows) + 2)"
SPLIT = "[[row for row, own in pairs(X, y) if own == label] for label in (POS, NEG)]"
MAIN_TRAINS = "    thetaPos, thetaNeg = naiveBayesMulFeature_train("
READS_TRAINING = "    Xtrain, ytrain = read_set("
BOTH = "return positive, negative"
TEXTS = "    texts = [open(name).read() for name in glob(Path + '/training_set/*/*')]\n"
NUMPY = {"import os\n": "import os\nimport numpy as np\n"}

STYLES = {
    "columns": {LOADED: "    return list(zip(*X)), y\n", PAIRS: "list(zip(zip(*X), y))"},
    "labels-0-1": {"= 1, -1": "= 1, 0"},
    "labels-words": {"= 1, -1": '= "pos", "neg"'},
    "pos-is-0": {"= 1, -1": "= 0, 1"},
    "unused-import": {IMPORTS: IMPORTS + "from not_installed.stem import Stemmer\nS = Stemmer()\n"},
    "nltk-download": {IMPORTS: IMPORTS + "import nltk\nnltk.download('punkt')\n"},
    "pos-first": {SPLIT: "[X[:700], X[700:]]"},
    "neg-first": {
        SPLIT: "[X[700:], X[:700]]",
        '("pos", POS), ("neg", NEG)': '("neg", NEG), ("pos", POS)',
    },
    "listed-pos-first": {'(("pos", POS), ("neg", NEG))': "zip(os.listdir(folder), (POS, NEG))"},
    "final-slash": {'os.path.join(Path, "t': 'str(Path + "t'},
    "backslashes": {'os.path.join(Path, "t': 'str(Path + "\\\\" + "t'},
    "one-test-folder": {
        "    truePos, trueNeg =": "    [open(test_data + name) for name in os.listdir(test_data)]\n"
        "    truePos, trueNeg ="
    },
    "relative-paths": {"loadData(data)": 'loadData(os.getcwd() + "/" + data)'},
    "spot-check": {
        "    Xtrain, Xtest, ytrain, ytest = l": '    transfer(data + "/test_set/pos/cv700_1.txt", '
        "WORDS)\n    Xtrain, Xtest, ytrain, ytest = l"
    },
    "cross-validation": {
        MAIN_TRAINS: "    for k in range(10):\n"
        "        kept = [n for n in range(len(ytrain)) if n % 10 != k]\n"
        "        X, y = ([v[n] for n in kept] for v in (Xtrain, ytrain))\n"
        "        a, b = naiveBayesMulFeature_train(X, y)\n"
        "        print(naiveBayesMulFeature_test(Xtrain[k::10], ytrain[k::10], a, b)[1])\n"
        + MAIN_TRAINS
    },
    "learning-curve": {
        MAIN_TRAINS: "    for n in range(5, 100, 3):\n"
        "        a, b = naiveBayesBernFeature_train(*(v[:n] + v[-n:] for v in (Xtrain, ytrain)))\n"
        "        print(n, naiveBayesBernFeature_test(Xtest, ytest, a, b)[1])\n" + MAIN_TRAINS
    },
    "alpha-sweep": {
        "def naiveBayesMulFeature_train(Xtrain, ytrain": "def naiveBayesMulFeature_train(Xtrain, "
        "ytrain, alpha=1",
        THETA: "(count + alpha) / (sum(counts) + alpha * len(counts))",
        MAIN_TRAINS: "    [naiveBayesMulFeature_train(Xtrain, ytrain, a) for a in (0.1, 3)]\n"
        + MAIN_TRAINS,
    },
    "id-column": {
        f"return {BAG}": f"return [os.path.basename(fileDj)] + {BAG}",
        PAIRS: "[(row[1:], label) for row, label in zip(X, y)]",
    },
    "four-decimals": {"return yPredict, Accuracy": "return yPredict, float('%.4f' % Accuracy)"},
    "rounded-theta": {BOTH: "return [[round(t, 5) for t in v] for v in (positive, negative)]"},
    "theta-as-dict": {
        BOTH: "return [dict(sorted(zip(WORDS, v))) for v in (positive, negative)]",
        "for x, p in zip(row, theta))": "for x, p in zip(row, map(theta.get, WORDS)))",
    },
    "partial-fit": {
        "().fit(*zip(*pairs(Xtrain, ytrain)))": "().partial_fit(Xtrain, ytrain, [1, -1])"
    },
    "five-digits": {"thetas[0], thetas[1]": "[[float('%.5g' % t) for t in own] for own in thetas]"},
    "yields-thetas": {BOTH: "yield positive\n    yield negative"},
    "returns-priors": {
        "return thetas[0], thetas[1]": "return 0.5, 0.5, thetas[0], thetas[1]",
        MAIN_TRAINS: MAIN_TRAINS.replace("thetaPos,", "_, _, thetaPos,"),
    },
    "own-vocabulary": {
        IMPORTS: IMPORTS + "from collections import Counter\nfrom glob import glob\n",
        READS_TRAINING: TEXTS
        + "    seen = Counter(word for text in texts for word in text.split() if word.isalpha())\n"
        "    WORDS[:] = [word for word, _ in seen.most_common(60)] + ['UNK']\n" + READS_TRAINING,
    },
    "stop-list": {
        "for token in text.split():": "for token in [t for t in text.split() if t not in "
        "('film', 'plot', '?', '!')]:"
    },
    "top-400": {
        IMPORTS: IMPORTS + "from collections import Counter\nfrom glob import glob\n",
        READS_TRAINING: TEXTS + "    ranked = Counter(' '.join(texts).split()).most_common()\n"
        "    WORDS[:] = [ranked[n][0] for n in range(400)] + ['UNK']\n" + READS_TRAINING,
    },
    "sklearn-probabilities": {
        "    return MultinomialNB()": "    model = MultinomialNB().fit(Xtrain, ytrain)\n"
        "    said = model.classes_[model.predict_log_proba(Xtest).argmax(1)]\n"
        "    return (said == ytest).mean()\n    return MultinomialNB()"
    },
    "training-accuracy": {
        'print("thetaPos =': "naiveBayesMulFeature_test(Xtrain, ytrain, thetaPos, thetaNeg)\n"
        '    print("thetaPos ='
    },
    "size-15": {"len(counts)": "15"},
    "one-argument": {"data, test_data = sys": "(data,) = sys"},
    "no-arguments": {"data, test_data = sys.argv[1:]": 'data = "data_sets"'},
    "own-disk": {"data, test_data = sys.argv[1:]": 'data = "/Users/ann/hw5/data_sets/"'},
    "transfer-path-only": {"fileDj, vocabulary": "fileDj, vocabulary=WORDS", "), WORDS)": "))"},
    "transfer-takes-text": {
        "    with open(fileDj) as file:\n        text = file.read()\n": "    text = fileDj\n",
        "transfer(os.path.join(folder, name, review),": "transfer(open(os.path.join(folder, "
        "name, review)).read(),",
    },
    "transfer-gives-dict": {
        BAG: "bag",
        LOADED: "    return [[r[w] for w in WORDS] for r in X], y\n",
    },
    "more-results": {
        "return Xtrain, Xtest, ytrain, ytest": "return WORDS, Xtrain, ytrain, Xtest, ytest",
        "Xtrain, Xtest, ytrain, ytest = loadData(data": "_, Xtrain, ytrain, Xtest, ytest = "
        "loadData(data, test_data",
        "loadData(Path)": "loadData(Path, TestPath)",
        'os.path.join(Path, "test_set")': "TestPath",
    },
    "globals": {"), WORDS)": "), words)", "    data, test": "    words = WORDS\n    data, test"},
    "y-in-two-dimensions": {
        LOADED: "    return X, [[label] for label in y]\n",
        PAIRS: "[(row, label) for row, (label,) in zip(X, y)]",
    },
    "unk-first": {' + ["UNK"]': '\nWORDS.insert(0, "UNK")'},
    "overwrites-x": {
        "    positive, negative = (": "    for row in Xtrain:\n"
        "        row[:] = [min(x, 1) for x in row]\n    positive, negative = ("
    },
    "np-matrix": NUMPY
    | {
        LOADED: "    return np.asmatrix(X), np.matrix(y)\n",
        PAIRS: "list(zip(X.tolist(), y.A1))",
        "return positive, negative": "return np.array(positive, np.float32), np.array(negative)",
    },
    "data-frame": {
        IMPORTS: IMPORTS + "import pandas\n",
        LOADED: "    return pandas.DataFrame(X, columns=WORDS), pandas.Series(y)\n",
        PAIRS: "list(zip(X.values, y))",
    },
    "percentage": {"/ float(len(truth))": "* 100.0 / len(truth)"},
    "rounded-accuracy": {"return yPredict, Accuracy": "return yPredict, round(Accuracy, 2)"},
    "dictionary-file": {"POS, NEG =": 'WORDS = open("dictionary.txt").read().split()\nPOS, NEG ='},
    "writes-files": {END: 'open("results.txt", "w").write(str(Accuracy))'},
    "sys-exit": {END: "sys.exit(1)"},
    "waits-at-the-end": {END: 'input("Press Enter")'},
    "debugging": {"    bag = ": '    print("\\0\\x1b[2J NaN" * 200)\n    bag = '},
    "raw-bytes": {"    thetas = []": '    os.write(1, b"\\xff\\xfe" * 2000000)\n    thetas = []'},
    "leaves-a-child": {END: 'import subprocess; subprocess.Popen(["sleep", "30"])'},
}
"""None of these may cost a point."""

MISTAKES = {
    "love-not-folded": {"text = text.replace": "text.replace"},
    "unk-missing": {'bag["UNK"] += 1': "pass"},
    "unk-inflated": {"text.split()": 'text.split(" ")'},
    "punctuation-dropped": {"file.read()": 'file.read().replace("?", "").replace("!", "")'},
    "substrings-counted": {BAG: "[*map(text.count, vocabulary[:-1]), bag['UNK']]"},
    "counts-clipped": {"bag[token] += 1": "bag[token] = 1"},
    "wrong-alpha": {THETA: "(count + 2) / (sum(counts) + 2 * len(counts))"},
    "wrong-split": {
        "    for rows in split(Xtrain, ytrain):": "    half = len(Xtrain) // 2 + 1\n"
        "    for rows in (Xtrain[:half], Xtrain[half:]):"
    },
    "word-skipped": {"for x, p in zip(row, theta)": "for x, p in zip(row[:-1], theta)"},
    "no-smoothing": {THETA: "count / sum(counts)"},
    "wrong-denominator": {"(sum(counts) + ": "(sum(counts) + 1 + "},
    "prior-in-theta": {"thetas.append([": "thetas.append([0.5 * "},
    "logs-as-theta": {
        "    return thetas[0]": "    thetas = [[math.log(t) for t in own] for own in thetas]\n"
        "    return thetas[0]",
        TERM: "x * t",
    },
    "thetas-swapped": {"thetas[0], thetas[1]": "thetas[1], thetas[0]"},
    "log-of-product": {TERM: "math.log(x * t) if x else 0"},
    "probabilities-added": {TERM: "x * t"},
    "no-logs": {"sum(" + TERM: "math.prod(t**x"},
    "wrong-accuracy": {"return yPredict, Accuracy": "return yPredict, 1 - Accuracy"},
    "multinomial-theta-reused": {"ytest, truePos, trueNeg": "ytest, thetaPos, thetaNeg"},
    "absent-words-ignored": {ABSENT: "0"},
    "one-minus-log": {ABSENT: "1 - math.log(p)"},
    "sklearn-not-run": {"    from sklearn": "    return 0.678\n    from sklearn"},
}


def program(*edits):
    """Apply each edit: a name from the tables, or a dict of old text and new."""
    source = RIGHT
    for edit in edits:
        for old, new in ((STYLES | MISTAKES)[edit] if isinstance(edit, str) else edit).items():
            assert old in source, f"{edit} does not apply"
            source = source.replace(old, new)
    return source


if __name__ == "__main__":
    print(program(*sys.argv[1:]), end="")
