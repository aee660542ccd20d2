"""Which row sampler each round uses."""

from collections.abc import Sequence
from typing import Any

from boostcore._train.learner import GrownTree


class Sampler:
    """The same setting in every round: the kind, its share of rows, and GOSS's top share."""

    def __init__(self, kind: str, share: float = 1.0, top_share: float = 0.0) -> None:
        self.setting = kind, share, top_share

    def observe(self, trees: Sequence[GrownTree]) -> None:
        pass


def make_sampler(params: dict[str, Any]) -> Sampler:
    if params["sampling"] == "goss":
        return Sampler("goss", params["other_rate"], params["top_rate"])
    return Sampler(params["sampling"], params["subsample"] or 1.0)
