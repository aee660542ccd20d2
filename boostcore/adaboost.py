"""AdaBoost."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from boostcore._estimator import Estimator, documented
from boostcore._model import evaluation
from boostcore._train.adaboost import AdaBoostFit, RowWeights, leaf_answers
from boostcore._train.ensemble_parameters import AdaBoostParameters
from boostcore._train.task import with_class_weights
from boostcore._types import Floats


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class AdaBoost(AdaBoostParameters, Estimator):
    """Small trees, each fitted with more weight on the rows that the last got wrong.

    Classes use SAMME, and quantities AdaBoost.R2. A stump has the least weighted error; deeper
    trees split by Gini impurity. Probabilities are the softmax of twice each class's votes.
    """

    _fit_type = AdaBoostFit

    @property
    def errors_(self) -> Floats:
        """Each learner's weighted error, or for quantities its weighted mean loss."""
        return self._fitted.results["errors"].copy()

    @property
    def alphas_(self) -> Floats:
        """Each learner's weight, with the learning rate applied."""
        return self._fitted.results["alphas"].copy()

    def sample_weights(
        self, data: Any, target: Any = None, *, weight: Any = None, n_estimators: int | None = None
    ) -> Floats:
        """The rows' weights after so many rounds, or all. They add up to 1."""
        model, source, pool = self._fitted, self._open(data), self._pool()
        rounds = 0 if n_estimators == 0 else self._rounds(n_estimators)
        roles = evaluation.judged_rows(model, source, data, locals())
        truth = with_class_weights(
            roles.truth(model.classes), model.params["class_weight"], model.classes
        )
        first = np.ones(len(truth)) if truth.weights is None else truth.weights
        weights = RowWeights(truth.targets, first, model.class_count, model.params["loss"])
        matrix = model.predictor.whole_matrix(source, roles.kept, pool)
        for index, alpha in enumerate(self.alphas_[:rounds]):
            answers = leaf_answers(model.trees.between(index, index + 1), model.class_count)
            answers = answers / alpha if model.combination.kind == "mean" else answers
            leaves = model.predictor.router.leaves(matrix, index, index + 1, pool)
            losses = weights.losses(answers, leaves.reshape(-1))
            weights.update(losses, alpha, weights.error(losses))
        return roles.by_table_row(weights.values / len(truth), 0)
