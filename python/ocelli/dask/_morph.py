"""Morphology across chunks. A chunk is filtered in a window that holds all that its result depends on.

1. rim: keep the ends of a chunk along each axis.
2. plan: cut a chunk's halo, the rest of its window, from the rims around it.
3. morph: read the chunk again, filter its window, and crop that.

A window stops where the array does, so the border applies in each pass as it does in memory. Its other ends get the
border too, but the error moves inward by only the element's reach in each pass, and is cropped. A window wraps around
the array if the border does.
"""

from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple, Unpack

import dask.array as da
import numpy as np

import ocelli

from .._morph import Options
from .._types import Array
from ._graph import Graph, Index, chunked, rehearse

__all__ = ["blackhat", "closing", "dilate", "erode", "gradient", "opening", "tophat"]


class Span(NamedTuple):
    """A stretch of a window along one axis that lies in one chunk."""

    chunk: int
    # It counts from the end of the chunk that it reaches, so it fits the rim too.
    source: slice
    target: slice


def erode(image: Array, element: Array, **options: Unpack[Options]) -> da.Array:
    """As `ocelli.erode`, without `out`. The element may reach past any number of chunks.

    >>> import dask.array as da
    >>> ocelli.dask.erode(da.from_array([[5, 9, 5, 5, 1, 5]], chunks=2), ocelli.rect((1, 3))).compute().tolist()
    [[5, 5, 5, 1, 1, 1]]
    """
    return _morph(ocelli.erode, 1, image, element, options)


def dilate(image: Array, element: Array, **options: Unpack[Options]) -> da.Array:
    """As `ocelli.dilate`, with the arguments of `erode`."""
    return _morph(ocelli.dilate, 1, image, element, options)


def opening(image: Array, element: Array, **options: Unpack[Options]) -> da.Array:
    """As `ocelli.opening`, with the arguments of `erode`."""
    return _morph(ocelli.opening, 2, image, element, options)


def closing(image: Array, element: Array, **options: Unpack[Options]) -> da.Array:
    """As `ocelli.closing`, with the arguments of `erode`."""
    return _morph(ocelli.closing, 2, image, element, options)


def gradient(image: Array, element: Array, **options: Unpack[Options]) -> da.Array:
    """As `ocelli.gradient`, with the arguments of `erode`."""
    return _morph(ocelli.gradient, 1, image, element, options)


def tophat(image: Array, element: Array, **options: Unpack[Options]) -> da.Array:
    """As `ocelli.tophat`, with the arguments of `erode`."""
    return _morph(ocelli.tophat, 2, image, element, options)


def blackhat(image: Array, element: Array, **options: Unpack[Options]) -> da.Array:
    """As `ocelli.blackhat`, with the arguments of `erode`."""
    return _morph(ocelli.blackhat, 2, image, element, options)


def _morph(operation: Callable[..., Array], stages: int, image: Array, element: Array, options: Options) -> da.Array:
    """An operation that applies the element `stages` times in a row for each iteration."""
    if options.get("out") is not None:
        raise TypeError("a lazy result cannot go to `out`; call its `store` or `to_zarr`")
    image, element = chunked(image), np.asarray(element).copy()
    dtype = rehearse(partial(operation, element=element, **options), image).dtype
    # A chunk's shape may suggest other channels than the array's. What was not refused above has only this reading.
    options["channels"] = options.get("channels") or ("first" if (element.ndim, image.ndim) == (3, 4) else "last")
    apply = partial(operation, element=element, **options)

    sides, anchor = np.array(element.shape), options.get("anchor")
    reach = sides // 2 if anchor is None else np.maximum(anchor, sides - 1 - anchor)
    end = image.ndim - (options["channels"] == "last" and image.ndim > element.ndim)
    depths = np.zeros(image.ndim, np.int64)
    depths[end - element.ndim : end] = reach * stages * int(options.get("iterations", 1))
    depths[np.equal(image.numblocks, 1)] = 0

    graph = Graph(image, operation.__name__, element, options)
    if not depths.any():
        for index, chunk in graph.first_reading():
            graph.add("morph", index, apply, chunk)
        return graph.to_array("morph", dtype)

    wraps, depth_list = options.get("border") == "wrap", depths.tolist()
    axes = [_windows(starts, depth, wraps) for starts, depth in zip(graph.starts, depth_list, strict=True)]
    for index, chunk in graph.first_reading():
        graph.add("rim", index, _rim, chunk, depth_list)
    for index, chunk, plan in graph.second_reading():
        window = [windows[at] for windows, at in zip(axes, index, strict=True)]
        around = product(*([span.chunk for span in spans] for spans in window))
        graph.add("plan", index, _halo, index, window, *(graph.result("rim", other) for other in around))
        graph.add("morph", index, _filter, apply, window, chunk, plan)
    return graph.to_array("morph", dtype)


def _windows(starts: list[int], depth: int, wraps: bool) -> list[list[Span]]:
    """Along one axis, each chunk's window. `starts` ends with the length of the axis."""
    windows, length = [], starts[-1]
    for low, high in zip(starts, starts[1:], strict=False):
        low, high = low - depth, high + depth
        if not wraps:
            low, high = max(low, 0), min(high, length)
        elif high - low >= length:
            low, high = 0, length
        spans, at = [], low
        while at < high:
            chunk = bisect_right(starts, at % length) - 1
            left = starts[chunk + 1] - at % length
            size = min(left, high - at)
            source = slice(-size, None) if size == left else slice(size)
            spans.append(Span(chunk, source, slice(at - low, at - low + size)))
            at += size
        windows.append(spans)
    return windows


def _rim(chunk: Array, depths: list[int]) -> dict[int, Array]:
    """For each axis that has a halo, the chunk without its middle along that axis."""
    return {
        axis: np.delete(chunk, slice(depth, -depth), axis) if chunk.shape[axis] > 2 * depth else chunk
        for axis, depth in enumerate(depths)
        if depth
    }


def _halo(index: Index, window: list[list[Span]], *rims: dict[int, Array]) -> list[Array]:
    """The parts of a window in row-major order, with None for the chunk itself."""
    parts = []
    for spans, rim in zip(product(*window), rims, strict=True):
        across = [axis for axis, span in enumerate(spans) if span.chunk != index[axis]]
        parts.append(rim[across[0]][tuple(span.source for span in spans)].copy() if across else None)
    return parts


def _filter(apply: Callable[[Array], Array], window: list[list[Span]], chunk: Array, halo: list[Array]) -> Array:
    values = np.empty([spans[-1].target.stop for spans in window], chunk.dtype)
    for spans, part in zip(product(*window), halo, strict=True):
        target = tuple(span.target for span in spans)
        if part is None:
            own, part = target, chunk
        values[target] = part
    return np.ascontiguousarray(apply(values)[own])
