import numpy as np
import pytest
from sklearn import ensemble, tree

import boostcore as bc
from tests.reference import impurity
from tests.tables import assert_same_model, mixed, numeric

close = np.testing.assert_allclose


def test_the_worked_example():
    table = {"x1": [1, 2, 3, 4, 6, 6, 7, 8, 9, 10], "x2": [5, 2, 1, 6, 8, 5, 9, 7, 8, 2]}
    labels = [1, 1, -1, -1, 1, -1, 1, 1, -1, -1]
    model = bc.AdaBoost(n_estimators=3).fit(table, labels)
    close(model.errors_, [3 / 10, 3 / 14, 3 / 22])
    close(model.alphas_, [0.42, 0.65, 0.92], atol=0.005)
    assert model.predict_class(table).tolist() == labels
    before_normalising = model.sample_weights(table, labels, n_estimators=1) * 2 * np.sqrt(0.21)
    close(np.sort(before_normalising), [0.065] * 7 + [0.153] * 3, atol=0.001)
    close(model.sample_weights(table, labels, n_estimators=0), 0.1)


def test_one_error_in_eight_rows_then_holds_half_the_weight():
    table, labels = {"x": list(range(8))}, [0, 0, 0, 0, 1, 1, 1, 0]
    model = bc.AdaBoost(n_estimators=1).fit(table, labels)
    close(model.alphas_, 0.97, atol=0.005)
    close(model.sample_weights(table, labels)[7], 0.5)


def answers(model, features, index):
    """What one learner alone says."""
    nodes = [n for n in model.trees().to_pylist() if n["tree"] == index and n["leaf"] is not None]
    own = {n["leaf"]: n["classes"][0] if "classes" in n else n["value"] for n in nodes}
    return np.array([own[leaf] for leaf in model.predict_leaf(features)[:, index]])


@pytest.mark.parametrize("objective", ["binary", "multiclass"])
@pytest.mark.parametrize(("rate", "rows"), [(1, 200), (0.4, 5000)])
def test_samme_as_defined(objective, rate, rows):
    features, target = numeric(objective, rows)
    features = features.round(1)
    features[::7, 0] = np.nan
    weights, classes = np.random.default_rng(0).random(rows), target.max() + 1
    model = bc.AdaBoost(objective=objective, n_estimators=6, learning_rate=rate)
    model.fit(features, target, weight=weights)
    votes, first, weights = np.zeros((rows, classes)), weights, weights / weights.sum()
    for index in range(6):
        said = answers(model, features, index)
        said = (said > 0) * 1 if classes == 2 else said
        error = weights @ (said != target)
        kind, left = (
            "error" if classes == 2 else "gini",
            model.predict_leaf(features)[:, index] == 0,
        )
        best = impurity.best_gain(kind, features.T, target, weights)
        close(impurity.gains(kind, left[None], target, weights), best)
        alpha = rate * (np.log((1 - error) / error) + np.log(classes - 1)) / 2
        close([model.errors_[index], model.alphas_[index]], [error, alpha])
        votes[np.arange(rows), said] += alpha
        weights = weights * np.exp(2 * alpha * (said != target))
        weights /= weights.sum()
    close(model.sample_weights(features, target, weight=first), weights)
    np.testing.assert_array_equal(model.predict_class(features), votes.argmax(axis=1))
    close(
        model.predict_proba(features),
        np.exp(2 * votes) / np.exp(2 * votes).sum(axis=1, keepdims=True),
    )
    shares = dict.fromkeys(model.feature_names_, 0)
    for node in model.trees().to_pylist():
        if node["gain"]:
            shares[node["feature"]] += model.alphas_[node["tree"]]
    assert model.feature_importance() == pytest.approx(
        {name: own / sum(shares.values()) for name, own in shares.items()}
    )


@pytest.mark.parametrize("loss", ["linear", "square", "exponential"])
def test_r2_as_defined(loss):
    features, target = numeric()
    options = {"n_estimators": 8, "max_depth": 3, "loss": loss, "learning_rate": 0.7}
    median, mean = (
        bc.AdaBoost(**options, aggregate=own).fit(features, target) for own in ("median", "mean")
    )
    weights, each = np.full(1000, 1e-3), []
    for index in range(8):
        each.append(said := answers(median, features, index))
        close(said[0], np.average(target, weights=weights * (said == said[0])))
        errors = np.abs(said - target) / np.abs(said - target).max()
        losses = {"linear": errors, "square": errors**2, "exponential": 1 - np.exp(-errors)}[loss]
        beta = weights @ losses / (1 - weights @ losses)
        close(
            [median.errors_[index], median.alphas_[index]], [weights @ losses, -0.7 * np.log(beta)]
        )
        weights = weights * beta ** (0.7 * (1 - losses))
        weights /= weights.sum()
    each, alphas = np.array(each), median.alphas_
    close(mean.predict(features), np.average(each, 0, alphas))
    has_half = np.array([alphas @ (each <= own) for own in each]) >= alphas.sum() / 2
    close(median.predict(features), np.where(has_half, each, np.inf).min(axis=0))
    for model in (median, mean):
        close(model.sample_weights(features, target), weights)


