"""A LightGBM model as one of ours."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from boostcore._data.dataset import DEFAULT_MAX_BIN
from boostcore._data.target import MAX_CLASSES
from boostcore._exchange.lightgbm_columns import read_names, read_schema
from boostcore._exchange.lightgbm_nodes import read_nodes
from boostcore._exchange.lightgbm_objectives import read_objective
from boostcore._exchange.lightgbm_tables import make_trees
from boostcore._exchange.lightgbm_text import FIRST_LINE, ModelText, divide
from boostcore._exchange.unsupported import Unsupported
from boostcore._model import storage
from boostcore._model.checks import check_model, expect
from boostcore._model.file_format import storable_labels
from boostcore._model.model import Model
from boostcore._wording import first_line
from boostcore.errors import ModelFileError, ParameterError


def _content(source: Any) -> tuple[bytes, str]:
    """The text model, and how errors refer to it."""
    if isinstance(source, str) and source.startswith((f"{FIRST_LINE}\n", f"{FIRST_LINE}\r\n")):
        raise ParameterError("from_lightgbm takes a path, not a model's text. Write it to a file.")
    if isinstance(source, str | os.PathLike):
        return storage.read_bytes(source, FIRST_LINE.encode()), repr(os.fspath(source))
    booster = getattr(source, "booster_", source)
    if not hasattr(booster, "model_to_string"):
        raise ParameterError(
            "from_lightgbm takes a path, a LightGBM Booster or a fitted LightGBM estimator, "
            f"but this {type(source).__name__} is none of them."
        )
    return booster.model_to_string().encode(), "The LightGBM model"


def _outputs(text: ModelText) -> int:
    count = text.entry("num_class")
    expect(count.isdecimal() and 0 < int(count) <= MAX_CLASSES, "num_class is out of range")
    per_round = text.header.get("num_tree_per_iteration", count)
    expect(per_round == count, "num_tree_per_iteration is not num_class")
    return int(count)


def _read_model(
    text: ModelText, names: Sequence[str] | None, category_columns: Sequence[str | int] | None
) -> Model:
    if (version := text.entry("version")) not in ("v2", "v3", "v4"):
        raise Unsupported(f"its format is {version!r}, and boostcore reads v2 to v4")
    outputs, names = _outputs(text), read_names(text, names)
    params, class_count, link = read_objective(text, outputs)
    sizes, nodes, splits = read_nodes(text, len(names))
    schema, levels = read_schema(text, names, splits, category_columns)
    model = Model(
        estimator="Booster",
        schema=schema,
        objective=params["objective"],
        classes=np.arange(class_count) if class_count else None,
        starting_scores=np.zeros(outputs),
        trees=make_trees(sizes, nodes, splits, levels),
        role_names={},
        target_count=1 if class_count else outputs,
        has_offset=False,
        params=params | {"n_estimators": max(len(sizes) // outputs, 1), "max_bin": DEFAULT_MAX_BIN},
        history={},
        best_score=None,
        link=link,
    )
    check_model(model)
    return model


def import_model(
    source: Any, names: Sequence[str] | None, category_columns: Sequence[str | int] | None
) -> Model:
    content, subject = _content(source)
    if not content.startswith((f"{FIRST_LINE}\n".encode(), f"{FIRST_LINE}\r\n".encode())):
        raise ModelFileError(f"{subject} is not a LightGBM text model, as save_model() writes.")
    try:
        model = _read_model(divide(content.decode()), names, category_columns)
    except ParameterError:
        raise
    except Unsupported as error:
        raise ModelFileError(f"{subject} cannot be imported: {error}.") from error
    except ValueError as error:
        raise ModelFileError(f"{subject} is malformed: {first_line(error)}.") from error
    labels = np.asarray(getattr(source, "classes_", ()))
    if model.class_count and len(labels) == model.class_count:
        return replace(model, classes=storable_labels(labels))
    return model
