"""Sample float estimators: sound ones, other conventions, and broken ones."""

import os
import time

import numpy as np


class Sound:
    """Log space, with the greatest score taken out before exponentiating."""

    prior_added = 0

    def fit(self, x, y):
        self.classes_, sizes = np.unique(y, return_counts=True)
        self.log_prior = np.log(sizes + self.prior_added)
        self.x = np.asarray(x, float)
        self.groups = [self.x[y == label] for label in self.classes_]
        return self

    def predict_proba(self, x):
        terms = [self.terms(group, np.asarray(x, float)).sum(axis=1) for group in self.groups]
        scores = np.array(terms).T + self.log_prior
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def predict(self, x):
        return self.classes_[self.predict_proba(x).argmax(axis=1)]


class Multinomial(Sound):
    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def terms(self, group, x):
        counts = group.sum(axis=0) + self.alpha
        return np.where(x > 0, x * (np.log(counts) - np.log(counts.sum())), 0)


class Bernoulli(Sound):
    def terms(self, group, x):
        theta = ((group > 0).sum(axis=0) + 1) / (len(group) + 2)
        return np.log(np.where(x > 0, theta, 1 - theta))


class Gaussian(Sound):
    ddof, smoothing = 0, 1e-9

    def terms(self, group, x):
        variance = group.var(axis=0, ddof=self.ddof) + self.smoothing * self.x.var(axis=0).max()
        return -(np.log(2 * np.pi * variance) + (x - group.mean(axis=0)) ** 2 / variance) / 2


class Spark(Multinomial):
    prior_added = property(lambda self: self.alpha)


class SampleVariance(Gaussian):
    ddof, smoothing = 1, 0


class NoLogs(Bernoulli):
    def predict_proba(self, x):
        products = np.array([np.exp(self.terms(group, x)).prod(axis=1) for group in self.groups]).T
        weights = products * np.exp(self.log_prior)
        return weights / weights.sum(axis=1, keepdims=True)


class OffByOne(Bernoulli):
    def terms(self, group, x):
        return super().terms(group[1:], x)


class NotBinarised(Bernoulli):
    def terms(self, group, x):
        theta = (group.sum(axis=0) + 1) / (len(group) + 2)
        return np.log(np.where(x > 0, theta, 1 - theta))


class Indices(Bernoulli):
    def predict(self, x):
        return self.predict_proba(x).argmax(axis=1)


class SortedRows(Bernoulli):
    def fit(self, x, y):
        return super().fit(x, np.sort(y))


class OneColumn(Bernoulli):
    def predict(self, x):
        return [0] * len(x)

    def predict_proba(self, x):
        return super().predict_proba(x)[:, 1]


class Raises(Bernoulli):
    def fit(self, x, y):
        print("debugging text")
        raise KeyError("\x1b[2J")


class Hangs(Bernoulli):
    def fit(self, x, y):
        time.sleep(60)


class Exits(Bernoulli):
    def fit(self, x, y):
        os._exit(0)
