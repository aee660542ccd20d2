"""Exponentials, logarithms and exact sums."""

import math

import numpy as np

from tests.core.checks.common import close


def check_exponentials(kernels, rng, count):
    values = kernels.place(rng.uniform(-1, 1, count) * rng.choice([1e-9, 1, 900], count))
    out = kernels.zeros(count)
    kernels.exponentials(values, count, out)
    close(out, np.exp(values.clip(-700, 700)), rtol=1e-15)


def check_logarithms(kernels, rng, count):
    values = kernels.place(np.exp(rng.uniform(-1, 1, count) * rng.choice([1e-9, 1, 700], count)))
    out = kernels.zeros(count)
    kernels.logarithms(values, count, out)
    close(out, np.log(values), rtol=1e-15)


def check_exact_sum(kernels, rng, count):
    values = kernels.place(rng.standard_normal(count) * 10.0 ** rng.integers(-200, 200))
    for weights in (None, kernels.place(rng.random(count))):
        terms = values if weights is None else values * weights
        total = kernels.exact_sum(values, weights, count, None)
        close(total, math.fsum(terms), rtol=1e-15, atol=1e-16 * np.abs(terms).max())
        assert total == kernels.exact_sum(kernels.place(rng.permutation(terms)), None, count, None)
