"""Each round's learning rate."""

from typing import Any

from boostcore import _rules as rules
from boostcore._loss.own_functions import SCHEDULE, called


def _power(base: float, exponent: int) -> float:
    """By multiplication alone, since the C library's pow differs between platforms."""
    result = 1.0
    for bit in f"{exponent:b}":
        result *= result * (base if bit == "1" else 1)
    return result


def base_rate(rate: Any, index: int) -> float:
    """`rate` is a number, a function of the round, or a list whose last entry goes on."""
    if callable(rate):
        return float(
            rules.POSITIVE.checked(f"learning_rate({index})", called(rate, SCHEDULE, index))
        )
    return float(rate[min(index, len(rate) - 1)] if isinstance(rate, list) else rate)


def learning_rate(params: dict[str, Any], index: int) -> float:
    return base_rate(params["learning_rate"], index) * _power(params["learning_rate_decay"], index)
