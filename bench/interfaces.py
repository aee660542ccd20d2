"""Times every call, adapter and command from every input beside its best peer, and ranks them."""

import compileall
import importlib
import importlib.util
import json
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import boostcore as bc
from bench import engines, peer_script
from bench.duel import booster
from bench.interface_peers import (
    XGBOOST_LIKE,
    installed,
    peer_fits,
    peer_models,
    peer_predictions,
    peer_rows,
    xgboost_keywords,
)
from bench.interface_tables import SHAPES, Sample
from bench.judging import Calls, Group, Judge, Outcome, rank
from bench.peer_script import TARGET

# Slow peers get no more rows than this, and boostcore the same.
FEW_ROWS, FEW_TREES, FOLDS = 20_000, 20, 3


def _from_each_input(
    judge: Judge, sample: Sample, verb: str, ours: Calls, peers: Calls
) -> Iterator[Outcome]:
    """Peers get their array for nothing in place of a frame. A file they must read, by pyarrow."""
    reading = judge.seconds(
        {
            kind: partial(lambda own: peer_script.as_numbers(peer_script.read(own)), path)
            for kind, path in sample.files.items()
        }
    )
    for own in judge.race(ours, peers, True):
        yield own._replace(
            task=f"{verb} from {own.task}", peer_seconds=own.peer_seconds + reading.get(own.task, 0)
        )


def fits(judge: Judge, sample: Sample) -> Iterator[Outcome]:
    job, fit = sample.job, booster(sample.job).fit
    ours = {"NumPy": partial(fit, job.features, job.target, categorical=job.categories)}
    ours |= {
        kind: partial(fit, own, TARGET) for kind, own in (sample.frames | sample.files).items()
    }
    yield from _from_each_input(judge, sample, "fit", ours, peer_fits(job))


def predictions(judge: Judge, sample: Sample) -> Iterator[Outcome]:
    job = sample.job
    by_name = booster(job).fit(sample.table, TARGET)
    by_position = booster(job).fit(job.features, job.target, categorical=job.categories)
    ours = {"NumPy": partial(by_position.predict, job.features)}
    ours |= {
        kind: partial(by_name.predict, own) for kind, own in (sample.frames | sample.files).items()
    }
    peers = peer_predictions(job, peer_models(job))
    yield from _from_each_input(judge, sample, "predict", ours, peers)


def sparse(judge: Judge, sample: Sample) -> Iterator[Outcome]:
    job = sample.sparse_job
    model = booster(job)
    fit = partial(model.fit, job.features, job.target)
    yield from judge.race({"fit from sparse": fit}, peer_fits(job), True)
    peers = peer_predictions(job, peer_models(job))
    yield from judge.race(
        {"predict from sparse": partial(model.predict, job.features)}, peers, True
    )


def questions(judge: Judge, sample: Sample) -> Iterator[Outcome]:
    job, table, few = sample.job, sample.table, sample.table[:FEW_ROWS]
    model, peers = booster(job).fit(table, TARGET), peer_models(job)
    lightgbm, others = peers["lightgbm"], {n: peers[n] for n in XGBOOST_LIKE if n in peers}
    predict = peer_predictions(job, peers)

    def with_option(option: str, count: int | None) -> Calls:
        return {
            name: partial(own.predict, peer_rows(name, job, count), **{option: True})
            for name, own in others.items()
        }

    def log_loss(call: Callable[[], Any]) -> float:
        chances = call().ravel()
        return float(-np.mean(np.log(np.where(job.target, chances, 1 - chances))))

    shap = with_option("pred_contribs", FEW_ROWS)
    yield from judge.race({"shap_values": partial(model.shap_values, few)}, shap, True)
    leaves = with_option("pred_leaf", None)
    yield from judge.race({"predict_leaf": partial(model.predict_leaf, table)}, leaves, True)
    forms = ("predict_raw", "predict_proba", "predict_class", "predict_table")
    yield from judge.race(
        {own: partial(getattr(model, own), table) for own in forms}, predict, True
    )
    yield from judge.race(
        {"evaluate": partial(model.evaluate, table)},
        {name: partial(log_loss, call) for name, call in predict.items()},
    )
    yield from judge.race(
        {"feature_importance": model.feature_importance},
        {"lightgbm": partial(lightgbm.feature_importance, "gain")},
    )
    yield from judge.race({"trees": model.trees}, {"lightgbm": lightgbm.trees_to_dataframe})


