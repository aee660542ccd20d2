"""A CSV file gives the clean table's model, or an error that names the cause."""

import gzip
import multiprocessing
import re
import sys
import tempfile
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import boostcore as bc
from boostcore._data.sources import csv_text, open_source
from boostcore._data.sources.csv_database import QueryError, private_database, quoted


@pytest.fixture(scope="module")
def clean(shop):
    rows = [shop.column_names, *(row.values() for row in shop.to_pylist())]
    return "".join(",".join("" if v is None else str(v) for v in row) + "\n" for row in rows)


@pytest.fixture
def save(tmp_path):
    def write(text, name="t.csv"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return write


def with_line(text, number, line):
    lines = text.split("\n")
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]])


SAME_TABLE = {
    "byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "mixed line ends": lambda text: text.replace("\n", "\r", 9).replace("\n", "\r\n", 9).strip(),
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "spaces": lambda text: text.replace(",", ", ").replace("Oslo", "Oslo\xa0"),
    "blank lines": lambda text: "\n" + with_line(text, 5, "\n  ") + "\n,,,,\n,,,,\n",
    "empty last column": lambda text: text.replace("\n", ",\n"),
    "unnamed index": lambda text: "," + text.strip().replace("\n", "\n7,"),
    "separate accents": lambda text: unicodedata.normalize("NFD", text),
    "NA": lambda text: text.replace("\n,", "\nNA,", 5).replace("\n,", "\n#N/A,"),
    "slashes, year first": lambda text: re.sub(r"(\d{4})-(\d\d)-", r"\1/\2/", text),
}


def test_a_clean_file(clean, save, assert_as_shop):
    assert_as_shop(lambda: save(clean))


@pytest.mark.parametrize("change", SAME_TABLE)
def test_other_spellings_of_the_same_table(change, clean, save, shop):
    source = open_source(save(SAME_TABLE[change](clean)))
    assert pa.table(source.read(list(source.types)), list(source.types)) == shop


REFUSED = {
    "title": (lambda text: "Sales\n\n" + text, "line 3 has more fields"),
    "padded title": (lambda text: "Sales,,,,\n" + text, "column 2 has values but no name"),
    "separator line": (lambda text: "sep=,\n" + text, "line 2 has more fields"),
    "short row": (lambda text: with_line(text, 9, "1,2"), "line 9 has fewer fields"),
    "cut short": (lambda text: text[:-12], "line 601 has fewer fields"),
    "long rows": (lambda text: text + "1,2,3,4,5,6\n" * 999, "line 602 has more fields"),
    "note": (lambda text: with_line(text, 3, "# checked"), "line 3 has fewer fields"),
    "open quote": (lambda text: with_line(text, 4, '1,2,"a,,3'), "line 4: .*unterminated quote"),
    "repeated name": (lambda text: text.replace("stock", "price"), "t.csv' is named 'price'"),
    "Windows-1252": (lambda text: text.encode("cp1252", "replace"), "not UTF-8"),
    "UTF-16": (lambda text: text.encode("utf-16"), "not UTF-8"),
    "empty": (lambda text: "", "it is empty"),
    "header alone": (lambda text: text.partition("\n")[0], "0 rows"),
    "stray word": (lambda text: text + "1,few,Oslo,,3\n", r"'few'.*categorical=\['stock'\]"),
    "decimal commas": (lambda text: text.replace(",", ";").replace(".", ","), r"such as '.*,\d+'"),
    "units": (lambda text: re.sub(r"\n([\d.]+)", r"\n\1 kg", text), r"'price' .* kg'"),
    "day first": (lambda text: re.sub(r"2024-(..)-(..)", r"\2/\1/2024", text), "'day' holds dates"),
    "short years": (lambda text: text.replace("2024-", "24-"), "'day' holds dates"),
    "month names": (lambda text: re.sub(r"2024-..-(..)", r"\1 May 2024", text), "holds dates"),
    "stray date": (lambda text: text + "1,2,Oslo,soon,3\n", "holds dates, but 'soon'"),
}


@pytest.mark.parametrize("change", REFUSED)
def test_doubtful_files_name_the_cause(change, clean, save, quick_fit):
    convert, message = REFUSED[change]
    with pytest.raises(bc.DataError, match=message):
        quick_fit(save(convert(clean)))


def test_a_row_of_totals(clean, shop, save, quick_fit):
    with pytest.raises(bc.DataError, match="row of totals"):
        quick_fit(save(f"{clean},{shop['stock'].to_numpy().sum()},Summe,,9\n"))


