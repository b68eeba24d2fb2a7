"""Instances: splitting objects, and the table and the filters of existing label images."""

from collections.abc import Sequence

from . import _native
from ._types import Array

__all__ = ["clear_border", "drop_small", "fill_holes", "keep_largest", "regionprops_table", "split_touching"]


def fill_holes(mask: Array, connectivity: int | None = None, *, max_area: int | None = None) -> Array:
    """Sets each false region that does not reach the border, or only those of at most `max_area` elements.

    `connectivity` is that of the false regions, as in `label`. For a 2-D input it is 4 by default.

    >>> ocelli.fill_holes(np.arange(9).reshape(3, 3) != 4).all().item()
    True
    """
    return _native.fill_holes(mask, connectivity, max_area)


def split_touching(
    image: Array,
    min_distance: int | Sequence[int],
    connectivity: int | None = None,
    *,
    spacing: float | Sequence[float] = 1,
) -> Array:
    """The `int32` labels that `label` gives, but with round objects that touch cut apart.

    Each of the `peaks` of the `distance_transform` becomes one object, by a `watershed`. A component without a peak
    stays whole. `min_distance` is how many elements two peaks must be apart: about the radius of the smallest object.
    In an integer image no object has two values.

    >>> y, x = np.ogrid[-12:13, -20:21]
    >>> ocelli.split_touching(np.hypot(y, abs(x) - 8) < 10, 5)[12, [12, 28]].tolist()
    [1, 2]
    """
    return _native.split_touching(image, min_distance, connectivity, spacing)


def regionprops_table(
    labels: Array,
    image: Array | None = None,
    *,
    properties: Sequence[str] | None = None,
    spacing: float | Sequence[float] = 1,
    ndim: int | None = None,
) -> dict[str, Array]:
    """scikit-image's table of NumPy columns, with a row for each id of `labels` but 0, in rising order.

    The ids may be of any integer dtype, however large or sparse, and an id in several pieces is one region. `image`
    has the shape of the labels, and any channels last. `properties` are by default all of these that apply:

    - "label", "area", "bbox", "centroid", "axis_major_length" and "axis_minor_length";
    - in 2-D, "eccentricity", "orientation", "perimeter" (with an even spacing), "area_convex", "solidity" and
      "euler_number";
    - with an image, "intensity_mean", "intensity_min", "intensity_max" and "intensity_std".

    A property with a value for each axis or channel has columns such as "centroid-0". The whole array is one image or
    volume, unless `ndim` says how many of its last axes are. A batch's table begins with the column "image".

    >>> table = ocelli.regionprops_table([[900, 7, 0, 900]], properties=["label", "centroid"])
    >>> {name: column.tolist() for name, column in table.items()}
    {'label': [7, 900], 'centroid-0': [0.0, 0.0], 'centroid-1': [1.0, 1.5]}
    """
    return dict(_native.regionprops_table(labels, image, properties, spacing, ndim))


def drop_small(labels: Array, min_area: int, *, ndim: int | None = None) -> Array:
    """Sets to 0 the ids with fewer than `min_area` elements. `labels` and `ndim` are as in `regionprops_table`.

    >>> ocelli.drop_small([[900, 7, 0, 900]], 2).tolist()
    [[900, 0, 0, 900]]
    """
    return _native.drop_small(labels, min_area, ndim)


def keep_largest(labels: Array, count: int, *, classes: Array | None = None, ndim: int | None = None) -> Array:
    """Keeps the `count` ids with the most elements, the lower on a tie. `ndim` is as in `regionprops_table`.

    With `classes`, an integer image such as the one that was labelled, it keeps that many of each class. An id's class
    is the value at its last element.

    >>> organs = np.array([[1, 0, 1, 1, 2]])
    >>> (organs * (ocelli.keep_largest(ocelli.label(organs)[0], 1, classes=organs) > 0)).tolist()
    [[0, 0, 1, 1, 2]]
    """
    return _native.keep_largest(labels, count, classes, ndim)


def clear_border(labels: Array, *, ndim: int | None = None) -> Array:
    """Sets to 0 the ids that touch the border, with all their pieces. `ndim` is as in `regionprops_table`.

    >>> ocelli.clear_border(np.diag([4, 9, 4])).diagonal().tolist()
    [0, 9, 0]
    """
    return _native.clear_border(labels, ndim)
