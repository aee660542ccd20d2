"""Times the other losses, cross-validation and constraints beside LightGBM."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow.parquet as pq

import boostcore as bc
from bench import tables
from bench.duel import Case, Settings, booster, fastest, run_cases, time_in_turn
from bench.engines import LIGHTGBM_LAYOUTS, Job, lightgbm_parameters
from bench.problem import Problem
from bench.targets import LOSS_OVER_LIGHTGBM, Verdict
from bench.worker import make_job
from boostcore._data.truth import Truth
from boostcore._loss.scoring import make_metrics
from boostcore._types import Array

OVER_LIGHTGBM, THREE_QUANTILES, CONSTRAINT_COST = 2.5, 3, 1.25
FEWEST_TIMED_ROWS = 250_000
LIGHTGBM_NAMES = {"absolute_error": "l1"}


@dataclass(frozen=True)
class Contest:
    problem: Problem
    parameters: dict[str, Any] = field(default_factory=dict)
    offset: Array | None = None
    query: Array | None = None  # with each query's rows side by side, as LightGBM needs


def _jobs(problem: Problem, rows: Any, threads: int) -> tuple[Job, Job]:
    numbers, categories = problem.as_numbers()
    return make_job(problem, rows, [], 100, threads), make_job(
        numbers, rows, categories, 100, threads
    )


def _fit_lightgbm(job: Job, options: list[dict[str, Any]], layout: str, **roles: Any) -> list[Any]:
    import lightgbm

    data = lightgbm.Dataset(job.features, job.target, categorical_feature=job.categories, **roles)
    shared = lightgbm_parameters(job) | {layout: True}
    return [lightgbm.train(shared | own, data, job.rounds) for own in options]


def race_loss(contest: Contest, settings: Settings) -> Iterator[str | Verdict]:
    problem, parameters = contest.problem, contest.parameters
    train, test = problem.split(0)
    ours, theirs = _jobs(problem, train, settings.threads)
    offset, query = (None if own is None else own[train] for own in (contest.offset, contest.query))
    alphas = np.ravel(parameters.get("quantiles", parameters.get("huber_delta", 0.9)))
    objective = LIGHTGBM_NAMES.get(problem.objective, problem.objective)
    options = [{"objective": objective, "alpha": alpha} for alpha in alphas]
    roles: dict[str, Any] = {
        "group": None if query is None else np.unique(query, return_counts=True)[1]
    }
    # With an offset LightGBM starts from 0, so it is handed the level that it would have to learn.
    level = 0 if offset is None else np.log(ours.target.sum() / np.exp(offset).sum())
    roles["init_score"] = None if offset is None else offset + level
    model = booster(ours, **parameters)
    timings = time_in_turn(
        {"boostcore": partial(model.fit, ours.features, ours.target, offset=offset, query=query)}
        | {
            f"lightgbm {own}": partial(_fit_lightgbm, theirs, options, own, **roles)
            for own in LIGHTGBM_LAYOUTS
        },
        settings.repeats,
    )
    seconds, peers = fastest(timings, "lightgbm")
    offset, query = (None if own is None else own[test] for own in (contest.offset, contest.query))
    numbers = problem.as_numbers()[0].rows(test)
    raw = np.array([peer.predict(numbers, raw_score=True) for peer in peers])
    loss = model._fitted.loss
    (metric,) = make_metrics(None, loss, Truth(problem.target[test], queries=query))
    own = metric.score(model.predict(problem.rows(test), offset=offset))
    other = metric.score(loss.link(raw if offset is None else raw + offset + level, model._pool()))
    yield (
        f"{len(ours.target):,} rows: {timings['boostcore'].seconds:.3f} s and {metric.name} "
        f"{own:.5g}; LightGBM {seconds:.3f} s and {other:.5g}"
    )
    yield Verdict("loss over LightGBM's", (own / other) ** metric.sign, LOSS_OVER_LIGHTGBM, False)
    if len(ours.target) >= FEWEST_TIMED_ROWS:
        target = THREE_QUANTILES if len(alphas) > 1 else OVER_LIGHTGBM
        yield Verdict("speed over LightGBM", seconds / timings["boostcore"].seconds, target)


def robust(
    table: str, objective: str, settings: Settings, **parameters: Any
) -> Iterator[str | Verdict]:
    problem = replace(tables.load(table, settings.tables), objective=objective)
    return race_loss(Contest(problem, parameters), settings)


def _read(name: str, settings: Settings, objective: str, role: str) -> tuple[Problem, Array]:
    table = pq.read_table((settings.tables / f"{name}.parquet").resolve(strict=True))
    target = table["target"].to_numpy().astype(np.float64)
    return Problem(name, objective, table.drop_columns(["target", role]), target), table[
        role
    ].to_numpy()


def _taken(problem: Problem, rows: Array) -> Problem:
    return replace(problem, features=problem.rows(rows), target=problem.target[rows])


def insurance(
    table: str, objective: str, settings: Settings, copies: int = 1
) -> Iterator[str | Verdict]:
    problem, exposure = _read(table, settings, objective, "exposure")
    if objective != "gamma":
        return race_loss(Contest(problem, offset=np.log(exposure)), settings)
    claims = _taken(problem, np.flatnonzero(problem.target))
    train, test = claims.split(0)
    claims = _taken(claims, np.concatenate([*[train] * copies, test]))
    return race_loss(Contest(replace(claims, training_rows=copies * len(train))), settings)


def ranking(settings: Settings, copies: int = 1) -> Iterator[str | Verdict]:
    """Each fifth of the queries is held out in turn, since one holds too few to judge by."""
    problem, query = _read("mq2008", settings, "lambdarank", "query")
    query = np.unique(query, return_inverse=True)[1]
    order = np.argsort(query, kind="stable")
    for fifth in range(5 if copies == 1 else 1):
        train, test = order[query[order] % 5 != fifth], order[query[order] % 5 == fifth]
        parts = [*[train] * copies, test]
        queries = np.concatenate([query[rows] + k * len(query) for k, rows in enumerate(parts)])
        own = replace(_taken(problem, np.concatenate(parts)), training_rows=copies * len(train))
        yield from race_loss(Contest(own, query=queries), settings)


def cross_validation(table: str, settings: Settings) -> Iterator[str | Verdict]:
    import lightgbm

    ours, theirs = _jobs(tables.load(table, settings.tables), slice(None), settings.threads)

    def peer(layout: str) -> Any:
        data = lightgbm.Dataset(
            theirs.features, theirs.target, categorical_feature=theirs.categories
        )
        parameters = lightgbm_parameters(theirs) | {layout: True}
        return lightgbm.cv(
            parameters, data, theirs.rounds, nfold=5, stratified=bool(theirs.class_count)
        )

    model = booster(ours)
    timings = time_in_turn(
        {"boostcore": partial(bc.cross_validate, model, ours.features, ours.target)}
        | {f"lightgbm {layout}": partial(peer, layout) for layout in LIGHTGBM_LAYOUTS},
        settings.repeats,
    )
    own, other = timings["boostcore"], fastest(timings, "lightgbm")
    name, curve = next(iter(other.result.items()))
    yield f"{own.seconds:.3f} s, {own.result}"
    yield f"LightGBM {other.seconds:.3f} s, {name} {curve[-1]:.5g}"
    yield Verdict("speed over lightgbm.cv", other.seconds / own.seconds, OVER_LIGHTGBM)


def constraints(table: str, settings: Settings) -> Iterator[str | Verdict]:
    problem = tables.load(table, settings.tables)
    job = make_job(problem, problem.split(0)[0], [], 100, settings.threads)
    numbers, categories = problem.as_numbers()
    columns = list(range(numbers.features.shape[1]))
    trends = [np.nansum((own - np.nanmean(own)) * problem.target) for own in numbers.features.T]
    choices: dict[str, dict[str, Any]] = {
        "free": {},
        "monotone": {
            "monotone_constraints": {
                c: int(np.sign(trends[c])) for c in columns[::2] if c not in categories
            }
        },
        "interaction": {"interaction_constraints": [columns[::2], columns[1::2], columns[:8]]},
    }
    timings = time_in_turn(
        {
            name: partial(booster(job, **own).fit, job.features, job.target)
            for name, own in choices.items()
        },
        settings.repeats,
    )
    yield ", ".join(f"{name} {own.seconds:.3f} s" for name, own in timings.items())
    for name in ("monotone", "interaction"):
        ratio = timings[name].seconds / timings["free"].seconds
        yield Verdict(f"time with {name} constraints", ratio, CONSTRAINT_COST, False)


CASES: dict[str, Case] = {
    "poisson": partial(insurance, "fremtpl2_freq", "poisson"),
    "tweedie": partial(insurance, "fremtpl2_amount", "tweedie"),
    "gamma": partial(insurance, "fremtpl2_amount", "gamma"),
    "gamma_repeated": partial(insurance, "fremtpl2_amount", "gamma", copies=13),
    "ranking": ranking,
    "ranking_repeated": partial(ranking, copies=22),
}
for _table in ("flights", "beijing_pm25"):
    CASES |= {
        f"absolute_{_table}": partial(robust, _table, "absolute_error"),
        f"huber_{_table}": partial(robust, _table, "huber", huber_delta=30.0),
        f"quantile_{_table}": partial(robust, _table, "quantile", quantiles=0.9),
        f"quantiles_{_table}": partial(robust, _table, "quantile", quantiles=[0.1, 0.5, 0.9]),
        f"cv_{_table}": partial(cross_validation, _table),
        f"constraints_{_table}": partial(constraints, _table),
    }

if __name__ == "__main__":
    run_cases(__doc__, CASES)
