"""What values a parameter may take. Each rule checks a value and can describe itself."""

import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._wording import did_you_mean
from boostcore.errors import ParameterError


@dataclass(frozen=True)
class Rule:
    form: str  # describes the values that pass `test`; empty if there are only words
    test: Callable[[Any], bool]
    convert: Callable[[Any], Any]
    words: tuple[str | None, ...] = ()

    def or_(self, *words: str | None) -> "Rule":
        return Rule(self.form, self.test, self.convert, self.words + words)

    def describe(self) -> str:
        *others, last = filter(None, [self.form, *map(repr, self.words)])
        return f"{', '.join(others)} or {last}" if others else last

    def checked(self, name: str, value: Any) -> Any:
        """The value as a plain Python one, or a ParameterError."""
        if isinstance(value, str | None) and value in self.words:
            return value
        if self.test(value):
            return self.convert(value)
        hint = did_you_mean(value, filter(None, self.words)) if isinstance(value, str) else ""
        raise ParameterError(f"{name} must be {self.describe()}, not {value!r}.{hint}")


def _is_number(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def whole(low: int, high: int = 2**31 - 1) -> Rule:
    return Rule(
        f"a whole number from {low:,} to {high:,}",
        lambda value: _is_number(value, numbers.Integral) and low <= value <= high,
        int,
    )


def _real(form: str, test: Callable[[float], bool]) -> Rule:
    def passes(value: Any) -> bool:
        try:
            return _is_number(value, numbers.Real) and test(float(value))
        except OverflowError:
            return False

    return Rule(form, passes, float)


def one_of(*words: str) -> Rule:
    return Rule("", lambda value: False, str, words)


POSITIVE = _real("a number above 0", lambda value: 0 < value < math.inf)
NOT_NEGATIVE = _real("a number of 0 or more", lambda value: 0 <= value < math.inf)
SHARE = _real("a number above 0 and up to 1", lambda value: 0 < value <= 1)
PROPER_SHARE = _real("a number between 0 and 1", lambda value: 0 < value < 1)
RATE = _real("a number from 0 to below 1", lambda value: 0 <= value < 1)
FLAG = Rule(
    "True, False", lambda value: isinstance(value, int | np.bool_) and value in (0, 1), bool
)

SEED = whole(0, 2**64 - 1)
# Those that Booster and Dataset share.
MAX_BIN = whole(2, _core.MAX_BINS - 1)
N_JOBS = Rule(
    "a number of threads, -1",
    lambda value: _is_number(value, numbers.Integral) and (value > 0 or value == -1),
    int,
    (None,),
)
VERBOSE = FLAG.or_("auto")
