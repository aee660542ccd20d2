"""Column types and layouts that must give the same model as a plain copy, or a clear error."""

import mmap
import pickle
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import boostcore as bc

STEP = np.repeat([0.5, 1.5, 2.5, 9.5], 25)
NEW_YEAR = datetime(2024, 1, 1)


def with_column(table, name, values):
    return table.set_column(table.column_names.index(name), name, values)


def as_polars(table, dtype):
    return pl.from_arrow(table).with_columns(pl.col("city").cast(dtype))


def recoded(text, dictionary, index_type="int32"):
    indices = pc.index_in(text, dictionary, skip_nulls=True).cast(index_type)
    return pa.DictionaryArray.from_arrays(indices.combine_chunks(), dictionary)


CITIES = ["東京", "Paris", "unused", "Oslo", "München"]


@pytest.mark.parametrize(
    "convert",
    [
        lambda city: city.cast(pa.large_string()),
        lambda city: city.cast(pa.string_view()),
        lambda city: city.dictionary_encode(),
        lambda city: city.dictionary_encode(null_encoding="encode"),
        lambda city: recoded(city, pa.array(CITIES), "uint8"),
        lambda city: recoded(city, pa.array(CITIES * 2), "int64"),
        lambda city: pa.chunked_array(
            [
                recoded(city[i : i + 120], pa.array(np.roll(CITIES, i // 120)))
                for i in range(0, 600, 120)
            ]
        ),
        lambda city: recoded(
            city, pa.concat_arrays([pa.array(np.arange(10**6)).cast("string"), pa.array(CITIES)])
        ),
    ],
)
def test_text_is_matched_by_value(convert, shop, assert_as_shop):
    table = with_column(shop, "city", convert(shop["city"]))
    assert_as_shop(lambda: table)


def test_frames_categories(shop, assert_as_shop):
    assert_as_shop(lambda: as_polars(shop, pl.Categorical))
    assert_as_shop(lambda: as_polars(shop, pl.Enum(CITIES)))
    assert_as_shop(lambda: shop.to_pandas().astype({"city": pd.CategoricalDtype(CITIES)}))
    assert_as_shop(lambda: shop.to_pandas().astype({"city": object}))
    assert_as_shop(lambda: shop.to_pandas().astype({"price": "Sparse[float]"}))


def test_a_row_scores_the_same_alone(shop, shop_model):
    alone = [shop_model.predict(row)[0] for row in shop[:60].to_pylist()]
    assert_array_equal(alone, shop_model.predict(shop)[:60])


def test_unicode_round_trips(quick_fit):
    table = {"größe 🙂": np.repeat(["München", "Mu\u0308nchen", "", "a\0'\"\n"], 25).tolist()}
    model = pickle.loads(pickle.dumps(quick_fit(table, STEP)))
    assert_allclose(model.predict(table), STEP, atol=0.1)
    assert model.predict({"größe 🙂": "München"}) == pytest.approx(0.5, abs=0.1)


def test_a_name_that_is_no_unicode(quick_fit):
    assert quick_fit({"gr\udcf6": STEP * 2}, STEP).trees()["feature"][0].as_py() == "gr?"


def test_number_categories_in_the_millions(quick_fit):
    codes = np.repeat([7_000_000, -3, 2**40, 12], 25)
    model = quick_fit({"code": codes}, STEP, categorical="code")
    assert_allclose(model.predict({"code": codes}), STEP, atol=0.1)
    assert_array_equal(model.predict({"code": codes * 1.0}), model.predict({"code": codes}))


@pytest.mark.parametrize(
    ("make", "data_type"),
    [
        (lambda i: Decimal(i) / 100, pa.decimal128(9, 2)),
        (lambda i: Decimal(i) / 100, pa.decimal256(50, 5)),
        (lambda i: date(1969, 12, 25) + timedelta(i), pa.date32()),
        (lambda i: date(2024, 1, 1) + timedelta(i), pa.date64()),
        (lambda i: NEW_YEAR + timedelta(milliseconds=i), pa.timestamp("ns", "Asia/Tokyo")),
        (lambda i: timedelta(seconds=i - 5), pa.duration("ms")),
        (lambda i: time(i), pa.time32("s")),
        (lambda i: i - 5, pa.int8()),
        (lambda i: 2**63 + 4096 * i, pa.uint64()),
        (lambda i: np.float16(i), pa.float16()),
    ],
)
def test_ordered_types(make, data_type, quick_fit):
    def table(values):
        return pa.table({"x": pa.array([i if i is None else make(i) for i in values], data_type)})

    model = quick_fit(table([1, 10, 20, None] * 25), np.tile([0.5, 1.5, 2.5, 9.5], 25))
    assert_allclose(model.predict(table([0, 9, 23, None])), [0.5, 1.5, 2.5, 9.5], atol=0.1)


@pytest.mark.parametrize("dtype", ["boolean", "Int64", "Float32", object])
def test_nullable_pandas_types(dtype, quick_fit):
    frame = pd.DataFrame({"x": pd.Series([False, True, None] * 30).astype(dtype)})
    target = np.tile([0.5, 1.5, 9.5], 30)
    assert_allclose(quick_fit(frame, target).predict(frame), target, atol=0.1)


@pytest.fixture(scope="module")
def hourly_model(quick_fit):
    hours = [NEW_YEAR + timedelta(hours=hour) for hour in range(4) for _ in range(25)]
    return quick_fit({"at": hours}, STEP)


@pytest.mark.parametrize(
    "two_o_clock",
    [
        *(
            pa.array([datetime(2024, 1, 1, 2, tzinfo=UTC)], pa.timestamp(unit, zone))
            for unit in ("s", "ms", "us", "ns")
            for zone in (None, "America/New_York")
        ),
        datetime(2024, 1, 1, 5, tzinfo=timezone(timedelta(hours=3))),
        pd.Timestamp("2024-01-01 11:00", tz="Asia/Tokyo"),
        np.datetime64("2024-01-01T02", "h"),
        np.array(["2024-01-01T02:00"], ">M8[m]"),
        "2024-01-01T02:00:00",
        "2024-01-01 02:00",
        "2024-01-01T02:00:00.000000001Z",
        "2023-12-31T21:00:00-05:00",
    ],
)
def test_an_instant_scores_the_same_in_any_form(two_o_clock, hourly_model):
    assert hourly_model.predict({"at": two_o_clock}) == pytest.approx(2.5, abs=0.1)


@pytest.mark.parametrize("value", [1704074400, 1.5, "01/02/2024", timedelta(1)])
def test_a_time_column_refuses_anything_else(value, hourly_model):
    with pytest.raises(bc.DataError, match="'at'"):
        hourly_model.predict({"at": value})


@pytest.mark.parametrize("value", [[1, 2], {"a": 1}, b"bytes", 1j, object()])
def test_unusable_columns_offer_ignore(value, shop, shop_model, quick_fit):
    frame = shop.to_pandas().assign(odd=[value] * len(shop))
    with pytest.raises(bc.DataError, match=r"ignore=\['odd'\]"):
        quick_fit(frame)
    assert_array_equal(quick_fit(frame, ignore="odd").predict(frame), shop_model.predict(shop))


def test_nested_columns_in_files_and_polars(shop, shop_model, tmp_path, quick_fit):
    table = shop.append_column("odd", pa.array([{"price": [1]}] * len(shop)))
    table = table.rename_columns({"stock": "odd.price"})
    pq.write_table(table, tmp_path / "t")
    for data in (tmp_path / "t", pl.from_arrow(table)):
        with pytest.raises(bc.DataError, match=r"ignore=\['odd'\]"):
            quick_fit(data)
        assert_array_equal(quick_fit(data, ignore="odd").predict(data), shop_model.predict(shop))


def test_constant_and_all_null_columns_are_never_split_on(shop, shop_model, quick_fit):
    table = shop
    for name, column in {
        "one": pa.repeat(1, 600),
        "word": pa.repeat("a", 600),
        "null": pa.nulls(600),
        "nan": pa.repeat(np.nan, 600),
        "no text": pa.nulls(600, pa.string()),
        "no dates": pa.nulls(600, pa.date32()),
        "no codes": pa.nulls(600, pa.dictionary(pa.int8(), pa.string())),
    }.items():
        table = table.append_column(name, column)
    model = quick_fit(table)
    assert_array_equal(model.predict(table), shop_model.predict(shop))
    assert_array_equal(model.predict(with_column(table, "nan", shop["city"])), model.predict(table))


def test_slices_and_empty_chunks(shop, assert_as_shop):
    shifted = pa.concat_tables([shop[:3], shop]).combine_chunks()[3:]
    assert_as_shop(lambda: shifted)
    assert_as_shop(lambda: pa.concat_tables([shop[:0], shifted[:13], shop[:0], shifted[13:]]))
    coded = with_column(shop, "city", shop["city"].dictionary_encode())
    assert_as_shop(lambda: pa.concat_tables([coded[:5], coded]).combine_chunks()[5:])


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        read_only,
        lambda array: array.astype(">f8"),
        lambda array: array.astype(">i2"),
        lambda array: array.astype(np.float16),
        lambda array: array.astype(np.longdouble),
        lambda array: array.astype(object),
        lambda array: array.tolist(),
        lambda array: np.repeat(array, 2, axis=1)[:, ::2],
        lambda array: array[::-1].copy()[::-1],
        lambda array: np.frombuffer(b"\0" + array.tobytes(), offset=1).reshape(array.shape),
    ],
)
def test_array_layouts(convert, quick_fit):
    array = np.random.default_rng(0).integers(-9, 300, (200, 3)).astype(float)
    target = array @ [0.1, 0.2, 0.3]
    plain = quick_fit(array, target, categorical=[2])
    assert_array_equal(plain.predict(convert(array)), plain.predict(array))
    converted = quick_fit(convert(array), target, categorical=[2])
    assert_array_equal(converted.predict(array), plain.predict(array))


@pytest.mark.parametrize("dtype", ["f8", ">f4", "i4", "?", "M8[D]"])
def test_masked_is_missing(dtype, quick_fit):
    values, mask = np.tile([0, 1, 1], 30).astype(dtype), np.tile([False, False, True], 30)
    masked, target = np.ma.array(values, mask=mask)[:, None], np.tile([0.5, 1.5, 9.5], 30)
    assert_allclose(quick_fit(masked, target).predict(masked), target, atol=0.1)


def test_columns_are_matched_by_name(shop, shop_model):
    shuffled = shop.select([3, 2, 1, 0]).append_column("extra", pa.array([[1]] * len(shop)))
    assert_array_equal(shop_model.predict(shuffled), shop_model.predict(shop))
    with pytest.raises(bc.DataError, match="no column 'stock'"):
        shop_model.predict(shop.drop_columns("stock"))
    with pytest.raises(bc.DataError, match="Letter case matters: it has 'STOCK'"):
        shop_model.predict(shop.rename_columns({"stock": "STOCK"}))


@pytest.mark.parametrize("width", [1, 3])
def test_a_bare_array_needs_the_exact_width(width, shop, quick_fit):
    model = quick_fit(shop, features=["price", "stock"])
    assert model.predict([[3.5, 2]]) == model.predict({"stock": 2, "price": 3.5})
    with pytest.raises(bc.DataError, match="needs 2"):
        model.predict(np.zeros((5, width)))


def test_a_column_that_changes_kind_is_an_error(shop, shop_model, quick_fit):
    with pytest.raises(bc.DataError, match=r"'city' held text .* now holds numbers"):
        shop_model.predict(with_column(shop, "city", shop["stock"]))
    with pytest.raises(bc.DataError, match=r"'stock' held numbers .* now holds text, such as 'Mü"):
        shop_model.predict(with_column(shop, "stock", shop["city"]))
    with pytest.raises(bc.DataError, match="codes"):
        quick_fit(shop, features=["price", "city"]).predict(np.zeros((2, 2)))


@pytest.mark.parametrize("name", ["price", "city", "day"])
@pytest.mark.parametrize(
    "data_type", [pa.null(), pa.int8(), pa.string(), pa.binary(), pa.list_(pa.int8())]
)
def test_an_all_null_column_of_any_type_is_missing(name, data_type, shop, shop_model):
    expected = shop_model.predict(with_column(shop, name, pa.nulls(600, shop[name].type)))
    blank = with_column(shop, name, pa.nulls(600, data_type))
    assert_array_equal(shop_model.predict(blank), expected)


def test_int_against_float(shop, assert_as_shop):
    assert_as_shop(lambda: with_column(shop, "stock", shop["stock"].cast("float32")))


def test_an_unseen_level_is_missing(quick_fit):
    model = quick_fit({"x": ["a"] * 25 + ["b"] * 50 + [None] * 25}, STEP)
    assert_allclose(model.predict({"x": ["new", None]}), 9.5, atol=0.1)


@pytest.mark.parametrize("values", [(0, 1), (1, 0), ("a", "b"), ("b", "a")])
def test_missing_follows_the_larger_child_where_training_had_none(values, quick_fit):
    model = quick_fit({"x": np.repeat(values, [80, 20])}, np.repeat([0.5, 9.5], [80, 20]))
    assert (
        model.predict({"x": None})
        == model.predict({"x": np.nan})
        == model.predict({"x": values[0]})
    )


def test_duplicate_names(shop, tmp_path, quick_fit):
    table = shop.rename_columns({"stock": "price"})
    pq.write_table(table, tmp_path / "t")
    frame = shop.to_pandas().set_axis(table.column_names, axis=1)
    for data in (table, table.to_reader(), frame, tmp_path / "t"):
        with pytest.raises(bc.DataError, match="named 'price'"):
            quick_fit(data)


@pytest.mark.parametrize("name", [None, "id"])
def test_a_pandas_index_is_no_feature(name, shop, tmp_path, assert_as_shop, quick_fit):
    frame = shop.to_pandas().set_axis(pd.Index(shop["sold"].to_numpy() * 2, name=name))
    frame.to_parquet(tmp_path / "t")
    assert_as_shop(lambda: frame)
    assert_as_shop(lambda: tmp_path / "t")
    assert_as_shop(lambda: pq.read_table(tmp_path / "t"))
    if name is None:
        assert_as_shop(lambda: pl.read_parquet(tmp_path / "t"))
    with pytest.raises(bc.DataError, match="different index"):
        quick_fit(frame, frame["sold"].sort_values(), ignore="sold")


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([f"{i},5" for i in range(100)], "0,5"),
        ([f"${i}.50" for i in range(100)], r"\$0.50"),
        ([f"{i}%" for i in range(100)], "0%"),
        ([*map(str, range(99)), "unknown"], "unknown"),
    ],
)
def test_numbers_as_text(values, shown, quick_fit):
    with pytest.raises(bc.DataError, match=rf"'{shown}'.*categorical=\['x'\]"):
        quick_fit({"x": values, "y": STEP + 1}, STEP)
    model = quick_fit({"x": values, "y": STEP + 1}, STEP, categorical="x")
    assert model.schema_["x"] == "category"


