"""The parameters of the Regularized Greedy Forest."""

from dataclasses import dataclass
from typing import Annotated, Any

from boostcore import _rules as rules
from boostcore._parameters import Parameters
from boostcore._train import shared_parameters as shared
from boostcore._train.ensemble_parameters import PlainObjective
from boostcore._train.shared_parameters import Auto


@dataclass(kw_only=True, eq=False, repr=False)
class GreedyParameters(Parameters):
    objective: PlainObjective = "auto"
    max_leaves: Annotated[
        int | Auto,
        rules.whole(2, shared.MAX_LEAVES).or_("auto"),
        "The most leaves in all trees together; with over two classes, for each class. "
        "`auto` stops early, at 10,000 at most.",
    ] = "auto"
    reg_lambda: Annotated[
        float | Auto,
        rules.POSITIVE.or_("auto"),
        "Half of this times each leaf's squared value is added to the loss, which is summed over "
        "rows. More gives smaller trees, and needs more leaves. "
        "`auto` is √rows times 16 for a quantity, 4 for two classes, and else 4 / classes.",
    ] = "auto"
    leaves_per_round: Annotated[
        int,
        rules.whole(1),
        "A round adds trees until it has this many leaves, and then re-optimises all leaves.",
    ] = 100
    refit_passes: Annotated[
        int, rules.whole(1), "The most conjugate-gradient steps in each re-optimisation."
    ] = 10
    metric: shared.Metric = None
    early_stopping_rounds: Annotated[
        int | None,
        rules.whole(1).or_(None),
        "Stop after this many rounds with no better metric, and keep the forest as it was at its "
        "best. `None` is 5 when `max_leaves` is `auto`.",
    ] = None
    validation_fraction: shared.ValidationFraction = None
    time_limit: shared.TimeLimit = None
    max_depth: shared.MaxDepth = None
    min_child_samples: Annotated[
        int | Auto,
        rules.whole(0).or_("auto"),
        "The fewest rows in a leaf. `auto` is 10, or a tenth of the rows if that is fewer.",
    ] = "auto"
    min_child_weight: shared.MinChildWeight = "auto"
    max_bin: shared.MaxBin = "auto"
    class_weight: shared.ClassWeight = None
    random_state: shared.RandomState = 0
    n_jobs: shared.NJobs = None
    verbose: shared.Verbose = "auto"

    def _checked(self) -> dict[str, Any]:
        given = super()._checked()
        shared.refuse_unused_fraction(given, "max_leaves")
        return given
