"""Times fit and predict on two Dask workers beside `lightgbm.dask` and `xgboost.dask`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from bench.cluster import (
    cluster_of,
    dealt_out,
    fit_boostcore,
    fit_lightgbm,
    fit_xgboost,
    spread_job,
)
from bench.engines import Job
from bench.interface_tables import Sample
from bench.judging import Calls, Judge, Outcome, rank
from bench.peer_script import TARGET

SHAPES = {"small": (40_000, 11, 5201), "large": (1_000_000, 17, 5202)}


def _frames(client: Any, sample: Sample) -> dict[str, Job]:
    """Peers cannot read text, and get categories for nothing in its place."""
    text = sample.table.to_pandas()
    target = dealt_out(client, text.pop(TARGET))
    categories = text.astype(dict.fromkeys(text.columns[sample.job.categories], "category"))
    return {
        kind: replace(sample.job, features=dealt_out(client, own), target=target)
        for kind, own in {"text": text, "categories": categories}.items()
    }


def _computed(predict: Callable[[Any], Any], job: Job) -> Callable[[], Any]:
    return lambda: predict(job.features).compute()


def _peer_predictions(client: Any, job: Job, models: dict[str, Any]) -> Calls:
    from xgboost import dask

    calls = {"lightgbm.dask": models["lightgbm"].predict_proba} | {
        f"xgboost.dask.{own.__name__}": partial(own, client, models["xgboost"])
        for own in (dask.predict, dask.inplace_predict)
    }
    return {name: _computed(own, job) for name, own in calls.items()}


def _race(judge: Judge, client: Any, jobs: dict[str, Job], theirs: Job) -> Iterator[Outcome]:
    models: dict[str, Any] = {}

    def warmed(name: str, fit: Callable[[Job], Any], job: Job) -> Callable[[], None]:
        fit(replace(job, rounds=1))  # imports are not part of a fit
        return lambda: models.update({name: fit(job)})

    ours = {f"fit from {kind}": warmed(kind, fit_boostcore, job) for kind, job in jobs.items()}
    peers = {
        "lightgbm.dask": warmed("lightgbm", fit_lightgbm, theirs),
        "xgboost.dask": warmed("xgboost", partial(fit_xgboost, client), theirs),
    }
    yield from judge.race(ours, peers, True)
    predictions = {
        f"predict from {kind}": _computed(models[kind].predict, job) for kind, job in jobs.items()
    }
    yield from judge.race(predictions, _peer_predictions(client, theirs, models), True)


def frames(judge: Judge, sample: Sample) -> Iterator[Outcome]:
    with cluster_of(2) as client:
        jobs = _frames(client, sample)
        yield from _race(judge, client, jobs, jobs["categories"])


def arrays(judge: Judge, sample: Sample) -> Iterator[Outcome]:
    """Every library takes the categories' codes as numbers."""
    with cluster_of(2) as client:
        job = spread_job(client, sample.job)
        yield from _race(judge, client, {"an array": job}, job)


if __name__ == "__main__":
    rank(__doc__, [frames, arrays], SHAPES)
