"""Other libraries' names for parameters and arguments, only so that errors can point to ours."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from boostcore._wording import did_you_mean
from boostcore.errors import ParameterError

Call = TypeVar("Call", bound=Callable[..., Any])


def _by_foreign_name(spellings: dict[str, str]) -> dict[str, str]:
    return {foreign: ours for ours, theirs in spellings.items() for foreign in theirs.split()}


OUR_SPELLINGS = _by_foreign_name(
    {
        "objective": "loss loss_function application",
        "n_estimators": "iterations max_iter num_boost_round num_iteration num_iterations "
        "num_round num_trees",
        "learning_rate": "eta shrinkage_rate",
        "metric": "eval_metric metrics scoring",
        "early_stopping_rounds": "early_stopping early_stopping_round n_iter_no_change od_wait",
        "num_leaves": "max_leaf_nodes max_leaves",
        "max_depth": "depth",
        "min_child_samples": "min_data min_data_in_leaf min_samples_leaf",
        "min_child_weight": "min_hessian min_sum_hessian_in_leaf",
        "min_split_gain": "gamma min_gain_to_split min_split_loss",
        "reg_lambda": "l2_leaf_reg l2_regularization lambda lambda_l2",
        "reg_alpha": "alpha lambda_l1",
        "quantiles": "quantile quantile_alpha",
        "huber_delta": "huber_slope",
        "tweedie_power": "tweedie_variance_power",
        "learning_rate_decay": "learn_rate_annealing",
        "monotone_constraints": "monotone_constraint monotonic_cst",
        "interaction_constraints": "interaction_cst",
        "time_limit": "max_runtime_secs",
        "checkpoint": "snapshot_file",
        "max_bin": "border_count max_bins",
        "colsample_bytree": "feature_fraction sub_feature",
        "colsample_bynode": "feature_fraction_bynode max_features",
        "class_weight": "class_weights is_unbalance scale_pos_weight",
        "category_smoothing": "cat_smooth",
        "category_lambda": "cat_l2",
        "sampling": "boosting boosting_type bootstrap_type data_sample_strategy",
        "subsample": "max_samples bagging_fraction bagging_freq subsample_freq",
        "bundle": "enable_bundle",
        "random_state": "random_seed seed",
        "n_jobs": "nthread num_threads thread_count",
        "verbose": "silent verbosity",
    }
)
OUR_FIT_SPELLINGS = _by_foreign_name(
    {
        "data": "X train_set dtrain",
        "target": "y label",
        "weight": "sample_weight weights",
        "offset": "base_margin baseline init_score",
        "query": "group_id qid",
        "group": "groups",
        "ignore": "ignored_features",
        "categorical": "cat_features categorical_feature categorical_features",
        "valid": "eval_set evals valid_sets X_val",
        "init_model": "xgb_model",
    }
)
FIT_ARGUMENTS = [
    *("data", "target", "weight", "offset", "query", "group", "time"),
    *("features", "ignore", "categorical", "valid", "init_model", "callbacks"),
]
OUR_CALLS = _by_foreign_name(
    {
        "predict_raw": "raw_score output_margin",
        "predict_leaf": "pred_leaf",
        "shap_values": "pred_contrib pred_contribs",
    }
)


def parameter_hint(name: str, known: list[str]) -> str:
    """What to do about an unknown keyword to a constructor."""
    if name in FIT_ARGUMENTS:
        return " Pass it to fit()."
    if name in OUR_FIT_SPELLINGS:
        return f" Pass it to fit(), as {OUR_FIT_SPELLINGS[name]}=."
    hint = did_you_mean(name, known)
    if OUR_SPELLINGS.get(name) in known:
        hint = f" Here it is called {OUR_SPELLINGS[name]!r}."
    if name == "alpha":
        hint += " For a loss's parameter, use 'quantiles' or 'huber_delta'."
    return hint


def _argument_hint(name: str, arguments: list[str], owner: Any) -> str:
    ours = OUR_FIT_SPELLINGS.get(name, name)
    if name in OUR_CALLS and hasattr(owner, OUR_CALLS[name]):
        return f" Call {OUR_CALLS[name]}() instead."
    # scikit-learn's estimators spell some arguments as the other libraries do.
    for own in arguments:
        if OUR_FIT_SPELLINGS.get(own, own) in (ours, OUR_SPELLINGS.get(name)):
            return f" Here it is called {own!r}."
    parameters = [own.name for own in getattr(owner, "_declarations", list)()]
    for own in (ours, OUR_SPELLINGS.get(name, ours)):
        if own in parameters:
            return f" Pass it to {type(owner).__name__}(), as {own}=."
    return did_you_mean(name, arguments)


def refuse_unknown(method: Callable[..., Any], owner: Any, given: Iterable[str]) -> None:
    """Explains an unknown keyword, which would otherwise be a bare TypeError."""
    arguments = _arguments(method)
    for name in given:
        if name not in arguments:
            call = type(owner).__name__ if method.__name__ == "__init__" else method.__name__
            hint = _argument_hint(name, arguments, owner)
            raise ParameterError(f"{call}() has no argument {name!r}.{hint}")


@functools.cache
def _arguments(method: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(method).parameters)[1:]


def hinting(method: Call) -> Call:
    """Adds `refuse_unknown`. `predict` goes without, since a single row would notice the cost."""

    @functools.wraps(method)
    def checked(self: Any, *positional: Any, **given: Any) -> Any:
        refuse_unknown(method, self, given)
        return method(self, *positional, **given)

    return cast(Call, checked)
