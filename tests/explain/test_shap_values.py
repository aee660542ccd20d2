"""SHAP values against their definition, and what must hold at any size."""

import itertools
import pickle
import sys
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import boostcore as bc
from boostcore import _core
from boostcore._model.trees import Table, Trees
from tests.reference import shapley
from tests.tables import LOSSES, category, fit, for_loss, mixed, numeric, sparse, target_from

equal, close = np.testing.assert_array_equal, np.testing.assert_allclose


def few_columns(objective, rows=7000):
    rng = np.random.default_rng(0)
    features, signal = numeric(rows=rows, columns=3)
    columns = {f"number {index}": features[:, index] for index in range(3)}
    columns["number 1"][rng.random(rows) < 0.2] = np.nan
    for levels in (6, 260):
        columns[f"{levels} levels"], effect = category(rng, rows, levels)
        signal += 2 * effect
    columns["6 levels"][rng.random(rows) < 0.1] = None
    return columns, target_from(signal, objective)


def assert_as_defined(model, columns, weight="rows", divisor=1):
    columns = {name: column[:70] for name, column in columns.items()}
    found, names = model.shap_values(pa.table(columns)), list(columns)
    values, bases = np.atleast_3d(found.values), found.base_values.reshape(70, -1)
    nodes = model.trees().to_pylist()
    trees = [list(own) for _, own in itertools.groupby(nodes, lambda node: node["tree"])]
    for output, start in enumerate(model.base_score_):

        def leaf_value(node, output=output):
            if "shares" not in node:
                return node["value"] * (node["output"] == output)
            shares = dict(zip(node["classes"], node["shares"], strict=True))
            return shares.get(model.classes_[output], 0)

        each = [shapley.tree_worth(tree, columns, weight, leaf_value) for tree in trees]

        def worth(known, each=each):
            return sum(own(known) for own in each) / divisor

        close(values[:, :, output], shapley.by_definition(worth, names).T, atol=1e-12)
        close(bases[:, output], start + worth(()), atol=1e-12)
    assert found.feature_names == names


def assert_adds_up(model, data, **options):
    found = model.shap_values(data, **options)
    total = found.values.sum(axis=1) + found.base_values
    close(total, model.predict_raw(data, **options), rtol=1e-11, atol=1e-11)
    return found


def with_trees(model, trees):
    model._model = replace(model._fitted, trees=trees)
    return model


def chain(depth, features, rows=200):
    """A model of one tree in which only left branches split, and rows that go a long way down."""
    rng = np.random.default_rng(0)
    data = np.where(rng.random((rows, features)) < 1 / features, 1.0, -1.0)
    nodes = np.zeros(2 * depth + 1, _core.NODE)
    nodes["table"], nodes["value"] = -1, rng.standard_normal(len(nodes))
    nodes["left"][2::2] = np.arange(1, depth + 1)
    nodes["rows"][2::2], nodes["rows"][1::2] = 1, np.arange(depth, 0, -1)
    splits = np.append(0, np.arange(1, 2 * depth - 1, 2))
    nodes["table"][splits], nodes["last_left"][splits] = np.arange(depth) % features, 1
    nodes["left"][splits] = np.arange(1, 2 * depth, 2)
    tables = [Table(feature, np.zeros(1)) for feature in range(features)]
    trees = Trees(tables, np.array([len(nodes)]), nodes, np.empty(0, np.uint16))
    return with_trees(fit(rng.random(data.shape), rng.random(rows), n_estimators=1), trees), data


def test_a_booster_has_the_values_of_the_definition(objective):
    columns, target = few_columns(objective)
    model = fit(pa.table(columns), target, objective=objective, n_estimators=3, num_leaves=24)
    assert "260 levels" in model.trees()["feature"].to_pylist()
    assert_as_defined(model, columns)


@pytest.mark.parametrize("voting", ["soft", "hard"])
def test_a_forest_weighs_branches_by_the_weight_drawn(objective, voting):
    columns, target = few_columns(objective)
    voting = "soft" if objective == "squared_error" else voting
    model = bc.Forest(objective=objective, n_estimators=3, max_depth=5, voting=voting)
    model.fit(pa.table(columns), target, weight=np.random.default_rng(1).exponential(size=7000))
    assert_as_defined(model, columns, "cover", 3)


def test_adaboost_has_the_values_of_the_definition(objective):
    columns, target = few_columns(objective)
    mean = {"aggregate": "mean"} if objective == "squared_error" else {}
    model = bc.AdaBoost(objective=objective, n_estimators=4, max_depth=3, **mean)
    model.fit(pa.table(columns), target)
    assert_as_defined(model, columns, divisor=model.alphas_.sum() if mean else 1)
    assert_adds_up(model, pa.table(columns), n_estimators=2)


def test_a_weighted_median_is_refused():
    features, target = numeric()
    with pytest.raises(bc.ParameterError, match=r"weighted median.*aggregate='mean'"):
        bc.AdaBoost(n_estimators=3).fit(features, target).shap_values(features)