def test_digits_alone_are_ids(quick_fit):
    model = quick_fit({"zip": [f"{i // 5:05}" for i in range(100)]}, STEP)
    assert model.schema_ == {"zip": "category"}


def test_a_sorted_file_is_binned_and_held_out_evenly(tmp_path):
    x = np.arange(200_000) / 200_000
    pq.write_table(pa.table({"x": x, "label": x > 0.9}), tmp_path / "t", row_group_size=30_000)
    edges = bc.Dataset(tmp_path / "t", "label")._binning.bins[0]
    assert_allclose(edges, np.arange(1, 255) / 255, atol=0.002)
    model = bc.Booster(
        n_estimators=3, early_stopping_rounds=3, subsample=0.2, metric="auc", learning_rate=1
    ).fit(tmp_path / "t", "label")
    assert model.best_score_ > 0.999
    assert model.base_score_ == pytest.approx(np.log(1 / 9), abs=0.01)


def test_a_hundred_thousand_levels(quick_fit):
    codes = np.concatenate([np.arange(100_000), np.repeat([5, 6], 5000)])
    ids = pa.array(np.char.add("id", codes.astype(str)))
    model = quick_fit({"id": ids}, 0.5 + (codes == 5) - (codes == 6))
    scores = model.predict({"id": ["id5", "id6", "id7", "new"]})
    assert_allclose(scores, [1.5, -0.5, 0.5, 0.5], atol=0.05)
    assert len(pickle.dumps(model)) < 20_000


