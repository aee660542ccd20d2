"""Reads a table's features a few whole columns at a time, and keeps only their bins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from boostcore import _core
from boostcore._data import misread
from boostcore._data.bins import Bins
from boostcore._data.blocks import read_blocks
from boostcore._data.buffers import text_array
from boostcore._data.roles import Roles
from boostcore._data.schema import Feature, Schema
from boostcore._data.sources import Source
from boostcore._data.target import Target
from boostcore._progress import Progress
from boostcore._types import Mask
from boostcore.errors import DataError


@dataclass(frozen=True, eq=False)
class Binning:
    """How features become bins. A validation table must use its training table's."""

    schema: Schema
    bins: list[Bins]
    max_bin: int


def _refuse_unparsed_target(target: Target) -> None:
    """One stray word among a CSV file's zeros and ones would otherwise be a third class."""
    if target.is_text:
        labels = text_array(target.distinct().tolist())
        remedy = "name the classes with words"
        misread.refuse_unparsed(labels, target.team.counts(target.values), target.subject, remedy)


def bin_for_training(
    source: Source,
    schema: Schema,
    roles: Roles,
    refuses_copies: bool,
    categorical: Sequence[str],
    max_bin: int,
    pool: _core.Pool,
    progress: Progress,
) -> tuple[Binning, _core.Matrix]:
    if source.is_csv and "target" in roles.names:
        _refuse_unparsed_target(roles.target)
    declared = {
        *categorical,
        *(name for name, t in source.types.items() if pa.types.is_dictionary(t)),
    }
    matrix = _core.Matrix(len(roles.target.values), len(schema.features))
    guarded, team = roles.targets if refuses_copies else (), roles.share.team
    features, bins = list(schema.features), []
    for group, block in read_blocks(source, schema.features, schema.names, roles.kept, pool):
        copies = (team.merged(set(block.copies_of(own)), set.intersection) for own in guarded)
        for index in (index for own in copies for index in sorted(own)):
            name = features[group.start + index].name
            raise DataError(
                f"Column {name!r} equals the target in every row, so a model would learn nothing "
                f"else. Leave it out with ignore=[{name!r}]."
            )
        found = block.find_bins(max_bin, declared, roles.share)
        block.append_to(matrix, found)
        for index, own in enumerate(found):
            if not len(own) and team.all(block.is_all_missing(index)):
                # With no values there is no type to hold a later table to.
                features[group.start + index] = replace(features[group.start + index], kind="empty")
        bins += found
        progress.update(len(found))
        del block
    return Binning(replace(schema, features=tuple(features)), bins, max_bin), matrix


def bin_again(
    source: Source,
    features: Sequence[Feature],
    names: Sequence[str],
    bins: Sequence[Bins],
    kept: Mask | None,
    pool: _core.Pool,
    progress: Progress,
) -> _core.Matrix:
    """The source's columns `names`, with bins that were found on another table."""
    matrix = _core.Matrix(source.row_count if kept is None else int(kept.sum()), len(bins))
    for group, block in read_blocks(source, features, names, kept, pool):
        block.append_to(matrix, bins[group])
        progress.update(group.stop - group.start)
        del block
    return matrix
