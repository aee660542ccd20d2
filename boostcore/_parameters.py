"""Parameters declared once, as dataclass fields: `name: Annotated[type, rule, meaning] = default`.

Checks, docstrings and the reference page all come from those declarations.
"""

import dataclasses
import functools
import textwrap
from typing import Any, NamedTuple, Self

from boostcore._rules import Rule
from boostcore._spellings import parameter_hint
from boostcore.errors import ParameterError


class Declaration(NamedTuple):
    name: str
    default: Any
    rule: Rule
    meaning: str


class Parameters:
    """The base of keyword-only dataclasses whose fields are declarations."""

    def __new__(cls, *positional: Any, **given: Any) -> Self:
        if positional:
            raise ParameterError(f"{cls.__name__} takes keywords only; data goes to fit().")
        known = [declaration.name for declaration in cls._declarations()]
        for name in given:
            if name not in known:
                raise ParameterError(
                    f"{cls.__name__} has no parameter {name!r}.{parameter_hint(name, known)}"
                )
        return super().__new__(cls)

    def __post_init__(self) -> None:
        self._checked()

    @classmethod
    @functools.cache
    def _declarations(cls) -> list[Declaration]:
        return [
            Declaration(field.name, field.default, *field.type.__metadata__)  # type: ignore[union-attr]
            for field in dataclasses.fields(cls)  # type: ignore[arg-type]
        ]

    @classmethod
    def _describe_parameters(cls) -> str:
        lines = ["Parameters", "----------"]
        for name, default, rule, meaning in cls._declarations():
            lines.append(f"{name} : {rule.describe()}; default {default!r}")
            lines += textwrap.wrap(meaning, 88, initial_indent="    ", subsequent_indent="    ")
        return "\n".join(lines)

    def _checked(self) -> dict[str, Any]:
        """Every parameter, as a plain Python value."""
        return {d.name: d.rule.checked(d.name, getattr(self, d.name)) for d in self._declarations()}

    def __repr__(self) -> str:
        values = ((d, getattr(self, d.name)) for d in self._declarations())
        changed = (f"{d.name}={value!r}" for d, value in values if repr(value) != repr(d.default))
        return f"{type(self).__name__}({', '.join(changed)})"
