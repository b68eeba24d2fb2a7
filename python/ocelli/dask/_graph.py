"""The shape that the operations share: read each chunk, make a small plan for each, and read it again to apply that."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from math import isqrt
from operator import getitem
from typing import Any

import dask.array as da
import numpy as np
from dask._task_spec import convert_legacy_graph
from dask.base import clone_key, tokenize
from dask.blockwise import Blockwise
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, Task, TaskRef

from .._types import Array

# The place of a chunk in the grid.
Index = tuple[int, ...]

# The results that a second reading takes as they are. Repeating an earlier operation's first pass would double the
# graph with each operation in a chain, and Dask's shuffle between workers cannot run under other keys.
KEPT = ("ocelli-plan-", "ocelli-rim-", "rechunk-p2p-")

# The shortest side that `ocelli` never takes for channels.
CORNER = 5


def chunked(array: Array) -> da.Array:
    """An argument as a Dask array whose chunks have known sizes. Only an empty array has an empty chunk, its one."""
    array = da.asarray(array)
    kind = type(da.utils.meta_from_array(array))
    if not issubclass(kind, np.ndarray) or issubclass(kind, np.ma.MaskedArray):
        raise TypeError(f"the chunks must be plain NumPy arrays, not {kind.__name__}")
    if np.isnan(array.shape).any():
        raise ValueError(f"the chunk sizes of the shape {array.shape} are unknown; call `compute_chunk_sizes` first")
    if 0 in array.shape:
        return da.zeros(array.shape, dtype=array.dtype, chunks=tuple((side,) for side in array.shape))
    return array.rechunk(tuple(tuple(filter(None, sizes)) for sizes in array.chunks), method="tasks")


def rehearse(function: Callable[..., Array], *arrays: da.Array) -> Array:
    """Calls a function in memory on blank corners of the arrays, so that bad arguments fail now as they do there."""
    try:
        return function(*(np.zeros([min(side, CORNER) for side in array.shape], array.dtype) for array in arrays))
    except (TypeError, ValueError) as error:
        error.add_note(f"This was checked on a corner of the array, whose shape is {arrays[0].shape}.")
        raise


def images(chunk: Array, rank: int) -> Array:
    """A chunk with its batch axes as one. Each step's result for a chunk is a list, with an entry for each image."""
    return chunk.reshape(-1, *chunk.shape[chunk.ndim - rank :])


