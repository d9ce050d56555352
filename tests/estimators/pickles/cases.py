"""The models in the stored pickles. `python cases.py FILE` writes them with the release at hand.

format-1.pickle.xz was written by release 0.1.0. A stored file is never written again.
"""

import lzma
import pickle
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from nbexact import estimators

COUNTS = np.arange(24).reshape(6, 4) ** 2 % 7
LABELS = ["b", "a", "c", "a", "b", "c"]
WEIGHTS = [0.1, 2, 1e-30, 1, 3e5, 0.7]
MODELS = {
    "counts": ("MultinomialNB", {}, COUNTS, None),
    "fractions": ("MultinomialNB", {"alpha": [1, Fraction(1, 3), 0.5, 1]}, COUNTS / 7, WEIGHTS),
    "complement": (
        "ComplementNB",
        {"fit_prior": False},
        pd.DataFrame(COUNTS).add_prefix("x"),
        None,
    ),
    "presence": ("BernoulliNB", {"binarize": 1.5, "class_prior": [0.2, 0.3, 0.5]}, COUNTS, WEIGHTS),
    "categories": ("CategoricalNB", {"min_categories": 6, "alpha": Fraction(1, 2)}, COUNTS, None),
    "many words": (
        "MultinomialNB",
        {},
        sparse.csr_array(np.pad(COUNTS, [(0, 0), (30_000, 0)])),
        None,
    ),
    "measurements": ("GaussianNB", {}, COUNTS * 1.1 - 2, None),
    "weighted measurements": ("GaussianNB", {"var_smoothing": 0.1}, COUNTS * -0.3, WEIGHTS),
}


def rows(name):
    return MODELS[name][2]


def trained(name):
    kind, options, X, weights = MODELS[name]
    return getattr(estimators, kind)(**options).fit(X, LABELS, weights)


if __name__ == "__main__":
    models = {name: trained(name) for name in MODELS} | {
        "unfitted": estimators.BernoulliNB(alpha=2)
    }
    Path(sys.argv[1]).write_bytes(lzma.compress(pickle.dumps(models, protocol=4)))
