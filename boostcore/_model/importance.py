"""How much of the trees' splitting each feature accounts for."""

import numpy as np

from boostcore._model.model import Model
from boostcore._types import Floats

FIELDS = {"gain": "gain", "split": None, "cover": "hessian"}


def shares(model: Model, kind: str) -> Floats:
    """AdaBoost's trees count by their weight, whatever each one's own total is."""
    trees, field = model.trees, FIELDS[kind]
    amounts = (
        np.ones(len(trees.splits)) if field is None else trees.nodes[field][trees.splits].clip(0)
    )
    if model.estimator == "AdaBoost":
        owners = trees.tree_numbers()[trees.splits]
        totals = np.bincount(owners, amounts, len(trees))
        amounts = amounts * (model.combination.weights / np.where(totals, totals, 1))[owners]
    count = len(model.schema.features)
    sides = (0, -1) if trees.has_pairs else (0,)  # a pair's two features share its splits
    totals = np.sum(
        [np.bincount(trees.features(side)[trees.splits], amounts, count) for side in sides], axis=0
    )
    return np.asarray(totals / (totals.sum() or 1.0))
