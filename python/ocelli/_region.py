"""Existing label images: their table and their filters."""

from . import _native
from ._types import Array

__all__ = ["fill_holes"]


def fill_holes(mask: Array, connectivity: int | None = None) -> Array:
    """Sets each false region that does not reach the border.

    `connectivity` is that of the false regions, as in `label`. For a 2-D input it is 4 by default.

    >>> ocelli.fill_holes(np.arange(9).reshape(3, 3) != 4).all().item()
    True
    """
    return _native.fill_holes(mask, connectivity)
