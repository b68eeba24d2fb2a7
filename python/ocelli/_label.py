"""Connected components, their statistics, and the steps that lead to them."""

from collections.abc import Sequence

from . import _native
from ._types import Array

__all__ = ["distance_transform", "label", "label_with_stats", "min_area_rects", "otsu_threshold"]


def label(image: Array, connectivity: int | None = None) -> tuple[Array, int | Array]:
    """Numbers the connected components from 1, in row-major order. Returns the `int32` labels and their count.

    In a mask, true neighbours join. In an integer image, neighbours join where they are equal and not 0.
    `connectivity` is 4 or 8 for images and 6, 18 or 26 for volumes; for a 2-D input it is 8 by default. Any axes before
    those are a batch, whose counts are an array.

    >>> labels, count = ocelli.label(np.eye(2, dtype=bool), connectivity=4)
    >>> labels.tolist(), count
    ([[1, 0], [0, 2]], 2)
    """
    return _native.label(image, connectivity)


def label_with_stats(image: Array, connectivity: int | None = None) -> tuple[Array, dict[str, Array]]:
    """As `label`, with a table of NumPy columns that has a row for each component.

    The columns are "image" (its index in a batch), "label", "area", "centroid" (x, y) and "bounds" (left, top, right,
    bottom, inclusive). In a volume each point has its z too. `regionprops_table` has more columns.

    >>> labels, stats = ocelli.label_with_stats([[True, True, False, True]])
    >>> stats["area"].tolist(), stats["bounds"].tolist()
    ([2, 1], [[0, 0, 1, 0], [3, 0, 3, 0]])
    """
    return _native.label_with_stats(image, connectivity)


def min_area_rects(image: Array, connectivity: int | None = None) -> Array:
    """The least rectangle around the pixel centres of each component that `label` finds, as `[K, 5]`.

    A row is a rotated box: the centre's x and y, the width, the height, and the angle in radians. In a batch, the rows
    past an image's count are 0.

    >>> ocelli.min_area_rects(np.ones((3, 5), bool)).tolist()
    [[2.0, 1.0, 4.0, 2.0, 0.0]]
    """
    return _native.min_area_rects(image, connectivity)


def distance_transform(mask: Array, spacing: float | Sequence[float] = 1) -> Array:
    """The exact Euclidean distance from each element to the nearest false one, as `float32`.

    `spacing` is the step along each spatial axis, and any axes before those are a batch. An image without a false
    element is infinite throughout.

    >>> ocelli.distance_transform([[False, True], [True, True]], spacing=(3, 4)).tolist()
    [[0.0, 4.0], [3.0, 5.0]]
    """
    return _native.distance_transform(mask, spacing)


def otsu_threshold(image: Array) -> int | float:
    """The threshold that best splits all elements in two. The foreground is what is greater.

    >>> ocelli.otsu_threshold([1, 2, 2, 8, 9])
    2
    """
    return _native.otsu_threshold(image)
