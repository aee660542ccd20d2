"""Everything that a fitted model consists of."""

import functools
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from boostcore._data.schema import Schema
from boostcore._loss.losses import Loss, make_loss
from boostcore._model.predictor import Predictor
from boostcore._model.trees import Trees
from boostcore._types import Array, Floats


@dataclass(frozen=True, eq=False)
class Model:
    """Tree i adds to output i mod `len(starting_scores)`."""

    schema: Schema
    levels: dict[int, pa.Array]  # by feature, for the categories that some tree splits on
    objective: str
    classes: Array | None
    starting_scores: Floats
    trees: Trees
    role_names: dict[str, str]
    params: dict[str, Any]
    history: dict[str, list[float]]
    best_score: float | None

    @property
    def class_count(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    @property
    def rounds(self) -> int:
        return len(self.trees.sizes) // len(self.starting_scores)

    @functools.cached_property
    def text_names(self) -> set[str]:
        """The columns that were text in training, and so stay text in a CSV file."""
        has_text_classes = self.classes is not None and self.classes.dtype == object
        target = self.role_names.get("target") if has_text_classes else None
        return self.schema.text_names | ({target} if target else set())

    @functools.cached_property
    def loss(self) -> Loss:
        return make_loss(self.objective, self.class_count)

    @functools.cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.schema, self.levels, self.trees, self.starting_scores)
