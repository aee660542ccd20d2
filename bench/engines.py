"""Each library's fit with the same settings. A fit returns its prediction function."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from boostcore._types import Array

LEARNING_RATE, MAX_BIN, MIN_ROWS, L2 = 0.1, 255, 20, 1.0

LIGHTGBM_LAYOUTS = ("force_row_wise", "force_col_wise")
Predict = Callable[[Any], Any]


@dataclass(frozen=True)
class Job:
    features: Any
    target: Array
    categories: list[int]
    objective: str
    class_count: int
    leaves: int
    rounds: int
    threads: int


def boostcore_parameters(job: Job) -> dict[str, Any]:
    return {
        "objective": job.objective,
        "n_estimators": job.rounds,
        "learning_rate": LEARNING_RATE,
        "num_leaves": job.leaves,
        "max_bin": MAX_BIN,
        "min_child_samples": MIN_ROWS,
        "reg_lambda": L2,
        "colsample_bytree": 1,
        "colsample_bynode": 1,
        "target_statistics": "none",
        "n_jobs": job.threads,
        "verbose": False,
    }


def fit_boostcore(job: Job, **options: Any) -> Predict:
    import boostcore as bc

    return bc.Booster(**boostcore_parameters(job), **options).fit(job.features, job.target).predict


def lightgbm_parameters(job: Job) -> dict[str, Any]:
    return {
        "objective": "regression" if job.objective == "squared_error" else job.objective,
        "num_class": job.class_count if job.objective == "multiclass" else 1,
        "learning_rate": LEARNING_RATE,
        "num_leaves": job.leaves,
        "max_bin": MAX_BIN,
        "min_data_in_leaf": MIN_ROWS,
        "lambda_l2": L2,
        "num_threads": job.threads,
        "verbose": -1,
    }


def train_lightgbm(job: Job, **options: Any) -> Any:
    import lightgbm

    data = lightgbm.Dataset(job.features, job.target, categorical_feature=job.categories)
    return lightgbm.train(lightgbm_parameters(job) | options, data, job.rounds)


def fit_lightgbm(job: Job, **options: Any) -> Predict:
    predict: Predict = train_lightgbm(job, **options).predict
    return predict


def xgboost_parameters(job: Job) -> dict[str, Any]:
    objectives = {"squared_error": "reg:squarederror", "binary": "binary:logistic"}
    return {
        "objective": objectives.get(job.objective, "multi:softprob"),
        "tree_method": "hist",
        "grow_policy": "lossguide",
        "max_leaves": job.leaves,
        "max_depth": 0,
        "max_bin": MAX_BIN,
        "eta": LEARNING_RATE,
        "lambda": L2,
        # They have no limit on rows; for squared error this one is the same thing.
        "min_child_weight": 1 if job.class_count else MIN_ROWS,
        "nthread": job.threads,
    } | ({"num_class": job.class_count} if job.objective == "multiclass" else {})


def column_types(job: Job) -> dict[str, Any]:
    types = ["c" if index in job.categories else "q" for index in range(job.features.shape[1])]
    return {"feature_types": types, "enable_categorical": True} if job.categories else {}


def fit_xgboost(job: Job) -> Predict:
    import xgboost

    types = column_types(job)
    data = xgboost.QuantileDMatrix(
        job.features, job.target, max_bin=MAX_BIN, nthread=job.threads, **types
    )
    model = xgboost.train(xgboost_parameters(job), data, job.rounds)
    return lambda features: model.predict(xgboost.DMatrix(features, **types))


def fit_hessboost(job: Job) -> Predict:
    import hessboost

    types = column_types(job)
    data = hessboost.DMatrix(job.features, label=job.target, **types)
    model = hessboost.train(xgboost_parameters(job), data, job.rounds)
    return lambda features: model.predict(hessboost.DMatrix(features, **types))


def fit_catboost(job: Job) -> Predict:
    import catboost
    import pandas as pd

    def table(features: Any) -> Any:
        if not job.categories:
            return features
        return (
            pd.DataFrame(features)
            .fillna(dict.fromkeys(job.categories, -1))
            .astype(dict.fromkeys(job.categories, "int32"))
        )

    model = (catboost.CatBoostClassifier if job.class_count else catboost.CatBoostRegressor)(
        iterations=job.rounds,
        learning_rate=LEARNING_RATE,
        depth=job.leaves.bit_length(),
        border_count=MAX_BIN - 1,
        l2_leaf_reg=L2,
        bootstrap_type="No",
        thread_count=job.threads,
        verbose=False,
        allow_writing_files=False,
    ).fit(table(job.features), job.target, cat_features=job.categories)
    predict = model.predict_proba if job.class_count else model.predict
    return lambda features: predict(table(features))


def fit_scikit_learn(job: Job) -> Predict:
    from sklearn import ensemble

    kind = "Classifier" if job.class_count else "Regressor"
    # It refuses categories with more levels than bins, so those stay numbers.
    categories = [index for index in job.categories if np.nanmax(job.features[:, index]) < MAX_BIN]
    model = getattr(ensemble, f"HistGradientBoosting{kind}")(
        max_iter=job.rounds,
        learning_rate=LEARNING_RATE,
        max_leaf_nodes=job.leaves,
        max_bins=MAX_BIN,
        min_samples_leaf=MIN_ROWS,
        l2_regularization=L2,
        categorical_features=categories or None,
        early_stopping=False,
    ).fit(job.features, job.target)
    predict: Predict = model.predict_proba if job.class_count else model.predict
    return predict


def fit_onedal(job: Job) -> Predict:
    import daal4py
    from daal4py.sklearn import ensemble

    daal4py.daalinit(job.threads)
    model = (ensemble.GBTDAALClassifier if job.class_count else ensemble.GBTDAALRegressor)(
        max_iterations=job.rounds,
        shrinkage=LEARNING_RATE,
        max_tree_depth=job.leaves.bit_length(),
        max_bins=MAX_BIN,
        min_observations_in_leaf_node=MIN_ROWS,
        reg_lambda=L2,
    ).fit(job.features, job.target)
    predict: Predict = model.predict_proba if job.class_count else model.predict
    return predict


@dataclass(frozen=True)
class Engine:
    module: str
    fit: Callable[..., Predict]
    modes: list[dict[str, Any]] = field(default_factory=lambda: [{}])  # the fastest one counts


def _lightgbm(**options: Any) -> Engine:
    modes = [options | {layout: True} for layout in LIGHTGBM_LAYOUTS]
    return Engine("lightgbm", fit_lightgbm, modes)


def _boostcore(**options: Any) -> Engine:
    return Engine("boostcore", fit_boostcore, [options])


GOSS_RATES = {"top_rate": 0.2, "other_rate": 0.1}

ENGINES = {
    "boostcore": _boostcore(sampling="none"),
    "lightgbm": _lightgbm(),
    "lightgbm-quantized": _lightgbm(use_quantized_grad=True),
    "xgboost": Engine("xgboost", fit_xgboost),
    "hessboost": Engine("hessboost", fit_hessboost),
    "catboost": Engine("catboost", fit_catboost),
    "scikit-learn": Engine("sklearn", fit_scikit_learn),
    "onedal": Engine("daal4py", fit_onedal),
    "boostcore-auto": _boostcore(sampling="auto"),
    "boostcore-goss": _boostcore(sampling="goss", **GOSS_RATES),
    "lightgbm-goss": _lightgbm(data_sample_strategy="goss", **GOSS_RATES),
}
# These grow the same kind of tree, so the fastest of them is "the fastest peer".
PEERS = ["lightgbm", "lightgbm-quantized", "xgboost", "hessboost"]
ENGINE_GROUPS = {
    "peers": ["boostcore", *PEERS],
    "others": ["catboost", "scikit-learn", "onedal"],
    "sampling": ["boostcore-auto", "boostcore-goss", "lightgbm-goss"],
}
