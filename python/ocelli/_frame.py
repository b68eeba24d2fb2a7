"""Filters and warps of pictures."""

from collections.abc import Sequence
from typing import Literal

from . import _native
from ._types import Array, Border, Channels

__all__ = ["correlate", "gaussian_blur", "letterbox", "median", "resize", "to_grey", "warp_affine"]


def gaussian_blur(
    image: Array,
    sigma: float | Sequence[float],
    *,
    border: Border = "reflect",
    border_value: float | None = None,
    channels: Channels | None = None,
) -> Array:
    """Blurs floats, or integers of 8 or 16 bits, by a Gaussian that is cut at four sigmas.

    `sigma` has a number for each of 2 or 3 spatial axes, or one for a picture. The keywords are those of `erode`, but
    the constant is 0 by default. Integers keep their dtype, and are the same on every device.

    >>> ocelli.gaussian_blur(np.uint8([[0, 0, 100, 0, 0]]), 1).tolist()
    [[6, 24, 40, 24, 6]]
    """
    return _native.gaussian_blur(image, sigma, (border, border_value, channels))


def correlate(
    image: Array,
    weights: Array,
    *,
    border: Border = "reflect",
    border_value: float | None = None,
    channels: Channels | None = None,
) -> Array:
    """The sum of each window by a matrix of `weights`, which is not mirrored and is anchored at `size // 2`.

    The rest is as for `gaussian_blur`. Integers saturate.

    >>> ocelli.correlate(np.int16([[1, 4, 9, 2]]), [[-1, 0, 1]]).tolist()
    [[3, 8, -2, -7]]
    """
    return _native.correlate(image, weights, (border, border_value, channels))


def median(
    image: Array,
    size: int = 3,
    *,
    border: Border = "replicate",
    border_value: float | None = None,
    channels: Channels | None = None,
) -> Array:
    """The median of each square window of the side 3 or 5, in any dtype. The keywords are those of `gaussian_blur`.

    >>> ocelli.median([[1, 200, 3, 4]], 3).tolist()
    [[1, 3, 4, 4]]
    """
    return _native.median(image, size, (border, border_value, channels))


def resize(
    image: Array,
    size: Sequence[int],
    *,
    interpolation: Literal["bilinear", "nearest"] = "bilinear",
    channels: Channels | None = None,
) -> Array:
    """Resamples to `size`, which is (height, width), with half-pixel centres and no antialiasing.

    "bilinear" takes floats and integers of 8 or 16 bits, and "nearest" any dtype.

    >>> ocelli.resize([[0.0, 4.0]], (1, 4)).tolist()
    [[0.0, 1.0, 3.0, 4.0]]
    """
    return _native.resize(image, size, interpolation, channels)


def letterbox(
    image: Array, size: Sequence[int], *, fill: int = 114, channels: Channels | None = None
) -> tuple[Array, float, tuple[int, int]]:
    """Scales a `uint8` picture `[H, W, C]` to fit `size`, which is (height, width), and centres it on `fill`.

    Returns `float32` planes `[C, height, width]` divided by 255, the scale, and the picture's (left, top) on them.
    `scale_boxes` takes the last two. Any axes before the picture's are a batch.

    >>> planes, scale, corner = ocelli.letterbox(np.zeros((720, 1280, 3), "u1"), (640, 640))
    >>> planes.shape, scale, corner
    ((3, 640, 640), 0.5, (0, 140))
    """
    return _native.letterbox(image, size, ("constant", fill, channels))


def warp_affine(
    image: Array,
    matrix: Array,
    size: Sequence[int],
    *,
    fill: float | None = None,
    border: Literal["constant", "replicate"] = "constant",
    channels: Channels | None = None,
) -> Array:
    """An image of `size`, which is (height, width), whose pixel (x, y) is the input's at `matrix @ (x, y, 1)`.

    Samples are bilinear, and pixel centres are whole numbers. Outside the input lies `fill`, which is 0 by default.
    Matrices `[N, 2, 3]` give `N` results: of one picture, or of each picture in a batch of `N`.

    >>> ocelli.warp_affine(np.uint8([[10, 20, 40]]), [[1, 0, 0.5], [0, 1, 0]], (1, 4)).tolist()
    [[15, 30, 20, 0]]
    """
    return _native.warp_affine(image, matrix, size, (border, fill, channels))


def to_grey(image: Array, *, channels: Channels = "last") -> Array:
    """`0.299 R + 0.587 G + 0.114 B` of RGB or RGBA pictures. For BGR, give `image[..., ::-1]`.

    >>> ocelli.to_grey(np.uint8([[[255, 0, 0], [9, 9, 9]]])).tolist()
    [[76, 9]]
    """
    return _native.to_grey(image, channels)
