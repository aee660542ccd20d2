"""Times SHAP values beside XGBoost's and LightGBM's, on trees of the same number and size."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import boostcore as bc
from bench.duel import Case, Settings, run_cases, time_in_turn
from bench.targets import Verdict
from datasets import generators

TREES, TRAINING_ROWS, SPEED_OVER_XGBOOST = 300, 100_000, 3
# Rows to explain, by leaves. LightGBM is much the slowest, and gets a tenth of them.
ROWS, LIGHTGBM_PART = {31: 10_000, 255: 2_000}, 10


def _shape(children: list[tuple[Any, Any]]) -> str:
    """From each tree's left and right children, which are negative for a leaf."""
    depths = []
    for lefts, rights in children:
        own = np.zeros(len(lefts), int)
        for node in np.flatnonzero(np.asarray(lefts) >= 0):
            own[[lefts[node], rights[node]]] = own[node] + 1
        depths += own[np.asarray(lefts) < 0].tolist()
    return f"{len(depths) / len(children):.0f} leaves at a mean depth of {np.mean(depths):.1f}"


def _our_shape(model: bc.Booster) -> str:
    nodes = model.trees()
    roots = np.flatnonzero(nodes["node"].to_numpy() == 0)[1:]
    sides = (np.split(nodes[side].fill_null(-1).to_numpy(), roots) for side in ("left", "right"))
    return _shape(list(zip(*sides, strict=True)))


def _xgboost_shape(model: Any) -> str:
    trees = json.loads(model.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    return _shape([(tree["left_children"], tree["right_children"]) for tree in trees])


def race(leaves: int, settings: Settings) -> Iterator[str | Verdict]:
    import lightgbm
    import xgboost

    features, target = generators.dense(TRAINING_ROWS + ROWS[leaves])
    training, rows = (features[:TRAINING_ROWS], target[:TRAINING_ROWS]), features[TRAINING_ROWS:]
    shared: dict[str, Any] = {"learning_rate": 0.1, "reg_lambda": 1, "n_jobs": settings.threads}
    xgb = xgboost.train(
        shared
        | {"objective": "binary:logistic", "grow_policy": "lossguide"}
        | {"max_leaves": leaves, "max_depth": 0},
        xgboost.QuantileDMatrix(*training),
        TREES,
    )
    lgb = lightgbm.train(
        shared | {"objective": "binary", "num_leaves": leaves, "verbose": -1},
        lightgbm.Dataset(*training),
        TREES,
    )
    ours = bc.Booster(n_estimators=TREES, num_leaves=leaves, sampling="none", **shared).fit(
        *training
    )
    imported = bc.from_lightgbm(lgb)
    imported.n_jobs = settings.threads
    few = rows[: len(rows) // LIGHTGBM_PART]
    timings = time_in_turn(
        {
            "boostcore": lambda: ours.shap_values(rows).values,
            "imported": lambda: imported.shap_values(rows).values,
            "xgboost": lambda: xgb.predict(
                xgboost.DMatrix(rows, nthread=settings.threads), pred_contribs=True
            ),
            "lightgbm": lambda: lgb.predict(few, pred_contrib=True, num_threads=settings.threads),
        },
        settings.repeats,
    )
    each = {name: own.seconds / len(own.result) for name, own in timings.items()}
    shapes = {"boostcore": _our_shape(ours), "xgboost": _xgboost_shape(xgb)}
    shapes["imported"] = shapes["lightgbm"] = _our_shape(imported)
    for name, seconds in each.items():
        yield f"{name:10}{seconds * 1e6:9.1f} µs a row   {shapes[name]}"
    gap = np.abs(timings["imported"].result[: len(few)] - timings["lightgbm"].result[:, :-1]).max()
    speed = each["lightgbm"] / each["imported"]
    yield f"on LightGBM's own model: {speed:.1f} times its speed, with values within {gap:.1e}"
    yield Verdict("speed over XGBoost", each["xgboost"] / each["boostcore"], SPEED_OVER_XGBOOST)


CASES: dict[str, Case] = {f"leaves_{leaves}": partial(race, leaves) for leaves in ROWS}

if __name__ == "__main__":
    run_cases(__doc__, CASES)
