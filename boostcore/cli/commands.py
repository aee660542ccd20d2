"""The four commands. Each gives the facts to print, and its docstring is its help."""

from argparse import Namespace
from typing import Any

from boostcore._estimator import Estimator
from boostcore._loading import load
from boostcore._model.storage import located
from boostcore.cli import output
from boostcore.errors import ParameterError

Facts = dict[str, Any]


def _load(options: Namespace) -> Estimator:
    model = load(options.model)
    # How the training run showed its progress says nothing about this one.
    for name, value in ({"verbose": "auto"} | options.parameters).items():
        setattr(model, name, value)
    model._checked()
    return model


def _summary(model: Estimator) -> Facts:
    classes = model.classes_
    return {
        "objective": model.params_["objective"],
        "classes": None if classes is None else classes.tolist(),
        "n_estimators": model.n_estimators_,
        "metric": next(iter(model.history_), None),
        "best_score": model.best_score_,
    }


def train(options: Namespace) -> Facts:
    """Fit a model and save it."""
    model = options.method(**options.parameters)
    inputs = [*options.data, *(options.valid or []), *(options.init_model or [])]
    output.require_writable(options.output, inputs)
    checkpoint = options.parameters.get("checkpoint")
    if checkpoint and located(checkpoint).resolve() == located(options.output).resolve():
        raise ParameterError(f"The output {options.output!r} is also the checkpoint. Rename one.")
    try:
        model.fit(options.data, **options.columns)
    except KeyboardInterrupt:
        if model._model is None:
            raise
        # Beside the output, so that an earlier, finished model survives.
        path = f"{options.output}.interrupted"
        output.require_writable(path, inputs)
        model.save(path)
        raise KeyboardInterrupt(f"The rounds so far are in {path!r}.") from None
    model.save(options.output)
    return {"model": options.output, **_summary(model), "features": len(model.feature_names_)}


def predict(options: Namespace) -> Facts:
    """Score a table, and write the predictions as Parquet or CSV."""
    writer = output.writer_for(options.output)
    model = _load(options)
    output.require_writable(options.output, [options.model, *options.data])
    tables = model._prediction_tables(options.data, options.keep, options.rounds, options.offset)
    return {"output": options.output, **output.write_tables(tables, options.output, writer)}


def evaluate(options: Namespace) -> Facts:
    """Print a model's metrics on a table that has the target."""
    return _load(options).evaluate(options.data, **options.columns)


def inspect(options: Namespace) -> Facts:
    """Print a model's features, their importance and its parameters."""
    model = load(options.model)
    schema = model.schema_
    features = {
        name: {"type": schema[name], "importance": share}
        for name, share in model.feature_importance().items()
    }
    return {
        **_summary(model),
        "columns": model._fitted.role_names,
        "features": features,
        "params": model.params_,
    }