def test_levels_past_the_limit_share_the_missing_bin():
    codes = np.concatenate([np.repeat(np.arange(66_000), 10), [65_999]])
    data = bc.Dataset({"id": codes}, codes / 7, categorical="id")
    levels = data._binning.bins[0].to_pylist()
    assert levels == [*range(65_534), 65_999]
    assert_array_equal(data._matrix.bins(0) == 0, ~np.isin(codes, levels))


def test_no_rows(shop, shop_model, tmp_path, quick_fit):
    pq.write_table(shop[:0], tmp_path / "t")
    for make in (lambda: shop[:0], shop[:0].to_pandas, shop[:0].to_reader, lambda: tmp_path / "t"):
        with pytest.raises(bc.DataError, match="0 rows"):
            quick_fit(make())
        assert shop_model.predict(make()).shape == (0,)
        assert shop_model.predict_table(make(), "city").shape == (0, 2)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"a": [1], "b": [1, 2]}, "'a' has 1 values, but 'b' has 2"),
        ({"a": np.zeros((2, 2)), "sold": [1.5, 2]}, "'a' .* one dimension"),
        ({"a": iter([1]), "sold": 1.5}, "'a' .* unknown types"),
        ({"a": pd.Series([1, 2]), "sold": pd.Series([1.5, 2])[::-1]}, "different indexes"),
        (pd.Series({"a": 1}), "to_dict"),
        ([{"a": 1}], "from_pylist"),
        (np.zeros(4), "reshape"),
        (pd.DataFrame({"a": [1, 2], "sold": [1.5, 2]}).to_dict(), "'sold' .* not a dict"),
        ({"a": {1, 2}, "sold": [1.5, 2]}, "'a' .* not a set"),
        ([pd.Series({"a": 1})], "goes by position"),
        (list(pd.DataFrame({"a": [1]}).itertuples()), "goes by position"),
        ([np.zeros((2, 2)), np.zeros((2, 3))], "differ in shape"),
    ],
)
def test_things_that_are_not_tables(data, message, quick_fit):
    with pytest.raises(bc.DataError, match=message):
        quick_fit(data)


def test_files_whose_dictionaries_differ(shop, tmp_path, assert_as_shop):
    for number in range(3):
        part = shop[200 * number :][:200]
        city = recoded(part["city"], pa.array(np.roll(CITIES, number)))
        pq.write_table(with_column(part, "city", city), tmp_path / f"{number}.parquet")
    assert_as_shop(lambda: tmp_path)


@pytest.mark.parametrize("order", ["C", "F"])
def test_an_array_of_over_two_to_the_31_cells(order, quick_fit):
    rows, width = 25_000, 100_000
    # Only the pages of the two columns in use ever take memory.
    memory = mmap.mmap(-1, rows * width)
    array = np.ndarray((rows, width), np.uint8, memory, order=order)
    used, small = [0, width - 1], np.random.default_rng(0).integers(9, size=(rows, 2))
    array[:, used], target = small, small @ [0.5, 1.5]
    model = quick_fit(array, target, features=used)
    assert_array_equal(model.predict(array), quick_fit(small, target).predict(small))
