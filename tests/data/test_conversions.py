"""Values that a conversion between libraries or types could change without a word."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import boostcore as bc

STEP = np.repeat([0.5, 1.5, 2.5, 9.5], 25)
RANKS = np.repeat(np.arange(4), 25)
NOON = datetime(2024, 1, 1, 12)


def stacked(folder, *pieces):
    """The column of one file for each piece."""
    for number, piece in enumerate(pieces):
        table = pa.table({"x": piece, "f": np.zeros(len(piece))})
        with pa.ipc.new_file(folder / f"{number}.arrow", table.schema) as writer:
            writer.write_table(table)
    model = bc.Booster(n_estimators=1).fit({"f": RANKS}, STEP)
    return model.predict_table(folder, keep="x")["x"].to_pylist()


@pytest.mark.parametrize(
    ("dtype", "first", "step"),
    [(pl.Int128, -2, 1), (pl.UInt128, 2**63, 2**20), (pl.Int128, 2**100, 2**60)],
)
def test_polars_integers_of_128_bits_are_numbers(dtype, first, step, quick_fit):
    values = [first + step * rank for rank in RANKS.tolist()]
    frame = pl.DataFrame({"x": pl.Series(values, dtype=dtype), "__index_level_0__": RANKS})
    model, floats = quick_fit(frame, STEP), {"x": np.array(values, float)}
    assert model.schema_ == {"x": "number"}
    assert_array_equal(model.predict(frame), quick_fit(floats, STEP).predict(floats))
    assert_array_equal(model.predict({"x": values}), model.predict(frame))
    assert model.predict_table(frame, keep="x")["x"].to_pylist() == values


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        (pl.Series([2**127 - 1] * 100, dtype=pl.Int128), "cast to Float64"),
        (pl.Series([[1]] * 100, dtype=pl.List(pl.Int128)), "unknown types"),
        (pl.Series([object()] * 100, dtype=pl.Object), "Python objects"),
    ],
)
def test_a_polars_column_that_arrow_lacks_matters_only_if_used(odd, message, quick_fit):
    frame = pl.DataFrame({"x": RANKS, "odd": odd})
    model = quick_fit(frame, STEP, ignore="odd")
    assert_array_equal(model.predict(frame), model.predict({"x": RANKS}))
    with pytest.raises(bc.DataError, match=f"'odd'.*{message}.*ignore="):
        quick_fit(frame, STEP)
    with pytest.raises(bc.DataError, match="cannot be kept"):
        model.predict_table(frame, keep="odd")


def test_unsigned_integers_score_the_same_in_any_form(quick_fit):
    values = (RANKS.astype(np.uint64) << np.uint64(62)) + np.uint64(1)
    for categorical in (None, "x"):
        model = quick_fit({"x": values}, STEP, categorical=categorical)
        expected = model.predict({"x": values})
        assert model.predict({"x": int(values[-1])}) == expected[-1] != expected[0]
        assert_array_equal(model.predict({"x": pa.array(values).dictionary_encode()}), expected)


def test_long_decimal_ids_are_never_merged(quick_fit):
    ids = pa.array([Decimal(2**60 + rank) for rank in RANKS.tolist()])
    model = quick_fit({"x": ids.cast(pa.int64())}, STEP, categorical="x")
    for call in (
        lambda: model.predict({"x": ids}),
        lambda: quick_fit({"x": ids}, STEP, categorical="x"),
        lambda: quick_fit({"f": RANKS, "x": ids}, STEP, group="x"),
    ):
        with pytest.raises(bc.DataError, match=r"'x' .* too many digits"):
            call()


@pytest.mark.parametrize(
    ("usual", "odd"),
    [(NOON.date(), NOON), (NOON.date(), 5.5), (NOON, 0), (timedelta(1), 5), (time(1), 5)],
)
@pytest.mark.parametrize("wrap", [list, lambda values: pd.Series(values, dtype=object)])
def test_other_objects_among_times_are_an_error(usual, odd, wrap, quick_fit):
    with pytest.raises(bc.DataError, match=r"'x' .* mixed .* among"):
        quick_fit({"x": wrap([usual] * 99 + [odd])}, STEP)


def test_any_marker_among_dates_is_missing(quick_fit):
    model = quick_fit({"x": [date(2024, 1, 1 + rank) for rank in RANKS.tolist()]}, STEP)
    found = model.predict({"x": [date(2024, 1, 1), None, np.nan, pd.NaT, pd.NA]})
    assert_array_equal(found[1:], model.predict({"x": None}).repeat(4))


def test_intervals_are_levels_outside_a_series_too(quick_fit):
    bands = pd.cut(RANKS, 4)
    expected = quick_fit({"x": pd.Series(bands)}, STEP).predict({"x": pd.Series(bands)})
    assert_array_equal(quick_fit({"x": bands}, STEP).predict({"x": bands}), expected)


def test_a_list_of_masked_rows_keeps_its_masks(quick_fit):
    rows = np.ma.array(RANKS[:, None], mask=RANKS[:, None] == 3)
    model = quick_fit(RANKS[:, None], STEP)
    assert_array_equal(model.predict(list(rows)), model.predict(rows))


def test_a_dictionary_of_bytes_is_not_text(shop, shop_model):
    city = shop["city"].cast(pa.binary()).dictionary_encode()
    with pytest.raises(bc.DataError, match="'city' held text"):
        shop_model.predict(shop.set_column(2, "city", city))


def test_a_set_of_features_has_the_order_of_the_table(shop, quick_fit):
    names = shop.column_names[:-1]
    assert quick_fit(shop, features=set(names)).feature_names_ == names


@pytest.mark.parametrize(
    ("weight", "message"),
    [
        (pd.DataFrame({"w": STEP})[::-1], "different index"),
        (dict(enumerate(STEP)), "not a dict"),
        (np.array(2.0), "one value for each"),
    ],
)
def test_weights_that_may_not_line_up(weight, message, quick_fit):
    with pytest.raises(bc.DataError, match=message):
        quick_fit(pd.DataFrame({"x": RANKS}), STEP, weight=weight)


def test_the_stored_index_of_a_table_of_targets_is_no_target(quick_fit):
    targets = pa.Table.from_pandas(pd.DataFrame({"y": STEP}, np.arange(100) ** 2))
    assert quick_fit({"x": RANKS}, targets).predict({"x": RANKS}).shape == (100,)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([Decimal("16777217.5")]), pa.array([1.5], pa.float32())),
        (pa.array([Decimal("1.25")]), pa.array([2**62])),
        (pa.DictionaryArray.from_arrays([0], pa.array(["a"], pa.string_view())), pa.array(["b"])),
    ],
)
def test_files_of_different_types_keep_their_values(first, second, tmp_path):
    assert stacked(tmp_path, first, second) == first.to_pylist() + second.to_pylist()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([datetime(9999, 12, 31)]), pa.array([NOON], pa.timestamp("ns"))),
        (pa.array([2**63], pa.uint64()), pa.array([-1])),
    ],
)
def test_a_value_never_wraps_around_to_fit_another_file(first, second, tmp_path):
    with pytest.raises(bc.DataError, match="does not fit"):
        stacked(tmp_path, first, second)


def test_csv_text_prefers_the_level_with_its_own_spelling(tmp_path, quick_fit):
    model = quick_fit({"x": np.array([" a", "a", " b", "c"])[RANKS]}, STEP)
    (tmp_path / "rows.csv").write_text("x,other\na,1\nb,1\n")
    assert_array_equal(model.predict(tmp_path / "rows.csv"), model.predict({"x": ["a", " b"]}))


@pytest.mark.parametrize("text_type", [pa.string(), pa.large_string()])
@pytest.mark.parametrize("level_count", [1, 255, 256, 700])
def test_plain_text_scores_as_its_dictionary_does(text_type, level_count, quick_fit):
    numbers = np.arange(10 * level_count + 100) % level_count
    table = {"x": [f"level {number}" for number in numbers], "f": np.arange(len(numbers)) % 2}
    model = quick_fit(table, np.sin(numbers + 1) + table["f"])
    text = pa.array([None, "unseen", "", *table["x"]] * 2, text_type)
    for column in (text[3:], text[:0], pa.chunked_array([text[:0], text[1:11], text[5:]])):
        other = np.zeros(len(column))
        assert_array_equal(
            model.predict({"x": column, "f": other}),
            model.predict({"x": column.dictionary_encode(), "f": other}),
        )
