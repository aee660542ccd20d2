"""Files, folders, URLs, pyarrow Datasets and streams."""

import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import boostcore as bc


def write_ipc(table, path, new=pa.ipc.new_file):
    with new(str(path), table.schema) as writer:
        writer.write_table(table, max_chunksize=77)


WRITERS = {
    "parquet": lambda table, path: pq.write_table(
        table, path, row_group_size=77, write_page_checksum=True
    ),
    "ipc file": write_ipc,
    "ipc stream": lambda table, path: write_ipc(table, path, pa.ipc.new_stream),
}


@pytest.fixture
def folder(shop, tmp_path):
    for index in (2, 0, 1):
        part = shop.slice(200 * index, 200)
        pq.write_table(part.select(np.roll(part.column_names, index)), tmp_path / f"p{index}.pq")
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / ".p0.pq.crc").write_text("crc")
    (tmp_path / "_temporary").mkdir()
    (tmp_path / "_temporary" / "p9.pq").write_text("unfinished")
    return tmp_path


@pytest.mark.parametrize("kind", WRITERS)
def test_one_file_whatever_its_name(kind, shop, tmp_path, assert_as_shop):
    path = tmp_path / "a table [1]*"
    WRITERS[kind](shop, path)
    assert_as_shop(lambda: path)


@pytest.mark.parametrize(
    "name",
    [
        lambda folder: folder,
        lambda folder: f"{folder}/p?.pq",
        lambda folder: f"{folder}/**/*.pq",
        lambda folder: sorted(folder.glob("p*")),
        lambda folder: folder.as_uri(),
        lambda folder: folder.as_uri() + "/*.pq",
        lambda folder: [path.as_uri() for path in sorted(folder.glob("p*"))],
        lambda folder: ds.dataset(folder),
    ],
)
def test_several_files_are_read_in_sorted_order(name, folder, assert_as_shop):
    assert_as_shop(lambda: name(folder))


def test_a_list_keeps_its_order_and_takes_an_array_target(shop, folder, quick_fit):
    swapped = pa.concat_tables([shop[400:], shop[:200]])
    model = quick_fit(
        [folder / "p2.pq", folder / "p0.pq"], swapped["sold"], features=shop.column_names[:4]
    )
    assert_array_equal(model.predict(shop), quick_fit(swapped).predict(shop))


def test_a_folder_refuses_an_array_target(shop, folder, quick_fit):
    with pytest.raises(bc.ParameterError, match="must name a column"):
        quick_fit(folder, shop["sold"])


def test_one_shot_streams(shop, assert_as_shop):
    class Foreign:
        def __arrow_c_stream__(self, requested_schema=None):
            return shop.to_reader(7).__arrow_c_stream__()

    assert_as_shop(lambda: shop.to_reader(50))
    assert_as_shop(Foreign)


@pytest.mark.parametrize("kind", [*WRITERS, "stream", "dataset", "table"])
def test_many_batches(kind, shop, shop_model, tmp_path, small_batches):
    long = pa.concat_tables([shop] * 9).combine_chunks()
    WRITERS.get(kind, pq.write_table)(long, tmp_path / "long")

    def make():
        others = {"stream": long.to_reader(100), "dataset": ds.dataset(long), "table": long}
        return others.get(kind, tmp_path / "long")

    table = shop_model.predict_table(make(), keep=["city"])
    assert table["prediction"].num_chunks > 1
    assert table["city"].to_pylist() == long["city"].to_pylist()
    assert_array_equal(table["prediction"], np.tile(shop_model.predict(shop), 9))
    assert shop_model.evaluate(make()) == pytest.approx(shop_model.evaluate(shop))


