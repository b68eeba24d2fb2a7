"""A model's masks: `[..., H, W]`, of bools or of integers of which all but 0 are set."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from . import _native
from ._types import Array, Metric

__all__ = [
    "contours",
    "mask_iou",
    "mask_nms",
    "masks_to_boxes",
    "rle_decode",
    "rle_encode",
    "simplify",
    "upsample_masks",
]


def mask_iou(masks: Array, others: Array, *, metric: Metric = "iou") -> Array:
    """The `float32` overlap `[N, M]` of each of `N` masks with each of `M` others. Batches give `[B, N, M]`.

    >>> ocelli.mask_iou([[[1, 1, 0]]], [[[0, 1, 0]], [[0, 0, 1]]]).tolist()
    [[0.5, 0.0]]
    """
    return _native.mask_iou(masks, others, metric)


def mask_nms(
    masks: Array,
    scores: Array,
    iou: float = 0.5,
    *,
    score: float | None = None,
    top_k: int | None = None,
    max: int | None = None,
    metric: Metric = "iou",
) -> Array:
    """As `nms`, for masks `[N, H, W]`. A batch `[B, N, H, W]` gives each image's indices, padded with -1.

    >>> ocelli.mask_nms([[[1, 1, 0]], [[1, 1, 1]], [[0, 0, 1]]], [0.8, 0.9, 0.3], 0.5).tolist()
    [1, 2]
    """
    return _native.mask_nms(masks, scores, (iou, score, top_k, max, "xyxy", metric))


def masks_to_boxes(masks: Array) -> Array:
    """Each mask's `int32` left, top, right and bottom. They are inclusive, and 0 for an empty mask.

    >>> ocelli.masks_to_boxes([[[0, 1, 1], [0, 0, 1]]]).tolist()
    [[1, 0, 2, 1]]
    """
    return _native.masks_to_boxes(masks)


def upsample_masks(logits: Array, size: Sequence[int], *, boxes: Array | None = None, threshold: float = 0) -> Array:
    """Where the bilinear resize of `logits` to `size`, which is (height, width), is above `threshold`.

    With `boxes`, which are (x1, y1, x2, y2) in the result's coordinates, a mask holds only the pixels whose centres are
    in its box. No float image of the full size is made.

    >>> ocelli.upsample_masks([[[-1.0, 7.0]]], (1, 4), boxes=[[0, 0, 3.2, 1]]).tolist()
    [[[False, True, True, False]]]
    """
    return _native.upsample_masks(logits, size, boxes, threshold)


def rle_encode(masks: Array) -> Any:
    """COCO's run-length encoding, ready for `json.dump`: a dict for one mask, and a list of them for several.

    >>> ocelli.rle_encode([[[0, 1, 1], [0, 0, 1]]])
    [{'size': [2, 3], 'counts': '2111'}]
    """
    shape, strings = _native.rle_encode(masks)
    return _nested([{"size": shape[-2:], "counts": counts} for counts in strings], shape[:-2])


def rle_decode(rles: Mapping[str, Any] | Iterable[Mapping[str, Any]]) -> Array:
    """The NumPy mask `[H, W]` of one RLE, or the masks `[N, H, W]` of several of one size.

    The counts may be a compressed string, as `str` or `bytes`, or a list of run lengths. They must fill the size.

    >>> ocelli.rle_decode([{"size": [1, 3], "counts": [1, 2]}]).tolist()
    [[[False, True, True]]]
    """
    if isinstance(rles, Mapping):
        return rle_decode([rles])[0]
    return _native.rle_decode([_fields(rle) for rle in rles])


def contours(mask: Array, *, holes: bool = False) -> list[Any]:
    """The outer border of each 8-connected component in the order of `label`, and with `holes` those of holes too.

    A border is an `int32` NumPy array `[K, 2]` of the pixels (x, y) at which it turns, as OpenCV's `findContours` gives
    with `CHAIN_APPROX_SIMPLE`. A batch gives a list for each mask.

    >>> [border.tolist() for border in ocelli.contours([[1, 1, 1], [0, 0, 1]])]
    [[[0, 0], [1, 0], [2, 1], [2, 0]]]
    """
    shape, points, bounds = _native.contours(mask, holes)
    return _nested([[points[start:end] for start, end in pairwise(own)] for own in bounds], shape[:-2])


def simplify(polygon: Array, epsilon: float) -> Array:
    """Some of a closed polygon's points `[K, 2]`, with none of the rest farther than `epsilon` from the result.

    >>> ocelli.simplify([[0, 0], [0, 9], [9, 9], [9, 0], [5, 1]], 1.5).tolist()
    [[0, 0], [0, 9], [9, 9], [9, 0]]
    """
    return _native.simplify(polygon, epsilon)


def _fields(rle: Mapping[str, Any]) -> tuple[Any, Any]:
    if not isinstance(rle, Mapping) or not {"size", "counts"} <= rle.keys():
        raise TypeError(f"an RLE is a dict with 'size' and 'counts', not {rle!r:.60}")
    return rle["size"], rle["counts"]


def _nested(items: list[Any], batch: Sequence[int]) -> Any:
    """The items of a batch as lists in lists, one deep for each of its axes."""
    if not batch:
        return items[0]
    step = len(items) // max(batch[0], 1)
    return [_nested(items[index * step : (index + 1) * step], batch[1:]) for index in range(batch[0])]
