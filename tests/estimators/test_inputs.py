"""The same numbers give the same bits in every container and type, or are refused."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from nbexact import estimators
from nbexact.errors import NbexactError, UndefinedError
from nbexact.estimators import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB
from nbexact.fast import answers
from tests.estimators import oracle

TYPES = ["?", "i1", "u1", "i2", "i4", "i8", "u8", ">i8", "f2", "f4", "f8", ">f8", "g"]
NULLABLE = {"b": "boolean", "i": "Int64", "u": "UInt64", "f": "Float64"}
SMALL = st.integers(0, 1) | st.integers(0, 300)
LONG = st.sampled_from([2**53, 2**63 - 9, 2**63, 2**64 - 9]).flatmap(
    lambda start: st.integers(start, start + 8)
)
ODD = st.sampled_from([Fraction(1, 3), Fraction(1, 10), 1 + Fraction(1, 2**60), 2**70 + 1])
HALVES = st.integers(0, 9).map(lambda n: Fraction(n, 2))
COLUMNS = st.sampled_from([SMALL, SMALL, HALVES, LONG, SMALL | LONG, SMALL | ODD]).flatmap(
    lambda values: st.lists(values, min_size=4, max_size=4)
)
Y = [0, 1, 0, 1]


def typed(numbers):
    """Return the numbers in each type that holds them exactly, as objects last."""
    numbers, found = np.array(numbers, object), []
    for kind in TYPES:
        with np.errstate(all="ignore"):
            above, below = np.frompyfunc(lambda n: n.as_integer_ratio(), 1, 2)(numbers)
            array = (above.astype("g") / below.astype("g")).astype(kind)
        held = array.astype("g").ravel()
        if np.isfinite(held).all() and all(
            Fraction(*own.as_integer_ratio()) == n
            for own, n in zip(held, numbers.flat, strict=True)
        ):
            found.append(array)
    return [*found, numbers]


def one_entry_for_each_half(array, kind):
    """Store every value as two, whose sum may not fit their type."""
    rows, columns = np.indices(array.shape).reshape(2, -1)
    halves = np.stack([array // 2, array - array // 2], axis=-1).ravel()
    if kind is sparse.coo_array:
        return kind((halves, (rows.repeat(2), columns.repeat(2))), array.shape)
    return kind((halves, columns.repeat(2), np.arange(len(array) + 1) * 2 * array.shape[1]))


def containers(columns, random, with_sparse):
    table = np.array(columns, object).T
    arrays = typed(table)
    chosen = [random.choice(typed(column)) for column in columns]
    native = [c.astype(c.dtype.newbyteorder("=")) if c.dtype != "f2" else c for c in chosen]
    frame = pd.DataFrame(dict(enumerate(native)))
    nullable = {
        i: NULLABLE[c.dtype.kind] for i, c in enumerate(native) if c.dtype.char not in "Oge"
    }
    forms = [*arrays, np.asfortranarray(arrays[0]), table.tolist(), tuple(map(tuple, table))]
    forms += [list(map(list, zip(*chosen, strict=True))), pd.DataFrame(table)]
    forms += [frame, frame.astype(nullable), frame.astype(object)]
    if with_sparse and all(column.dtype.char not in "Oge" for column in native):
        forms.append(
            frame.astype(
                {i: pd.SparseDtype(c.dtype, c.dtype.type(0)) for i, c in enumerate(native)}
            )
        )
    for array in arrays if with_sparse else []:
        if array.dtype.isnative and array.dtype.char not in "Oe":
            forms += [random.choice([sparse.csr_matrix, sparse.csc_array, sparse.coo_array])(array)]
            if array.dtype.kind in "iu":
                kind = random.choice([sparse.csr_array, sparse.coo_array])
                forms += [one_entry_for_each_half(array, kind)]
    return forms


@pytest.mark.parametrize("name", ["MultinomialNB", "BernoulliNB", "ComplementNB", "GaussianNB"])
@settings(max_examples=settings().max_examples // 4)
@given(st.lists(COLUMNS, min_size=2, max_size=3), st.randoms(use_true_random=True), st.booleans())
def test_every_container_gives_the_oracles_bits_or_a_refusal(name, columns, random, is_fast):
    table = np.array(columns, object).T
    scores = oracle.train(name, table, Y)
    try:
        expected = [oracle.answers(scores(row))[1] for row in table]
    except oracle.Undefined:
        expected = None
    fits_one_type = any(array.dtype.char not in "Og" for array in typed(table))
    for form in containers(columns, random, with_sparse=name != "GaussianNB"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(answers, "SMALL", 0 if is_fast else 10**9)
            try:
                found = getattr(estimators, name)().fit(form, Y).predict_proba(form).tolist()
            except UndefinedError:
                found = None
            except NbexactError as error:
                assert "not exactly a float" in str(error) and not fits_one_type
                continue
        assert found == expected, form


@given(COLUMNS)
def test_every_container_of_weights_gives_the_exact_total_or_a_refusal(weights):
    weights[0] += 1
    arrays = typed(weights)
    for form in [*arrays, weights, pd.Series(weights, dtype=object), pd.Series(arrays[0])]:
        try:
            model = MultinomialNB().fit([[1]] * 4, Y, form)
        except NbexactError:
            assert all(array.dtype.char in "Og" for array in arrays)
            continue
        share = Fraction(weights[0] + weights[2]) / sum(weights)
        assert model.predict_exact([[1]])[0, 0] == share


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([[Decimal("0.1"), 1]], "holds 1/10"),
        ([[10**400, 1]], "holds 1000"),
        (np.array([[10**400, 1]]), "too large"),
        (pd.DataFrame({0: [2**53 + 1], 1: [0.5]}), "holds 9007199254740993.*convert it to floats"),
        (pd.DataFrame({0: [2**63 + 1], 1: [-1]}), "holds 9223372036854775809"),
        (pd.DataFrame({0: pd.Categorical([2**53 + 1]), 1: [0.5]}), "holds 9007199254740993"),
        (pd.DataFrame({0: ["9007199254740993"], 1: ["0.5"]}), "holds 9007199254740993"),
        (np.array([[1, 2]], "datetime64[ns]"), "dates"),
        ([[np.nan, Fraction(1, 2)]], "NaN"),
        (np.array([[None, 1]]), "NaN"),
    ],
)
def test_a_number_that_would_be_rounded_is_refused(rows, reason):
    with pytest.raises(ValueError, match=reason):
        GaussianNB().fit([[0, 1], [1, 3]], [0, 1]).predict(rows)


@pytest.mark.parametrize(
    ("values", "threshold", "is_above"),
    [
        (np.ones(128, "i1"), 0, True),
        (np.ones(256, "u1"), 255, True),
        (np.ones(256, "u1"), 256, False),
        (np.full(4, 2**62), 0, True),
        (np.full(10, 0.1), 1, True),
        (np.array([1e30, 1, -1e30]), 0.5, True),
        (np.float32([2**24, 1]), 2**24, True),
        (np.array([True, True]), 1, True),
    ],
)
def test_a_column_stored_many_times_is_the_exact_sum(values, threshold, is_above):
    model = BernoulliNB(binarize=threshold).fit([[0], [1e9]], [False, True])
    row = sparse.csr_array((values, np.zeros(len(values), int), [0, len(values)]))
    assert model.predict(row) == is_above


@pytest.mark.parametrize("small", [0, 10**9])
@pytest.mark.parametrize("priors", [None, [0, 1]])
def test_zero_times_infinity_has_no_answer(small, priors, monkeypatch):
    # Class 0 always has feature 0 and never feature 1: its score is 0^(1 − 2) · 0.
    monkeypatch.setattr(answers, "SMALL", small)
    model = BernoulliNB(alpha=0, binarize=None, class_prior=priors)
    model.fit([[1, 0], [1, 0], [0, 1], [1, 0]], [0, 0, 1, 1])
    for row in [[2, 1]], sparse.csr_array((np.ones(3), [0, 0, 1], [0, 3])):
        for method in model.predict, model.predict_proba, model.predict_exact:
            with pytest.raises(UndefinedError, match="a value above 1"):
                method(row)


def test_categories_may_be_written_in_digits():
    rows = [["0", "1"], ["1", "0"], ["2", "0"], ["1", "1"]]
    for form in rows, np.array(rows), np.array(rows, object), pd.DataFrame(rows):
        model = CategoricalNB().fit(form, list("pqpq"))
        assert model.predict_exact(form[:1]).tolist() == [[Fraction(2, 3), Fraction(1, 3)]]
