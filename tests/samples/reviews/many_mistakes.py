# Wrong in every stage but loadData, and each in another way than the template's mistakes.
# ruff: noqa
import os
import sys

import numpy as np


def transfer(fileDj, vocabulary):
    BOWDj = [0] * len(vocabulary)
    for line in open(fileDj):
        line.replace("loved", "love").replace("loves", "love").replace("loving", "love")
        for word in line.split():
            for i in range(len(vocabulary) - 1):
                if word == vocabulary[i]:
                    BOWDj[i] += 1
                else:
                    BOWDj[-1] += 1
    return BOWDj


def loadData(Path):
    Xtrain, Xtest, ytrain, ytest = [], [], [], []
    for X, y, part in [(Xtrain, ytrain, "/training_set/"), (Xtest, ytest, "/test_set/")]:
        for label, name in enumerate(["neg", "pos"]):
            os.chdir(Path + part + name)
            for f in os.listdir("."):
                X.append(transfer(f, vocabulary))
                y.append(str(label))
    return np.array(Xtrain), np.array(Xtest), ytrain, ytest


def naiveBayesMulFeature_train(Xtrain, ytrain):
    pos, neg = Xtrain[700:].sum(0), Xtrain[:700].sum(0)
    return np.log10(0.5 * (pos + 1) / (pos.sum() + 2)), np.log10(0.5 * (neg + 1) / (neg.sum() + 2))


def naiveBayesMulFeature_test(Xtest, ytest, thetaPos, thetaNeg):
    yPredict = ["1" if x.dot(thetaPos) > x.dot(thetaNeg) else "0" for x in Xtest]
    return yPredict, yPredict[300:].count("1") / 300


def naiveBayesMulFeature_sk_MNBC(Xtrain, ytrain, Xtest, ytest):
    return naiveBayesMulFeature_test(Xtest, ytest, *naiveBayesMulFeature_train(Xtrain, ytrain))[1]


def naiveBayesBernFeature_train(Xtrain, ytrain):
    return np.count_nonzero(Xtrain[700:], 0) / 700, np.count_nonzero(Xtrain[:700], 0) / 700


def naiveBayesBernFeature_test(Xtest, ytest, thetaPosTrue, thetaNegTrue):
    yPredict = []
    for x in Xtest:
        pos = neg = np.log(0.5)
        for i in np.nonzero(x)[0]:
            pos += np.log(thetaPosTrue[i])
            neg += np.log(thetaNegTrue[i])
        yPredict.append("1" if pos > neg else "0")
    return yPredict, np.mean(np.array(yPredict) == np.array(ytest))


if __name__ == "__main__":
    vocabulary = ["?", "!", "love", "wonderful", "best", "great", "superb", "still", "beautiful"]
    vocabulary += ["bad", "worst", "stupid", "waste", "boring", "UNK"]
    Xtrain, Xtest, ytrain, ytest = loadData(sys.argv[1])
    thetaPos, thetaNeg = naiveBayesMulFeature_train(Xtrain, ytrain)
    print(thetaPos, thetaNeg, naiveBayesMulFeature_test(Xtest, ytest, thetaPos, thetaNeg)[1])
    print("Sklearn:", naiveBayesMulFeature_sk_MNBC(Xtrain, ytrain, Xtest, ytest))
    thetaPosTrue, thetaNegTrue = naiveBayesBernFeature_train(Xtrain, ytrain)
    print(naiveBayesBernFeature_test(Xtest, ytest, thetaPosTrue, thetaNegTrue)[1])
