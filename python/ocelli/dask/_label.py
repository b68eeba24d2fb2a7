"""Components across chunks. A *piece* is a component of one chunk, and is known by the index of its first element.

1. scan: label a chunk, and keep a row for each piece and the runs on its faces.
2. seam: pair a chunk's pieces with those that they touch in the chunks before it.
3. merge: join all pairs, number the components, and choose a colour for each piece.
4. paint: label the chunk again, which is cheaper than keeping it, and give its pieces their colours.
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from math import prod
from operator import add
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task

import ocelli

from .. import _native
from .._types import Array
from ._graph import Graph, Index, chunked, images, rehearse

__all__ = ["fill_holes", "label"]

# For each connectivity, the spatial axes, and along how many of them at once a neighbour may lie.
NEIGHBOURHOODS = {4: (2, 1), 8: (2, 2), 6: (3, 1), 18: (3, 2), 26: (3, 3)}


class Pieces(NamedTuple):
    firsts: Array
    # Infinite for a piece on the border of the whole image.
    areas: Array
    values: Array
    # The runs on the face, edge or corner that lies toward each neighbour.
    sides: dict[Index, Array]


class Seam(NamedTuple):
    firsts: Array
    areas: Array
    pairs: Array


def label(image: Array, connectivity: int | None = None) -> tuple[da.Array, da.Array]:
    """As `ocelli.label`, with the same numbering. The count is a Dask array too.

    Both are `int32` if an image has fewer than 2^31 elements, and else `int64`. Compute them in one call, to share the
    first pass.

    >>> import dask.array as da
    >>> labels, count = ocelli.dask.label(da.from_array(np.eye(3, dtype=bool)[::-1], chunks=2))
    >>> labels.compute().tolist(), int(count)
    ([[0, 0, 1], [0, 1, 0], [1, 0, 0]], 1)
    """
    image = chunked(image)
    rehearse(partial(ocelli.label, connectivity=connectivity), image)
    connectivity = connectivity or 8
    rank = NEIGHBOURHOODS[connectivity][0]
    dtype = np.dtype(np.int32 if prod(image.shape[-rank:]) < 2**31 else np.int64)
    if 0 in image.shape:
        return image.astype(dtype), da.zeros_like(image, dtype, chunks=-1, shape=image.shape[:-rank])
    graph = Graph(image, "label", connectivity)
    _paint_components(graph, connectivity, partial(_number, dtype))
    labels = graph.to_array("paint", dtype)

    name, tasks = graph.name("count"), {}
    for batch in np.ndindex(image.numblocks[:-rank]):
        shape = [sizes[at] for sizes, at in zip(image.chunks, batch, strict=False)]
        tasks[(name, *batch)] = Task((name, *batch), _count, graph.result("merge", batch), shape, dtype)
    return labels, da.Array(HighLevelGraph.from_collections(name, tasks, [labels]), name, image.chunks[:-rank], dtype)


def fill_holes(mask: Array, connectivity: int | None = None, *, max_area: int | None = None) -> da.Array:
    """As `ocelli.fill_holes`. A hole may span any number of chunks.

    >>> import dask.array as da
    >>> bool(ocelli.dask.fill_holes(da.arange(9).reshape(3, 3).rechunk(2) != 4).all())
    True
    """
    mask = chunked(mask)
    rehearse(partial(ocelli.fill_holes, connectivity=connectivity, max_area=max_area), mask)
    if 0 in mask.shape:
        return mask.astype(bool)
    graph = Graph(da.logical_not(mask), "fill_holes", connectivity, max_area)
    # What is painted is the gaps that stay open.
    _paint_components(graph, connectivity or 4, partial(_is_larger, mask.size if max_area is None else max_area))
    return ~graph.to_array("paint", np.dtype(bool))


def _number(dtype: np.dtype[Any], firsts: Array, _: Array, pairs: Array) -> Array:
    return _native.join_pieces(firsts, pairs).astype(dtype, copy=False)


def _is_larger(max_area: int, firsts: Array, areas: Array, pairs: Array) -> Array:
    components = _native.join_pieces(firsts, pairs)
    return (np.bincount(components, areas) > max_area)[components]


def _count(plans: list[list[Array]], shape: list[int], dtype: np.dtype[Any]) -> Array:
    greatest = [[numbers.max(initial=0) for numbers in plan] for plan in plans]
    return np.array(greatest, dtype).max(axis=0).reshape(shape)


def _paint_components(graph: Graph, connectivity: int, colouring: Callable[..., Array]) -> None:
    """Adds the four steps. `colouring` takes the columns of an image's seams."""
    rank, chunks = NEIGHBOURHOODS[connectivity][0], dict(graph.first_reading())
    backward = [way for way in _ways(connectivity) if way < (0,) * rank]
    for index, chunk in chunks.items():
        batch, place = index[:-rank], index[-rank:]
        graph.add("scan", index, _scan, chunk, connectivity, graph.origin(index)[-rank:], graph.array.shape[-rank:])
        beside = {way: other for way in backward if (other := (*batch, *map(add, place, way))) in chunks}
        scans = (graph.result("scan", other) for other in [index, *beside.values()])
        graph.add("seam", index, _seam, connectivity, list(beside), *scans)
    graph.merge_and_paint(rank, "seam", colouring, partial(_paint, connectivity))


def _ways(connectivity: int) -> list[Index]:
    """The offsets of an element's neighbours, which are also those of a chunk's."""
    rank, steps = NEIGHBOURHOODS[connectivity]
    return [way for way in product((-1, 0, 1), repeat=rank) if 0 < rank - way.count(0) <= steps]


def _scan(chunk: Array, connectivity: int, origin: Index, shape: Index) -> list[Pieces]:
    cuts = {way: tuple({-1: 0, 0: slice(None), 1: -1}[step] for step in way) for way in _ways(connectivity)}
    reaches = np.equal(origin, 0), np.add(origin, chunk.shape[-len(shape) :]) == shape
    outward = [way for way in cuts if (np.equal(way, -1) & reaches[0] | np.equal(way, 1) & reaches[1]).any()]
    scans = []
    for image in images(chunk, len(shape)):
        labels = ocelli.label(image, connectivity)[0]
        firsts, areas = _native.list_pieces(labels)
        sides = {way: _native.face_runs(np.atleast_2d(labels[cut])) for way, cut in cuts.items()}
        for way in outward:
            areas[sides.pop(way)[:, 3]] = np.inf
        places = np.unravel_index(firsts, image.shape)
        firsts = np.ravel_multi_index([axis + start for axis, start in zip(places, origin, strict=True)], shape)
        scans.append(Pieces(firsts, areas, image[places], sides))
    return scans


def _seam(connectivity: int, ways: list[Index], *scans: list[Pieces]) -> list[Seam]:
    (rank, steps), seams = NEIGHBOURHOODS[connectivity], []
    for own, *others in zip(*scans, strict=True):
        pairs = [np.empty((0, 2), np.int64)]
        for way, other in zip(ways, others, strict=True):
            back, spare_steps = tuple(-step for step in way), steps - (rank - way.count(0))
            near, far = _native.touching_pieces(own.sides[way], other.sides[back], spare_steps).T
            pairs.append(np.column_stack([own.firsts[near], other.firsts[far]])[own.values[near] == other.values[far]])
        seams.append(Seam(own.firsts, own.areas, np.concatenate(pairs)))
    return seams


def _paint(connectivity: int, image: Array, colours: Array) -> Array:
    return _native.paint_pieces(image, colours, connectivity)
