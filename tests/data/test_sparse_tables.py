"""SciPy sparse matrices equal their `toarray()`, and are never made dense."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import boostcore as bc


@pytest.fixture
def dense():
    rng = np.random.default_rng(0)
    array = rng.integers(-4, 9, (300, 6)) * (rng.random((300, 6)) < [0, 0.05, 0.1, 0.3, 0.6, 1])
    return array.astype(float)


@pytest.fixture
def assert_as_dense(quick_fit):
    def check(matrix, **columns):
        array = matrix.toarray()
        target = np.nan_to_num(array.astype(float)) @ np.linspace(1, 2, array.shape[1]) + 0.25
        model = quick_fit(array, target, **columns)
        assert_array_equal(model.predict(matrix), model.predict(array))
        assert_array_equal(model.predict_table(matrix)["prediction"], model.predict(array))
        assert_array_equal(
            quick_fit(matrix, target, **columns).predict(array), model.predict(array)
        )

    return check


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr"])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csr_matrix])
def test_formats(form, kind, dense, assert_as_dense):
    assert_as_dense(kind(dense).asformat(form))


@pytest.mark.parametrize("dtype", [bool, np.int8, np.int64, np.float32, np.longdouble])
def test_value_types(dtype, dense, assert_as_dense):
    assert_as_dense(sparse.csr_array(dense.astype(dtype)))


def test_stored_zeros_and_nan(dense, assert_as_dense):
    matrix = sparse.csr_array(dense)
    matrix.data[::7], matrix.data[::11] = 0, np.nan
    assert_as_dense(matrix)


def test_column_arguments(dense, assert_as_dense):
    assert_as_dense(sparse.csr_array(dense), categorical=[3], ignore=[1], weight=np.arange(300) % 3)


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_array])
def test_unsorted_and_repeated_indices(kind, dense, assert_as_dense):
    tidy = kind(dense)
    order = np.concatenate(
        [np.tile(part[::-1], 2) for part in np.split(np.arange(tidy.nnz), tidy.indptr[1:-1])]
    )
    messy = kind((tidy.data[order], tidy.indices[order], 2 * tidy.indptr), dense.shape)
    assert_as_dense(messy)
    assert_array_equal(messy.indices, tidy.indices[order])


@pytest.mark.parametrize(
    ("form", "field", "position", "value"),
    [
        ("csr", "indices", 3, 6),
        ("csr", "indices", 3, -1),
        ("csc", "indices", 3, 10**6),
        ("csr", "indptr", 3, 10**6),
        ("csr", "indptr", -1, 0),
        ("coo", "row", 3, 300),
        ("bsr", "indices", 3, 10**6),
        ("bsr", "indptr", 3, 10**6),
    ],
)
def test_an_index_out_of_range(form, field, position, value, dense, quick_fit):
    matrix = sparse.csr_array(dense).asformat(form)
    getattr(matrix, field)[position] = value
    with pytest.raises(bc.DataError, match="malformed"):
        quick_fit(matrix, dense[:, 5] / 3)


def test_it_is_never_made_dense(quick_fit):
    rows, columns, rng = 50_000, 5000, np.random.default_rng(0)
    places = (np.arange(rows), rng.integers(columns, size=rows))
    matrix = sparse.csr_array((np.ones(rows), places), (rows, columns))
    tracemalloc.start()
    quick_fit(matrix, rng.random(rows)).predict_table(matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows * columns / 10


@pytest.mark.parametrize("usual", [0, 7, np.nan])
@pytest.mark.parametrize(("others", "bins"), [(6, 7), (15, 8), (90, 31), (200, 201)])
def test_a_column_with_few_other_values_has_three_rows_to_a_bin(usual, others, bins):
    values = np.append(np.full(1000, usual), 10 + np.arange(others))
    edges = bc.Dataset({"x": values}, np.sin(np.arange(len(values))))._binning.bins[0]
    assert bins - np.isnan(usual) <= len(edges) + 1 <= bins
    assert np.isnan(usual) or usual < edges[0] < 10
