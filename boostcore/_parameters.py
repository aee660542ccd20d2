"""Parameters declared once, as dataclass fields: `name: Annotated[type, rule, meaning] = default`.

Checks, docstrings and the reference page all come from those declarations.
"""

import dataclasses
import functools
import textwrap
from typing import Any, NamedTuple, Self

from boostcore._data.dataset import column_arguments
from boostcore._rules import Rule
from boostcore._wording import did_you_mean
from boostcore.errors import ParameterError

# Other libraries' spellings, only so that the error can point to ours.
OUR_SPELLINGS = {
    foreign: ours
    for ours, spellings in {
        "objective": "loss loss_function application",
        "n_estimators": "iterations max_iter num_boost_round num_iterations num_round num_trees",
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
    }.items()
    for foreign in spellings.split()
}
FIT_ARGUMENTS = {*column_arguments({}), "valid", "init_model", "callbacks"}


class Declaration(NamedTuple):
    name: str
    default: Any
    rule: Rule
    meaning: str


class Parameters:
    """The base of keyword-only dataclasses whose fields are declarations."""

    def __new__(cls, *positional: Any, **given: Any) -> Self:
        if positional:
            raise ParameterError(f"{cls.__name__} takes keywords only; data goes to fit().")
        known = [declaration.name for declaration in cls._declarations()]
        for name in given:
            if name in known:
                continue
            hint = did_you_mean(name, known)
            if OUR_SPELLINGS.get(name) in known:
                hint = f" Here it is called {OUR_SPELLINGS[name]!r}."
            if name == "alpha":
                hint += " For a loss's parameter, use 'quantiles' or 'huber_delta'."
            elif name in FIT_ARGUMENTS:
                hint = " Pass it to fit()."
            raise ParameterError(f"{cls.__name__} has no parameter {name!r}.{hint}")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        self._checked()

    @classmethod
    @functools.cache
    def _declarations(cls) -> list[Declaration]:
        return [
            Declaration(field.name, field.default, *field.type.__metadata__)  # type: ignore[union-attr]
            for field in dataclasses.fields(cls)  # type: ignore[arg-type]
        ]

    @classmethod
    def _describe_parameters(cls) -> str:
        lines = ["Parameters", "----------"]
        for name, default, rule, meaning in cls._declarations():
            lines.append(f"{name} : {rule.describe()}; default {default!r}")
            lines += textwrap.wrap(meaning, 88, initial_indent="    ", subsequent_indent="    ")
        return "\n".join(lines)

    def _checked(self) -> dict[str, Any]:
        """Every parameter, as a plain Python value."""
        return {d.name: d.rule.checked(d.name, getattr(self, d.name)) for d in self._declarations()}

    def __repr__(self) -> str:
        values = ((d, getattr(self, d.name)) for d in self._declarations())
        changed = (f"{d.name}={value!r}" for d, value in values if repr(value) != repr(d.default))
        return f"{type(self).__name__}({', '.join(changed)})"
