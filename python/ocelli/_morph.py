"""Morphology, and its structuring elements."""

from collections.abc import Sequence
from typing import TypedDict, Unpack

from . import _native
from ._types import Array, Border, Channels

__all__ = ["blackhat", "closing", "dilate", "erode", "gradient", "opening", "tophat"]
__all__ += ["ball", "cross", "diamond", "disk", "ellipse", "rect"]


class Options(TypedDict, total=False):
    """The keywords of morphology, which `erode` describes."""

    anchor: Sequence[int] | None
    iterations: int
    border: Border
    border_value: float | None
    channels: Channels | None
    out: Array | None


def _morph(
    operation: str,
    image: Array,
    element: Array,
    *,
    anchor: Sequence[int] | None = None,
    iterations: int = 1,
    border: Border = "constant",
    border_value: float | None = None,
    channels: Channels | None = None,
    out: Array | None = None,
) -> Array:
    result = _native.morph(operation, image, element, anchor, iterations, border, border_value, channels, out)
    return result if out is None else out


def erode(image: Array, element: Array, **options: Unpack[Options]) -> Array:
    """The least value under the element at each place. It takes masks, integers and floats.

    The element is a 2-D or 3-D array whose cells count where they are not 0, such as `ocelli.disk(3)`. Any axes before
    the spatial ones are a batch. The keywords are:

    - `anchor`: the element's cell that lies on the place. By default it is at `size // 2` on each axis.
    - `iterations`: how often the element is applied, by default once.
    - `border`: what lies outside, "constant" by default, or "replicate", "reflect", "reflect101" or "wrap".
    - `border_value`: the constant. By default it is one that never wins.
    - `channels`: "first" or "last". Without it, only a last axis of at most 4 is taken for channels.
    - `out`: an array on the host to write the result to, which may be the image.

    >>> ocelli.erode([[5, 9, 5, 5, 1, 5]], ocelli.rect((1, 3))).tolist()
    [[5, 5, 5, 1, 1, 1]]
    """
    return _morph("erode", image, element, **options)


def dilate(image: Array, element: Array, **options: Unpack[Options]) -> Array:
    """The greatest value under the element at each place, with the arguments of `erode`.

    >>> ocelli.dilate([[5, 9, 5, 5, 1, 5]], ocelli.rect((1, 3))).tolist()
    [[9, 9, 9, 5, 5, 5]]
    """
    return _morph("dilate", image, element, **options)


def opening(image: Array, element: Array, **options: Unpack[Options]) -> Array:
    """Removes what is bright and smaller than the element, with the arguments of `erode`.

    >>> ocelli.opening([[5, 9, 5, 5, 1, 5]], ocelli.rect((1, 3))).tolist()
    [[5, 5, 5, 5, 1, 1]]
    """
    return _morph("open", image, element, **options)


def closing(image: Array, element: Array, **options: Unpack[Options]) -> Array:
    """Fills what is dark and smaller than the element, with the arguments of `erode`.

    >>> ocelli.closing([[5, 9, 5, 5, 1, 5]], ocelli.rect((1, 3))).tolist()
    [[9, 9, 5, 5, 5, 5]]
    """
    return _morph("close", image, element, **options)


def gradient(image: Array, element: Array, **options: Unpack[Options]) -> Array:
    """The dilation less the erosion, with the arguments of `erode`.

    >>> ocelli.gradient([[5, 5, 5, 9, 9, 9]], ocelli.rect((1, 3))).tolist()
    [[0, 0, 4, 4, 0, 0]]
    """
    return _morph("gradient", image, element, **options)


def tophat(image: Array, element: Array, **options: Unpack[Options]) -> Array:
    """The image less its opening, with the arguments of `erode`.

    >>> ocelli.tophat([[5, 9, 5, 5, 1, 5]], ocelli.rect((1, 3))).tolist()
    [[0, 4, 0, 0, 0, 4]]
    """
    return _morph("tophat", image, element, **options)


def blackhat(image: Array, element: Array, **options: Unpack[Options]) -> Array:
    """The closing less the image, with the arguments of `erode`.

    >>> ocelli.blackhat([[5, 9, 5, 5, 1, 5]], ocelli.rect((1, 3))).tolist()
    [[4, 0, 0, 0, 4, 0]]
    """
    return _morph("blackhat", image, element, **options)


def rect(size: Sequence[int]) -> Array:
    """A full element of a height and a width, or of a depth, a height and a width.

    >>> ocelli.rect((1, 2)).tolist()
    [[True, True]]
    """
    return _native.element("rect", size)


def cross(size: Sequence[int]) -> Array:
    """An element of the middle row and the middle column of a height and a width.

    >>> ocelli.cross((3, 3)).astype(int).tolist()
    [[0, 1, 0], [1, 1, 1], [0, 1, 0]]
    """
    return _native.element("cross", size)


def ellipse(size: Sequence[int]) -> Array:
    """An elliptic element of a height and a width, as OpenCV draws it.

    >>> ocelli.ellipse((5, 5)).sum(axis=1).tolist()
    [1, 5, 5, 5, 1]
    """
    return _native.element("ellipse", size)


def disk(radius: int) -> Array:
    """An element of the cells within a Euclidean distance of the middle.

    >>> ocelli.disk(2).sum(axis=1).tolist()
    [1, 3, 5, 3, 1]
    """
    return _native.element("disk", [radius])


def diamond(radius: int) -> Array:
    """An element of the cells within a city-block distance of the middle.

    >>> ocelli.diamond(3).sum(axis=1).tolist()
    [1, 3, 5, 7, 5, 3, 1]
    """
    return _native.element("diamond", [radius])


def ball(radius: int) -> Array:
    """A 3-D element of the cells within a Euclidean distance of the middle.

    >>> ocelli.ball(1).sum(axis=(1, 2)).tolist()
    [1, 5, 1]
    """
    return _native.element("ball", [radius])
