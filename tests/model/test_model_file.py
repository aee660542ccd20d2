"""Saving and loading. Files are taken apart here as docs/model-format.md describes them."""

import copy
import hashlib
import json
import os
import pickle
import signal
import struct

import numpy as np
import pyarrow as pa
import pytest

import boostcore as bc
from tests.tables import assert_same_model, fit, mixed, numeric

NODE = np.dtype("<i4, <i4, <i4, <u2, u1, u1, <i8, <f8, <f8, <f8")
NODE.names = (
    "table",
    "left",
    "levels",
    "last",
    "missing",
    "zero",
    "rows",
    "hessian",
    "gain",
    "value",
)
TABLE, TARGET = mixed("multiclass", rows=600)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.bcm"


@pytest.fixture(scope="module")
def model():
    table = TABLE.select(["plain 0", "3 levels", "gaps"]).append_column("y", [TARGET])
    settings = {"n_estimators": 2, "num_leaves": 6, "class_weight": {1: 2}}
    return fit(table, "y", objective="multiclass", fit_with={"valid": table}, **settings)


@pytest.fixture
def content(model, path):
    model.save(path)
    return path.read_bytes()


def take_apart(content):
    magic, version, length = struct.unpack_from("<8sIQ", content)
    header, offset, arrays = json.loads(content[20 : 20 + length]), 20 + length, []
    for dtype, count in zip(["<i8", NODE, "<u2", "<u2", "<f8"], header["lengths"], strict=True):
        size, planes = count * np.dtype(dtype).itemsize, b""
        if count:
            (stored,) = struct.unpack_from("<I", content, offset)
            planes, offset = content[offset + 4 : offset + 4 + stored], offset + 4 + stored
            planes = planes if stored == size else pa.decompress(planes, size, "zstd")
        by_byte = np.frombuffer(planes, np.uint8).reshape(np.dtype(dtype).itemsize, count)
        arrays.append(np.frombuffer(by_byte.T.tobytes(), dtype).copy())
    assert (magic, version) == (b"\x89BCM\r\n\x1a\n", 1)
    assert content[offset:] == hashlib.sha256(content[:offset]).digest()
    return header, arrays


def put_together(header, arrays, version=1):
    text = json.dumps(header).encode()
    body = struct.pack("<8sIQ", b"\x89BCM\r\n\x1a\n", version, len(text)) + text
    for array in filter(len, arrays):
        body += (
            struct.pack("<I", array.nbytes)
            + array.view(np.uint8).reshape(len(array), -1).T.tobytes()
        )
    return body + hashlib.sha256(body).digest()


def load_bytes(content, path):
    path.write_bytes(content)
    return bc.load(path)


def use_fully(model):
    predictions = model.predict_proba(TABLE)
    model.predict_class(TABLE), model.predict_leaf(TABLE), model.trees(), model.schema_
    model.feature_importance(), model.evaluate(TABLE, TARGET), pickle.dumps(model)
    return predictions


