"""The reviews assignment: python naiveBayes.py DATA_DIR [TEST_DIR]

The functions have the handout's names. A matrix may have a column or a row a document, and labels
may be 1/-1, 1/0 or "pos"/"neg". Each θ is exact, and a `prior` is P(pos).
"""

import sys
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from nbexact.assignment.reviews import arrays
from nbexact.assignment.reviews.arrays import Theta
from nbexact.assignment.reviews.corpus import Place, find_reviews, find_sets, read_tokens
from nbexact.assignment.reviews.peer import sklearn_right
from nbexact.assignment.reviews.vocabulary import HANDOUT_WORDS, Vocabulary, choose_vocabulary
from nbexact.files import StrPath
from nbexact.process import script

Matrix = list[list[int]]
VOCABULARY = Vocabulary(HANDOUT_WORDS)
LABELS = (1, -1)
HALF = Fraction(1, 2)


def buildVocabulary(textDataSetsDirectoryFullPath: StrPath, choice: StrPath) -> list[str]:
    """Q1. The choice is "handout", "top:K" or a dictionary file."""
    return choose_vocabulary(choice, find_sets(textDataSetsDirectoryFullPath)[0])


def transfer(fileDj: StrPath | Place, vocabulary: Iterable[str] = VOCABULARY) -> list[int]:
    """Q2. Count each word of the vocabulary in one review."""
    words = vocabulary if isinstance(vocabulary, Vocabulary) else Vocabulary(vocabulary)
    counts = [0] * len(words)
    for position, count in words.document(read_tokens(fileDj)).items():
        counts[position] = count
    return counts


def loadData(
    textDataSetsDirectoryFullPath: StrPath,
    testFileDirectoryFullPath: StrPath | None = None,
    vocabulary: Iterable[str] = VOCABULARY,
) -> tuple[Matrix, Matrix, list[int], list[int]]:
    """Q3. Return Xtrain, Xtest, ytrain and ytest, with one column a document."""
    sets = find_sets(textDataSetsDirectoryFullPath, testFileDirectoryFullPath)
    columns = [[transfer(review.path, vocabulary) for review in reviews] for reviews in sets]
    Xtrain, Xtest = ([list(row) for row in zip(*own, strict=True)] for own in columns)
    ytrain, ytest = ([LABELS[review.label] for review in reviews] for reviews in sets)
    return Xtrain, Xtest, ytrain, ytest


def naiveBayesMulFeature_train(Xtrain: Any, ytrain: Any) -> tuple[list[Theta], list[Theta]]:
    """Q4. Return thetaPos and thetaNeg."""
    return arrays.train("multinomial", Xtrain, ytrain)


def naiveBayesMulFeature_test(
    Xtest: Any, ytest: Any, thetaPos: Any, thetaNeg: Any, prior: Any = HALF
) -> tuple[list[Any], float]:
    """Q6. Return yPredict and the accuracy."""
    return arrays.evaluate("multinomial", Xtest, ytest, [thetaPos, thetaNeg], prior)


def naiveBayesMulFeature_sk_MNBC(Xtrain: Any, ytrain: Any, Xtest: Any, ytest: Any) -> float:
    """Q7. Return the accuracy of scikit-learn's MultinomialNB."""
    labels, truth = arrays.read_labels(ytrain)[0], arrays.read_labels(ytest)[0]
    training, size = arrays.read_matrix(Xtrain, len(labels))
    test, _ = arrays.read_matrix(Xtest, len(truth), size)
    return sklearn_right(training, labels, test, truth, size) / len(truth)


def naiveBayesMulFeature_testDirectOne(
    path: StrPath | Place,
    thetaPos: Any,
    thetaNeg: Any,
    prior: Any = HALF,
    vocabulary: Iterable[str] = VOCABULARY,
) -> int:
    """Return one file's label."""
    column = [[count] for count in transfer(path, vocabulary)]
    [label], _ = naiveBayesMulFeature_test(column, LABELS[:1], thetaPos, thetaNeg, prior)
    return int(label)


def naiveBayesMulFeature_testDirect(
    path: StrPath,
    thetaPos: Any,
    thetaNeg: Any,
    prior: Any = HALF,
    vocabulary: Iterable[str] = VOCABULARY,
) -> tuple[list[int], float]:
    """Return the labels and the accuracy for a folder that holds pos/ and neg/."""
    reviews = find_reviews(path)
    Xtest = list(zip(*(transfer(review.path, vocabulary) for review in reviews), strict=True))
    ytest = [LABELS[review.label] for review in reviews]
    return naiveBayesMulFeature_test(Xtest, ytest, thetaPos, thetaNeg, prior)


def naiveBayesBernFeature_train(Xtrain: Any, ytrain: Any) -> tuple[list[Theta], list[Theta]]:
    """Q10. Return thetaPosTrue and thetaNegTrue."""
    return arrays.train("bernoulli", Xtrain, ytrain)


def naiveBayesBernFeature_test(
    Xtest: Any, ytest: Any, thetaPosTrue: Any, thetaNegTrue: Any, prior: Any = HALF
) -> tuple[list[Any], float]:
    """Q12. Return yPredict and the accuracy."""
    return arrays.evaluate("bernoulli", Xtest, ytest, [thetaPosTrue, thetaNegTrue], prior)


def _printout(data: str, test: str | None = None) -> Iterator[str]:
    """Yield the course template's lines."""
    Xtrain, Xtest, ytrain, ytest = loadData(data, test)
    prior = Fraction(ytrain.count(1), len(ytrain))
    rule = "-" * 20 + "\n"

    thetaPos, thetaNeg = naiveBayesMulFeature_train(Xtrain, ytrain)
    yield f"thetaPos = {[*map(float, thetaPos)]}\nthetaNeg = {[*map(float, thetaNeg)]}\n{rule}"
    _, accuracy = naiveBayesMulFeature_test(Xtest, ytest, thetaPos, thetaNeg, prior)
    yield f"MNBC classification accuracy = {accuracy}\n"
    try:
        accuracy = naiveBayesMulFeature_sk_MNBC(Xtrain, ytrain, Xtest, ytest)
        yield f"Sklearn MultinomialNB accuracy = {accuracy}\n"
    except ImportError:
        print("Q7 is left out: it needs scikit-learn, which is not installed.", file=sys.stderr)
    _, accuracy = naiveBayesMulFeature_testDirect(test or data, thetaPos, thetaNeg, prior)
    yield f"Directly MNBC testing accuracy = {accuracy}\n{rule}"

    thetaPosTrue, thetaNegTrue = naiveBayesBernFeature_train(Xtrain, ytrain)
    yield f"thetaPosTrue = {[*map(float, thetaPosTrue)]}\n"
    yield f"thetaNegTrue = {[*map(float, thetaNegTrue)]}\n{rule}"
    _, accuracy = naiveBayesBernFeature_test(Xtest, ytest, thetaPosTrue, thetaNegTrue, prior)
    yield f"BNBC classification accuracy = {accuracy}\n"


if __name__ == "__main__":
    script("naiveBayes.py DATA_DIR [TEST_DIR]", [1, 2], _printout)
