"""Fits that each combine two options on an awkward table. A number settles all of a draw."""

import itertools
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import scipy.sparse

import boostcore as bc
from tests import tables
from tests.harden import awkward
from tests.harden.awkward import pick

CLASSES = ("binary", "multiclass")


@dataclass
class Draw:
    rng: np.random.Generator
    estimator: type
    loss: str
    form: str  # a key of FORMS
    table: pa.Table
    target: np.ndarray
    options: tuple[str, str]
    params: dict
    arguments: dict = field(default_factory=dict)  # those of `fit`

    def __str__(self):
        shape = f"{self.form} of {len(self.table)} x {self.table.column_names}"
        return f"{self.estimator.__name__} {self.loss} with {self.options} on {shape}"

    def formed(self, table):
        return FORMS[self.form](table)

    def name(self, position):
        """What a model calls this column."""
        return f"f{position}" if self.form in NAMELESS else self.table.column_names[position]

    def fit(self, **params):
        return self.estimator(**params).fit(self.formed(self.table), self.target, **self.arguments)


def _array(table):
    return np.column_stack([column.to_numpy() for column in table.columns])


FORMS = {
    "arrow": lambda table: table,
    "chunks": lambda table: pa.concat_tables([table[:1], table[:0], table[1:]]),
    "pandas": lambda table: table.to_pandas(),
    "array": _array,
    "sparse": lambda table: scipy.sparse.csr_array(_array(table)),
}
NAMELESS = ("array", "sparse")


def _monotone(draw):
    signs = {draw.name(0): 1, draw.name(1): -1}
    draw.params["monotone_constraints"] = signs | ({} if draw.form in NAMELESS else {"grade": -1})


def _interactions(draw):
    names = list(map(draw.name, range(draw.table.num_columns)))
    draw.params["interaction_constraints"] = [names[:2], names[1:2] + names[3:]]


def _valid(draw):
    rows = draw.rng.integers(len(draw.table), size=80)
    draw.arguments["valid"] = (draw.formed(draw.table.take(rows)), draw.target[np.roll(rows, 1)])


def _stopping_on_valid(draw):
    _valid(draw)
    draw.params["early_stopping_rounds"] = 1


def _several_targets(draw):
    if draw.loss not in CLASSES:
        draw.target = np.column_stack([draw.target, draw.target[::-1]])


