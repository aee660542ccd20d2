"""What each plot draws, read back from its Axes."""

import io
import itertools

import numpy as np
import pyarrow as pa
import pytest

import boostcore as bc
from tests.tables import category, fit, numeric, sparse, target_from

pyplot = pytest.importorskip("matplotlib.pyplot")
equal, close = np.testing.assert_array_equal, np.testing.assert_allclose

AWKWARD = [r"$\notacommand{$", "_hidden", "two\nlines", "back\\slash $5"]


@pytest.fixture(autouse=True)
def figures():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


def table_of(objective="squared_error", rows=600):
    rng = np.random.default_rng(0)
    features, signal = numeric(rows=rows, columns=3)
    levels, effect = category(rng, rows, 30)
    levels[::9], features[::7, 1] = None, np.nan
    days = rng.integers(1000, size=rows)
    columns = {"a": features[:, 0], "gaps": features[:, 1], "levels": levels}
    columns |= {"day": days.astype("datetime64[D]"), "constant": np.ones(rows)}
    return pa.table(columns), target_from(signal + effect + days / 400, objective)


def names_on(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def key_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def brute_force(predict, table, name, value):
    column = pa.array([value] * len(table), table[name].type)
    return np.mean(predict(table.set_column(table.column_names.index(name), name, column)), axis=0)


def assert_readable(ax, texts):
    """They lie inside the figure, and apart."""
    ax.figure.draw_without_rendering()
    boxes, whole = [text.get_window_extent() for text in texts], ax.figure.bbox
    assert all(whole.contains(*own.min) and whole.contains(*own.max) for own in boxes)
    assert not any(first.overlaps(second) for first, second in itertools.combinations(boxes, 2))


def test_importance_draws_the_largest_shares():
    model = fit(*table_of())
    shares = model.feature_importance("split")
    ax = bc.plot.importance(model, "split", max_features=3)
    assert names_on(ax) == list(shares)[:3] and ax.get_title("left") == "3 of 5 features"
    close([bar.get_width() for bar in ax.patches], list(shares.values())[:3])


def test_a_learning_curve_marks_the_last_round_kept():
    table, target = table_of()
    settings = {"learning_rate": 0.5, "metric": ["rmse", "mae"]}
    model = bc.Booster(**settings).fit(table, target)
    curve, mark = bc.plot.learning_curve(model).lines
    equal(curve.get_ydata(), model.history_["rmse"])
    equal(mark.get_xydata(), [[model.n_estimators_, model.best_score_]])
    equal(bc.plot.learning_curve(model, "mae").lines[0].get_ydata(), model.history_["mae"])
    with pytest.raises(bc.ParameterError, match="'rmse', 'mae'"):
        bc.plot.learning_curve(model, "auc")
    with pytest.raises(bc.ParameterError, match="valid="):
        bc.plot.learning_curve(fit(table, target))


@pytest.mark.parametrize("first_is_validated", [False, True])
def test_the_curve_of_a_continued_model_ends_at_its_last_round(first_is_validated):
    valid = table_of()
    first = fit(*valid, fit_with={"valid": valid} if first_is_validated else {})
    model = fit(*valid, n_estimators=3, fit_with={"valid": valid, "init_model": first})
    curve, mark = bc.plot.learning_curve(model).lines
    equal(curve.get_xydata()[-1], [11, model.best_score_])
    equal(mark.get_xydata(), [[11, model.best_score_]])


def test_the_curve_of_a_continued_model_that_stops_early_starts_after_the_first():
    data, target = numeric()
    first = fit(data, target, learning_rate=0.01, n_estimators=30)
    model = bc.Booster(learning_rate=0.3, early_stopping_rounds=5)
    model.fit(data, target, valid=numeric(seed=1), init_model=first)
    curve, mark = bc.plot.learning_curve(model).lines
    equal(curve.get_xdata()[[0, -1]], [31, model.n_estimators_ + 5])
    equal(mark.get_xydata(), [[model.n_estimators_, model.best_score_]])


def test_the_curve_of_a_greedy_forest_counts_its_rounds_and_not_its_trees():
    model = bc.GreedyForest(reg_lambda=1).fit(*numeric())
    curve, mark = bc.plot.learning_curve(model).lines
    assert curve.get_xdata()[0] == 1
    equal(mark.get_xydata(), [[np.argmin(model.history_["rmse"]) + 1, model.best_score_]])


def test_a_tree_shows_its_nodes():
    model = fit(*table_of(), num_leaves=12)
    nodes = [node for node in model.trees().to_pylist() if node["tree"] == 2]
    ax = bc.plot.tree(model, 2, max_depth=None)
    boxes = {text.get_text().split("\n")[-1]: text for text in ax.texts}
    for node in nodes:
        if node["feature"] is None:
            text = boxes[f"leaf {node['leaf']}: {node['rows']} rows"].get_text()
            assert text.startswith(f"{node['value']:.4g}\n")
            continue
        text = boxes[f"node {node['node']}: {node['rows']} rows"].get_text()
        assert text.startswith(node["feature"] + "\n")
        assert node["feature"] != "a" or f"≤ {node['threshold']:.6g}" in text
        assert node["feature"] != "day" or "≤ 197" in text
    assert_readable(ax, ax.texts)
    part = bc.plot.tree(model, 2, node=1, max_depth=1)
    assert len(part.patches) == 3 and "node 1:" in part.texts[0].get_text()


def test_a_tree_too_large_to_read_is_refused():
    model = bc.Forest(n_estimators=1).fit(*numeric(rows=3000))
    with pytest.raises(bc.ParameterError, match="Lower max_depth"):
        bc.plot.tree(model, max_depth=None)


@pytest.mark.parametrize("kind", [bc.Booster, bc.Forest, bc.AdaBoost])
@pytest.mark.parametrize("raw", [False, True])
def test_partial_dependence_is_the_mean_prediction(kind, objective, raw):
    table, target = table_of(objective)
    model = kind(objective=objective, n_estimators=6, max_depth=4).fit(table, target)
    predict, outputs = model.predict_raw if raw else model.predict, len(model.base_score_)

    ax = bc.plot.partial_dependence(model, table, "gaps", raw=raw, max_points=8)
    curves, missing = ax.lines[: 2 * outputs : 2], ax.lines[1 : 2 * outputs : 2]
    expected = [brute_force(predict, table, "gaps", own) for own in curves[0].get_xdata()]
    assert 4 <= len(expected) <= 8
    close(np.squeeze([own.get_ydata() for own in curves]).T, expected, atol=1e-12)
    expected = brute_force(predict, table, "gaps", None)
    close(np.squeeze([own.get_ydata()[0] for own in missing]), expected, atol=1e-12)

    ax = bc.plot.partial_dependence(model, table, "levels", raw=raw, max_points=5)
    levels = [None if own == "(missing)" else own for own in names_on(ax)]
    assert len(levels) == 6 and ax.get_title("left") == "levels; 5 of 30 levels"
    expected = [brute_force(predict, table, "levels", own) for own in levels]
    close(np.squeeze([own.get_xdata() for own in ax.lines]).T, expected, atol=1e-12)


def test_partial_dependence_takes_offsets_dates_and_unused_features():
    table, target = table_of("binary")
    table = table.append_column("offset", [np.linspace(-2, 2, len(table))])
    model = fit(table, target, fit_with={"offset": "offset"})
    for name in ("day", "constant"):
        places, means = (
            bc.plot.partial_dependence(model, table, name, max_points=4).lines[0].get_data()
        )
        if name == "day":
            table = table.set_column(3, name, table[name].cast(pa.timestamp("us")))
        close(means, [brute_force(model.predict, table, name, own) for own in places.tolist()])


def test_partial_dependence_reads_zero_as_an_imported_model_does():
    lightgbm = pytest.importorskip("lightgbm")
    features, target = numeric()
    features[:, 0] = features[:, 0].round()
    settings = {"zero_as_missing": True, "verbose": -1, "num_threads": 1}
    theirs = lightgbm.train(settings, lightgbm.Dataset(features, target), 5)
    curve = bc.plot.partial_dependence(bc.from_lightgbm(theirs), features, 0).lines[0]
    for place, mean in curve.get_xydata():
        features[:, 0] = place
        close(mean, theirs.predict(features).mean(), atol=1e-12)


def test_the_summary_has_a_dot_for_each_value():
    table, target = table_of()
    model = fit(table, target)
    found = model.shap_values(table)
    ax = bc.plot.shap_summary(model, table.to_reader())
    order = np.argsort(-np.abs(found.values).mean(axis=0))
    assert names_on(ax) == [found.feature_names[own] for own in order]
    for row, (dots, feature) in enumerate(zip(ax.collections, order, strict=True)):
        places, heights = dots.get_offsets().T
        equal(np.sort(places), np.sort(found.values[:, feature]))
        assert np.abs(heights - row).max() < 0.5
    dots = ax.collections[names_on(ax).index("a")]
    assert np.corrcoef(dots.get_offsets()[:, 0], dots.get_array())[0, 1] > 0.9
    assert len(bc.plot.shap_summary(model, table, max_rows=50).collections[0].get_offsets()) == 50


def test_outputs_are_stacked_or_picked_by_label():
    table, target = table_of("multiclass")
    model = fit(table, np.array(["x", "y", "z"])[target])
    values = model.shap_values(table).values
    ax = bc.plot.shap_summary(model, table, max_features=1)
    top = values[:, model.feature_names_.index(names_on(ax)[0])]
    assert key_of(ax) == ["x", "y", "z"]
    close([bar.get_width() for bar in ax.patches], np.abs(top).mean(axis=0))
    ax = bc.plot.shap_summary(model, table, output="z")
    top = values[:, model.feature_names_.index(names_on(ax)[0]), 2]
    equal(np.sort(ax.collections[0].get_offsets()[:, 0]), np.sort(top))
    assert key_of(bc.plot.partial_dependence(model, table, "a", output=["z", "x"])) == ["z", "x"]
    assert bc.plot.tree(model, 4).get_title("left") == "Tree 4; output y"


def test_many_outputs_keep_to_the_colours():
    features, signal = numeric()
    model = fit(features, signal.argsort().argsort() // 70, objective="multiclass", n_estimators=2)
    ax = bc.plot.shap_summary(model, features)
    assert key_of(ax)[10:] == ["5 more"]
    assert_readable(ax, ax.get_legend().get_texts())
    assert bc.plot.partial_dependence(model, features, 0).get_title("left") == "10 of 15 outputs"


@pytest.mark.parametrize("kind", [bc.Booster, bc.Forest])
def test_users_words_are_drawn_as_they_are(kind):
    features, signal = numeric(columns=4)
    words = np.array(AWKWARD, object)[np.digitize(signal, [-1, 0, 1])]
    table = pa.table([np.where(features[:, 3] > 0, words, words[0]), *features.T[:3]], AWKWARD)
    model, shown = (
        kind(n_estimators=2).fit(table, words),
        {own.replace("\n", " ") for own in AWKWARD},
    )
    levels, summary = (
        bc.plot.partial_dependence(model, table, AWKWARD[0]),
        bc.plot.shap_summary(model, table),
    )
    assert set(names_on(levels)) == set(key_of(levels)) == set(key_of(summary)) == shown
    assert set(names_on(bc.plot.importance(model))) == shown
    bc.plot.shap_summary(model, table, output=AWKWARD[0])
    bc.plot.partial_dependence(model, table, AWKWARD[3])
    bc.plot.tree(model)
    for number in pyplot.get_fignums():
        pyplot.figure(number).savefig(io.BytesIO(), format="raw", dpi=20)


def test_many_long_names_stay_readable():
    features, target = numeric(rows=300, columns=200)
    names = [f"{'a long beginning ' * 3}{index}{' and a long end' * 3}" for index in range(200)]
    model = fit(pa.table(list(features.T), names), target)
    ax = bc.plot.importance(model, max_features=None)
    assert len(set(names_on(ax))) == 200 and max(map(len, names_on(ax))) <= 40
    assert_readable(ax, ax.get_yticklabels())
    ax = bc.plot.tree(model)
    assert_readable(ax, ax.texts)


def test_each_plot_draws_on_given_axes_from_any_model_and_source():
    sklearn = pytest.importorskip("boostcore.sklearn")
    matrix, target = sparse()
    model = sklearn.BoostRegressor(learning_rate=1.0).fit(matrix, target)
    arguments = {"partial_dependence": (matrix, 3), "shap_summary": (matrix,)}
    for name, ax in zip(bc.plot.__all__, pyplot.subplots(5)[1], strict=True):
        assert getattr(bc.plot, name)(model, *arguments.get(name, ()), ax=ax) is ax
        assert ax.has_data()
    assert len(pyplot.get_fignums()) == 1
    with pytest.raises(bc.NotFittedError):
        bc.plot.importance(sklearn.BoostRegressor())


def test_bad_arguments_are_named_and_leave_no_figure():
    table, target = table_of()
    model, plot = fit(table, target), bc.plot
    for problem, call in {
        "a boostcore model first": lambda: plot.importance(table),
        "not fitted": lambda: plot.tree(bc.Booster()),
        "kind must be": lambda: plot.importance(model, "weight"),
        "max_features must be": lambda: plot.importance(model, max_features=0),
        "one matplotlib Axes": lambda: plot.importance(model, ax=[]),
        "index must be": lambda: plot.tree(model, 8),
        "node must be": lambda: plot.tree(model, node=999),
        "Did you mean 'gaps'": lambda: plot.partial_dependence(model, table, "gap"),
        "output must be": lambda: plot.shap_summary(model, table, output="x"),
        "no rows": lambda: plot.shap_summary(model, table[:0]),
        "no column 'a'": lambda: plot.partial_dependence(model, table.drop_columns("a"), "day"),
    }.items():
        with pytest.raises(bc.BoostcoreError, match=problem):
            call()
    assert not pyplot.get_fignums()


def test_matplotlib_loads_with_the_first_plot_and_is_named_if_missing(run_python):
    code = """
        import sys
        import boostcore as bc

        model = bc.Booster(n_estimators=1).fit([[n] for n in range(99)], [n / 2 for n in range(99)])
        assert "matplotlib" not in sys.modules
        sys.modules["matplotlib"] = None
        try:
            bc.plot.importance(model)
        except ImportError as error:
            print(error)
    """
    assert "boostcore[plot]" in run_python(code)
