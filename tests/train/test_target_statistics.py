"""Ordered target statistics: what a row may see, and what works with them."""

import io
import pickle

import lightgbm
import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import root_mean_squared_error as rmse

import boostcore as bc
from boostcore._data.share import Share
from boostcore._train.statistics import BLOCKS, PRIOR_ROWS, Residuals
from tests.tables import LOSSES, assert_same_model, category, fit, for_loss, splits


def many_levels(rows=4000, levels=400, seed=0):
    rng = np.random.default_rng(seed)
    shops, effect = category(rng, rows, levels)
    plain = rng.standard_normal(rows)
    return pa.table({"shop": shops, "plain": plain}), effect + plain + rng.standard_normal(rows) / 2


def paired(rows=4000, seed=0):
    """Neither category says anything alone."""
    rng = np.random.default_rng(seed)
    first, second = rng.integers(70, size=rows), rng.integers(6, size=rows)
    effects = rng.standard_normal((70, 6))
    effects -= effects.mean(axis=0)
    effects -= effects.mean(axis=1, keepdims=True)
    plain = rng.standard_normal(rows)
    data = pa.table({"shop": first.astype(str), "plain": plain, "item": second.astype(str)})
    return data, effects[first, second] + plain / 2 + rng.standard_normal(rows) / 4


def later_error(data, target, **parameters):
    known = len(target) * 3 // 4
    model = fit(data[:known], target[:known], n_estimators=40, learning_rate=0.1, **parameters)
    return rmse(target[known:], model.predict(data[known:]))


def test_a_row_sees_only_its_levels_rows_in_earlier_blocks():
    rng = np.random.default_rng(0)
    codes, blocks = rng.integers(9, size=300), rng.integers(BLOCKS, size=300)
    pulls, weights = rng.standard_normal(300), rng.random(300)
    residuals = Residuals(pulls[None], weights[None], blocks, True, Share.whole(300))
    seen = (codes[:, None] == codes) & (blocks[:, None] > blocks) & (codes > 0)
    expected = seen @ pulls / (seen @ weights + PRIOR_ROWS)
    np.testing.assert_allclose(residuals.mean(codes, 8, 0).by_row, expected, atol=1e-12)
    np.testing.assert_array_equal(residuals.count(codes, 8).by_row, seen.sum(axis=1))


@pytest.mark.parametrize("statistics", ["single", "pairs"])
@pytest.mark.parametrize("burst", [1, 10])
def test_ids_that_never_return_do_no_harm(burst, statistics):
    rng = np.random.default_rng(1)
    ids, plain = np.arange(6000) // burst, rng.standard_normal(6000)
    target = plain + rng.standard_normal(6000)[ids] + rng.standard_normal(6000) / 4
    without = pa.table({"plain": plain, "at": np.arange(6000.0)})
    with_ids = without.append_column("id", pa.array(ids.astype(str)))
    settings = {"target_statistics": statistics, "fit_with": {"time": "at"}}
    assert later_error(with_ids, target, **settings) < 1.01 * later_error(
        without, target, **settings
    )


def test_statistics_learn_levels_too_rare_for_splits():
    data, target = many_levels(levels=800)
    assert later_error(data, target) < 0.9 * later_error(data, target, target_statistics="none")


def test_auto_takes_pairs_only_where_they_help():
    assert fit(*many_levels()).params_["target_statistics"] == "single"
    assert fit(*many_levels(levels=5)).params_["target_statistics"] == "none"
    assert fit(*paired()).params_["target_statistics"] == "pairs"
    assert later_error(*paired()) < 0.85 * later_error(*paired(), target_statistics="single")


@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss_uses_them(loss):
    data, signal = many_levels()
    target, keywords = for_loss(loss, signal)
    model = fit(data, target, **keywords)
    assert model.params_["target_statistics"] == "single"
    assert model.feature_importance()["shop"] > 0.05


@pytest.mark.parametrize("table", [many_levels, paired])
class TestWithEither:
    def test_the_validation_score_is_that_of_predict(self, table):
        data, target = table()
        valid = data[3000:], target[3000:]
        model = fit(data[:3000], target[:3000], fit_with={"valid": valid})
        assert model.history_["rmse"][-1] == pytest.approx(rmse(valid[1], model.predict(valid[0])))

    def test_saving(self, table):
        data, target = table()
        model = fit(data, target)
        assert_same_model(model, pickle.loads(pickle.dumps(model)), data)

    def test_one_row_and_unseen_levels(self, table):
        data, target = table()
        model, row = fit(data, target), data[:1].to_pylist()[0]
        assert model.predict(row) == model.predict(data)[0]
        assert model.predict(row | {"shop": "new"}) == model.predict(row | {"shop": None})

    def test_continuing_equals_one_fit(self, table):
        data, target = table()
        first = fit(data, target, n_estimators=4)
        continued = fit(data, target, n_estimators=4, fit_with={"init_model": first})
        assert_same_model(continued, fit(data, target), data)

    def test_resuming_equals_one_fit(self, table, tmp_path):
        (data, target), path = table(), tmp_path / "checkpoint"
        fit(data, target, checkpoint=path, fit_with={"callbacks": lambda done, _: done == 3})
        assert_same_model(fit(data, target, checkpoint=path), fit(data, target), data)

    def test_a_dataset_gives_the_same_model(self, table):
        data, target = table()
        assert_same_model(fit(bc.Dataset(data, target)), fit(data, target), data)

    def test_threads_change_nothing(self, table):
        data, target = table()
        assert_same_model(fit(data, target, n_jobs=1), fit(data, target, n_jobs=3), data)

    def test_shap_values_add_up_over_the_source_columns(self, table):
        data, target = table()
        model = fit(data, target)
        explained = model.shap_values(data[:200])
        assert explained.values.shape == (200, data.num_columns)
        assert np.abs(explained.values).mean(axis=0).min() > 0.05
        total = explained.values.sum(axis=1) + explained.base_values
        np.testing.assert_allclose(total, model.predict(data[:200]), atol=1e-9)

    def test_partial_dependence_is_the_mean_prediction(self, table):
        data, target = table()
        model, data = fit(data, target), data[:300]
        (line, *_) = bc.plot.partial_dependence(model, data, "plain", max_points=4).lines
        for value, mean in line.get_xydata():
            swapped = data.set_column(1, "plain", pa.array(np.full(300, value)))
            assert mean == pytest.approx(model.predict(swapped).mean())

    def test_plots_draw(self, table):
        data, target = table()
        model = fit(data, target)
        drawn = bc.plot.tree(model), bc.plot.shap_summary(model, data[:50])
        for ax in (*drawn, bc.plot.partial_dependence(model, data[:50], "shop")):
            ax.figure.savefig(picture := io.BytesIO())
            assert picture.tell()


def test_trees_name_both_features_of_a_pair():
    node = next(node for node in splits(fit(*paired())) if node["paired_with"])
    assert (node["feature"], node["paired_with"]) == ("shop", "item")
    assert all(len(level.split(" & ")) == 2 for level in node["levels"])


def test_single_statistics_export_and_pairs_are_refused(tmp_path):
    data, target = many_levels()
    model, frame = fit(data, target), data.to_pandas().astype({"shop": "category"})
    model.export(tmp_path / "model.txt", "lightgbm")
    theirs = lightgbm.Booster(model_file=tmp_path / "model.txt").predict(frame)
    np.testing.assert_allclose(theirs, model.predict(data), atol=1e-12)
    for format in ("lightgbm", "onnx"):
        with pytest.raises(bc.ParameterError, match='target_statistics="single"'):
            fit(*paired()).export(tmp_path / "refused", format)
