"""A command's facts, for people and for scripts."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any


def printable(text: str) -> str:
    """Names and values come from files, and must not drive the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(facts: Mapping[str, Any]) -> str:
    return json.dumps(_finite(facts), default=str)


def _cell(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key} {_cell(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value))
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _lines(facts: Mapping[str, Any], indent: str) -> Iterator[str]:
    width = max(map(len, facts), default=0)
    for name, value in facts.items():
        if isinstance(value, Mapping) and not indent:
            yield name
            yield from _lines(value, "  ")
        elif value is not None or indent:
            yield f"{indent}{name:{width}}  {_cell(value)}"


def as_text(facts: Mapping[str, Any]) -> str:
    return "\n".join(map(printable, _lines(facts, "")))
