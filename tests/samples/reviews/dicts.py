# Right. Counters for reviews, dicts for theta, no main guard, and scikit-learn called inline.
# ruff: noqa
import os
import random
import sys
from collections import Counter
from fractions import Fraction
from math import log10

from sklearn import naive_bayes

KNOWN = {"love", "wonderful", "best", "great", "superb", "still", "beautiful"}
KNOWN |= {"bad", "worst", "stupid", "waste", "boring", "?", "!", "unk"}


def transfer(folder, filename, vocabulary):
    bow = Counter()
    for line in open(folder + "/" + filename, encoding="latin-1"):
        for w in line.strip().split(" "):
            w = "love" if w in ["loved", "loves", "loving"] else w
            bow[w if w in vocabulary else "unk"] += 1
    return bow


def loadData(path):
    sets = {"training_set": [], "test_set": []}
    for root, _, files in os.walk(path):
        for f in files:
            part, label = root.split(os.sep)[-2:]
            sets[part].append((transfer(root, f, KNOWN), label + "itive" * (label == "pos")))
    random.shuffle(sets["training_set"])
    (Xtrain, ytrain), (Xtest, ytest) = zip(*sets["training_set"]), zip(*sets["test_set"])
    return Xtrain, Xtest, ytrain, ytest


def naiveBayesMulFeature_train(Xtrain, ytrain):
    seen = {"positive": Counter(KNOWN), "neg": Counter(KNOWN)}
    for bow, y in zip(Xtrain, ytrain):
        seen[y].update(bow)
    return [{w: Fraction(n, sum(c.values())) for w, n in c.items()} for c in seen.values()]


def naiveBayesMulFeature_test(Xtest, ytest, thetaPos, thetaNeg):
    yPredict = []
    for bow in Xtest:
        odds = sum(n * log10(thetaPos[w] / thetaNeg[w]) for w, n in bow.items())
        yPredict.append("positive" if odds >= 0 else "neg")
    return yPredict, "%.2f%%" % (100 * sum(map(str.__eq__, yPredict, ytest)) / len(ytest))


def naiveBayesBernFeature_train(Xtrain, ytrain):
    def theta(label):
        docs = [bow for bow, y in zip(Xtrain, ytrain) if y == label]
        return {w: (1 + sum(w in bow for bow in docs)) / (2 + len(docs)) for w in KNOWN}

    return theta("positive"), theta("neg")


def naiveBayesBernFeature_test(Xtest, ytest, thetaPosTrue, thetaNegTrue):
    def score(bow, theta):
        return sum(log10(theta[w] if w in bow else 1 - theta[w]) for w in theta)

    yPredict = [score(bow, thetaPosTrue) > score(bow, thetaNegTrue) for bow in Xtest]
    return sum(p == (y == "positive") for p, y in zip(yPredict, ytest)) / len(ytest), yPredict


Xtrain, Xtest, ytrain, ytest = loadData(sys.argv[1])
pos, neg = naiveBayesMulFeature_train(Xtrain, ytrain)
print(pos, neg, naiveBayesMulFeature_test(Xtest, ytest, thetaNeg=neg, thetaPos=pos)[1])
model = naive_bayes.MultinomialNB().fit([[b[w] for w in KNOWN] for b in Xtrain], ytrain)
print("library:", model.score([[b[w] for w in KNOWN] for b in Xtest], ytest))
pos, neg = naiveBayesBernFeature_train(Xtrain, ytrain)
print(pos, neg, naiveBayesBernFeature_test(Xtest, ytest, pos, neg)[0])
