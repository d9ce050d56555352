"""Rows that the bounds leave open, mixed in one batch with rows that they settle."""

from fractions import Fraction

import numpy as np
from scipy.sparse import csr_matrix

from nbexact.estimators import MultinomialNB
from nbexact.fast.pairs import Pair


def test_each_near_tie_has_its_own_contenders():
    # Word 0 sets class 1 a hair above class 0, and word 1 does so for class 2.
    n = 2**60
    x = np.array([[n, n, n], [n, 0, 2 * n], [0, n, 2 * n]])
    hair = Fraction(1, 2**200)
    model = MultinomialNB(class_prior=[1, 1 + hair, 1 + hair]).fit(x, [0, 1, 2])
    assert model.predict([[1, 0, 0], [0, 1, 0]] * 200).tolist() == [1, 2] * 200


def test_the_kernel_adds_up_a_column_that_a_sparse_row_holds_twice():
    model = MultinomialNB().fit([[1, 0], [0, 1]], [0, 1])
    row = csr_matrix(([2.0, 1.0], [0, 0], [0, 2]), shape=(1, 2))
    assert model.predict_exact(row).tolist() == [[Fraction(8, 9), Fraction(1, 9)]]


def test_the_first_integer_that_no_double_holds_is_not_rounded():
    pair = Pair.of_values(np.array([1, 2**53 + 1]))
    assert (pair.high.tolist(), pair.low.tolist()) == ([1, 2**53], [0, 1])


def test_fractional_counts_that_follow_whole_ones():
    x = np.random.default_rng(0).random((100, 12)) * 5
    x[:20] = 1
    model = MultinomialNB().fit([range(12), range(12, 0, -1)], [0, 1])
    exact = [[float(value) for value in row] for row in model.predict_exact(x, digits=40)]
    assert model.predict_proba(x).tolist() == exact