def test_partition_keys_are_typed_columns(tmp_path, quick_fit):
    for day, shelf, town, sold in [
        ("2024-05-01", "2", "S%C3%A3o%2FPaulo", 1.5),
        ("2024-05-02", "10", "Oslo", 5.5),
        ("2024-05-03", "10", "__HIVE_DEFAULT_PARTITION__", 9.5),
    ]:
        part = tmp_path / f"dt={day}" / f"shelf={shelf}" / f"town={town}"
        part.mkdir(parents=True)
        pq.write_table(pa.table({"sold": [sold] * 30}), part / "0.parquet")
    model = quick_fit(tmp_path)
    assert model.schema_ == {"dt": "datetime", "shelf": "number", "town": "category"}
    table = model.predict_table(tmp_path, keep=["dt", "shelf", "town"])
    assert table["dt"].unique().to_pylist() == [date(2024, 5, day) for day in (1, 2, 3)]
    assert table["shelf"].unique().to_pylist() == [2, 10]
    assert table["town"].unique().to_pylist() == ["São/Paulo", "Oslo", None]
    assert_array_equal(model.predict(tmp_path / "dt=2024-05-02"), table["prediction"][30:60])
    by_day = quick_fit(tmp_path, features=["dt"])
    assert by_day.predict({"dt": date(2024, 6, 1)}) == pytest.approx(9.5, abs=0.1)


@pytest.mark.parametrize(
    ("keys", "read"),
    [
        (["007", "7"], None),
        (["0x1F", "12"], None),
        (["1" * 25, "2"], None),
        (["07", "12"], [7, 12]),
    ],
)
def test_a_partition_key_that_is_an_id_stays_text(keys, read, tmp_path, quick_fit):
    for sold, key in enumerate(keys):
        (tmp_path / f"key={key}").mkdir()
        pq.write_table(pa.table({"sold": [sold + 0.5] * 30}), tmp_path / f"key={key}" / "0.parquet")
    table = quick_fit(tmp_path).predict_table(tmp_path, keep="key")
    assert table["key"].unique().to_pylist() == (read or keys)


def test_files_may_differ_in_compatible_types(shop, tmp_path, quick_fit):
    first, second = shop[:300], shop[300:]
    blank = second.set_column(0, "price", pa.nulls(300, pa.float64()))
    second = second.set_column(0, "price", pa.nulls(300, pa.string()))
    second = second.set_column(1, "stock", second["stock"].cast(pa.float32()))
    second = second.set_column(2, "city", second["city"].dictionary_encode())
    pq.write_table(first, tmp_path / "a")
    pq.write_table(second, tmp_path / "b")
    whole = pa.concat_tables([first, blank])
    table = quick_fit(tmp_path).predict_table(tmp_path, keep=["city", "stock"])
    assert_array_equal(table["prediction"], quick_fit(whole).predict(whole))


def test_files_that_disagree_are_named(shop, tmp_path, quick_fit):
    pq.write_table(shop, tmp_path / "a")
    pq.write_table(shop.set_column(1, "stock", shop["city"]), tmp_path / "b")
    with pytest.raises(bc.DataError, match=r"'stock' is int64 in .*/a' and string in .*/b'"):
        quick_fit(tmp_path)
    with pytest.raises(bc.DataError, match=r"'stock' is int64 .* cannot be kept"):
        quick_fit(tmp_path, ignore="stock").predict_table(tmp_path, keep="stock")
    pq.write_table(shop.drop_columns("stock"), tmp_path / "b")
    with pytest.raises(bc.DataError, match=r"/b' has no column 'stock'"):
        quick_fit(tmp_path)


def test_only_the_needed_columns_are_read(shop, shop_model, tmp_path, quick_fit):
    path = tmp_path / "t.parquet"
    WRITERS["parquet"](shop.append_column("spare", shop["price"]), path)
    start = pq.read_metadata(path).row_group(0).column(5).dictionary_page_offset
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 64)
    assert_array_equal(quick_fit(path, ignore="spare").predict(path), shop_model.predict(shop))
    with pytest.raises(bc.DataError, match=r"t\.parquet"):
        quick_fit(path)


