"""Calls the user's functions, which other libraries give other arguments."""

import inspect
from collections.abc import Callable
from typing import Any

from boostcore.errors import ParameterError

OBJECTIVE = "An objective is called as f(y, raw)"
METRIC = "A metric is called as f(y, prediction, weight)"
CALLBACK = "A callback is called as f(round, metrics)"
SCHEDULE = "A learning_rate function is called as f(round)"


def name_of(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", type(function).__name__)


def called(function: Callable[..., Any], usage: str, *arguments: Any) -> Any:
    """An error from within the function passes through."""
    try:
        return function(*arguments)
    except TypeError as error:
        try:
            inspect.signature(function).bind(*arguments)
        except TypeError as misfit:
            raise ParameterError(
                f"{usage}, which does not suit {name_of(function)}: {misfit}."
            ) from error
        except ValueError:  # it has no signature
            pass
        raise