def test_a_feature_with_several_tables_is_one_player():
    columns, target = few_columns("squared_error")
    model = fit(pa.table(columns), target, n_estimators=2)
    trees, before = model._fitted.trees, model.shap_values(pa.table(columns))
    nodes = trees.nodes.copy()
    nodes["table"][trees.splits[::2]] += len(trees.tables)
    with_trees(model, replace(trees, tables=[*trees.tables] * 2, nodes=nodes))
    equal(model.shap_values(pa.table(columns)).values, before.values)


@pytest.mark.parametrize("share", [0.3, 1])
def test_nodes_that_no_row_reached(share):
    columns, target = few_columns("squared_error")
    model = fit(pa.table(columns), target, n_estimators=3)
    nodes = model._fitted.trees.nodes.copy()
    nodes["rows"][np.random.default_rng(0).random(len(nodes)) < share] = 0
    assert_as_defined(with_trees(model, replace(model._fitted.trees, nodes=nodes)), columns)


@pytest.mark.parametrize("loss", LOSSES)
def test_values_add_up_for_every_loss(loss):
    features, signal = numeric()
    target, settings = for_loss(loss, signal)
    assert_adds_up(fit(features, target, **settings), features)


def test_several_outputs_are_named():
    features, signal = numeric()
    model = fit(features, signal, objective="quantile", quantiles=[0.1, 0.5, 0.9])
    found = assert_adds_up(model, features)
    assert found.values.shape == (1000, 5, 3) and found.output_names == [0.1, 0.5, 0.9]
    both = np.column_stack([signal, -signal])
    assert assert_adds_up(fit(features, both), features).base_values.shape == (1000, 2)
    assert fit(features, signal).shap_values(features).output_names is None


def test_offsets_go_into_the_base_values_and_rounds_can_be_limited():
    features, target = numeric()
    offsets = np.linspace(-1, 1, 1000)
    model = fit(features, target, fit_with={"offset": offsets})
    with pytest.raises(bc.DataError, match="offset"):
        model.shap_values(features)
    found = assert_adds_up(model, features, offset=offsets, n_estimators=3)
    plain = assert_adds_up(model, features, offset=0, n_estimators=3)
    equal(found.values, plain.values)
    close(found.base_values - plain.base_values, offsets, atol=1e-14)
    assert not assert_adds_up(model, features, offset=0, n_estimators=0).values.any()
    with pytest.raises(bc.ParameterError, match="n_estimators"):
        model.shap_values(features, offset=0, n_estimators=9)


def test_models_without_splits_and_tables_without_rows():
    features, target = numeric()
    with pytest.warns(UserWarning, match="constant"):
        constant = fit(features, target, min_split_gain=1e9)
    assert not assert_adds_up(constant, features).values.any()
    found = fit(features, target).shap_values(features[:0])
    assert (found.values.shape, found.base_values.shape) == ((0, 5), (0,))


def test_the_bits_are_the_same_however_they_are_computed(objective, use_instruction_set):
    table, target = mixed(objective)
    rows = table[:333]
    for kind, rounds in ((bc.Booster, 20), (bc.Forest, 3)):
        model = kind(objective=objective, n_estimators=rounds, n_jobs=1).fit(table, target)
        expected = assert_adds_up(model, rows)
        for isa, threads in zip(bc.build_info()["supported_isas"], (3, 2, 5), strict=False):
            use_instruction_set(isa)
            model.n_jobs = threads
            found = model.shap_values(rows)
            assert found.values.tobytes() == expected.values.tobytes()
            equal(found.base_values, expected.base_values)
            equal(model.shap_values(rows.to_pylist()[77]).values, expected.values[77:78])


def test_files_streams_and_sparse_tables(tmp_path, monkeypatch):
    table, target = mixed(rows=9000)
    model = fit(table, target, n_jobs=1)
    expected = assert_adds_up(model, table).values
    for part in range(3):
        pq.write_table(table[3000 * part : 3000 * (part + 1)], tmp_path / f"{part}.parquet")
    monkeypatch.setattr("boostcore._data.sources.base.BATCH_CELLS", 1)
    equal(model.shap_values(tmp_path).values, expected)
    equal(model.shap_values(table.to_reader(1000)).values, expected)
    matrix, target = sparse()
    model = fit(matrix, target)
    equal(assert_adds_up(model, matrix).values, model.shap_values(matrix.toarray()).values)


@pytest.mark.parametrize(("depth", "features"), [(30_000, 7), (600, 600)])
def test_very_deep_trees(depth, features):
    model, data = chain(depth, features, rows=100)
    equal(assert_adds_up(model, data).values[70:71], model.shap_values(data[70:71]).values)


