"""The handout's Q7: the same data through scikit-learn's own MultinomialNB."""

from collections.abc import Sequence
from typing import Any

from nbexact.assignment.reviews.model import NEG, POS
from nbexact.kernel.models import SparseRow


def sparse_matrix(documents: Sequence[SparseRow], size: int) -> Any:
    """Return the counts as floats, one row a document."""
    from scipy.sparse import csr_array

    counts = [float(count) for document in documents for count in document.values()]
    rows = [row for row, document in enumerate(documents) for _ in document]
    words = [word for document in documents for word in document]
    return csr_array((counts, (rows, words)), shape=(len(documents), size))


def sklearn_right(
    training: Sequence[SparseRow],
    labels: Sequence[int],
    test: Sequence[SparseRow],
    truth: Sequence[int],
    size: int,
) -> int:
    """Return how many test documents scikit-learn labels rightly."""
    from sklearn.naive_bayes import MultinomialNB

    names = {POS: "pos", NEG: "neg"}
    model = MultinomialNB(alpha=1).fit(sparse_matrix(training, size), [names[n] for n in labels])
    return int(sum(model.predict(sparse_matrix(test, size)) == [names[n] for n in truth]))
