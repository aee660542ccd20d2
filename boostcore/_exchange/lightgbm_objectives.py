"""LightGBM's objectives and links, as ours."""

from typing import Any

from boostcore._exchange.lightgbm_text import ModelText
from boostcore._exchange.unsupported import Unsupported
from boostcore._loss.links import Link
from boostcore._loss.losses import CLASS_OBJECTIVES
from boostcore._model.checks import expect

# LightGBM's name: our objective, and the function of its link. Export takes the first that suits.
OBJECTIVES = {
    "regression": ("squared_error", "identity"),
    "regression_l1": ("absolute_error", "identity"),
    "huber": ("huber", "identity"),
    "quantile": ("quantile", "identity"),
    "poisson": ("poisson", "exp"),
    "gamma": ("gamma", "exp"),
    "tweedie": ("tweedie", "exp"),
    "binary": ("binary", "sigmoid"),
    "cross_entropy": ("binary", "sigmoid"),
    "multiclass": ("multiclass", "softmax"),
    "multiclassova": ("multiclass", "sigmoid"),
    "lambdarank": ("lambdarank", "identity"),
    "rank_xendcg": ("lambdarank", "identity"),
    "custom": ("custom", "identity"),
    "fair": ("custom", "identity"),
    "mape": ("custom", "identity"),
    "cross_entropy_lambda": ("custom", "softplus"),
}
TAKE_SQRT = ("regression", "regression_l1", "quantile", "fair", "mape")
TAKE_FACTOR = ("binary", "multiclassova")
# By objective: our parameter, LightGBM's, and its default there.
PARAMETERS = {
    "huber": ("huber_delta", "alpha", 0.9),
    "quantile": ("quantiles", "alpha", 0.9),
    "tweedie": ("tweedie_power", "tweedie_variance_power", 1.5),
}


def read_objective(text: ModelText, outputs: int) -> tuple[dict[str, Any], int, Link | None]:
    """Our parameters, the number of classes, and the link unless it is our objective's own."""
    name, *words = text.header.get("objective", "").split() or ["custom"]
    if name not in OBJECTIVES:
        raise Unsupported(f"its objective, {name!r}, has a link that boostcore does not know")
    objective, function = OBJECTIVES[name]
    options = {key: value for key, _, value in (word.partition(":") for word in words)}
    suits = name == "custom" or (outputs > 1) == (objective == "multiclass")
    expect(suits, f"num_class does not suit the objective {name}")
    link = Link(
        "signed square" if "sqrt" in options and name in TAKE_SQRT else function,
        float(options.get("sigmoid", "nan")) if name in TAKE_FACTOR else 1.0,
        "average_output" in text.header,
    )
    expect(link.factor > 0, "its objective has no positive sigmoid factor")
    params: dict[str, Any] = {"objective": objective}
    if objective in PARAMETERS:
        ours, theirs, default = PARAMETERS[objective]
        params[ours] = float(text.parameters.get(theirs, default))
    if objective == "custom" and name != "custom":
        params["metric"] = "mae"
    # Ours has one output for two classes, and no softplus or sigmoid for each class.
    is_own = link == Link(function) and name not in ("multiclassova", "cross_entropy_lambda")
    is_own &= (objective, outputs) != ("multiclass", 2)
    class_count = {"binary": 2, "multiclass": outputs}.get(objective, 0)
    return params, class_count, None if is_own else link


def objective_line(objective: str, link: Link, outputs: int) -> str | None:
    """None where LightGBM is to give the raw scores of no objective."""
    classes = f"num_class:{outputs}"
    match link.function:
        case "sigmoid":
            return (
                f"{'binary' if outputs == 1 else f'multiclassova {classes}'} sigmoid:{link.factor}"
            )
        case "softmax":
            return f"multiclass {classes}"
        case "identity" if outputs > 1 or objective == "custom":
            return None
    if outputs > 1:
        raise Unsupported("LightGBM applies this link to one target only. Fit a model for each")
    if link.function == "softplus":
        return "cross_entropy_lambda"
    names = (name for name, own in OBJECTIVES.items() if own[0] == objective)
    name = next(names) if objective not in (*CLASS_OBJECTIVES, "custom") else "regression"
    return f"{name} sqrt" if link.function == "signed square" else name
