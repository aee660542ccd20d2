"""The losses for quantities. Each output is fitted apart from the others."""

from abc import abstractmethod

import numpy as np

from boostcore import _core
from boostcore._data.target import Target
from boostcore._data.truth import Truth
from boostcore._loss.base import Derivatives, Loss, Refit, Singles, elementwise
from boostcore._types import Array, Floats
from boostcore.errors import DataError

ERROR_METRICS = ("rmse", "mse", "mae", "r2")
# Gradients of up to so many units fit float32, with room for weights.
MOST_UNITS = 1e20


def _unit_for(size: float) -> float:
    # It scales with the target, so a rescaled target is rounded alike. The odd factor keeps
    # round residuals off the powers of two, where the rounding scale changes.
    return size * 0.5772156649 or 1.0


def _error_size(targets: Floats, first: Floats | None, training: Truth) -> float:
    """The target's spread, which a continued fit shares; unless its first errors dwarf that."""
    low, high = training.team.span(training.less_offsets(targets))
    largest = 0 if first is None else training.team.span(np.abs(first - targets))[1]
    return float(largest if largest > MOST_UNITS * (high - low) else high - low)


class _Regression(Loss):
    kernel: str
    suitable_metrics: tuple[str, ...] = ERROR_METRICS

    def __init__(self, outputs: int) -> None:
        self.outputs = outputs

    def _targets(self, truth: Truth) -> list[Floats]:
        return truth.columns

    @abstractmethod
    def _start(self, output: int, targets: Floats, training: Truth) -> float: ...

    @abstractmethod
    def _kernel_options(
        self, output: int, targets: Floats, first: Floats | None, training: Truth
    ) -> dict[str, float]: ...

    def starting_scores(self, training: Truth) -> Floats:
        return np.array([self._start(*own, training) for own in enumerate(self._targets(training))])

    def derivatives(
        self, truth: Truth, training: Truth, rows: Array | None, first: Floats | None
    ) -> Derivatives:
        chosen = slice(None) if rows is None else rows
        options = [
            self._kernel_options(at, own, None if first is None else first[at, chosen], training)
            for at, own in enumerate(self._targets(training))
        ]
        targets = self._targets(truth)

        def fill(
            scores: Floats, gradients: Singles, hessians: Singles, pool: _core.Pool
        ) -> list[float]:
            for output, own in enumerate(options):
                one = slice(output, output + 1)
                _core.fill_derivatives(
                    self.kernel,
                    scores[one],
                    targets[output],
                    truth.weights,
                    gradients[one],
                    hessians[one],
                    pool,
                    **own,
                )
            return [own.get("gradient_unit", 1.0) for own in options]

        return fill


class SquaredError(_Regression):
    kernel, default_metric = "squared", "rmse"

    def _start(self, output: int, targets: Floats, training: Truth) -> float:
        residuals = training.less_offsets(targets)
        # Taken off first, so that a constant target gives exactly itself.
        low, _ = training.team.span(residuals)
        return float(low + training.mean(residuals - low))

    def _kernel_options(
        self, output: int, targets: Floats, first: Floats | None, training: Truth
    ) -> dict[str, float]:
        return {"gradient_unit": _unit_for(_error_size(targets, first, training))}


class AbsoluteError(_Regression):
    kernel, default_metric = "quantile", "mae"
    delta = 0.0

    def _quantile(self, output: int) -> float:
        return 0.5

    def _start(self, output: int, targets: Floats, training: Truth) -> float:
        residuals = training.less_offsets(targets)
        return training.team.location(
            residuals, training.weights, self._quantile(output), self.delta
        )

    def _kernel_options(
        self, output: int, targets: Floats, first: Floats | None, training: Truth
    ) -> dict[str, float]:
        return {"parameter": self._quantile(output)}

    def refits(self, truth: Truth) -> list[Refit]:
        return [
            Refit(targets, self._quantile(output), self.delta)
            for output, targets in enumerate(self._targets(truth))
        ]


class Huber(AbsoluteError):
    kernel, default_metric = "huber", "huber"
    suitable_metrics = ("huber", *ERROR_METRICS)

    def __init__(self, outputs: int, delta: float) -> None:
        self.outputs, self.delta = outputs, delta

    def _kernel_options(
        self, output: int, targets: Floats, first: Floats | None, training: Truth
    ) -> dict[str, float]:
        size = min(self.delta, _error_size(targets, first, training))
        return {"parameter": self.delta, "gradient_unit": _unit_for(size)}


class Quantile(AbsoluteError):
    """One quantile of each target, or a list of quantiles of one."""

    default_metric = "quantile"
    suitable_metrics: tuple[str, ...] = ("quantile", *ERROR_METRICS)

    def __init__(self, outputs: int, quantiles: float | list[float]) -> None:
        self._is_list = isinstance(quantiles, list)
        self.outputs = np.size(quantiles) if self._is_list else outputs
        self.quantiles = np.broadcast_to(quantiles, self.outputs)
        if self._is_list:
            self.suitable_metrics = ("quantile",)

    def _targets(self, truth: Truth) -> list[Floats]:
        return truth.columns * (self.outputs if self._is_list else 1)

    def _quantile(self, output: int) -> float:
        return float(self.quantiles[output])

    def core_link(self) -> str | None:
        return None if self._is_list else super().core_link()

    def by_row(self, scores: Floats) -> Floats:
        return np.ascontiguousarray(scores.T) if self._is_list else super().by_row(scores)

    def link(self, scores: Floats, pool: _core.Pool) -> Floats:
        if not self._is_list:
            return self.by_row(scores)
        # Sorting a row's scores uncrosses them, and never raises their total loss.
        return np.sort(scores.T).take(self.quantiles.argsort().argsort(), axis=1)


class Tweedie(_Regression):
    """With a log link. Power 1 is Poisson and power 2 is gamma.

    The loss is that of the target over its mean, so the target's unit does not sway the penalties.
    """

    kernel = "tweedie"
    suitable_metrics = ("poisson", "gamma", "tweedie", *ERROR_METRICS)
    largest_step, largest_offset = 2.0, 300

    def __init__(self, outputs: int, objective: str, power: float) -> None:
        self.outputs, self.default_metric, self.power = outputs, objective, power

    def check(self, target: Target, values: Floats) -> None:
        needs = f"objective={self.default_metric!r} needs targets"
        if self.power == 2:
            target.refuse(values <= 0, "zero or negative", f"{needs} above 0; 'tweedie' takes 0.")
        target.refuse(values < 0, "negative", f"{needs} of 0 or more.")

    def _log_mean(self, values: Floats, training: Truth) -> float:
        mean = training.mean(values)
        if mean == 0:
            raise DataError("The target is 0 in every training row, so its logarithm has no start.")
        return float(_core.logarithms(np.array([mean]))[0])

    def _start(self, output: int, targets: Floats, training: Truth) -> float:
        if training.offsets is None:
            return self._log_mean(targets, training)
        observed = targets * _core.exponentials((1 - self.power) * training.offsets)
        expected = _core.exponentials((2 - self.power) * training.offsets)
        return self._log_mean(observed, training) - self._log_mean(expected, training)

    def _kernel_options(
        self, output: int, targets: Floats, first: Floats | None, training: Truth
    ) -> dict[str, float]:
        return {"parameter": self.power, "log_target_unit": self._log_mean(targets, training)}

    def core_link(self) -> str | None:
        return "log" if self.outputs == 1 else None

    def link(self, scores: Floats, pool: _core.Pool) -> Floats:
        return elementwise(_core.exponentials, self.by_row(scores))
