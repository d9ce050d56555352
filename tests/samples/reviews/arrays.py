# Right. numpy throughout, one row a review, neg first, paths joined with +, old numpy names.
# ruff: noqa
import glob
import sys
from collections import Counter

import numpy as np
from sklearn.metrics import accuracy_score
from sklearn.naive_bayes import MultinomialNB

vocab = "love wonderful best great superb still beautiful bad worst stupid waste boring ? ! UNK"


def transfer(fileDj, vocabulary):
    words = Counter(open(fileDj, "rU").read().split())
    words["love"] += words.pop("loved", 0) + words.pop("loves", 0) + words.pop("loving", 0)
    BOWDj = np.zeros((1, 15), dtype=np.int)
    for i in range(14):
        BOWDj[0, i] = words[vocabulary[i]]
    BOWDj[0, 14] = sum(words.values()) - BOWDj.sum()
    return BOWDj


def loadData(Path):
    train = np.vstack([transfer(f, vocab.split()) for f in glob.glob(Path + "training_set/*/*")])
    test = np.vstack([transfer(f, vocab.split()) for f in glob.glob(Path + "test_set/*/*.txt")])
    return train, test, np.repeat([-1.0, 1.0], 700)[:, None], np.repeat([-1.0, 1.0], 300)[:, None]


def naiveBayesMulFeature_train(Xtrain, ytrain):
    pos, neg = Xtrain[700:].sum(axis=0) + 1, Xtrain[:700].sum(axis=0) + 1
    return pos / pos.sum(), neg / neg.sum()


def naiveBayesMulFeature_test(Xtest, ytest, thetaPos, thetaNeg):
    yPredict = np.sign(Xtest @ np.log2(thetaPos / thetaNeg)).reshape(-1, 1)
    return yPredict, np.mean(yPredict == ytest)


def naiveBayesMulFeature_sk_MNBC(Xtrain, ytrain, Xtest, ytest):
    clf = MultinomialNB()
    clf.fit(np.matrix(Xtrain), ytrain)
    return accuracy_score(ytest, clf.predict(np.matrix(Xtest)))


def naiveBayesMulFeature_testDirectOne(path, thetaPos, thetaNeg):
    return np.sign(transfer(path, vocab.split())[0] @ np.log(thetaPos / thetaNeg))


def naiveBayesMulFeature_testDirect(path, thetaPos, thetaNeg):
    files = sorted(glob.glob(path + "*/*"))
    yPredict = [naiveBayesMulFeature_testDirectOne(f, thetaPos, thetaNeg) for f in files]
    return yPredict, sum((y > 0) == ("/pos/" in f) for y, f in zip(yPredict, files)) / len(files)


def naiveBayesBernFeature_train(Xtrain, ytrain):
    Xtrain[Xtrain > 0] = 1
    return (Xtrain[700:].sum(0) + 1) / 702, (Xtrain[:700].sum(0) + 1) / 702


def naiveBayesBernFeature_test(Xtest, ytest, thetaPosTrue, thetaNegTrue):
    Xtest[Xtest > 0] = 1
    pos = np.where(Xtest, thetaPosTrue, 1 - thetaPosTrue).prod(axis=1)
    neg = np.where(Xtest, thetaNegTrue, 1 - thetaNegTrue).prod(axis=1)
    yPredict = [1 if p > n else -1 for p, n in zip(pos, neg)]
    return yPredict, accuracy_score(ytest, yPredict)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        print("Usage: python naiveBayes.py dataSetPath testSetPath")
        sys.exit()
    Xtrain, Xtest, ytrain, ytest = loadData(sys.argv[1])
    thetaPos, thetaNeg = naiveBayesMulFeature_train(Xtrain, ytrain)
    print("thetaPos =", thetaPos, "\nthetaNeg =", thetaNeg)
    yPredict, Accuracy = naiveBayesMulFeature_test(Xtest, ytest, thetaPos, thetaNeg)
    print(f"MNBC classification accuracy = {Accuracy:.1%}")
    print("Sklearn accuracy =", naiveBayesMulFeature_sk_MNBC(Xtrain, ytrain, Xtest, ytest))
    print("Directly:", naiveBayesMulFeature_testDirect(sys.argv[2], thetaPos, thetaNeg)[1])
    thetaPosTrue, thetaNegTrue = naiveBayesBernFeature_train(Xtrain, ytrain)
    print("thetaPosTrue =", thetaPosTrue, "\nthetaNegTrue =", thetaNegTrue)
    yPredict, Accuracy = naiveBayesBernFeature_test(Xtest, ytest, thetaPosTrue, thetaNegTrue)
    print("BNBC classification accuracy = %.3f" % Accuracy)
