"""The model file, as docs/model-format.md describes it. Reading one never runs code."""

import hashlib
import json
import math
import operator
import re
import struct
from typing import Any, get_args

import numpy as np
import pyarrow as pa

from boostcore._data.bins import Bins, is_levels
from boostcore._data.buffers import text_array, to_arrow
from boostcore._data.columns import Kind
from boostcore._data.pairs import pair_levels
from boostcore._data.schema import Feature, Schema
from boostcore._loss.links import Link
from boostcore._model.checks import check_model, expect
from boostcore._model.model import Model
from boostcore._model.packing import pack, unpack
from boostcore._model.trees import ARRAYS, Table, Trees
from boostcore._types import Array, Floats
from boostcore._wording import first_line
from boostcore.errors import ModelFileError

MAGIC = b"\x89BCM\r\n\x1a\n"
VERSION = 1
PREFIX = struct.Struct("<8sIQ")  # magic, version, bytes of JSON
DIGEST_BYTES = 32

CLASS_TYPE = re.compile("object|bool|(u?int|float)[0-9]+")
LEVEL_TYPES = {"text": pa.large_string(), "integer": pa.int64(), "real": pa.float64()}


def storable_labels(labels: Array) -> Array:
    """A model's classes are numbers or text, so any others, such as dates, become text."""
    return labels if labels.dtype.kind in "biuf" else np.array(list(map(str, labels)), object)


def _levels_entry(levels: pa.Array) -> list[Any]:
    kind = next(name for name, own in LEVEL_TYPES.items() if own == levels.type)
    return [kind, levels.to_pylist()]


def _table_entry(table: Table) -> list[Any]:
    if table.second is not None:
        values = ["pairs", [_levels_entry(side) for side in table.values.flatten()]]
    elif is_levels(table.values):
        values = _levels_entry(table.values)
    else:
        values = ["thresholds", table.values.tolist()]
    rest = [table.ranked, table.reading, table.statistic, table.second]
    return [table.feature, *values, *rest]


def to_bytes(model: Model) -> bytes:
    classes = model.classes
    header = {
        "estimator": model.estimator,
        "objective": model.objective,
        "features": [[f.name, f.kind, f.categorical] for f in model.schema.features],
        "array_width": model.schema.array_width,
        "coded": model.schema.coded,
        "link": model.link,
        "tables": list(map(_table_entry, model.trees.tables)),
        "classes": None if classes is None else [classes.dtype.name, classes.tolist()],
        "starting_scores": model.starting_scores.tolist(),
        "roles": model.role_names,
        "target_count": model.target_count,
        "has_offset": model.has_offset,
        "params": _storable(model.params | {"objective": model.objective}),
        "history": model.history,
        "best_score": model.best_score,
        "progress": model.progress,
        "lengths": [len(getattr(model.trees, name)) for name in ARRAYS],
        "results": {name: values.shape for name, values in model.results.items()},
    }
    text = json.dumps(header, separators=(",", ":")).encode()
    arrays = [getattr(model.trees, name) for name in ARRAYS]
    arrays += [values.reshape(-1) for values in model.results.values()]
    parts = [part for array in arrays for part in pack(array)]
    body = b"".join([PREFIX.pack(MAGIC, VERSION, len(text)), text, *parts])
    return body + hashlib.sha256(body).digest()


def _storable(value: Any, is_inner: bool = False) -> Any:
    """Functions are left out, and inner dicts become pairs, since JSON keys can only be text."""
    if isinstance(value, dict):
        items = {key: _storable(item, True) for key, item in value.items()}
        return {"pairs": list(items.items())} if is_inner else items
    if isinstance(value, list):
        return [item for item in value if not callable(item)] or None
    return None if callable(value) else value


def _read_schema(header: dict[str, Any]) -> Schema:
    features = tuple(Feature(*fields[:3]) for fields in header["features"])
    for feature in features:
        expect(isinstance(feature.name, str) and feature.kind in get_args(Kind), "bad feature")
        expect(feature.categorical is True or feature.kind != "text", "text must be a category")
    expect(0 < len(features) == len({feature.name for feature in features}), "bad feature names")
    return Schema(features, header["array_width"], tuple(map(str, header.get("coded", ()))))