def inspection(judge: Judge, sample: Sample) -> Iterator[Outcome]:
    """scikit-learn's functions, over XGBoost's estimator."""
    import xgboost
    from matplotlib.figure import Figure
    from sklearn import inspection, metrics

    job = sample.job
    numbers, target = job.features[:FEW_ROWS], job.target[:FEW_ROWS]
    model = booster(job).fit(numbers, target)
    peer = xgboost.XGBClassifier(**xgboost_keywords(job)).fit(numbers, target)
    shuffle = partial(inspection.permutation_importance, scoring="neg_log_loss", n_repeats=3)
    yield from judge.race(
        {"permutation_importance": partial(model.permutation_importance, numbers, target)},
        {"scikit-learn": partial(shuffle, peer, numbers, target)},
    )
    draw = partial(inspection.PartialDependenceDisplay.from_estimator, peer, numbers, [2])
    yield from judge.race(
        {
            "plot.partial_dependence": lambda: bc.plot.partial_dependence(
                model, numbers, 2, ax=Figure().add_subplot()
            )
        },
        {"scikit-learn": lambda: draw(ax=Figure().add_subplot())},
    )

    def judged(metric: Callable[..., float]) -> float:
        return metric(job.target, peer.predict_proba(job.features)[:, 1])

    for name, metric in (
        ("auc", metrics.roc_auc_score),
        ("average_precision", metrics.average_precision_score),
    ):
        model.metric = name
        yield from judge.race(
            {f"evaluate {name}": partial(model.evaluate, job.features, job.target)},
            {"scikit-learn": partial(judged, metric)},
        )


def storage(judge: Judge, sample: Sample) -> Iterator[Outcome]:
    from sklearn.ensemble import RandomForestClassifier

    job, path = sample.job, sample.folder.joinpath
    model, peers = booster(job).fit(sample.table, TARGET), peer_models(job)
    files = {name: str(path(name + ".ubj" * (name == "xgboost"))) for name in peers}
    saves = {name: partial(own.save_model, files[name]) for name, own in peers.items()}
    loads = {
        name: partial(importlib.import_module(name).Booster, model_file=files[name])
        for name in peers
    }
    coded = booster(job).fit(job.features, job.target, categorical=job.categories)
    yield from judge.race({"save": partial(model.save, path("ours"))}, saves)
    yield from judge.race({"load": partial(bc.load, path("ours"))}, loads)
    export = partial(coded.export, path("exported"))
    for task, call, theirs in (
        ("export to LightGBM", partial(export, "lightgbm"), saves),
        ("from_lightgbm", partial(bc.from_lightgbm, files["lightgbm"]), loads),
    ):
        yield from judge.race({task: call}, {"lightgbm": theirs["lightgbm"]})
    importlib.import_module("onnx")
    yield from judge.race({"export to ONNX": partial(export, "onnx")}, {})
    yield from judge.race(
        {"pickle and back": partial(_through_pickle, model)},
        {name: partial(_through_pickle, own) for name, own in peers.items()},
    )
    shared: dict[str, Any] = {"n_estimators": FEW_TREES, "n_jobs": job.threads}
    numbers, target = job.features[: 5 * FEW_ROWS], job.target[: 5 * FEW_ROWS]
    forest = bc.Forest(**shared).fit(numbers, target)
    peer = RandomForestClassifier(**shared).fit(numbers, target)
    yield from judge.race(
        {"save a forest": partial(forest.save, path("forest"))},
        {"scikit-learn": lambda: path("pickle").write_bytes(pickle.dumps(peer))},
    )
    yield from judge.race(
        {"load a forest and score a row": lambda: bc.load(path("forest")).predict(numbers[:1])},
        {"scikit-learn": lambda: pickle.loads(path("pickle").read_bytes()).predict(numbers[:1])},
    )


def _through_pickle(model: Any) -> Any:
    return pickle.loads(pickle.dumps(model))


def datasets(judge: Judge, sample: Sample) -> Iterator[Outcome]:
    import lightgbm

    job, parameters = sample.job, engines.lightgbm_parameters(sample.job) | {"force_row_wise": True}
    rows = partial(lightgbm.Dataset, job.features, job.target, categorical_feature=job.categories)
    yield from judge.race(
        {"Dataset": partial(bc.Dataset, sample.table, TARGET)},
        {"lightgbm": lambda: rows(params=parameters).construct()},
    )
    yield from judge.race(
        {"cross_validate": partial(bc.cross_validate, booster(job), sample.table, TARGET, FOLDS)},
        {"lightgbm": lambda: lightgbm.cv(parameters, rows(), job.rounds, nfold=FOLDS)},
        True,
    )


def _fit_and_predict(
    judge: Judge, ours: Any, peers: dict[str, Any], numbers: Any, target: Any, query: Any = None
) -> Iterator[Outcome]:
    name = type(ours).__name__
    roles = {} if query is None else {"query": query}
    peer_roles = {} if query is None else {"group": np.bincount(query)}
    yield from judge.race(
        {f"{name}.fit": partial(ours.fit, numbers, target, **roles)},
        {peer: partial(own.fit, numbers, target, **peer_roles) for peer, own in peers.items()},
        True,
    )
    yield from judge.race(
        {f"{name}.predict": partial(ours.predict, numbers)},
        {peer: partial(own.predict, numbers) for peer, own in peers.items()},
        True,
    )