@pytest.mark.parametrize("name", ["x", "sold"])
def test_a_stray_word_among_few_numbers(name, save, quick_fit):
    header = "x,sold" if name == "x" else "sold,x"
    with pytest.raises(bc.DataError, match=f"'{name}' holds numbers, but also text such as 'tbd'"):
        quick_fit(
            save(f"{header}\n" + "0,1.5\n1,2.5\n" * 20 + "NA,1\n" * 20 * (name == "x") + "tbd,1")
        )


def test_points_that_may_mark_thousands(save):
    with pytest.raises(bc.DataError, match=r"'1\.234' could mark decimals or thousands"):
        open_source(save("a;b\n1.234;x\n870;y\n"))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["007", "12"], None),
        (["1" * 20, "2"], None),
        (["0x1F", "0x20"], None),
        (["yes", "no"], None),
        (["'s-Hertogenbosch", "Land's End'"], None),
        (["NA", "EU"], None),
        (["#1", "=2"], None),
        (["inf", "+1", "-Infinity", "NA"], [np.inf, 1, -np.inf, None]),
        (["TRUE", " false", "NA"], [True, False, None]),
        (['"a\n""b"", c"', '""'], ['a\n"b", c', None]),
        (["1"] * 30_000 + ["1.5"], [1] * 30_000 + [1.5]),
        ([""] * 30_000 + ["2"], [None] * 30_000 + [2]),
        (["1"] * 30_000 + ["01"], None),
        (["1"] * 3000 + ["0x1F"], None),
        (["1"] * 3000 + ["1" * 20], None),
        (["1"] * 3000 + [" 2\xa0", "NA "], [1] * 3000 + [2, None]),
        (["1.5"] * 3000 + ["few"], None),
        (["1.5"] * 3000 + ["NA", " 2\xa0"], [1.5] * 3000 + [None, 2]),
        (["1"] * 3000 + ["-0", "-7", "NA"], [1] * 3000 + [0, -7, None]),
        (["1"] * 3000 + ["x"], None),
        (["a"] * 99_000 + [" e\u0301 "], ["a"] * 99_000 + ["\xe9"]),
        (["2024-01-02"] * 3000 + ["2024-13-45"], None),
        (["true"] * 3000 + ["yes"], None),
        (
            ["2024-01-02"] * 3000 + ["2024-01-02 03:00:00"],
            [datetime(2024, 1, 2)] * 3000 + [datetime(2024, 1, 2, 3)],
        ),
        (
            ["2024-01-01 01:00:00"] * 3000 + ["2024-01-01T03:00:00+02:00"],
            [datetime(2024, 1, 1, 1, 0, 0, 0, UTC)] * 3001,
        ),
        (
            ["2024-01-01T03:00:00+02:00", "2024-01-01 01:00:00"],
            [datetime(2024, 1, 1, 1, 0, 0, 0, UTC)] * 2,
        ),
    ],
    ids=lambda cells: cells and str(cells[-1]),
)
def test_values(cells, values, save):
    source = open_source(save("x,y\n" + "".join(f"{cell},a\n" for cell in cells)))
    assert source.read(["x"])[0].to_pylist() == (values or cells)


def test_a_row_with_every_value_missing_is_still_a_row(save):
    assert open_source(save("a,b\n1,2\n,\n3,4\n")).read(["a"])[0].to_pylist() == [1, None, 3]


@pytest.mark.parametrize("size", [1, 7, 100])
def test_blocks_may_end_anywhere(size, clean, save, shop, monkeypatch):
    monkeypatch.setattr(csv_text, "BLOCK_CHARACTERS", size)
    source = open_source(save(SAME_TABLE["blank lines"](clean)))
    assert pa.table(source.read(list(source.types)), list(source.types)) == shop


def test_text_in_training_stays_text(save, quick_fit):
    table = {"zip": ["01234", "90210"] * 30, "kind": ["1", "2"] * 30}
    model = quick_fit(table, "kind")
    path = save("zip,kind\n90210,2\n")
    assert model.predict_class(path).tolist() == ["2"]
    assert model.evaluate(path)["log_loss"] < 0.1


def test_text_in_one_file_is_text_in_all(save):
    source = open_source([save("zip\n90210\n", "a.csv"), save("zip\n01234\n", "b.csv")])
    assert source.read(["zip"])[0].to_pylist() == ["90210", "01234"]


def test_levels_learned_with_spaces_match_a_csv_file(save, quick_fit):
    table = {"job": [" Clerk", "Mu\u0308ller "]}
    model = quick_fit({"job": table["job"] * 30}, np.tile([0.5, 9.5], 30))
    assert_array_equal(model.predict(save("job\n Clerk\nMu\u0308ller \n")), model.predict(table))


