"""Writes parameters.md from the declarations. Run it as `python -m docs.make_parameters`."""

from pathlib import Path

from boostcore._loading import ESTIMATORS
from boostcore._parameters import Declaration

PAGE = Path(__file__).with_name("parameters.md")
OPENING = """\
# Parameters

<!-- Written by `python -m docs.make_parameters`. Edit the declarations in boostcore/_train. -->

Constructors take keywords only. Defaults are tuned values that may improve between releases. A
fitted model's `params_` has every parameter with `auto` resolved, and can be passed back in.
The arguments of `fit` are on the [training page](training.md#columns).
"""
HEAD = "| Parameter | Default | Takes | Meaning |\n|---|---|---|---|\n"


def table(title: str, declarations: list[Declaration]) -> str:
    rows = (
        f"| `{name}` | `{default!r}` | {rule.describe()} | {meaning} |\n"
        for name, default, rule, meaning in declarations
    )
    return f"\n## {title}\n\n{HEAD}{''.join(rows)}"


def page() -> str:
    declared = {name: estimator._declarations() for name, estimator in ESTIMATORS.items()}
    common = [d for d in declared["Booster"] if all(d in own for own in declared.values())]
    tables = (table(name, [d for d in own if d not in common]) for name, own in declared.items())
    return OPENING + table("Every model", common) + "".join(tables)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
