"""The table and the filter of an existing label image. Here a *piece* is an id's part of one chunk."""

from collections.abc import Sequence
from functools import partial
from itertools import repeat

import dask.array as da
import numpy as np
from dask.delayed import Delayed, delayed
from dask.task_spec import TaskRef

import ocelli

from .. import _native
from .._types import Array
from ._graph import Graph, Index, chunked, images, rehearse

__all__ = ["drop_small", "regionprops_table"]

# How many tables one task merges. With 8, as in Dask's own trees, the merges add a seventh of a task for each chunk.
FAN_IN = 8


class Table(Delayed):
    """Dask optimizes this together with the arrays of the same `compute`, so that they share their tasks."""

    __slots__ = ()
    __dask_optimize__ = staticmethod(da.optimize)


def regionprops_table(
    labels: Array,
    image: Array | None = None,
    *,
    properties: Sequence[str] | None = None,
    spacing: float | Sequence[float] = 1,
    ndim: int | None = None,
) -> Delayed:
    """As `ocelli.regionprops_table`. The result computes to the dict of NumPy columns.

    "perimeter", "area_convex", "solidity" and "euler_number" do not follow from a region's pieces. They are refused by
    name, and left out by default. The chunks change the last bits of the "intensity_mean" of floats, and of the
    "intensity_std" of floats and of integers wider than 16 bits.

    >>> import dask.array as da
    >>> labels = da.from_array([[900, 7, 0, 900]], chunks=2)
    >>> ocelli.dask.regionprops_table(labels, properties=["centroid"]).compute()["centroid-1"].tolist()
    [1.0, 1.5]
    """
    arrays = [chunked(array) for array in (labels, image) if array is not None]
    labels, mergeable = arrays[0], _native.mergeable_properties()
    if arrays[-1].shape[: labels.ndim] != labels.shape:
        raise ValueError(
            f"the image {arrays[-1].shape} must have the labels' shape {labels.shape}, and any channels last"
        )
    in_memory = partial(ocelli.regionprops_table, spacing=spacing, ndim=ndim)
    columns = rehearse(partial(in_memory, properties=properties), *arrays)
    if properties is None:
        properties = [name for name in mergeable if name in columns or f"{name}-0" in columns]
    if refused := [name for name in properties if name not in mergeable]:
        raise ValueError(
            f"the {refused[0]} of a region cannot be merged from chunks; these can: {', '.join(mergeable)}"
        )
    if 0 in labels.shape:
        return delayed(in_memory, pure=True)(*arrays, properties=properties)

    rank = ndim or labels.ndim
    others = [array.rechunk(labels.chunks + (-1,) * (array.ndim - labels.ndim), method="tasks") for array in arrays[1:]]
    graph = Graph(labels, "regionprops_table", others, properties, spacing, rank)
    for index, chunk in graph.first_reading():
        values = [TaskRef((array.name, *index) + (0,) * (array.ndim - labels.ndim)) for array in others]
        graph.add("measure", index, _measure, list(properties), spacing, graph.origin(index)[-rank:], chunk, *values)

    blocks = []
    for batch, indices in graph.batches(rank):
        tables, level = [graph.result("measure", index) for index in indices], 0
        while len(tables) > FAN_IN:
            groups = (tables[start : start + FAN_IN] for start in range(0, len(tables), FAN_IN))
            tables = [graph.add("add", (*batch, level, at), _add, *group) for at, group in enumerate(groups)]
            level += 1
        blocks.append(graph.add("columns", batch, _columns, *tables))
    table = graph.add("table", (), _table, labels.chunks[:-rank], *blocks)
    return Table(table.key, graph.layers("table", *others), layer=graph.name("table"))


def drop_small(labels: Array, min_area: int, *, ndim: int | None = None) -> da.Array:
    """As `ocelli.drop_small`. An id's area is that in all chunks together.

    >>> import dask.array as da
    >>> ocelli.dask.drop_small(da.from_array([[900, 7, 0, 900]], chunks=2), 2).compute().tolist()
    [[900, 0, 0, 900]]
    """
    labels = chunked(labels)
    dtype = rehearse(partial(ocelli.drop_small, min_area=min_area, ndim=ndim), labels).dtype
    if 0 in labels.shape:
        return labels
    rank = ndim or labels.ndim
    graph = Graph(labels, "drop_small", min_area, rank)
    for index, chunk in graph.first_reading():
        graph.add("areas", index, _areas, chunk, rank)
    graph.merge_and_paint(rank, "areas", partial(_is_kept, min_area), _retain)
    return graph.to_array("paint", dtype)


def _measure(
    properties: list[str], spacing: float | Sequence[float], origin: Index, chunk: Array, values: Array | None = None
) -> list[bytes]:
    labels = images(chunk, len(origin))
    channels = repeat(None) if values is None else images(values, len(origin) + values.ndim - chunk.ndim)
    return [_native.chunk_table(*pair, properties, spacing, origin) for pair in zip(labels, channels, strict=False)]


def _add(*tables: list[bytes]) -> list[bytes]:
    return [_native.merge_tables(parts) for parts in zip(*tables, strict=True)]


def _columns(*tables: list[bytes]) -> list[dict[str, Array]]:
    return [dict(_native.table_columns(parts)) for parts in zip(*tables, strict=True)]


def _table(batch_chunks: tuple[Index, ...], *blocks: list[dict[str, Array]]) -> dict[str, Array]:
    """One table from those of each image in each block of the batch axes."""
    if not batch_chunks:
        return blocks[0][0]
    tables = np.empty([sum(sizes) for sizes in batch_chunks], object)
    for cut, block in zip(da.core.slices_from_chunks(batch_chunks), blocks, strict=True):
        tables[cut].flat = block
    rows = [len(next(iter(table.values()))) for table in tables.flat]
    columns = {name: np.concatenate([table[name] for table in tables.flat]) for name in blocks[0][0]}
    return {"image": np.repeat(np.arange(tables.size), rows), **columns}


def _areas(chunk: Array, rank: int) -> list[list[Array]]:
    return [list(ocelli.regionprops_table(ids, properties=["label", "area"]).values()) for ids in images(chunk, rank)]


def _is_kept(min_area: int, ids: Array, areas: Array) -> Array:
    regions = np.unique_inverse(ids).inverse_indices
    return (np.bincount(regions, areas) >= min_area)[regions]


def _retain(ids: Array, keep: Array) -> Array:
    return _native.retain_regions(ids, keep)
