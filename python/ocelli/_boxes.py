"""Non-maximum suppression, and the other operations on boxes."""

from typing import Literal, TypeAlias

from . import _native
from ._types import Array, Metric

__all__ = [
    "box_corners",
    "box_iou",
    "convert_boxes",
    "merge_boxes",
    "nms",
    "nms_multiclass",
    "nms_padded",
    "scale_boxes",
    "soft_nms",
]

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
    metric: Metric = "iou",
) -> Array:
    """The `int64` indices of the boxes that no better, kept box overlaps by more than `iou`, the best first.

    Boxes are `[N, 4]`, or with `format="rotated"` `[N, 5]`: the centre, the size, and the angle in radians.

    - `classes`: an integer for each box. Only boxes of one class suppress each other.
    - `score`: only boxes with a greater score take part.
    - `top_k`: only that many of the best take part.
    - `max`: at most that many are kept.
    - `metric`: the intersection over the union, or with `"ios"` over the smaller area.

    >>> ocelli.nms([[0, 0, 10, 10], [1, 0, 11, 10], [50, 0, 60, 10]], [0.8, 0.9, 0.3], 0.5).tolist()
    [1, 2]
    """
    return _native.nms(boxes, scores, classes, (iou, score, top_k, max, format, metric))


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
    metric: Metric = "iou",
) -> tuple[Array, Array]:
    """As `nms`, for a batch `[B, N, 4]`. Returns each image's indices, padded with -1, and its count.

    On a GPU it reads nothing back, unless the metric is `"ios"`.

    >>> indices, counts = ocelli.nms_padded([[[0, 0, 9, 9]] * 2] * 2, [[0.8, 0.9], [0.7, 0.1]], 0.5)
    >>> indices.tolist(), counts.tolist()
    ([[1, -1], [0, -1]], [1, 1])
    """
    return _native.nms_padded(boxes, scores, classes, (iou, score, top_k, max, format, metric))


def nms_multiclass(
    boxes: Array,
    scores: Array,
    iou: float = 0.5,
    *,
    score: float | None = None,
    top_k: int | None = None,
    max_per_class: int | None = None,
    max: int | None = None,
    format: BoxFormat = "xyxy",
    metric: Metric = "iou",
) -> Array:
    """As `nms`, once for each class of the scores `[B, C, N]`, on boxes `[B, N, 4]`: ONNX's `NonMaxSuppression`.

    Returns `int64` rows of (image, class, box), by image, class and falling score. `top_k` counts each class's
    candidates. `max` comes last, and keeps each image's best over all classes.

    >>> ocelli.nms_multiclass([[[0, 0, 9, 9]] * 2], [[[0.8, 0.9], [0.1, 0.2], [0.7, 0.6]]], 0.5, score=0.25).tolist()
    [[0, 0, 1], [0, 2, 0]]
    """
    return _native.nms_multiclass(boxes, scores, max_per_class, (iou, score, top_k, max, format, metric))


def merge_boxes(
    boxes: Array,
    scores: Array,
    iou: float = 0.5,
    *,
    classes: Array | None = None,
    score: float | None = None,
    top_k: int | None = None,
    max: int | None = None,
    format: BoxFormat = "xyxy",
    metric: Metric = "iou",
) -> tuple[Array, Array]:
    """As `nms`, and each kept box grows to hold those that it was first to suppress. Returns boxes and indices.

    With `metric="ios"` this joins the parts of an object that tiles have cut. Boxes must be upright. A batch
    `[B, N, 4]` is padded as by `nms_padded`: boxes with 0, and indices with -1.

    >>> merged, kept = ocelli.merge_boxes([[0, 0, 8, 4], [5, 0, 9, 4]], [0.9, 0.6], 0.5, metric="ios")
    >>> merged.tolist(), kept.tolist()
    ([[0.0, 0.0, 9.0, 4.0]], [0])
    """
    return _native.merge_boxes(boxes, scores, classes, (iou, score, top_k, max, format, metric))


def soft_nms(
    boxes: Array,
    scores: Array,
    *,
    method: Literal["gaussian", "linear"] = "gaussian",
    sigma: float = 0.5,
    iou: float = 0.3,
    score: float = 0.001,
    classes: Array | None = None,
    top_k: int | None = None,
    max: int | None = None,
    format: BoxFormat = "xyxy",
    metric: Metric = "iou",
) -> tuple[Array, Array]:
    """Takes the best remaining box while its score is above `score`, and lowers the scores of those that it overlaps.

    They are multiplied by `exp(-overlap² / sigma)`, or if `"linear"` by `1 - overlap` where that overlap is above
    `iou`. Returns indices and new scores, in the order taken. A batch `[B, N, 4]` is padded as by `nms_padded`: indices
    with -1, and scores with 0. The other keywords are those of `nms`.

    >>> kept, scores = ocelli.soft_nms([[0, 0, 4, 1], [0, 0, 3, 1]], [0.5, 0.75], method="linear")
    >>> kept.tolist(), scores.tolist()
    ([1, 0], [0.75, 0.125])
    """
    return _native.soft_nms(boxes, scores, classes, method, sigma, (iou, score, top_k, max, format, metric))


def box_iou(boxes: Array, others: Array, *, format: BoxFormat = "xyxy", metric: Metric = "iou") -> Array:
    """The overlap `[N, M]` of each of `N` boxes with each of `M` others, as `nms` takes it. Batches give `[B, N, M]`.

    >>> ocelli.box_iou([[0, 0, 2, 2]], [[0, 0, 2, 1], [5, 5, 6, 6]]).tolist()
    [[0.5, 0.0]]
    """
    return _native.box_iou(boxes, others, format, metric)


def convert_boxes(boxes: Array, source: BoxFormat, target: BoxFormat) -> Array:
    """Boxes in another format.

    >>> ocelli.convert_boxes([[1, 2, 4, 6]], "xyxy", "xywh").tolist()
    [[1.0, 2.0, 3.0, 4.0]]
    """
    return _native.convert_boxes(boxes, source, target)


def box_corners(boxes: Array) -> Array:
    """The corners `[..., 4, 2]` of rotated boxes `[..., 5]`, as (x, y) in the order of OpenCV's `boxPoints`.

    >>> ocelli.box_corners([5, 5, 4, 2, 0]).tolist()
    [[3.0, 6.0], [3.0, 4.0], [7.0, 4.0], [7.0, 6.0]]
    """
    return _native.box_corners(boxes)


def scale_boxes(
    boxes: Array, scale: float, corner: tuple[int, int], size: tuple[int, int], *, format: BoxFormat = "xyxy"
) -> Array:
    """Moves boxes back through a `letterbox` that gave `scale` and `corner`, into the picture of `size` (H, W).

    They are clipped to the picture, unless they are rotated.

    >>> ocelli.scale_boxes([[100, 130, 200, 240]], 0.5, (0, 140), (720, 1280)).tolist()
    [[200.0, 0.0, 400.0, 200.0]]
    """
    return _native.scale_boxes(boxes, scale, corner, size, format)
