"""Everything that a fitted model consists of."""

import functools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from boostcore._data.schema import Schema
from boostcore._loss.base import Loss
from boostcore._loss.links import Link
from boostcore._loss.losses import make_loss
from boostcore._model.combination import Combination
from boostcore._model.predictor import Predictor
from boostcore._model.quick import QuickScorer
from boostcore._model.trees import Trees
from boostcore._types import Array, Floats


@dataclass(frozen=True, eq=False)
class Model:
    estimator: str  # the class that fitted it
    schema: Schema
    objective: str
    classes: Array | None
    starting_scores: Floats
    trees: Trees
    role_names: dict[str, Any]  # a list for several targets
    target_count: int
    has_offset: bool
    params: dict[str, Any]
    history: dict[str, list[float]]
    best_score: float | None
    # What a later fit needs to go on exactly as this one would have.
    progress: dict[str, Any] = field(default_factory=dict)
    # AdaBoost's errors and alphas, and a forest's out-of-bag results.
    results: dict[str, Floats] = field(default_factory=dict)
    link: Link | None = None  # where an imported model's is not its objective's own

    @property
    def class_count(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    @property
    def rounds(self) -> int:
        return len(self.combination.weights)

    @functools.cached_property
    def text_names(self) -> frozenset[str]:
        """The columns that were text in training, and so stay text in a CSV file."""
        has_text_classes = self.classes is not None and self.classes.dtype == object
        target = self.role_names.get("target") if has_text_classes else None
        return self.schema.text_names | ({target} if target else set())

    @property
    def output_labels(self) -> list[Any]:
        """What each column of a prediction stands for: a class, a quantile or a target."""
        if self.classes is not None:
            return list(self.classes.tolist())
        named = (self.params.get("quantiles"), self.role_names.get("target"))
        return next((own for own in named if isinstance(own, list)), list(range(self.target_count)))

    @functools.cached_property
    def loss(self) -> Loss:
        return self._make_loss(self.rounds)

    def loss_after(self, rounds: int) -> Loss:
        """The loss whose link suits the scores of the first rounds."""
        return self._make_loss(rounds) if self.link and self.link.averages else self.loss

    def _make_loss(self, rounds: int) -> Loss:
        loss = make_loss(
            self.params | {"objective": self.objective},
            self.class_count,
            self.target_count,
            self.estimator,
        )
        if self.link:
            self.link.impose_on(loss, len(self.starting_scores), rounds)
        return loss

    @functools.cached_property
    def combination(self) -> Combination:
        """In a Forest or AdaBoost one tree serves all classes; the others have one for each."""
        per_round = 1 if self.estimator in ("Forest", "AdaBoost") else len(self.starting_scores)
        kind, weights = "sum", np.ones(len(self.trees) // per_round)
        if self.estimator == "Forest":
            kind = "mean"
        elif self.estimator == "AdaBoost":
            kind, weights = self.params["aggregate"] or "sum", self.results["alphas"]
        return Combination(kind, self.starting_scores, per_round, weights)

    @functools.cached_property
    def quick(self) -> QuickScorer | None:
        if self.has_offset or self.combination.kind == "median" or self.trees.has_pairs:
            return None
        link = None if self.link else self.loss.core_link()
        return QuickScorer(self.schema, self.trees, self.predictor.router, self.combination, link)

    @functools.cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.schema, self.trees, self.combination)
