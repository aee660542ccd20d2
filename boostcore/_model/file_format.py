"""The model file, as docs/model-format.md describes it. Reading one never runs code."""

import hashlib
import json
import operator
import struct
from typing import Any, get_args

import numpy as np
import pyarrow as pa

from boostcore._data.columns import Kind
from boostcore._data.schema import Feature, Schema
from boostcore._loss.losses import CLASS_OBJECTIVES, OBJECTIVES
from boostcore._model.model import Model
from boostcore._model.trees import NODE, LevelTable, Trees
from boostcore._wording import first_line
from boostcore.errors import ModelFileError

MAGIC = b"\x89BCM\r\n\x1a\n"
VERSION = 1
PREFIX = struct.Struct("<8sIQ")  # magic, version, bytes of JSON
DIGEST_BYTES = 32

ARRAYS = {"sizes": np.dtype("<i8"), "nodes": NODE, "levels": np.dtype("<u2")}
LEVEL_TYPES = {"text": pa.large_string(), "integer": pa.int64(), "real": pa.float64()}


def to_bytes(estimator: str, model: Model) -> bytes:
    type_names = {data_type: name for name, data_type in LEVEL_TYPES.items()}
    classes = model.classes
    header = {
        "estimator": estimator,
        "objective": model.objective,
        "features": [[f.name, f.kind, f.categorical] for f in model.schema.features],
        "array_width": model.schema.array_width,
        "tables": [
            [f, type_names[levels.type], levels.to_pylist()] for f, levels in model.trees.tables
        ],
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
    }
    text = json.dumps(header, separators=(",", ":")).encode()
    arrays = [
        np.asarray(getattr(model.trees, name), dtype).tobytes() for name, dtype in ARRAYS.items()
    ]
    body = b"".join([PREFIX.pack(MAGIC, VERSION, len(text)), text, *arrays])
    return body + hashlib.sha256(body).digest()


def _storable(value: Any, is_inner: bool = False) -> Any:
    """Functions are left out, and inner dicts become pairs, since JSON keys can only be text."""
    if isinstance(value, dict):
        items = {key: _storable(item, True) for key, item in value.items()}
        return {"pairs": list(items.items())} if is_inner else items
    if isinstance(value, list):
        return [item for item in value if not callable(item)] or None
    return None if callable(value) else value


def _expect(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _read_schema(header: dict[str, Any]) -> Schema:
    features = tuple(Feature(*fields) for fields in header["features"])
    for feature in features:
        _expect(isinstance(feature.name, str) and feature.kind in get_args(Kind), "bad feature")
        _expect(feature.categorical is True or feature.kind != "text", "text must be a category")
    _expect(0 < len(features) == len({feature.name for feature in features}), "bad feature names")
    _expect(isinstance(header["array_width"], int | None), "bad array width")
    return Schema(features, header["array_width"])


def _read_trees(header: dict[str, Any], body: memoryview) -> Trees:
    arrays, offset = {}, 0
    for (name, dtype), length in zip(ARRAYS.items(), header["lengths"], strict=True):
        _expect(length >= 0, "negative length")
        arrays[name] = np.frombuffer(body, dtype, length, offset).copy()
        offset += length * dtype.itemsize
    _expect(offset == len(body), "bytes after the trees")
    tables = [
        LevelTable(int(f), pa.array(own, LEVEL_TYPES[kind])) for f, kind, own in header["tables"]
    ]
    return Trees(**arrays, tables=tuple(tables))


def _check(model: Model) -> None:
    trees = model.trees
    _expect(model.objective in OBJECTIVES, f"unknown objective {model.objective!r}")
    _expect((model.class_count >= 2) == (model.objective in CLASS_OBJECTIVES), "wrong classes")
    _expect(0 < model.target_count <= len(model.starting_scores), "wrong number of targets")
    _expect(model.starting_scores.shape == (model.loss.outputs,), "wrong starting scores")
    _expect(len(trees.sizes) % model.loss.outputs == 0, "an incomplete round")
    _expect(np.isfinite(model.starting_scores).all(), "a score is not finite")
    for field in ("value", "gain", "hessian"):
        _expect(np.isfinite(trees.nodes[field]).all(), f"a node's {field} is not finite")
    _expect(not np.isnan(trees.nodes["threshold"]).any(), "a threshold is not a number")
    for index, levels in trees.tables:
        feature = model.schema.features[index]
        is_text = levels.type == LEVEL_TYPES["text"]
        _expect(feature.categorical and is_text == (feature.kind == "text"), "wrong levels")
    is_category = np.array([feature.categorical for feature in model.schema.features])
    owners = np.array([*(table.feature for table in trees.tables), -1])
    features, tables = (trees.nodes[field][trees.splits] for field in ("feature", "table"))
    _expect((owners[tables] == np.where(is_category[features], features, -1)).all(), "wrong levels")
    leaves = trees.nodes[trees.nodes["feature"] < 0]
    _expect((leaves["table"] == -1).all() and not leaves["level_count"].any(), "a leaf has levels")
    _expect((tables >= -1).all(), "wrong levels")
    _ = model.predictor  # the core checks the trees' structure
    splits = trees.nodes[trees.splits_in_growth_order()]
    level_counts = np.array([*(len(table.levels) for table in trees.tables), 0])
    limits = np.repeat(level_counts[splits["table"]], splits["level_count"])
    _expect((trees.levels < limits).all(), "a split lists an unknown level")


def _read_model(header: dict[str, Any], body: memoryview) -> Model:
    classes = None
    if header["classes"] is not None:
        dtype, labels = header["classes"]
        _expect(np.dtype(dtype).kind in "Obiuf", "bad class type")
        classes = np.array(labels, dtype)
        _expect(classes.ndim == 1, "bad classes")
    model = Model(
        schema=_read_schema(header),
        objective=header["objective"],
        classes=classes,
        starting_scores=np.array(header["starting_scores"], np.float64),
        trees=_read_trees(header, body),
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
    _check(model)
    return model


def from_bytes(content: bytes, subject: str) -> tuple[str, Model]:
    """The estimator's class name, and its model."""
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
        return str(header["estimator"]), _read_model(header, body[end:])
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise ModelFileError(f"{subject} is malformed: {first_line(error)}") from error
