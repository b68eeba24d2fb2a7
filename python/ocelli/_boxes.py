"""Non-maximum suppression, and the other operations on boxes."""

from typing import Literal, TypeAlias

from . import _native
from ._types import Array

__all__ = ["box_iou", "convert_boxes", "nms", "nms_padded"]

BoxFormat: TypeAlias = Literal["xyxy", "xywh", "cxcywh", "rotated"]


def nms(
    boxes: Array,
    scores: Array,
    iou: float = 0.5,
    *,
    classes: Array | None = None,
    score: float | None = None,
    top_k: int | None = None,
    max: int | None = None,
    format: BoxFormat = "xyxy",
) -> Array:
    """The `int64` indices of the boxes that no better, kept box overlaps by more than `iou`, the best first.

    Boxes are `[N, 4]`, or with `format="rotated"` `[N, 5]`: the centre, the size, and the angle in radians.

    - `classes`: an integer for each box. Only boxes of one class suppress each other.
    - `score`: only boxes with a greater score take part.
    - `top_k`: only that many of the best take part.
    - `max`: at most that many are kept.

    >>> ocelli.nms([[0, 0, 10, 10], [1, 0, 11, 10], [50, 0, 60, 10]], [0.8, 0.9, 0.3], 0.5).tolist()
    [1, 2]
    """
    return _native.nms(boxes, scores, classes, (iou, score, top_k, max, format))


def nms_padded(
    boxes: Array,
    scores: Array,
    iou: float = 0.5,
    *,
    classes: Array | None = None,
    score: float | None = None,
    top_k: int | None = None,
    max: int | None = None,
    format: BoxFormat = "xyxy",
) -> tuple[Array, Array]:
    """As `nms`, for a batch `[B, N, 4]`. Returns each image's indices, padded with -1, and its count.

    On a GPU it reads nothing back.

    >>> indices, counts = ocelli.nms_padded([[[0, 0, 9, 9]] * 2] * 2, [[0.8, 0.9], [0.7, 0.1]], 0.5)
    >>> indices.tolist(), counts.tolist()
    ([[1, -1], [0, -1]], [1, 1])
    """
    return _native.nms_padded(boxes, scores, classes, (iou, score, top_k, max, format))


def box_iou(boxes: Array, others: Array, *, format: BoxFormat = "xyxy") -> Array:
    """The IoU `[N, M]` of each of `N` boxes with each of `M` others, as `nms` takes it.

    >>> ocelli.box_iou([[0, 0, 2, 2]], [[0, 0, 2, 1], [5, 5, 6, 6]]).tolist()
    [[0.5, 0.0]]
    """
    return _native.box_iou(boxes, others, format)


def convert_boxes(boxes: Array, source: BoxFormat, target: BoxFormat) -> Array:
    """Boxes in another format.

    >>> ocelli.convert_boxes([[1, 2, 4, 6]], "xyxy", "xywh").tolist()
    [[1.0, 2.0, 3.0, 4.0]]
    """
    return _native.convert_boxes(boxes, source, target)