def _init_model(draw):
    half = slice(len(draw.table) // 2 + 1)
    query = {"query": draw.arguments["query"][half]} if "query" in draw.arguments else {}
    first = bc.Booster(**draw.params)
    draw.arguments["init_model"] = first.fit(
        draw.formed(draw.table[half]), draw.target[half], **query
    )


def _metrics(draw):
    by_loss = {
        "binary": ["auc", "average_precision"],
        "multiclass": ["accuracy", "log_loss"],
        "lambdarank": ["ndcg@3", "ndcg"],
    }
    draw.params["metric"] = by_loss.get(draw.loss, ["r2", "mae"])


def _parameters(*settings):
    return {str(own): lambda draw, own=own: draw.params.update(own) for own in settings}


def _argument(name, make):
    return lambda draw: draw.arguments.update({name: make(draw.rng, len(draw.table))})


COMMON = {
    # These come first, since others read the target.
    "several targets": _several_targets,
    **_parameters(
        {"max_bin": 2},
        {"max_bin": 1000},
        {"max_depth": 2},
        {"min_child_samples": 0, "min_child_weight": 0},
        {"min_child_samples": 40},
        {"min_child_weight": 5},
        {"class_weight": "balanced"},
        {"random_state": 2**64 - 1},
    ),
    **{f"weights {name}": _argument("weight", make) for name, make in awkward.WEIGHTS.items()},
    "categorical": lambda draw: draw.arguments.update(categorical=[draw.name(2)]),
    "ignore": lambda draw: draw.arguments.update(ignore=[draw.name(draw.table.num_columns - 2)]),
    "valid": _valid,
    "metrics": _metrics,
}
STOPPING = {
    **_parameters({"early_stopping_rounds": 2}),
    "stopping on valid": _stopping_on_valid,
    "group": _argument("group", lambda rng, rows: rng.integers(9, size=rows)),
    "time": _argument("time", lambda rng, rows: rng.integers(20, size=rows)),
}
SHAPES = _parameters(
    {"grow_policy": "depthwise"},
    {"num_leaves": 3},
    {"num_leaves": 400, "min_child_samples": 1},
    {"min_split_gain": 1},
    {"colsample_bytree": 0.4},
)
OPTIONS = {
    bc.Booster: COMMON
    | STOPPING
    | SHAPES
    | _parameters(
        {"grow_policy": "symmetric"},
        {"num_leaves": None},
        {"reg_lambda": 0},
        {"reg_alpha": 3},
        {"max_delta_step": 0.01},
        {"max_delta_step": None},
        {"colsample_bylevel": 0.5},
        {"colsample_bynode": 0.2},
        {"category_smoothing": 0, "category_lambda": 0},
        {"target_statistics": "none"},
        {"target_statistics": "pairs"},
        {"subsample": 0.1},
        {"sampling": "goss"},
        {"sampling": "mvs"},
        {"sampling": "mvs", "subsample": 0.3},
        {"bundle": False},
        {"max_conflict_rate": 0.3},
        {"learning_rate": [1, 0.5]},
        {"learning_rate_decay": 0.5},
        {"early_stopping_rounds": 2, "refit": True},
        {"n_estimators": "auto", "early_stopping_rounds": 1, "learning_rate": 1},
        {"objective": "quantile", "quantiles": [0.9, 0.1, 0.5]},
    )
    | {
        "monotone": _monotone,
        "interactions": _interactions,
        "offset": _argument("offset", lambda rng, rows: rng.standard_normal(rows)),
        "init_model": _init_model,
    },
    bc.Forest: COMMON
    | SHAPES
    | _parameters(
        {"bootstrap": False},
        {"subsample": 0.1},
        {"colsample_bynode": 1},
        {"extra_trees": True},
        {"voting": "hard"},
        {"oob_score": True},
    ),
    bc.AdaBoost: COMMON
    | STOPPING
    | SHAPES
    | _parameters(
        {"learning_rate": 5},
        {"max_depth": None},
        {"loss": "square"},
        {"loss": "exponential"},
        {"aggregate": "mean"},
        {"resample": True},
    ),
    bc.GreedyForest: COMMON
    | STOPPING
    | _parameters({"reg_lambda": 1e-9}, {"leaves_per_round": 1}, {"refit_passes": 1}),
}
SHORT = {
    bc.Booster: {"n_estimators": 4, "learning_rate": 0.5},
    bc.Forest: {"n_estimators": 3},
    bc.AdaBoost: {"n_estimators": 4},
    bc.GreedyForest: {"max_leaves": 24, "leaves_per_round": 8},
}
PAIRS = [
    (estimator, pair)
    for estimator, options in OPTIONS.items()
    for pair in itertools.combinations(options, 2)
]
# A prime, so that any len(PAIRS) draws in a row have every pair, and a few have a wide mix.
STRIDE = 7919


def _loss_for(rng, estimator, options):
    """One that suits the options, so that few draws end as refusals."""
    losses, text = tables.LOSSES if estimator is bc.Booster else tables.OBJECTIVES, str(options)
    if "class_weight" in text or "voting" in text:
        return pick(rng, CLASSES)
    if any(word in text for word in ("quantiles", "'loss'", "aggregate")):
        return "squared_error"
    return pick(rng, [*losses, *tables.OBJECTIVES])


def make_draw(number):
    """Can raise a refusal, where an option needs an earlier fit."""
    rng, (estimator, options) = np.random.default_rng(number), PAIRS[number * STRIDE % len(PAIRS)]
    loss, form = _loss_for(rng, estimator, options), pick(rng, FORMS)
    table, signal = awkward.columns(rng, pick(rng, awkward.ROW_COUNTS), form in NAMELESS)
    params = SHORT[estimator] | {"objective": loss}
    draw = Draw(
        rng, estimator, loss, form, table, awkward.target(rng, loss, signal), options, params
    )
    if loss == "lambdarank":
        draw.arguments["query"] = rng.integers(1 + len(table) // 12, size=len(table))
    for option in options:
        OPTIONS[estimator][option](draw)
    return draw
