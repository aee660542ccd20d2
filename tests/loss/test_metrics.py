"""Each metric against scikit-learn's."""

import numpy as np
import pytest
from sklearn import metrics

import boostcore as bc
from tests.tables import fit, numeric

DEFINITIONS = {
    "rmse": (["squared_error", "binary"], metrics.root_mean_squared_error),
    "mse": (["squared_error", "binary"], metrics.mean_squared_error),
    "mae": (["squared_error", "binary"], metrics.mean_absolute_error),
    "r2": (["squared_error"], metrics.r2_score),
    "log_loss": (["binary", "multiclass"], metrics.log_loss),
    "accuracy": (["binary", "multiclass"], metrics.accuracy_score),
    "auc": (["binary"], metrics.roc_auc_score),
    "average_precision": (["binary"], metrics.average_precision_score),
}


@pytest.mark.parametrize("weights", [None, np.arange(1000) % 5 * 0.3], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    ("name", "objective"),
    [(name, objective) for name, (suited, _) in DEFINITIONS.items() for objective in suited],
)
def test_evaluation_and_validation_agree_with_scikit_learn(name, objective, weights):
    data, (features, target) = bc.Dataset(*numeric(objective)), numeric(objective, seed=1)
    valid = {"valid": bc.Dataset(features, target, weight=weights, reference=data)}
    # Small trees, so that many predictions tie.
    model = fit(data, objective=objective, metric=name, num_leaves=3, fit_with=valid)
    predictions = (model.predict_class if name == "accuracy" else model.predict)(features)
    expected = pytest.approx(DEFINITIONS[name][1](target, predictions, sample_weight=weights))
    assert model.evaluate(features, target, weight=weights) == {name: expected}
    assert model.history_[name][-1] == expected


def test_a_function_is_a_metric_that_cannot_disturb_training():
    def worst_error(y, prediction, weight):
        worst = np.abs(y - prediction).max() * weight.mean()
        y[:] = prediction[:] = weight[:] = 0
        return worst

    features, target = numeric()
    model = fit(features, target, metric=worst_error, fit_with={"valid": (features, target)})
    assert model.history_["worst_error"][-1] == np.abs(target - model.predict(features)).max()


def test_class_weights_do_not_enter_metrics():
    data = numeric("binary")
    model = fit(*data, class_weight={1: 9}, fit_with={"valid": data})
    assert model.best_score_ == pytest.approx(metrics.log_loss(data[1], model.predict(data[0])))


@pytest.mark.parametrize(("name", "objective"), [("auc", "binary"), ("r2", "squared_error")])
def test_a_metric_that_is_undefined_on_a_constant_target_says_so(name, objective):
    features, target = numeric(objective)
    with pytest.raises(bc.DataError, match=name):
        fit(features, target, metric=name).evaluate(features, np.ones(1000))