def _read_classes(dtype: str, labels: list[Any]) -> Array:
    expect(CLASS_TYPE.fullmatch(dtype), "bad class type")
    kinds = set(map(type, labels))
    expect(len(kinds) == 1 and kinds <= {str, bool, int, float}, "bad classes")
    if kinds == {str}:
        "".join(labels).encode()  # JSON can hold a lone surrogate, which no table can
    classes = np.array(labels, dtype)
    expect(classes.tolist() == labels, "the classes do not suit their type")
    return classes


def _read_levels(kind: str, values: list[Any]) -> pa.Array:
    """Not by `pa.array`, which imports pandas."""
    if LEVEL_TYPES[kind] == pa.large_string():
        expect(all(isinstance(value, str) for value in values), "a level is not text")
        return text_array(values)
    numbers = np.array(values, np.int64 if kind == "integer" else np.float64)
    expect(numbers.tolist() == values and numbers.ndim == 1, "a level does not suit its type")
    return to_arrow(numbers)


def _read_values(kind: str, values: list[Any]) -> Bins:
    if kind == "thresholds":
        return np.array(values, np.float64)
    if kind == "pairs":
        return pair_levels(*(_read_levels(side, own) for side, own in values))
    return _read_levels(kind, values)


def _read_table(entry: list[Any]) -> Table:
    feature, kind, values, ranked, reading, statistic, second = entry
    expect((kind == "pairs") == (second is not None), "a pair needs two features")
    return Table(
        operator.index(feature),
        _read_values(kind, values),
        bool(ranked),
        reading,
        str(statistic),
        None if second is None else operator.index(second),
    )


def _read_arrays(header: dict[str, Any], body: memoryview) -> tuple[Trees, dict[str, Floats]]:
    arrays, results = {}, {}
    for (name, dtype), length in zip(ARRAYS.items(), header["lengths"], strict=True):
        arrays[name], body = unpack(body, dtype, length)
    for name, shape in header["results"].items():
        expect(len(shape) in (1, 2), "wrong results")  # a long product takes quadratic time
        values, body = unpack(body, np.dtype("<f8"), math.prod(map(operator.index, shape)))
        results[name] = values.reshape(shape)
    expect(not len(body), "bytes after the arrays")
    return Trees(list(map(_read_table, header["tables"])), **arrays), results


def _read_model(header: dict[str, Any], body: memoryview) -> Model:
    trees, results = _read_arrays(header, body)
    model = Model(
        estimator=str(header["estimator"]),
        results=results,
        link=Link(*header["link"]) if header.get("link") else None,
        schema=_read_schema(header),
        objective=header["objective"],
        classes=None if header["classes"] is None else _read_classes(*header["classes"]),
        starting_scores=np.array(header["starting_scores"], np.float64),
        trees=trees,
        role_names={
            str(role): list(map(str, own)) if isinstance(own, list) else str(own)
            for role, own in header["roles"].items()
        },
        target_count=operator.index(header["target_count"]),
        has_offset=bool(header["has_offset"]),
        progress=dict(header["progress"]),
        params={
            name: dict(value["pairs"]) if isinstance(value, dict) else value
            for name, value in header["params"].items()
        },
        history={name: list(map(float, values)) for name, values in header["history"].items()},
        best_score=None if header["best_score"] is None else float(header["best_score"]),
    )
    check_model(model)
    return model


def from_bytes(content: bytes, subject: str) -> Model:
    if not content.startswith(MAGIC):
        problem = "is cut short" if MAGIC.startswith(content) else "is not a boostcore model"
        raise ModelFileError(f"{subject} {problem}.")
    body = memoryview(content)[:-DIGEST_BYTES]
    if len(body) < PREFIX.size or hashlib.sha256(body).digest() != content[-DIGEST_BYTES:]:
        raise ModelFileError(f"{subject} is cut short or damaged: its checksum does not match.")
    _, version, header_bytes = PREFIX.unpack_from(body)
    if version != VERSION:
        raise ModelFileError(
            f"{subject} has format version {version}, but this boostcore reads version {VERSION}. "
            "Upgrade boostcore."
        )
    end = PREFIX.size + header_bytes
    try:
        header = json.loads(bytes(body[PREFIX.size : end]))
        return _read_model(header, body[end:])
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise ModelFileError(f"{subject} is malformed: {first_line(error)}") from error
