"""The declarations of parameters that several estimators have."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal

from boostcore import _progress
from boostcore import _rules as rules
from boostcore._train import parameter_rules
from boostcore.errors import ParameterError

Auto = Literal["auto"]
_MetricChoice = str | Callable[..., float]

MAX_LEAVES = 1 << 20

Metric = Annotated[
    _MetricChoice | Sequence[_MetricChoice] | None,
    parameter_rules.METRIC,
    "What validation and `evaluate` report; the first decides stopping. A function is "
    "`f(y, prediction, weight)`, lower being better. `None` is the objective's own.",
]
EarlyStoppingRounds = Annotated[
    int | None,
    rules.whole(1).or_(None),
    "Stop after this many rounds with no better metric, and keep only the best rounds. "
    "When rounds are `auto`, `None` is 50, or 100 for a Booster on fewer than 100,000 rows.",
]
ValidationFraction = Annotated[
    float | None,
    rules.PROPER_SHARE.or_(None),
    "The share of rows held out for early stopping when there is no `valid`. "
    "`None` is 0.1, or 0.2 on fewer than 1,000 rows.",
]
TimeLimit = Annotated[
    float | None,
    rules.POSITIVE.or_(None),
    "Start no further round once the fit has taken this many seconds. One always runs.",
]
GrowPolicy = Annotated[
    str,
    rules.one_of("leafwise", "depthwise"),
    "Split the leaf with the highest gain next, or finish each level first.",
]
MaxDepth = Annotated[
    int | None, rules.whole(1).or_(None), "The most splits from the root to a leaf."
]
MinChildWeight = Annotated[
    float | Auto,
    rules.NOT_NEGATIVE.or_("auto"),
    "The smallest sum of hessians in a leaf, or for forests and AdaBoost of weights. "
    "`auto` is 0.001 times the lightest row's weight.",
]
MaxBin = Annotated[
    int | Auto,
    rules.MAX_BIN.or_("auto"),
    "The most bins for a numeric column's values. `auto` is 255, or the Dataset's.",
]
ColsampleByTree = Annotated[float, rules.SHARE, "The share of features that each tree may use."]
ClassWeight = Annotated[
    Mapping[Any, float] | str | None,
    parameter_rules.CLASS_WEIGHT,
    "Multiplies the training rows' weights; metrics do not use it. `balanced` gives every "
    "class the same total.",
]
RandomState = Annotated[int, rules.SEED, "Seeds every random choice."]
NJobs = Annotated[
    int | None,
    rules.N_JOBS,
    "`None` and -1 mean the cores this process may really use. It never changes the model.",
]
Verbose = Annotated[
    _progress.Verbosity,
    rules.VERBOSE,
    "Show progress. `auto` does so on long work in a terminal or notebook.",
]


def refuse_unused_fraction(given: dict[str, Any], size: str = "n_estimators") -> None:
    stops_early = given[size] == "auto" or given["early_stopping_rounds"] is not None
    if given["validation_fraction"] is not None and not stops_early:
        raise ParameterError(
            "validation_fraction is only used for early stopping. "
            f"Set early_stopping_rounds too, or leave {size} at 'auto'."
        )
