"""The parameters of forests and of AdaBoost."""

from dataclasses import dataclass
from typing import Annotated, Any

from boostcore import _rules as rules
from boostcore._parameters import Parameters
from boostcore._train import shared_parameters as shared
from boostcore._train.shared_parameters import Auto

PlainObjective = Annotated[
    str,
    rules.one_of("auto", "squared_error", "binary", "multiclass"),
    "Quantities or classes. `auto` reads the target as the Booster does.",
]


@dataclass(kw_only=True, eq=False, repr=False)
class _DirectParameters(Parameters):
    objective: PlainObjective = "auto"
    metric: shared.Metric = None
    time_limit: shared.TimeLimit = None
    grow_policy: shared.GrowPolicy = "leafwise"
    num_leaves: Annotated[
        int | None, rules.whole(2, 1 << 29).or_(None), "The most leaves in a tree."
    ] = None
    min_child_samples: Annotated[int, rules.whole(0), "The fewest distinct rows in a leaf."] = 1
    min_child_weight: shared.MinChildWeight = "auto"
    min_split_gain: Annotated[
        float,
        rules.NOT_NEGATIVE,
        "A split must gain more than this. At 0, any leaf of mixed targets splits.",
    ] = 0.0
    max_bin: shared.MaxBin = "auto"
    colsample_bytree: shared.ColsampleByTree = 1.0
    class_weight: shared.ClassWeight = None
    random_state: shared.RandomState = 0
    n_jobs: shared.NJobs = None
    verbose: shared.Verbose = "auto"


@dataclass(kw_only=True, eq=False, repr=False)
class ForestParameters(_DirectParameters):
    n_estimators: Annotated[int, rules.whole(1), "The number of trees."] = 100
    bootstrap: Annotated[
        bool | Auto,
        rules.FLAG.or_("auto"),
        "Draw each tree's rows with replacement (bagging), or without (pasting). "
        "`auto` is with, except for extra trees that need no `oob_score`.",
    ] = "auto"
    subsample: Annotated[
        float, rules.SHARE, "How many rows each tree draws, as a share of all."
    ] = 1.0
    colsample_bynode: Annotated[
        float | Auto,
        rules.SHARE.or_("auto"),
        "The share of its tree's features that each split draws. "
        "`auto` is their square root for classes, and else a third.",
    ] = "auto"
    extra_trees: Annotated[
        bool, rules.FLAG, "Each feature offers one random split in place of its best."
    ] = False
    voting: Annotated[
        str,
        rules.one_of("soft", "hard"),
        "Average the trees' probabilities, or count the classes that they predict.",
    ] = "soft"
    oob_score: Annotated[
        bool, rules.FLAG, "Predict each training row from the trees that never drew it."
    ] = False
    max_depth: shared.MaxDepth = None


@dataclass(kw_only=True, eq=False, repr=False)
class AdaBoostParameters(_DirectParameters):
    n_estimators: Annotated[
        int | Auto,
        rules.whole(1).or_("auto"),
        "The most rounds. A learner that is perfect, or no better than chance, ends them. "
        "`auto` stops early, after 5,000 at most.",
    ] = 50
    learning_rate: Annotated[float, rules.POSITIVE, "Multiplies each learner's weight, alpha."] = (
        1.0
    )
    max_depth: shared.MaxDepth = 1
    loss: Annotated[
        str | None,
        rules.one_of("linear", "square", "exponential").or_(None),
        "For quantities: how a row's error, over the largest, counts. `None` is `linear`.",
    ] = None
    aggregate: Annotated[
        str | None,
        rules.one_of("median", "mean").or_(None),
        "For quantities: how the trees' values combine, weighted by alpha. `None` is `median`.",
    ] = None
    resample: Annotated[
        bool, rules.FLAG, "Fit each learner to rows drawn by weight, in place of weighted rows."
    ] = False
    early_stopping_rounds: shared.EarlyStoppingRounds = None
    validation_fraction: shared.ValidationFraction = None

    def _checked(self) -> dict[str, Any]:
        given = super()._checked()
        shared.refuse_unused_fraction(given)
        return given
