"""Chooses the writer for a format."""

import importlib.util
from dataclasses import replace
from typing import Any

from boostcore import _rules as rules
from boostcore._exchange.lightgbm_export import to_lightgbm
from boostcore._exchange.unsupported import Unsupported
from boostcore._model.model import Model
from boostcore.errors import BoostcoreError, ParameterError

FORMATS = {"lightgbm": "LightGBM", "onnx": "ONNX"}


def _to_onnx(model: Model) -> bytes:
    if not importlib.util.find_spec("onnx"):
        raise BoostcoreError("Exporting to ONNX needs onnx: pip install 'boostcore[onnx]'")
    from boostcore._exchange.onnx_export import to_onnx

    return to_onnx(model)


def exported(model: Model, format: str, offset: Any) -> bytes:
    format = rules.one_of(*FORMATS).checked("format", format)
    if offset is not None:
        if not isinstance(offset, int | float) or offset:
            raise ParameterError("export takes only offset=0, which leaves the offset out.")
        model = replace(model, has_offset=False)
    try:
        if model.trees.has_pairs:
            raise Unsupported(
                'it splits on pairs of categories. Fit it with target_statistics="single"'
            )
        return _to_onnx(model) if format == "onnx" else to_lightgbm(model)
    except Unsupported as error:
        raise ParameterError(
            f"The model cannot be exported to {FORMATS[format]}: {error}."
        ) from error
