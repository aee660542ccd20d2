"""A parameter takes effect, or is an error that says what to do."""

import inspect
import itertools

import numpy as np
import pytest

import boostcore as bc
from boostcore._spellings import FIT_ARGUMENTS
from tests.tables import assert_same_model, fit, mixed, numeric


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"learning_rat": 0.1}, "Did you mean 'learning_rate'"),
        ({"eta": 0.1}, "called 'learning_rate'"),
        ({"feature_fraction": 0.5}, "called 'colsample_bytree'"),
        ({"min_data_in_leaf": 5}, "called 'min_child_samples'"),
        ({"categorical": ["a"]}, r"Pass it to fit\(\)"),
        ({"cat_features": ["a"]}, r"Pass it to fit\(\), as categorical="),
        ({"objective": "binery"}, "Did you mean 'binary'"),
        ({"metric": ["rmse", "acuracy"]}, "Did you mean 'accuracy'"),
        ({"sampling": "none", "subsample": 0.5}, "subsample is for"),
        ({"sampling": "goss", "subsample": 0.5}, "subsample is for"),
        ({"sampling": "uniform"}, "needs subsample"),
        ({"top_rate": 0.5}, "top_rate is for sampling='goss'"),
        ({"sampling": "goss", "top_rate": 0.6, "other_rate": 0.6}, "add up to 1"),
        ({"n_estimators": 5, "validation_fraction": 0.2}, "only used for early stopping"),
        ({"bundle": False, "max_conflict_rate": 0.1}, "needs bundle=True"),
        ({"class_weight": "balanced"}, "class_weight needs classes"),
        ({"metric": "auc"}, "'auc' does not suit this objective"),
        ({"metric": ["mae", "mae"]}, "both named 'mae'"),
        ({"metric": lambda *_: "low"}, "must return a number"),
    ],
    ids=str,
)
def test_a_wrong_parameter_is_an_error_with_a_remedy(given, message):
    with pytest.raises(bc.ParameterError, match=message):
        bc.Booster(**given).fit(*numeric())


@pytest.mark.parametrize("name", list(inspect.signature(bc.Booster.__init__).parameters)[1:])
def test_every_parameter_is_documented_and_refuses_nonsense(name):
    assert f"\n{name} : " in bc.Booster.__doc__
    for bad in (-2, np.nan, np.inf, "nonsense", object(), 10**400):
        if (name, bad) not in [("n_jobs", 10**400), ("checkpoint", "nonsense")]:
            with pytest.raises(bc.ParameterError, match=name):
                bc.Booster(**{name: bad})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, y: bc.Booster(x), "keywords only"),
        (lambda x, y: bc.Booster().fit(x), "target is needed"),
        (lambda x, y: bc.Booster().fit(x, y, callbacks=[3]), "callbacks="),
        (lambda x, y: bc.Booster().fit(x, y, valid=x), r"\(data, target\) pair"),
        (lambda x, y: bc.Booster(validation_fraction=0.1).fit(x, y, valid=(x, y)), "not both"),
        (lambda x, y: bc.Booster().fit(x, y, features=[0], ignore=[1]), "not both"),
        (lambda x, y: bc.Booster().fit(x, y[1:]), "each of the 1,000 rows"),
        (lambda x, y: bc.Booster().predict(x), "not fitted"),
        (lambda x, y: fit(x, y).predict(x, n_estimators=9), "n_estimators must be .* to 8"),
        (lambda x, y: fit(x, y).predict_proba(x), "predict_proba needs classes"),
        (lambda x, y: fit(x, y).feature_importance("gains"), "Did you mean 'gain'"),
        (lambda x, y: fit(x, y > 0, class_weight={"yes": 2}), "class_weight names 'yes'"),
    ],
)
def test_a_wrong_call_is_an_error_that_names_the_cause(call, message):
    with pytest.raises(bc.BoostcoreError, match=message):
        call(*numeric())


def test_a_parameter_that_is_set_later_is_checked_at_fit():
    model = bc.Booster()
    model.num_leaves = 1
    with pytest.raises(bc.ParameterError, match="num_leaves"):
        model.fit(*numeric())


