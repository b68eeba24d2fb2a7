"""Seeds, and what grows from them."""

from collections.abc import Sequence
from typing import Literal

from . import _native
from ._types import Array

__all__ = ["expand_labels", "peaks", "reconstruct", "watershed"]


def reconstruct(
    seed: Array, limit: Array, connectivity: int | None = None, *, method: Literal["dilation", "erosion"] = "dilation"
) -> Array:
    """Clips `seed` to `limit`, and then dilates or erodes it and clips it again until nothing changes.

    The two have one shape and dtype, and no NaN. `connectivity` is as for `label`, and 8 by default.

    >>> ocelli.reconstruct([[0, 6, 0, 0]], [[5, 9, 2, 7]]).tolist()
    [[5, 6, 2, 2]]
    """
    return _native.reconstruct(seed, limit, connectivity, method)


def peaks(
    image: Array, min_distance: int | Sequence[int] = 1, *, threshold: float | None = None, max: int | None = None
) -> Array:
    """The coordinates `[K, image.ndim]` of the elements that beat every other one within `min_distance` on each axis.

    A peak is above `threshold`, by default its image's least value. Of equal values the first in row-major order wins,
    and NaN never does. Any axes before those of `min_distance` are a batch. The rows come image by image, the best
    first, and each image keeps at most `max`.

    >>> ocelli.peaks([[3, 1, 0, 8, 8]]).tolist()
    [[0, 3], [0, 0]]
    """
    return _native.peaks(image, min_distance, threshold, max)


def watershed(image: Array, markers: Array, connectivity: int | None = None, *, mask: Array | None = None) -> Array:
    """Floods `image` from the integer `markers`, and gives each element the label of the one that reaches it.

    The result has the markers' dtype. It is 0 outside `mask` and where no marker reaches, and has no lines between the
    regions. Ties go by the steps across a plateau and then by position, so there is one answer on every device. NaN
    inside the mask is an error. `connectivity` is as for `label`, but 4 by default.

    >>> ocelli.watershed([[0, 2, 3, 9, 1]], [[7, 0, 0, 0, 4]]).tolist()
    [[7, 7, 7, 4, 4]]
    """
    return _native.watershed(image, markers, connectivity, mask)


def expand_labels(labels: Array, distance: float = 1, *, spacing: float | Sequence[float] = 1) -> Array:
    """Gives each 0 the nearest label within the Euclidean `distance`, inclusive, and the lowest on a tie.

    `spacing` is the step along each spatial axis, and any axes before those are a batch. The distance may be infinite.

    >>> ocelli.expand_labels([[8, 0, 3, 0, 0]], 1).tolist()
    [[8, 3, 3, 3, 0]]
    """
    return _native.expand_labels(labels, distance, spacing)
