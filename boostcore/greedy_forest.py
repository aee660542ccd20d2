"""The Regularized Greedy Forest."""

from dataclasses import dataclass

from boostcore._estimator import Estimator, documented
from boostcore._train.greedy import GreedyFit
from boostcore._train.greedy_parameters import GreedyParameters


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class GreedyForest(GreedyParameters, Estimator):
    """A sum of trees whose leaves are all re-optimised together, under an L2 penalty.

    Each step splits a leaf of the newest tree or starts another tree, whichever lowers the
    penalised loss more. The penalty stands in for a learning rate and for a limit on tree size.
    """

    _fit_type = GreedyFit