def test_a_learning_rate_that_diverges_is_an_error():
    with pytest.raises(bc.ParameterError, match="learning_rate"):
        fit(*numeric(), learning_rate=50, n_estimators=300)


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"n_estimators": 5},
        {"sampling": "goss"},
        {"subsample": 0.5, "grow_policy": "depthwise", "max_depth": 3},
    ],
    ids=str,
)
def test_resolved_parameters_give_the_same_model(objective, given):
    table, target = mixed(objective, rows=500)
    first = bc.Booster(objective=objective, **given).fit(table, target)
    assert_same_model(first, bc.Booster(**first.params_).fit(table, target), table)
    unresolved = {name for name, value in first.params_.items() if value == "auto"}
    assert unresolved <= {"verbose", "sampling"}


def test_repr_shows_what_was_changed():
    assert repr(bc.Booster(num_leaves=7, reg_lambda=1.0)) == "Booster(num_leaves=7)"


OPTIONS = [
    {"sampling": "goss"},
    {"sampling": "mvs", "subsample": 0.5},
    {"colsample_bytree": 0.5},
    {"colsample_bynode": 0.3},
    {"grow_policy": "depthwise"},
    {"num_leaves": None, "min_child_samples": 0},
    {"max_depth": 1},
    {"reg_lambda": 0, "min_child_weight": 0},
    {"reg_alpha": 2},
    {"max_delta_step": 0.5},
    {"max_bin": 2},
    {"max_bin": 1000},
    {"category_smoothing": 0, "category_lambda": 0},
    {"max_conflict_rate": 0.2},
    {"early_stopping_rounds": 2},
    {"weight": np.arange(600) % 4},
]


def test_any_two_options_learn_and_validate_as_they_predict(objective):
    table, target = mixed(objective, rows=600)
    for first, second in itertools.combinations(OPTIONS, 2):
        settings = {"objective": objective, "n_estimators": 2} | first | second
        model = fit(table, target, fit_with={"valid": (table, target)}, **settings)
        (curve,) = model.history_.values()
        assert curve[1] < curve[0], settings
        assert list(model.evaluate(table, target).values()) == [curve[1]], settings


def test_the_error_of_an_unfitted_model_can_be_caught_by_name():
    with pytest.raises(bc.NotFittedError, match="not fitted"):
        bc.Booster().predict([[1.0]])


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("sample_weight", "called 'weight'"),
        ("eval_set", "called 'valid'"),
        ("X", "called 'data'"),
        ("eval_metric", r"Pass it to Booster\(\), as metric="),
        ("early_stopping_rounds", r"Pass it to Booster\(\), as early_stopping_rounds="),
        ("wieght", "Did you mean 'weight'"),
    ],
)
def test_an_unknown_argument_to_fit_suggests_ours(name, hint):
    with pytest.raises(bc.ParameterError, match=f"no argument {name!r}.*{hint}"):
        bc.Booster().fit(*numeric(), **{name: 1})


@pytest.mark.parametrize(
    ("call", "name", "hint"),
    [
        ("Dataset", "label", "called 'target'"),
        ("Dataset", "max_bins", "called 'max_bin'"),
        ("evaluate", "sample_weight", "called 'weight'"),
        ("permutation_importance", "n_repeats", "Did you mean 'repeats'"),
        ("predict_proba", "raw_score", r"Call predict_raw\(\)"),
        ("predict_leaf", "num_iteration", "called 'n_estimators'"),
        ("shap_values", "base_margin", "called 'offset'"),
    ],
)
def test_an_unknown_argument_to_another_call_suggests_ours(call, name, hint):
    owner = bc if call == "Dataset" else bc.Booster()
    with pytest.raises(bc.ParameterError, match=rf"{call}\(\) has no argument {name!r}.*{hint}"):
        getattr(owner, call)([[1.0]], **{name: 1})


def test_fit_shows_the_arguments_that_it_takes():
    assert list(inspect.signature(bc.Booster().fit).parameters) == FIT_ARGUMENTS
