"""The peers' calls that `bench.interfaces` and `bench.shapes` race against."""

import importlib
import importlib.util
import tempfile
from functools import partial
from typing import Any

import numpy as np

from bench import engines
from bench.engines import ENGINES, PEERS, Job
from bench.judging import Calls

XGBOOST_LIKE = ("xgboost", "hessboost")


def installed(*names: str) -> dict[str, Any]:
    return {name: importlib.import_module(name) for name in names if importlib.util.find_spec(name)}


def peer_fits(job: Job) -> Calls:
    return {
        " ".join([name, *(key for key in mode if key in engines.LIGHTGBM_LAYOUTS)]): partial(
            ENGINES[name].fit, job, **mode
        )
        for name in PEERS
        if installed(ENGINES[name].module)
        # It takes absent cells for missing, and learns another model.
        and (name != "hessboost" or isinstance(job.features, np.ndarray))
        for mode in ENGINES[name].modes
    }


def peer_models(job: Job) -> dict[str, Any]:
    models = {"lightgbm": engines.train_lightgbm(job)}
    for name, peer in installed(*XGBOOST_LIKE).items():
        models[name] = peer.train(engines.xgboost_parameters(job), peer_rows(name, job), job.rounds)
    return models


def peer_rows(library: str, job: Job, count: int | None = None) -> Any:
    matrix = importlib.import_module(library).DMatrix
    return matrix(job.features[:count], label=job.target[:count], **engines.column_types(job))


def peer_predictions(job: Job, models: dict[str, Any]) -> Calls:
    calls = {
        name: partial(own.inplace_predict if name == "xgboost" else own.predict, job.features)
        for name, own in models.items()
    }
    if installed("lignum") and isinstance(job.features, np.ndarray):
        with tempfile.TemporaryDirectory() as folder:
            models["lightgbm"].save_model(f"{folder}/model.txt")
            lignum = importlib.import_module("lignum").load(f"{folder}/model.txt")
            lignum.compile(work_dir=folder)
        calls["lignum"] = partial(lignum.predict, job.features, n_jobs=job.threads)
    return calls


def xgboost_keywords(job: Job) -> dict[str, Any]:
    return {
        "n_estimators": job.rounds,
        "learning_rate": engines.LEARNING_RATE,
        "grow_policy": "lossguide",
        "max_leaves": job.leaves,
        "max_depth": 0,
        "max_bin": engines.MAX_BIN,
        "n_jobs": job.threads,
    }