@pytest.mark.parametrize("resample", [False, True])
def test_accuracy_is_scikit_learns(objective, resample):
    train, test = numeric(objective, rows=3000), numeric(objective, rows=6000, seed=1)
    kind, metric = (
        ("Regressor", "r2") if objective == "squared_error" else ("Classifier", "accuracy")
    )
    learner = getattr(tree, f"DecisionTree{kind}")(max_depth=3)
    theirs = getattr(ensemble, f"AdaBoost{kind}")(learner, random_state=0).fit(*train).score(*test)
    model = bc.AdaBoost(objective=objective, max_depth=3, resample=resample, metric=metric)
    assert model.fit(*train).evaluate(*test)[metric] > theirs - 0.02


def test_resampling_draws_as_many_rows_by_weight():
    features, target = numeric("binary", 4000)
    model = bc.AdaBoost(n_estimators=2, resample=True).fit(features, target)
    first, second = (node for node in model.trees().to_pylist() if node["depth"] == 0)
    assert first["cover"] == second["cover"] == 4000
    weights = model.sample_weights(features, target, n_estimators=1)
    assert second["rows"] == pytest.approx(np.sum(1 - (1 - weights) ** 4000), rel=0.03)


def test_a_perfect_learner_or_a_useless_one_ends_training():
    values = np.arange(40.0)[:, None]
    for target in (values[:, 0] > 9, (values[:, 0] > 9) * 0.5):
        perfect = bc.AdaBoost().fit(values, target)
        assert perfect.errors_.tolist() == [0]
        close(perfect.predict(values), target, atol=1e-9)
    grid = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (10, 1))
    useless = bc.AdaBoost().fit(grid, grid[:, 0] != grid[:, 1])
    assert useless.alphas_.tolist() == [0]
    close(useless.predict(grid), 0.5)


@pytest.mark.parametrize("options", [{}, {"resample": True, "max_depth": 3}])
def test_early_stopping_saving_and_threads(objective, options, tmp_path):
    (table, target), valid = mixed(objective, rows=5000), mixed(objective, rows=300)
    options = options | {"objective": objective, "n_estimators": "auto", "early_stopping_rounds": 3}
    model = bc.AdaBoost(**options, n_jobs=3).fit(table, target, valid=valid)
    assert [model.best_score_] == list(model.evaluate(*valid).values())
    assert len(model.alphas_) == model.n_estimators_ < 200
    model.save(tmp_path / "model")
    for other in (
        bc.load(tmp_path / "model"),
        bc.AdaBoost(**options, n_jobs=1).fit(table, target, valid=valid),
    ):
        assert_same_model(model, other, table)
        np.testing.assert_array_equal(other.errors_, model.errors_)
    assert bc.AdaBoost(**options).fit(table, target).trees()["cover"][0].as_py() > 0


def test_held_out_rows_are_not_trained_on():
    model = bc.AdaBoost(early_stopping_rounds=2, aggregate="mean").fit(*numeric())
    assert model.trees()["rows"][0].as_py() == 900
    with pytest.raises(bc.ParameterError, match="loss is for quantities"):
        bc.AdaBoost(loss="square").fit(*numeric("binary"))


@pytest.mark.parametrize("argument", [{"offset": 0}, {"init_model": "model.bcm"}])
def test_a_boosters_argument_is_refused_in_plain_english(argument):
    with pytest.raises(bc.ParameterError, match="is for a Booster, not an AdaBoost"):
        bc.AdaBoost().fit(*numeric(), **argument)


def test_a_huge_alpha_leaves_the_weights_finite():
    features = np.arange(30.0)[:, None]
    target = np.arange(30) % 7 > 2
    model = bc.AdaBoost(learning_rate=1000, n_estimators=3).fit(features, target)
    assert model.sample_weights(features, target).sum() == pytest.approx(1)