def test_a_saved_pickled_or_copied_model_is_the_same(objective, path):
    table, target = mixed(objective)
    model = fit(table, target, objective=objective, early_stopping_rounds=3)
    model.save(str(path))
    for other in (bc.load(path), pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert_same_model(other, model, table)
        np.testing.assert_array_equal(other.classes_, model.classes_)
        for name in ("feature_names_", "schema_", "history_", "params_", "best_score_"):
            assert getattr(other, name) == getattr(model, name)


def test_an_unfitted_model_pickles():
    assert pickle.loads(pickle.dumps(bc.Booster(num_leaves=5))).num_leaves == 5


def test_a_function_is_left_out_of_the_file(path):
    data = numeric()
    fit(*data, metric=[lambda *_: 0.5, "mae"], fit_with={"valid": data}).save(path)
    assert list(bc.load(path).history_) == ["<lambda>", "mae"]
    assert list(bc.load(path).evaluate(*data)) == ["mae"]


def test_a_pickle_keeps_a_metric_function():
    data = numeric()
    model = fit(*data, metric=largest_error)
    assert pickle.loads(pickle.dumps(model)).evaluate(*data) == model.evaluate(*data)


def largest_error(y, prediction, weight):
    return np.abs(y - prediction).max()


def test_the_file_is_as_documented(model, content, path):
    header, (sizes, nodes, *_) = parts = take_apart(content)
    assert header["features"][:2] == [["plain 0", "number", False], ["3 levels", "text", True]]
    levels = ["level 0", "level 1", "level 2"]
    assert [1, "text", levels, False, "plain", "", None] in header["tables"]
    assert header["params"]["class_weight"] == {"pairs": [[1, 2.0]]}
    assert sizes.tolist() == [11] * 6
    assert nodes["value"].tolist() == model.trees()["value"].to_pylist()
    assert_same_model(load_bytes(put_together(*parts), path), model, TABLE)


def test_any_cut_or_changed_byte_is_refused(content, path):
    for position in [*range(40), *range(40, len(content), 53), len(content) - 1]:
        changed = bytearray(content)
        changed[position] ^= 1
        for damaged in (content[:position], changed, content + content[: position + 1]):
            with pytest.raises(bc.ModelFileError, match=r"model\.bcm"):
                load_bytes(damaged, path)


def test_a_file_that_is_no_model_or_too_new_says_so(model, content, path):
    with pytest.raises(bc.ModelFileError, match="not a boostcore model"):
        load_bytes(pickle.dumps(model), path)
    with pytest.raises(bc.ModelFileError, match=r"version 2.*Upgrade"):
        load_bytes(put_together(*take_apart(content), version=2), path)
    for unreadable in (path.with_name("absent"), path.parent):
        with pytest.raises(bc.ModelFileError, match="Cannot read"):
            bc.load(unreadable)


def edits_of(value):
    """Copies of a JSON value, each with one part replaced or removed."""
    yield from (None, -1, 1.5, 10**30, "text", [], {}, [[1]], True)
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            shorter = copy.copy(value)
            del shorter[key]
            yield shorter
            for edit in edits_of(value[key]):
                edited = copy.copy(value)
                edited[key] = edit
                yield edited


def assert_refused_or_usable(content, path):
    try:
        model = load_bytes(content, path)
    except bc.ModelFileError:
        return
    try:
        np.testing.assert_allclose(use_fully(model).sum(axis=1), 1)
    except (bc.DataError, bc.ParameterError) as error:
        # An edited name, type or label is a sound model of some other table.
        assert any(word in str(error).lower() for word in ("column", "class", "offset")), error


def test_an_edited_header_with_a_right_checksum_is_refused_or_usable(content, path):
    header, arrays = take_apart(content)
    for edited in edits_of(header):
        assert_refused_or_usable(put_together(edited, arrays), path)


@pytest.mark.parametrize("field", ["table", "left", "levels", "last", "missing", "value", "gain"])
def test_an_edited_node_with_a_right_checksum_is_refused_or_usable(content, path, field):
    whole = [-(2**31), -2, -1, 0, 1, 2, 3, 9, 11, 2**31 - 1]
    for position in range(11):
        for value in whole if NODE[field].kind != "f" else [np.nan, np.inf, -np.inf]:
            header, arrays = take_apart(content)
            arrays[1][field][position] = np.array(value).astype(NODE[field])
            assert_refused_or_usable(put_together(header, arrays), path)


@pytest.mark.parametrize(
    ("array", "value"), [(0, 0), (0, -1), (0, 2**40), (2, 0), (2, 4), (2, 65535)]
)
def test_wrong_tree_sizes_and_unknown_levels_are_refused(content, path, array, value):
    header, arrays = take_apart(content)
    arrays[array][0] = value
    with pytest.raises(bc.ModelFileError, match="malformed"):
        load_bytes(put_together(header, arrays), path)


def test_a_full_disk_leaves_the_earlier_file_and_nothing_else(content, path, run_python):
    code = """
        import resource, sys
        import boostcore as bc

        model = bc.load(sys.argv[1])
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        try:
            model.save(sys.argv[1])
        except bc.ModelFileError as error:
            print(error)
    """
    assert run_python(code, path).startswith("Cannot write")
    assert path.read_bytes() == content
    assert list(path.parent.iterdir()) == [path]


def test_a_kill_during_save_leaves_the_earlier_file(content, path, run_python):
    code = """
        import os, signal, sys
        from tests.tables import fit, numeric

        if not os.fork():
            os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
            fit(*numeric()).save(sys.argv[1])
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert int(run_python(code, path)) == -signal.SIGKILL
    assert path.read_bytes() == content


def test_saving_keeps_a_link_and_the_permissions(content, path):
    link = path.with_name("latest")
    link.symlink_to(path)
    path.chmod(0o640)
    fit(*numeric()).save(link)
    assert link.is_symlink()
    assert (bc.load(path).classes_, path.stat().st_mode & 0o777) == (None, 0o640)


def test_saving_where_no_file_can_be_is_an_error(model, path):
    os.mkfifo(path)
    for place in (path, path.parent, path.parent / "absent" / "model"):
        with pytest.raises(bc.ModelFileError, match="Cannot write"):
            model.save(place)
