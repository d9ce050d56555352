"""Time nbexact.estimators beside scikit-learn's, in one process, on the same input."""

import tracemalloc
from functools import lru_cache, partial
from time import perf_counter, process_time, sleep

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import naive_bayes
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from nbexact import estimators

HEADER = [
    *["Input", "Model", "Job", "scikit-learn, ms", "nbexact, ms", "Times faster", "By CPU time"],
    *["nbexact, MB", "Rows left to the kernel", "scikit-learn's error, ULP: median; worst"],
]
METHODS = ["predict", "predict_proba", "predict_log_proba"]
PREDICTIONS = ["predict", "predict_proba", "fit, predict_proba"]


@lru_cache(2)
def synthetic(rows, classes=2, words=50_000, length=120):
    """Words follow Zipf's law. One in ten is moved along the vocabulary, by the class."""
    random = np.random.default_rng(1)
    y = random.integers(0, classes, rows)
    lengths = random.integers(length // 2, length * 3 // 2, rows)
    tokens = (words ** random.random(lengths.sum())).astype(np.int32) - 1
    moved = random.random(len(tokens)) < 0.1
    tokens[moved] = (tokens[moved] + np.repeat(y, lengths)[moved] * 7) % words
    starts = np.append(0, np.cumsum(lengths)).astype(np.int32)
    X = sparse.csr_matrix((np.ones(len(tokens), np.int64), tokens, starts), (rows, words))
    X.sum_duplicates()
    return X, y


@lru_cache(1)
def real_text(rows, course_data):
    """Each document is a run of 1 to 12 sentences from the reviews."""
    paths = sorted((course_data / "reviews").glob("*/*/*.txt"))
    lines = [(line, p.parent.name) for p in paths for line in p.read_text("latin-1").splitlines()]
    sentences = CountVectorizer().fit_transform(line for line, _ in lines)
    random = np.random.default_rng(2)
    first, lengths = random.integers(0, len(lines) - 12, rows), random.integers(1, 13, rows)
    runs = np.concatenate([np.arange(a, a + n) for a, n in zip(first, lengths, strict=True)])
    parts = np.ones(len(runs), np.int64), (np.repeat(np.arange(rows), lengths), runs)
    X = sparse.csr_matrix(parts, (rows, len(lines))) @ sentences
    return X.sorted_indices(), np.array([label for _, label in lines])[first]


def tf_idf(X, y):
    return TfidfTransformer().fit_transform(X), y


def dense(rows, dtype):
    X, y = synthetic(rows, words=200)
    return X.toarray().astype(dtype), y


def weighted(X, y):
    return X, y, np.random.default_rng(3).random(len(y))


def categories(rows):
    random = np.random.default_rng(4)
    y = random.integers(0, 3, rows)
    return random.binomial(5, 0.4 + 0.05 * y[:, None], (rows, 30)), y


def measurements(rows, classes):
    random = np.random.default_rng(5)
    y = random.integers(0, classes, rows)
    return random.normal(random.normal(10, 0.3, (classes, 30))[y], 1 + y[:, None] / 20), y


def digits(rows):
    """Many pixels are constant within a class, which is the slowest kind of Gaussian input."""
    X, y = load_digits(return_X_y=True)
    return np.resize(X, (rows, 64)), np.resize(y, rows)


def as_frame(X, y):
    return pd.DataFrame(X).add_prefix("word "), y


def tied(rows):
    """Both classes have the same rows, so every prediction is a tie."""
    X, _ = synthetic(rows // 2)
    return sparse.vstack([X, X], "csr"), np.repeat([0, 1], rows // 2)


def cases(rows, course_data):
    """Yield a name, the model, its parameters, a function that makes the data, and the jobs."""
    text = partial(synthetic, rows)
    everything = [*METHODS, "fit, predict_proba", "200 single rows", "100 batches"]
    for model in ["Multinomial", "Bernoulli"]:
        yield "synthetic text", model, {}, text, everything
        if course_data:
            yield "real text", model, {}, partial(real_text, rows, course_data), PREDICTIONS
    yield "synthetic text", "Complement", {}, text, PREDICTIONS
    yield "30 categories", "Categorical", {}, partial(categories, rows), everything
    multinomials = {
        "20 classes": partial(text, 20),
        "dense, 200 words": partial(dense, rows, float),
        "dense float32": partial(dense, rows, np.float32),
        "DataFrame": lambda: as_frame(*dense(rows, int)),
        "5,000 words a document": partial(synthetic, rows // 40, length=5000),
        "tf-idf": lambda: tf_idf(*text()),
        "tf-idf, 20 classes": lambda: tf_idf(*text(20)),
        "float sample weights": lambda: weighted(*text()),
        "every row a tie": partial(tied, rows),
    }
    for name, make in multinomials.items():
        yield name, "Multinomial", {}, make, PREDICTIONS
    for alpha in [0, 0.1]:
        yield f"alpha={alpha}", "Multinomial", {"alpha": alpha}, text, PREDICTIONS
    yield "30 measurements", "Gaussian", {}, partial(measurements, rows, 2), everything
    yield "10 classes", "Gaussian", {}, partial(measurements, rows, 10), PREDICTIONS
    yield "8 × 8 pixel digits", "Gaussian", {}, partial(digits, rows // 5), PREDICTIONS


def jobs(make_model, X, y, weights=None):
    """Return a fitted model, and each job as a function."""
    model = make_model().fit(X, y, weights)
    singles = [X[index : index + 1] for index in range(200)]
    size, classes = len(y) // 100, np.unique(y)

    def batches():
        learner = make_model()
        for start in range(0, len(y), size):
            learner.partial_fit(X[start : start + size], y[start : start + size], classes)
        return learner.predict(singles[0])

    return model, {name: partial(getattr(model, name), X) for name in METHODS} | {
        "fit, predict_proba": lambda: make_model().fit(X, y, weights).predict_proba(X),
        "200 single rows": lambda: [model.predict_proba(row) for row in singles],
        "100 batches": batches,
    }


def seconds(job):
    sleep(0.1)  # After a product, BLAS's idle threads spin for a while, and would hold a core.
    start = perf_counter(), process_time()
    job()
    return perf_counter() - start[0], process_time() - start[1]


def peak_megabytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def distance(theirs, exact):
    """Count wrong labels, or units in the last place from the correctly rounded values."""
    if exact.ndim == 1:
        return f"{(theirs != exact).sum():,} wrong labels"
    units = np.where(theirs == exact, 0, abs(theirs - exact) / abs(np.spacing(exact)))
    return "; ".join(
        f"{n:,.0f}" if n < 1e6 else f"{n:.0e}" for n in (np.median(units), units.max())
    )


def table(scale, course_data, repeats, only):
    np.seterr(all="ignore")  # scikit-learn takes the logarithm of zero.
    for name, model, options, make_data, chosen in cases(int(100_000 * scale), course_data):
        chosen = [job for job in chosen if only.search(f"{name} {model} {job}")]
        if not chosen:
            continue
        data = make_data()
        (_, theirs), (fitted, ours) = (
            jobs(partial(getattr(module, f"{model}NB"), **options), *data)
            for module in (naive_bayes, estimators)
        )
        for job in chosen:
            notes, before = ["", ""], fitted._answers.kernel_rows
            results = theirs[job](), ours[job]()
            if job in METHODS:
                share = (fitted._answers.kernel_rows - before) / len(data[1])
                notes = [f"{100 * share:.3g}%", distance(*results)]
            runs = [(seconds(theirs[job]), seconds(ours[job])) for _ in range(repeats)]
            (peer, peer_cpu), (own, own_cpu) = np.min(runs, axis=0)
            yield [
                *[name, model, job, f"{peer * 1e3:,.0f}", f"{own * 1e3:,.0f}", f"{peer / own:.2f}"],
                *[f"{peer_cpu / own_cpu:.2f}", f"{peak_megabytes(ours[job]):,.0f}", *notes],
            ]
