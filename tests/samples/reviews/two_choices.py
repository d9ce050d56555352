# Right. The commonest stems first, then the handout's words; one column a review, in np.matrix.
# ruff: noqa
import argparse
import re
from collections import Counter
from pathlib import Path

import numpy
from sklearn.naive_bayes import MultinomialNB

FIXED = ["love", "wonderful", "best", "great", "superb", "still", "beautiful", "bad", "worst"]
FIXED += ["stupid", "waste", "boring", "?", "!"]


def tokens(path, choice):
    text = re.sub(r"\blov(ed|es|ing)\b", "love", path.read_text().lower())
    return [re.sub("(ing|e)$", "", w) if choice == 2 else w for w in re.findall(r"\w+|[?!]", text)]


def transfer(fileDj, vocabulary, choice):
    places = [vocabulary.get(w, len(vocabulary)) for w in tokens(fileDj, choice)]
    return numpy.bincount(places, minlength=len(vocabulary) + 1).astype(float)


def loadData(root, choice):
    train, test = (sorted(Path(root, s).glob("*/*.txt")) for s in ("training_set", "test_set"))
    common = Counter(w for f in train for w in tokens(f, 2)).most_common(200)
    vocabulary = {w: i for i, w in enumerate(FIXED if choice == 1 else dict(common))}
    X = [numpy.matrix([transfer(f, vocabulary, choice) for f in s]).T for s in (train, test)]
    y = [numpy.array([f.parent.name == "pos" for f in s], int) for s in (train, test)]
    return X[0], X[1], y[0], y[1], vocabulary


def naiveBayesMulFeature_train(Xtrain, ytrain):
    sums = [Xtrain[:, ytrain == c].sum(1) for c in (1, 0)]
    return tuple((s + 1) / (s.sum() + len(s)) for s in sums)


def naiveBayesMulFeature_test(Xtest, ytest, thetaPos, thetaNeg):
    yPredict = (Xtest.T * numpy.log(numpy.hstack([thetaNeg, thetaPos]))).argmax(1)
    return yPredict, (yPredict.T == ytest).sum(1) / len(ytest)


def naiveBayesBernFeature_train(Xtrain, ytrain):
    return [((Xtrain[:, ytrain == c] > 0).sum(1).A1 + 1) / (sum(ytrain == c) + 2) for c in (1, 0)]


def naiveBayesBernFeature_test(Xtest, ytest, thetaPosTrue, thetaNegTrue):
    on, theta = Xtest.A.T > 0, numpy.c_[thetaNegTrue, thetaPosTrue]
    yPredict = (on @ numpy.log(theta) + ~on @ numpy.log(1 - theta)).argmax(1)
    return yPredict, (yPredict == ytest).mean()


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data")
    data = parser.parse_args().data
    for choice in (2, 1):
        Xtrain, Xtest, ytrain, ytest, _ = loadData(data, choice)
        theta = naiveBayesMulFeature_train(Xtrain, ytrain)
        print(theta, naiveBayesMulFeature_test(Xtest, ytest, *theta))
        print(MultinomialNB().fit(Xtrain.T, ytrain).score(Xtest.T, ytest))
        theta = naiveBayesBernFeature_train(Xtrain, ytrain)
        print(theta, naiveBayesBernFeature_test(Xtest, ytest, *theta))


main()