@pytest.mark.parametrize("kind", WRITERS)
def test_truncated_files_are_named(kind, shop, shop_model, folder, quick_fit):
    path = folder / "p3.bad"
    WRITERS[kind](shop, path)
    content = path.read_bytes()
    for size in (0, 3, 100, len(content) // 2, len(content) - 8, len(content) - 1):
        path.write_bytes(content[:size])
        for call in (quick_fit, shop_model.predict):
            with pytest.raises(bc.DataError, match=r"p3\.bad"):
                call(folder)


@pytest.mark.parametrize("kind", WRITERS)
def test_damaged_bytes_give_our_error_or_a_model(kind, shop, shop_model, tmp_path):
    path, rng = tmp_path / "damaged", np.random.default_rng(0)
    WRITERS[kind](shop[:100], path)
    content = np.fromfile(path, np.uint8)
    errors = 0
    for place in rng.integers(len(content), size=60):
        np.where(np.arange(len(content)) == place, ~content, content).tofile(path)
        try:
            shop_model.predict(path)
            bc.Dataset(path, "sold")
        except bc.DataError:
            errors += 1
    assert errors


def test_paths_with_no_data(tmp_path, quick_fit):
    (tmp_path / "empty").mkdir()
    (tmp_path / "delta" / "_delta_log").mkdir(parents=True)
    (tmp_path / "book.xlsx").write_bytes(b"PK\3\4")
    for name, message in [
        ("absent.parquet", "absent.parquet.*No such file"),
        ("empty", "no data files"),
        ("*.parquet", "no data files"),
        ("delta", "Delta table"),
        ("book.xlsx", "book.xlsx.*not Parquet"),
    ]:
        with pytest.raises(bc.DataError, match=message):
            quick_fit(tmp_path / name)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (np.broadcast_to(0.0, (2**32, 1)), "4,294,967,296 rows"),
        (np.broadcast_to(0.0, (1, 2**30)), "1,073,741,824 columns"),
        (sparse.coo_array((2**32, 1)), "4,294,967,296 rows"),
        (sparse.coo_array((1, 2**40)), "columns, over the limit"),
    ],
    ids=range(4),
)
def test_limits_are_refused_before_any_work(table, message, quick_fit):
    with pytest.raises(bc.DataError, match=message):
        quick_fit(table, np.broadcast_to(0.5, table.shape[:1]))


def test_too_many_classes():
    rows = np.arange(10_001)
    with pytest.raises(bc.DataError, match="limit of 10,000"):
        bc.Booster(objective="multiclass").fit(-rows[:, None], rows)


def test_frames_and_dicts(shop, assert_as_shop):
    assert_as_shop(shop.to_pandas)
    assert_as_shop(lambda: shop.to_pandas(types_mapper=pd.ArrowDtype))
    assert_as_shop(lambda: shop.to_pandas(date_as_object=False).convert_dtypes())
    assert_as_shop(lambda: pl.from_arrow(shop))
    assert_as_shop(shop.to_pydict)
    assert_as_shop(lambda: shop.to_batches()[0])


def test_a_lazy_frame_is_refused(shop, shop_model):
    with pytest.raises(bc.DataError, match="collect"):
        shop_model.predict(pl.from_arrow(shop).lazy())


def test_large_chunks_are_scored_in_place(shop, shop_model):
    long = pa.concat_tables([shop] * 30).combine_chunks()
    chunked = pa.concat_tables([long, shop, long, shop])
    assert_array_equal(shop_model.predict(chunked), np.tile(shop_model.predict(shop), 62))


def test_progress_is_shown_for_files_only(shop, folder, capsys):
    model = bc.Booster(n_estimators=2, verbose=False).fit(folder, "sold")
    model.predict(folder)
    model.verbose = True
    model.predict(shop)
    assert not capsys.readouterr().err
    model.predict(folder)
    assert "600/600" in capsys.readouterr().err


def test_heavy_libraries_stay_unloaded(shop, tmp_path):
    (tmp_path / "kind=a").mkdir()
    table = shop.append_column("big", pa.array(np.where(shop["sold"].to_numpy() > 5, "y", "n")))
    pq.write_table(table, tmp_path / "kind=a" / "t.parquet", row_group_size=100)
    program = """if True:
        import sys, boostcore as bc, numpy as np
        heavy = {"pandas", "polars", "scipy", "sklearn", "matplotlib", "duckdb"}
        assert not heavy & set(sys.modules), "on import"
        array = np.arange(200.0).reshape(100, 2)
        bc.Booster(n_estimators=2).fit(array, array[:, 0] / 3).predict(array)
        for target in ("sold", "big"):
            bc.Booster().fit(sys.argv[1], target).predict(sys.argv[1])
        assert not heavy & set(sys.modules), heavy & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)
