"""Edits the saved models behind their checksum. A number settles all of a case."""

import copy
import random

import numpy as np

import boostcore as bc
from tests.harden.exercise import exercise
from tests.model.file_parts import put_together, take_apart, with_checksum
from tests.saved_models import store

CONTENTS = [store.model_path(name).read_bytes() for name in store.NAMES]
WHOLE = [-(2**63), -(2**31), -2, -1, 0, 1, 2, 3, 255, 256, 65535, 2**31 - 1, 2**40, 2**63 - 1]
REAL = [np.nan, np.inf, -np.inf, 0.0, -0.0, 5e-324, 0.5, -1.5, 1.7e308, -1.7e308]
WORDS = [
    *("", "\0", "\ud800", "é\n", "f0", "f9", "f-1", "size", "city", "auto", "custom", "pairs"),
    *("Booster", "Forest", "AdaBoost", "GreedyForest", "sum", "mean", "median", "binary"),
    *("number", "text", "datetime", "duration", "empty", "integer", "real", "thresholds"),
    *("truncated", "zero is missing", "softmax", "exp", "object", "bool", "float16", "(2,f8"),
]
VALUES = [None, True, False, [], {}, [[]], [None], {"pairs": []}, 10**30, 10**400, *WHOLE, *REAL]


def _place(rng, value):
    """A container within a JSON value, and one of its keys."""
    while True:
        key = rng.choice(list(value)) if isinstance(value, dict) else rng.randrange(len(value))
        if not (isinstance(value[key], dict | list) and value[key] and rng.random() < 0.85):
            return value, key
        value = value[key]


def _replace_value(rng, parts, donor):
    holder, key = _place(rng, parts[0])
    own = {str: WORDS, int: WHOLE, float: REAL}.get(type(holder[key]), WORDS)
    holder[key] = copy.deepcopy(rng.choice(rng.choice([own, own, VALUES])))


def _resize_container(rng, parts, donor):
    holder, key = _place(rng, parts[0])
    if isinstance(holder, list) and rng.random() < 0.5:
        # Past what two bytes can count, or one; so many whole tables would only be slow.
        many = 300 if isinstance(holder[key], list) else 70_000
        holder[key:key] = [copy.deepcopy(holder[key])] * rng.choice([1, 1, many])
    else:
        del holder[key]


def _borrow_entry(rng, parts, donor):
    holders = rng.choice([(parts[0], donor[0]), (parts[0].get("params"), donor[0]["params"])])
    if isinstance(holders[0], dict):
        key = rng.choice(list(holders[1]))
        holders[0][key] = holders[1][key]


def _borrow_trees(rng, parts, donor):
    keys = rng.choice([["lengths"], ["lengths", "tables", "features", "array_width", "coded"]])
    parts[0].update({key: donor[0][key] for key in keys})
    parts[1][:5] = donor[1][:5]


def _drop_trees(rng, parts, donor):
    parts[1][:5], parts[0]["lengths"] = [own[:0] for own in parts[1][:5]], [0] * 5


def _replace_item(rng, parts, donor):
    array = rng.choice([parts[1][1], rng.choice(parts[1])])
    if not len(array):
        return
    array = array[rng.choice(array.dtype.names)] if array.dtype.names else array
    choices = np.array(REAL if array.dtype.kind == "f" else WHOLE).astype(array.dtype)
    place = rng.choice([rng.randrange(len(array))] * 4 + [slice(None)])
    array[place] = rng.choice(rng.choice([choices, array]))


EDITS = [
    *[_replace_value] * 5,
    *[_replace_item] * 4,
    *[_resize_container, _borrow_entry] * 2,
    _borrow_trees,
    _drop_trees,
]


def _with_changed_bytes(rng, content):
    """This alone reaches the prefix and the compressed chunks."""
    body = bytearray(content[:-32])
    arrays = 20 + int.from_bytes(body[12:20], "little")
    start = rng.randrange(*rng.choice([(8, 20), (20, arrays), *[(arrays, len(body))] * 4]))
    body[start : start + rng.choice([1, 1, 1, 4])] = rng.randbytes(rng.choice([0, 1, 1, 1, 4]))
    return with_checksum(bytes(body))


def edited_file(number):
    rng = random.Random(number)
    content = rng.choice(CONTENTS)
    if rng.random() < 0.1:
        return _with_changed_bytes(rng, content)
    parts, donor = take_apart(content), take_apart(rng.choice(CONTENTS))
    for edit in rng.choices(EDITS, k=rng.choice([1, 1, 1, 2, 3])):
        edit(rng, parts, donor)
    return put_together(*parts)


def try_model_file(number, folder):
    (folder / "edited.bcm").write_bytes(edited_file(number))
    return exercise(bc.load, folder / "edited.bcm")
