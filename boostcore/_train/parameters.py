"""The booster's parameters."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from boostcore import _rules as rules
from boostcore._parameters import Parameters
from boostcore._train import parameter_rules as own_rules
from boostcore._train import shared_parameters as shared
from boostcore._train.shared_parameters import MAX_LEAVES, Auto
from boostcore.errors import ParameterError


@dataclass(kw_only=True, eq=False, repr=False)
class BoosterParameters(Parameters):
    objective: Annotated[
        str | Callable[..., Any],
        own_rules.OBJECTIVE,
        "The loss, or `f(y, raw) -> (gradient, hessian)`. With `auto`, a `query` means ranking; "
        "text, categories, booleans, {0, 1} and {-1, 1} are classes; fractions, several targets, "
        "or over 100 distinct whole numbers mean `squared_error`. `custom` is what a saved model "
        "has in place of a function.",
    ] = "auto"
    quantiles: Annotated[
        float | Sequence[float] | None,
        own_rules.QUANTILES,
        "For `quantile`. A list gives a column each, and they never cross. `None` is 0.5.",
    ] = None
    huber_delta: Annotated[
        float | None,
        rules.POSITIVE.or_(None),
        "For `huber`: the error from which the loss is linear. `None` is twice the target's "
        "median absolute deviation.",
    ] = None
    tweedie_power: Annotated[
        float | None,
        own_rules.TWEEDIE_POWER,
        "For `tweedie`: 1 is Poisson and 2 is gamma. `None` is 1.5.",
    ] = None
    n_estimators: Annotated[
        int | Auto,
        rules.whole(1).or_("auto"),
        "Rounds of boosting. `auto` stops early, after 5,000 at most. A number means exactly that "
        "many on all rows, unless `early_stopping_rounds` is set.",
    ] = "auto"
    learning_rate: Annotated[
        float | Sequence[float] | Callable[[int], float] | Auto,
        own_rules.LEARNING_RATE,
        "Each tree's values are multiplied by this. A schedule is `f(round)`, or a list whose last "
        "entry goes on. `auto` is 0.1, or 0.03 when rounds are `auto` on fewer than 100,000 rows.",
    ] = "auto"
    learning_rate_decay: Annotated[
        float, rules.SHARE, "Multiplies the learning rate after each round."
    ] = 1.0
    metric: shared.Metric = None
    early_stopping_rounds: shared.EarlyStoppingRounds = None
    validation_fraction: shared.ValidationFraction = None
    refit: Annotated[
        bool | Auto,
        rules.FLAG.or_("auto"),
        "After stopping on a hold-out, fit as many rounds again on all rows. `auto` does so for "
        "`auto` rounds on fewer than 100,000 rows or with `time`, unless `validation_fraction` or "
        "`time_limit` is set.",
    ] = "auto"
    time_limit: shared.TimeLimit = None
    checkpoint: Annotated[
        str | os.PathLike[str] | None,
        own_rules.PATH,
        "A model file that is rewritten as training goes. If it exists, the fit resumes from it.",
    ] = None
    grow_policy: Annotated[
        str,
        rules.one_of("auto", "leafwise", "depthwise", "symmetric"),
        "Split the leaf with the highest gain next, finish each level first, or give all nodes of "
        "a level one test. `auto` is `leafwise`, or `symmetric` when rounds and leaves are `auto` "
        "with no `max_depth`, on fewer than 100,000 rows and at most 250 features.",
    ] = "auto"
    num_leaves: Annotated[
        int | Auto | None,
        rules.whole(2, MAX_LEAVES).or_("auto", None),
        "The most leaves in a tree. `auto` is 31, or 127 when rounds are `auto` on 100,000 rows or "
        "more. It is 64 for symmetric growth, and no limit for "
        "depth-wise or symmetric growth with a `max_depth`.",
    ] = "auto"
    max_depth: shared.MaxDepth = None
    min_child_samples: Annotated[
        int | Auto,
        rules.whole(0).or_("auto"),
        "The fewest rows in a leaf. `auto` is 20, or a tenth of the rows if that is less; "
        "for symmetric growth it is 1.",
    ] = "auto"
    min_child_weight: shared.MinChildWeight = "auto"
    min_split_gain: Annotated[float, rules.NOT_NEGATIVE, "A split must gain more than this."] = 0.0
    reg_lambda: Annotated[float, rules.NOT_NEGATIVE, "The L2 penalty on leaf values."] = 1.0
    reg_alpha: Annotated[float, rules.NOT_NEGATIVE, "The L1 penalty on leaf values."] = 0.0
    max_delta_step: Annotated[
        float | Auto | None,
        rules.POSITIVE.or_("auto", None),
        "The largest leaf value, before the learning rate. `auto` is 10 for classes and ranking "
        "and 2 with a log link, where an unbounded step can diverge; and else no limit.",
    ] = "auto"
    max_bin: shared.MaxBin = "auto"
    colsample_bytree: shared.ColsampleByTree = 1.0
    colsample_bylevel: Annotated[
        float, rules.SHARE, "The share of its tree's features that each depth may use."
    ] = 1.0
    colsample_bynode: Annotated[
        float | Auto,
        rules.SHARE.or_("auto"),
        "The share of its depth's features that each split may use. `auto` is 1, or when rounds "
        "are `auto` 1.5 / √features, but 0.15 at least.",
    ] = "auto"
    monotone_constraints: Annotated[
        Mapping[Any, int] | Sequence[int] | None,
        own_rules.MONOTONE,
        "Raw scores never fall (1) or never rise (-1) with these features. "
        "A category must be ordered.",
    ] = None
    interaction_constraints: Annotated[
        Sequence[Sequence[str | int]] | None,
        own_rules.INTERACTIONS,
        "Features share a path in a tree only if one list holds them all. A feature in no list "
        "shares with no other.",
    ] = None
    class_weight: shared.ClassWeight = None
    category_smoothing: Annotated[
        float | Auto,
        rules.NOT_NEGATIVE.or_("auto"),
        "Added to each level's hessian when levels are ranked, so rare ones rank near the middle. "
        "`auto` is 10, or 50 for symmetric growth.",
    ] = "auto"
    category_lambda: Annotated[
        float | Auto,
        rules.NOT_NEGATIVE.or_("auto"),
        "A further L2 penalty in the gain of a split on a category with over four levels. "
        "`auto` is 10, or 30 for symmetric growth.",
    ] = "auto"
    target_statistics: Annotated[
        str,
        rules.one_of("auto", "none", "single", "pairs"),
        "Encode categories of over 64 levels by the targets of earlier rows, and by their counts; "
        "with `pairs`, useful pairs of categories too. `auto` takes pairs only where they "
        "clearly help.",
    ] = "auto"
    sampling: Annotated[
        str,
        rules.one_of("auto", "none", "uniform", "goss", "mvs"),
        "How the rows that shape each tree are drawn. Leaf values come from all rows; "
        "GOSS takes them from its sample while all rows confirm its gain. "
        "`auto` is `mvs` from 100,000 rows on, and `none` on fewer, for ranking and for an "
        "objective of your own.",
    ] = "auto"
    subsample: Annotated[
        float | None,
        rules.SHARE.or_(None),
        "The share of rows for `uniform` and `mvs`. Set alone, it means `uniform`. "
        "With `mvs`, `None` adapts the share as training goes, up to all rows.",
    ] = None
    top_rate: Annotated[
        float | None,
        rules.PROPER_SHARE.or_(None),
        "GOSS: the share of rows with the largest gradients, which are all kept. `None` is 0.2.",
    ] = None
    other_rate: Annotated[
        float | None,
        rules.PROPER_SHARE.or_(None),
        "GOSS: the share of all rows that is drawn from the rest. `None` is 0.1.",
    ] = None
    bundle: Annotated[
        bool,
        rules.FLAG,
        "Store features that are never off their default together in one column. It only affects "
        "speed.",
    ] = True
    max_conflict_rate: Annotated[
        float,
        rules.RATE,
        "The share of rows in which a bundle's features may overlap. Splits are then chosen as if "
        "the rarer feature were at its default there.",
    ] = 0.0
    random_state: shared.RandomState = 0
    n_jobs: shared.NJobs = None
    verbose: shared.Verbose = "auto"

    def _checked(self) -> dict[str, Any]:
        given = super()._checked()
        shared.refuse_unused_fraction(given)
        _refuse_unused(given)
        return given


def _refuse_unused(given: dict[str, Any]) -> None:
    """A parameter either takes effect or is an error."""
    sampling = given["sampling"]
    if given["subsample"] is not None and sampling in ("none", "goss"):
        raise ParameterError(f"subsample is for sampling='uniform' or 'mvs', not {sampling!r}.")
    if given["subsample"] is None and sampling == "uniform":
        raise ParameterError("sampling='uniform' needs subsample, the share of rows to draw.")
    for name in ("top_rate", "other_rate"):
        if given[name] is not None and sampling != "goss":
            raise ParameterError(f"{name} is for sampling='goss', not {sampling!r}.")
    if given["max_conflict_rate"] and not given["bundle"]:
        raise ParameterError("max_conflict_rate needs bundle=True.")
