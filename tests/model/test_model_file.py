"""Saving and loading."""

import copy
import functools
import os
import pickle
import signal

import numpy as np
import pytest

import boostcore as bc
from boostcore.sklearn import AdaBoostClassifier, BoostClassifier, ForestClassifier
from tests.model.file_parts import NODE, put_together, take_apart
from tests.saved_models import store
from tests.tables import assert_same_model, fit, mixed, numeric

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


@pytest.mark.parametrize("adapter", [BoostClassifier, ForestClassifier, AdaBoostClassifier])
@pytest.mark.parametrize(
    "labels",
    [
        np.array(["é", "b", "A"]),
        np.array(["10", "9", "1.5"], object),
        np.array([7, -2, 3], np.int8),
        np.array([2**63, 1, 5], np.uint64),
        np.array([4, 0, 1], np.float32),
        np.array([True, False, True]),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_a_scikit_learn_classifier_saves_its_labels(adapter, labels, path):
    features, target = numeric("multiclass", rows=300)
    weights = {labels.tolist()[0]: 2}
    fitted = adapter(n_estimators=3, class_weight=weights).fit(features, labels[target])
    fitted.model_.save(path)
    loaded = bc.load(path)
    assert loaded.classes_.tolist() == fitted.classes_.tolist()
    assert loaded.predict_class(features).tolist() == fitted.predict(features).tolist()
    assert loaded.params_["class_weight"] == weights


def test_a_scikit_learn_classifier_saves_other_labels_as_text(path):
    features, target = numeric("multiclass", rows=300)
    waits = np.array([100, 9, 10], "m8[s]")[target]
    fitted = BoostClassifier(n_estimators=20).fit(features, waits, sample_weight=target != 1)
    fitted.model_.save(path)
    assert (fitted.predict(features) == waits)[target != 1].mean() > 0.9
    assert (bc.load(path).predict_class(features) == fitted.predict(features).astype(str)).all()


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


@pytest.mark.parametrize(
    ("name", "keys", "value", "cause"),
    [
        ("array", ["array_width"], 2**31, "array width"),
        ("array", ["array_width"], 3, "no column of the array"),
        ("binary", ["array_width"], 3, "no column of the array"),
        ("binary", ["classes"], ["(2,f8", [0, 1]], "class type"),
        ("binary", ["classes"], ["object", ["a", 1]], "bad classes"),
        ("binary", ["classes"], ["bool", [0, 5]], "suit their type"),
        ("binary", ["classes"], ["int64", [1, 1]], "repeated"),
        ("binary", ["classes"], ["object", ["a", "\ud800"]], "surrogates"),
        ("binary", ["params", "objective"], "huber", "two objectives"),
        ("binary", ["roles", "offset"], ["a", "b"], "roles"),
        ("text_classes", ["roles", "target"], ["y"], "roles"),
        ("multiclass", ["target_count"], 3, "number of targets"),
        ("quantile", ["params", "quantiles"], None, "quantiles"),
        ("squared_error", ["params", "quantiles"], [0.1, 0.9], "quantiles"),
        ("several_targets", ["roles", "target"], ["a"], "roles"),
        ("forest_binary", ["results", "oob_score"], [], "results"),
        ("forest_binary", ["results", "oob_score"], [2**62] * 9, "results"),
        ("forest_binary", ["has_offset"], True, "only a Booster"),
        ("adaboost_multiclass", ["params", "aggregate"], "median", "aggregate"),
        ("adaptive_sampling", ["progress", "sampler", "share"], 0, "progress"),
        ("adaptive_sampling", ["progress", "sampler", "more"], 1, "progress"),
        ("checkpoint", ["history", "rmse"], [], "history"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_header_at_odds_with_itself_is_refused(name, keys, value, cause, path):
    header, arrays = take_apart(store.model_path(name).read_bytes())
    functools.reduce(dict.get, keys[:-1], header)[keys[-1]] = value
    with pytest.raises(bc.ModelFileError, match=f"malformed: .*{cause}"):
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


@pytest.mark.parametrize("path", [None, 3, b"model", "a\0b", "~no-such-user/model"])
def test_what_cannot_name_a_file_is_our_error(path):
    model = bc.Booster(n_estimators=1).fit(np.arange(50.0)[:, None], np.arange(50) / 7)
    for call in (model.save, bc.load):
        with pytest.raises(bc.BoostcoreError, match="path"):
            call(path)