def test_a_stray_word_at_prediction_is_shown(clean, save, shop_model):
    with pytest.raises(bc.DataError, match=r"'stock' held numbers .* such as 'few'"):
        shop_model.predict(save(clean + "1,few,Oslo,,3\n"))


def test_a_header_alone_gives_no_predictions(save, shop_model):
    assert shop_model.predict_table(save("price,stock,city,day\n"), "city").shape == (0, 2)


def test_odd_paths_and_names_stay_text(save, tmp_path, monkeypatch):
    (tmp_path / "it's [x]").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "it's [x]"))
    names = ["a'); DROP TABLE t; --", 'b"\nc', "A", "a"]
    path = save('a\'); DROP TABLE t; --,"b""\nc",A,a\n1,2,3,4\n', "o'[1]*.CSV")
    source = open_source(path)
    assert list(source.types) == names
    assert [column[0].as_py() for column in source.read(names)] == [1, 2, 3, 4]
    assert not list((tmp_path / "it's [x]").iterdir())


def test_a_compressed_file_by_url(clean, save, shop, shop_model):
    path = save(gzip.compress(clean.encode()), "t.csv.gz")
    assert_array_equal(shop_model.predict(path.as_uri()), shop_model.predict(shop))
    with pytest.raises(bc.DataError, match=r"t\.csv\.gz"):
        shop_model.predict(save(path.read_bytes()[:-99], "t.csv.gz"))


def quoted_cell(cell):
    return f'"{cell}"' if "\n" in cell else cell


@pytest.mark.parametrize("cell", ["d" * 3_000_000, "a\n1.5,b" * 400_000], ids=["line", "lines"])
@pytest.mark.parametrize("position", [0, 500, 1000])
def test_rows_of_megabytes(cell, position, save):
    cells = ["c"] * 1000
    cells.insert(position, cell)
    source = open_source(save("x,y\n" + "".join(f"1.5,{quoted_cell(own)}\n" for own in cells)))
    assert source.read(["y"])[0].to_pylist() == cells


def test_cells_that_look_like_rows(save, monkeypatch):
    for name in ("SMALLEST_BUFFER", "BUFFER_PER_COLUMN", "BLOCK_CHARACTERS"):
        monkeypatch.setattr(csv_text, name, 1)
    cells = [cell for lines in range(1, 60) for cell in ["2.5,a\n" * lines + "3.5,b", *"c" * 40]]
    source = open_source(save("x,y\n" + "".join(f"1.5,{quoted_cell(own)}\n" for own in cells)))
    assert source.read(["y"])[0].to_pylist() == cells


def test_too_long_a_last_line_is_not_dropped(save):
    with pytest.raises(bc.DataError, match="a line of over 16 MiB"):
        open_source(save("x,y\n1,a\n2," + "b" * (1 << 25)))


def test_a_ragged_row_far_down_is_named(save):
    with pytest.raises(bc.DataError, match="line 2000002 has more fields"):
        open_source(save("a,b\n" + "1.5,x\n" * 2_000_000 + "1,2,3\n"))


def test_duckdb_is_confined_to_its_folder_each_time(save):
    path = save("a\n1\n")
    for _ in range(2):
        with private_database() as database:
            assert database.folder.stat().st_mode & 0o077 == 0
            for setting in ("autoinstall_known_extensions", "autoload_known_extensions"):
                assert database.run(f"SELECT current_setting('{setting}')") == [(False,)]
            with pytest.raises(QueryError, match="Permission"):
                database.run(f"FROM read_csv({quoted(path)})")


def test_a_database_is_used_again_unless_its_folder_is_taken(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with private_database() as first:
        first.run("SET threads = 3")
    with private_database() as second:
        assert second is first
        assert second.run("SELECT current_setting('threads')") == [(1,)]
    first.folder.mkdir()
    with private_database() as third:
        assert third.folder != first.folder
    assert list(tmp_path.iterdir()) == [first.folder]


def reads_back(save, number):
    source = open_source(save("a,b\n" + f"{number},0.12345678\n" * 100_000, f"{number}.csv"))
    return source.read(["a"])[0].to_pylist() == [number] * 100_000


def test_threads_read_their_own_files(save):
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(lambda number: reads_back(save, number), range(6)))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_reads_beside_its_parent(save):
    assert reads_back(save, 1)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(not reads_back(save, 2)), daemon=True
    )
    child.start()
    assert reads_back(save, 3)
    child.join(60)
    assert child.exitcode == 0


def test_without_duckdb_the_error_names_the_extra(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(bc.DataError, match=r"boostcore\[csv\]"):
        open_source(save("a\n1\n"))
