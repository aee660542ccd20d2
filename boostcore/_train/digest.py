"""A name for a fit's data, which is the same however its rows are shared out."""

import hashlib
from collections.abc import Iterator

import numpy as np

from boostcore import _core
from boostcore._data.bins import is_levels
from boostcore._data.dataset import Dataset
from boostcore._train.inputs import Inputs


def _descriptions(dataset: Dataset) -> Iterator[bytes]:
    yield repr(dataset._binning.schema).encode()
    for bins in dataset._binning.bins:
        yield repr(bins.to_pylist()).encode() if is_levels(bins) else bins.tobytes()
    for target in dataset._roles.targets:
        yield repr(target.labels if target.labels is None else target.labels.tolist()).encode()


def _fingerprints(dataset: Dataset) -> Iterator[int]:
    roles, numbers = dataset._roles, dataset._roles.share.numbers()
    for column in range(dataset.shape[1]):
        bins, rows = dataset._matrix.stored(column)
        yield _core.fingerprint(bins, numbers[rows])
    yield from (_core.fingerprint(codes.rows, numbers) for codes in dataset._codes.values())
    others = roles.weights, roles.offsets, roles.queries, roles.groups, roles.times
    for values in (*(target.values for target in roles.targets), *others):
        words = numbers[:0] if values is None else values.astype(np.float64)
        yield _core.fingerprint(words.view(np.uint64), numbers[: len(words)])


def data_digest(inputs: Inputs) -> str:
    digest = hashlib.sha256()
    for dataset in (inputs.train, inputs.valid):
        if dataset is not None:
            own = np.array(list(_fingerprints(dataset)), np.uint64)
            digest.update(b"".join(_descriptions(dataset)))
            digest.update(dataset._roles.share.team.added(own).tobytes())
    if earlier := inputs.earlier:
        digest.update(earlier.trees.nodes.tobytes() + earlier.starting_scores.tobytes())
    return digest.hexdigest()