class Graph:
    """The tasks of one operation on an array. A task's key is its step, a hash of the call, and an index."""

    def __init__(self, array: da.Array, *call: object) -> None:
        self.array, self.token = array, tokenize(array, call)
        self.starts = [np.cumsum((0, *sizes)).tolist() for sizes in array.chunks]
        self.tasks: dict[Any, Any] = {}

    def name(self, step: str) -> str:
        return f"ocelli-{step}-{self.token}"

    def result(self, step: str, index: Index) -> TaskRef:
        return TaskRef((self.name(step), *index))

    def add(self, step: str, index: Index, function: Callable[..., object], *arguments: object) -> TaskRef:
        result = self.result(step, index)
        self.tasks[result.key] = Task(result.key, function, *arguments)
        return result

    def origin(self, index: Index) -> Index:
        """The place in the array of a chunk's first element."""
        return tuple(starts[at] for starts, at in zip(self.starts, index, strict=True))

    def first_reading(self) -> Iterator[tuple[Index, TaskRef]]:
        """Each chunk, in row-major order."""
        return ((index, TaskRef((self.array.name, *index))) for index in np.ndindex(self.array.numblocks))

    def batches(self, rank: int) -> Iterator[tuple[Index, list[Index]]]:
        """Each index on the batch axes of the grid, and the chunks that share its images."""
        grid = self.array.numblocks
        return ((batch, [batch + place for place in np.ndindex(grid[-rank:])]) for batch in np.ndindex(grid[:-rank]))

    def merge_and_paint(
        self, rank: int, step: str, colouring: Callable[..., Array], paint: Callable[..., Array]
    ) -> None:
        """Adds the steps that follow one whose results are columns, of which the first has a row for each piece.

        `colouring` takes an image's columns from all chunks, and gives a colour for each piece. `paint` takes an
        image's part of a chunk, and the colours of its pieces.
        """
        for batch, indices in self.batches(rank):
            plans = self.add("merge", batch, _merge, colouring, *(self.result(step, index) for index in indices))
            # The plans are dealt out by hands, so that no worker need fetch them all.
            size = isqrt(len(indices))
            for start in range(0, len(indices), size):
                hand = self.add("hand", indices[start], getitem, plans, slice(start, start + size))
                for place, index in enumerate(indices[start : start + size]):
                    self.add("plan", index, getitem, hand, place)
        for index, chunk, plan in self.second_reading():
            self.add("paint", index, _paint, paint, rank, chunk, plan)

    def second_reading(self) -> Iterator[tuple[Index, TaskRef, TaskRef]]:
        """Each chunk, computed again under other keys once its plan is there; and that plan.

        `dask.graph_manipulation.bind` would wait for all plans, and breaks the graphs of slicing and rechunking.
        """
        nodes = convert_legacy_graph(dict(self.array.dask))
        new_name = cache(lambda name: clone_key(name, self.token))

        def renamed(key: object) -> object:
            if key not in nodes or isinstance(nodes[key], DataNode):
                return key
            name, *index = key if isinstance(key, tuple) else [key]
            return key if str(name).startswith(KEPT) else (new_name(str(name)), *index)

        for index, chunk in self.first_reading():
            plan, pending = self.result("plan", index), [chunk.key]
            while pending:
                key = pending.pop()
                if (new := renamed(key)) == key or new in self.tasks:
                    continue
                inputs = {old: other for old in nodes[key].dependencies if (other := renamed(old)) != old}
                pending += inputs
                if inputs:
                    self.tasks[new] = nodes[key].substitute(inputs, key=new)
                else:
                    # A cluster holds back the tasks that produce data until a worker has room for them.
                    self.tasks[new] = Task(new, _after, nodes[key], plan, _data_producer=True)
            yield index, TaskRef(renamed(chunk.key)), plan

    def layers(self, step: str, *others: da.Array) -> HighLevelGraph:
        """The tasks as a layer that is named for the last step, over those of the array and any others."""
        name = self.name(step)
        graph = HighLevelGraph.from_collections(name, self.tasks, [self.array, *others])
        # A second reading may use any of the array's data, which Dask must then not fuse away.
        data = {other for other, layer in self.array.dask.layers.items() if not isinstance(layer, Blockwise)}
        return HighLevelGraph(graph.layers, {**graph.dependencies, name: graph.dependencies[name] | data})

    def to_array(self, step: str, dtype: np.dtype[Any]) -> da.Array:
        """The results of a step, in the chunks of the input."""
        return da.Array(self.layers(step), self.name(step), self.array.chunks, dtype)


def _merge(colouring: Callable[..., Array], *chunks: list[Sequence[Array]]) -> list[list[Array]]:
    """For each chunk and each of its images, the colours of the pieces."""
    plans: list[list[Array]] = [[] for _ in chunks]
    for parts in zip(*chunks, strict=True):
        colours = colouring(*map(np.concatenate, zip(*parts, strict=True)))
        ends = np.cumsum([len(columns[0]) for columns in parts])
        for plan, own in zip(plans, np.split(colours, ends[:-1]), strict=True):
            plan.append(own)
    return plans


def _paint(paint: Callable[..., Array], rank: int, chunk: Array, plan: list[Array]) -> Array:
    painted = list(map(paint, images(chunk, rank), plan))
    return (painted[0] if len(painted) == 1 else np.stack(painted)).reshape(chunk.shape)


def _after(value: object, _: object) -> object:
    return value