def test_the_values_of_a_long_path_are_exact():
    """Only the deepest leaf has a value and each split halves the rows, so all features tie."""
    model, data = chain(400, 400)
    nodes = model._fitted.trees.nodes.copy()
    nodes["rows"], nodes["value"] = 1, np.arange(len(nodes)) == len(nodes) - 2
    with_trees(model, replace(model._fitted.trees, nodes=nodes))
    close(model.shap_values(-np.ones_like(data[:1])).values, 1 / 400, rtol=1e-12)


def test_a_signal_is_handled_inside_the_core(run_python):
    code = """
        import signal
        from boostcore import _core
        from boostcore._model.trees import join_trees
        from tests.explain.test_shap_values import chain, with_trees

        model, data = chain(500, 500, rows=1000)
        with_trees(model, join_trees(*[model._fitted.trees] * 30))
        calls, core = [], _core.shap_values

        # One pending signal is handled when the core returns; several in turn, only inside it.
        def ring_again(*_):
            calls.append(1)
            if len(calls) == 3:
                raise KeyboardInterrupt
            signal.setitimer(signal.ITIMER_REAL, 1e-3)

        def ring_inside(*arguments):
            ring_again()
            core(*arguments)
            print("finished")

        signal.signal(signal.SIGALRM, ring_again)
        _core.shap_values = ring_inside
        try:
            model.shap_values(data)
        except KeyboardInterrupt:
            print("stopped")
    """
    assert run_python(code) == "stopped"


@pytest.mark.skipif(sys.platform != "linux", reason="needs an enforced limit on address space")
def test_running_out_of_memory_is_an_error(run_python):
    code = """
        import resource
        from tests.explain.test_shap_values import chain

        model, data = chain(200_000, 7, rows=20)
        model.predict(data)
        limits = resource.getrlimit(resource.RLIMIT_AS)
        for megabytes in (4, 40, 512):
            used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + (megabytes << 20), limits[1]))
            try:
                print(model.shap_values(data).values.shape[1])
            except MemoryError:
                print("refused")
            resource.setrlimit(resource.RLIMIT_AS, limits)
    """
    assert run_python(code).split() == ["refused", "refused", "7"]


@pytest.mark.parametrize("options", [{}, {"zero_as_missing": True}])
def test_an_imported_model_agrees_with_lightgbm(objective, options):
    lightgbm = pytest.importorskip("lightgbm")
    features, target = numeric(objective, rows=3000)
    features[:, 3] = np.digitize(features[:, 0] + features[:, 4], np.linspace(-2, 2, 9)) * 7 % 10
    features[::7, 1], features[::5, 2] = np.nan, 0
    task = {"objective": objective.replace("squared_error", "l2")}
    task |= {"num_class": 3} if objective == "multiclass" else {}
    theirs = lightgbm.train(
        task | options | {"verbose": -1, "num_threads": 1},
        lightgbm.Dataset(features, target, categorical_feature=[3]),
        10,
    )
    found = bc.from_lightgbm(theirs).shap_values(features[:200])
    expected = theirs.predict(features[:200], pred_contrib=True).reshape(200, -1, 6)
    close(np.atleast_3d(found.values), expected[:, :, :5].transpose(0, 2, 1), atol=1e-12)
    close(found.base_values.reshape(200, -1), expected[:, :, 5], atol=1e-12)


def test_an_explanation_pickles():
    features, target = numeric()
    found = fit(features, target).shap_values(features)
    equal(pickle.loads(pickle.dumps(found)).values, found.values)


def test_the_shap_package_draws_it(objective):
    shap, pyplot = pytest.importorskip("shap"), pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    columns, target = few_columns(objective, 300)
    table = pa.table(columns)
    found = fit(table, target, objective=objective).shap_values(table)
    handed = found.to_shap(table)
    equal(handed.data[:, 1], columns["number 1"])
    assert handed.display_data[:, 3].tolist() == [own or "(missing)" for own in columns["6 levels"]]
    handed = handed[:, :, "1"] if objective == "multiclass" else handed
    shap.plots.waterfall(handed[0], show=False)
    shap.plots.beeswarm(handed, show=False)
    shap.plots.scatter(handed[:, "number 0"], show=False)
    shap.plots.bar(handed, show=False)
    pyplot.close("all")
    equal(found.to_shap().values, found.values)
    with pytest.raises(bc.DataError, match="10 rows, but 300"):
        found.to_shap(table[:10])


def test_a_missing_shap_package_is_named(monkeypatch):
    features, target = numeric()
    monkeypatch.setitem(sys.modules, "shap", None)
    with pytest.raises(ImportError, match="pip install shap"):
        fit(features, target).shap_values(features).to_shap()


def test_a_list_of_one_quantile_keeps_its_axis():
    features = np.random.default_rng(0).random((100, 3))
    model = bc.Booster(quantiles=[0.3], n_estimators=3).fit(features, features.sum(axis=1))
    explained = model.shap_values(features)
    assert (explained.values.shape, explained.output_names) == ((100, 3, 1), [0.3])
    totals = explained.base_values + explained.values.sum(axis=1)
    np.testing.assert_allclose(totals, model.predict_raw(features))
