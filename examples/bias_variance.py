"""Splits squared error into bias², variance and noise, for single trees, bagging and boosting.

python -m examples.bias_variance [CHART.png]
"""

import sys
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

import boostcore as bc

SAMPLES, TRAINING_ROWS, TEST_ROWS, FEATURES, NOISE_DEVIATION = 30, 500, 1000, 5, 1.5

MODELS: dict[str, bc.Forest | bc.Booster] = {
    "One deep tree": bc.Forest(n_estimators=1, bootstrap=False, colsample_bynode=1),
    "Bagging of deep trees": bc.Forest(n_estimators=50, colsample_bynode=1),
    "One shallow tree": bc.Forest(n_estimators=1, bootstrap=False, colsample_bynode=1, max_depth=2),
    "Boosting of shallow trees": bc.Booster(n_estimators=200, max_depth=2),
}


class Error(NamedTuple):
    noise: float
    bias_squared: float
    variance: float
    measured: float  # on fresh noisy targets; the three parts should add up to it


def truth(x: NDArray[np.float64]) -> NDArray[np.float64]:
    """Friedman's first test function."""
    curved = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2
    return np.asarray(curved + 10 * x[:, 3] + 5 * x[:, 4])


def split_error(model: bc.Forest | bc.Booster) -> Error:
    """Every model is fitted to the same samples, and judged at the same points."""
    rng = np.random.default_rng(0)
    points = rng.random((TEST_ROWS, FEATURES))
    predictions = np.empty((SAMPLES, TEST_ROWS))
    for sample in range(SAMPLES):
        x = rng.random((TRAINING_ROWS, FEATURES))
        predictions[sample] = model.fit(x, rng.normal(truth(x), NOISE_DEVIATION)).predict(points)
    errors = predictions - truth(points)
    variance = errors.var(axis=0, ddof=1).mean()
    return Error(
        noise=NOISE_DEVIATION**2,
        # The mean of a few fits still varies, which would otherwise count as bias.
        bias_squared=np.mean(errors.mean(axis=0) ** 2) - variance / SAMPLES,
        variance=variance,
        measured=float(np.mean(rng.normal(errors, NOISE_DEVIATION) ** 2)),
    )


def chart(errors: dict[str, Error]) -> Figure:
    figure = Figure(figsize=(7.5, 2.8), layout="constrained")
    axes, ends = figure.subplots(), np.zeros(len(errors))
    noise, bias_squared, variance, _ = np.array(list(errors.values())).T
    for label, widths, color in [
        ("Noise", noise, "#c8c8c8"),
        ("Bias²", bias_squared, "#f0b050"),
        ("Variance", variance, "#80b8e0"),
    ]:
        bars = axes.barh(list(errors), widths, left=ends, color=color, label=label)
        axes.bar_label(bars, fmt="%.1f", label_type="center", fontsize=8)
        ends += widths
    axes.invert_yaxis()
    axes.set_xlabel("Expected squared error")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def main(path: str = "bias_variance.png") -> dict[str, Error]:
    errors = {name: split_error(model) for name, model in MODELS.items()}
    print(" " * 26 + "".join(f"{part:>14}" for part in Error._fields))
    for name, error in errors.items():
        print(f"{name:26}" + "".join(f"{part:14.2f}" for part in error))
    chart(errors).savefig(path)
    return errors


if __name__ == "__main__":
    main(*sys.argv[1:2])
