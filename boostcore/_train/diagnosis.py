"""Why a fit found nothing to split on."""

from typing import Any

from boostcore._data.bins import is_levels
from boostcore._data.dataset import Dataset
from boostcore._train.task import Task

LIMITS = ("min_split_gain", "min_child_weight", "reg_alpha", "reg_lambda")


def why_no_split(task: Task, train: Dataset, params: dict[str, Any]) -> str:
    training = task.training
    rows, fewest = training.share.total, params["min_child_samples"]
    if all(low == high for low, high in map(training.team.span, training.columns)):
        return "the target has the same value in every training row"
    if rows < 2 * fewest:
        return f"{rows} rows cannot make two leaves of min_child_samples={fewest}"
    if not any(len(bins) > is_levels(bins) for bins in train._binning.bins):
        return "every feature is constant, or has only rare levels"
    return (
        f"no split has min_child_samples={fewest} rows on each side and gains enough "
        f"(see {', '.join(name for name in LIMITS if name in params)})"
    )