def boost_adapters(judge: Judge, sample: Sample) -> Iterator[Outcome]:
    import lightgbm

    from boostcore import sklearn as adapters

    job = sample.job
    grades = job.target * 2 + (job.features[:, 1] > 1)
    shared = engines.boostcore_parameters(job) | {"objective": "auto", "sampling": "none"}
    keywords = engines.lightgbm_parameters(job) | {"force_row_wise": True}
    del keywords["objective"]
    for kind, target, query in (
        ("Classifier", job.target, None),
        ("Regressor", grades + job.features[:, 2], None),
        ("Ranker", grades, np.arange(len(grades)) // 25),
    ):
        peers = {"lightgbm": getattr(lightgbm, f"LGBM{kind}")(n_estimators=job.rounds, **keywords)}
        if xgboost := installed("xgboost").get("xgboost"):
            peers["xgboost"] = getattr(xgboost, f"XGB{kind}")(**xgboost_keywords(job))
        ours = getattr(adapters, f"Boost{kind}")(**shared)
        yield from _fit_and_predict(judge, ours, peers, job.features, target, query)


def ensemble_adapters(judge: Judge, sample: Sample) -> Iterator[Outcome]:
    """With no missing values, which scikit-learn's AdaBoost and oneDAL do not take."""
    from sklearn import ensemble

    from boostcore import sklearn as adapters

    job = sample.job
    numbers = np.nan_to_num(job.features[: 3 * FEW_ROWS])
    classes = job.target[: 3 * FEW_ROWS]
    forests = {"scikit-learn": ensemble}
    if installed("sklearnex"):
        forests["oneDAL"] = importlib.import_module("sklearnex.ensemble")
    for kind, target, depth in (
        ("Classifier", classes, 1),
        ("Regressor", classes + numbers[:, 2], 3),
    ):
        shared, drawn = {"n_estimators": FEW_TREES, "n_jobs": job.threads}, 4
        ours = getattr(adapters, f"Forest{kind}")(
            colsample_bynode=drawn / numbers.shape[1], **shared
        )
        peers = {
            name: getattr(own, f"RandomForest{kind}")(max_features=drawn, **shared)
            for name, own in forests.items()
        }
        yield from _fit_and_predict(judge, ours, peers, numbers, target)
        ours = getattr(adapters, f"AdaBoost{kind}")(max_depth=depth, **shared)
        peers = {"scikit-learn": getattr(ensemble, f"AdaBoost{kind}")(n_estimators=FEW_TREES)}
        yield from _fit_and_predict(judge, ours, peers, numbers, target)


def _python(*words: object) -> Callable[[], Any]:
    command = [sys.executable, *map(str, words)]
    return partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)


def commands(judge: Judge, sample: Sample) -> Iterator[Outcome]:
    """Whole processes, beside a script. LightGBM's import alone takes longer than the others'."""
    job, model, libraries = sample.job, sample.folder / "model", installed(*XGBOOST_LIKE)
    compileall.compile_dir(Path(bc.__file__).parent, quiet=1)  # as installing it does
    imports = {name: _python("-c", f"import {name}") for name in ("lightgbm", *libraries)}
    yield from judge.race({"import": _python("-c", "import boostcore")}, imports)
    settings = json.dumps([engines.xgboost_parameters(job), job.rounds, engines.column_types(job)])
    flags = [
        f"--{name.replace('_', '-')}={value}"
        for name, value in (engines.boostcore_parameters(job) | {"sampling": "none"}).items()
    ]
    for kind, data in sample.files.items():
        runs = {
            "train": [data, "--target", TARGET, "-o", model, *flags],
            "predict": [model, data, "-o", sample.folder / "out.parquet"],
            "evaluate": [model, data],
        } | ({"inspect": [model]} if kind == "CSV" else {})
        for command, words in runs.items():
            task = f"boostcore {command}" + f" from {kind}" * (data in words)
            files = {name: f"{model}.{name}" + ".ubj" * (name == "xgboost") for name in libraries}
            peers = {
                name: _python(peer_script.__file__, name, command, file, data, settings)
                for name, file in files.items()
            }
            ours = {task: _python("-m", "boostcore", command, *words)}
            yield from judge.race(ours, peers, command in ("train", "predict"))


GROUPS: list[Group] = [
    fits,
    predictions,
    sparse,
    questions,
    inspection,
    storage,
    datasets,
    boost_adapters,
    ensemble_adapters,
    commands,
]


if __name__ == "__main__":
    rank(__doc__, GROUPS, SHAPES)
