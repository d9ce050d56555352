"""Time `fit` and one prediction on inputs that exact arithmetic finds hard."""

from functools import partial

import numpy as np
from sklearn import naive_bayes

from nbexact import estimators
from tests.benchmarks.estimators import (
    digits,
    measurements,
    peak_megabytes,
    seconds,
    synthetic,
    tf_idf,
)

HEADER = ["Odd input", "Job", "scikit-learn, ms", "nbexact, ms", "nbexact, MB"]


def cases(rows):
    """Yield a name, the model, its parameters, the training data, the test rows and the method."""
    X, y = synthetic(rows, 20)
    tiny, decaying = np.r_[1e-305, np.ones(rows - 1)], 0.97 ** np.arange(rows)
    yield "one weight of 1e-305", "Multinomial", {}, (X, y, tiny), X, "predict"
    fractions = tf_idf(X, y)[0]
    yield "tf-idf, weights 0.97^row", "Multinomial", {}, (fractions, y, decaying), X, "predict"
    singles = synthetic(1000, length=10, words=5000)[0], np.arange(1000)
    short = synthetic(rows // 4, length=6, words=5000)[0]
    yield "1,000 classes of one short text", "Bernoulli", {}, singles, short, "predict"
    balanced = X, np.arange(rows) % 4
    yield "alpha=1e30, equal priors", "Multinomial", {"alpha": 1e30}, balanced, X, "predict"

    X, y = measurements(rows, 10)
    for fill in 1e20, 1e300:
        filled = X.copy()
        filled[::10, 3] = fill
        yield f"{fill:.0e} in a tenth of the rows", "Gaussian", {}, (X, y), filled, "predict_proba"
    times = (X * 10**14).astype(np.int64) + 1_700_000_000 * 10**9
    yield "nanosecond timestamps", "Gaussian", {}, (times, y), times, "predict_proba"
    X, y = digits(rows)
    yield "digits, var_smoothing=1e-70", "Gaussian", {"var_smoothing": 1e-70}, (X, y), X, "predict"
    yield "digits", "Gaussian", {}, (X, y), X, "predict_log_proba"


def fit_and_predict(kind, options, training, test, method):
    return getattr(kind(**options).fit(*training), method)(test)


def table(scale, course_data, repeats, only):
    np.seterr(all="ignore")  # scikit-learn overflows.
    for name, model, *arguments in cases(int(20_000 * scale)):
        job = f"fit, {arguments[-1]}"
        if only.search(f"{name} {model} {job}"):
            theirs, ours = (
                partial(fit_and_predict, getattr(module, f"{model}NB"), *arguments)
                for module in (naive_bayes, estimators)
            )
            runs = [(seconds(theirs)[0], seconds(ours)[0]) for _ in range(repeats)]
            times = (f"{best * 1e3:,.0f}" for best in np.min(runs, axis=0))
            yield [f"{model}: {name}", job, *times, f"{peak_megabytes(ours):,.0f}"]
