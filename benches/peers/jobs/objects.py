"""From a frame and a YOLO-style segmentation head to the model's input and COCO results."""

from functools import partial
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as coco

import ocelli

from . import ASSETS, Job

HEIGHT, WIDTH, SIDE, STRIDE = 1080, 1920, 640, 4
CLASSES, BASES, CANDIDATES, OBJECTS = 80, 32, 8400, 20
IOU, SCORE = 0.45, 0.25

Result = tuple[np.ndarray, list[dict[str, Any]]]


def job() -> Job:
    rng = np.random.default_rng(0)
    frame = cv2.resize(cv2.imread(ASSETS / "ihc.png"), (WIDTH, HEIGHT))
    noise = rng.standard_normal((BASES, SIDE // STRIDE, SIDE // STRIDE), np.float32)
    prototypes = np.stack([cv2.GaussianBlur(plane, None, 1.5) for plane in noise])
    # Fifteen candidates predict each object, and the rest have low scores.
    head = rng.uniform(0, 0.05, (4 + CLASSES + BASES, CANDIDATES)).astype(np.float32)
    for picks in rng.permutation(CANDIDATES)[: 15 * OBJECTS].reshape(OBJECTS, -1):
        box = rng.uniform([70, 200, 30, 30], [570, 440, 130, 110])
        head[:4, picks] = box[:, None] + rng.normal(0, 2, (4, len(picks)))
        head[4 + rng.integers(CLASSES), picks] = rng.uniform(0.3, 0.95, len(picks))
        head[-BASES:, picks] = rng.standard_normal((BASES, 1))
    ours, theirs = (partial(steps, frame, head, prototypes) for steps in (with_ocelli, with_peers))
    return Job(f"detect, {WIDTH}x{HEIGHT}, {OBJECTS} objects", "OpenCV, NumPy, pycocotools", ours, theirs, compare)


def with_ocelli(frame: np.ndarray, head: np.ndarray, prototypes: np.ndarray) -> Result:
    planes, scale, corner = ocelli.letterbox(frame, (SIDE, SIDE))
    rows, scores, classes = likely(head)
    kept = ocelli.nms(rows[:, :4], scores, IOU, classes=classes, format="cxcywh")
    boxes = ocelli.scale_boxes(ocelli.convert_boxes(rows[kept, :4], "cxcywh", "xyxy"), scale, corner, (HEIGHT, WIDTH))
    # One mask at a time stays in the cache.
    maps = zip(logits(rows[kept], prototypes, corner[1]), boxes, strict=True)
    rles = [ocelli.rle_encode(ocelli.upsample_masks(plane, (HEIGHT, WIDTH), boxes=box)) for plane, box in maps]
    return planes, results(boxes, scores[kept], classes[kept], rles)


def with_peers(frame: np.ndarray, head: np.ndarray, prototypes: np.ndarray) -> Result:
    scale = SIDE / WIDTH
    small = cv2.resize(frame, None, fx=scale, fy=scale)
    top = (SIDE - len(small)) // 2
    padded = cv2.copyMakeBorder(small, top, top, 0, 0, cv2.BORDER_CONSTANT, value=(114,) * 3)
    planes = np.multiply(np.moveaxis(padded, 2, 0), np.float32(1 / 255), order="C")

    rows, scores, classes = likely(head)
    corners, sizes = rows[:, :2] - rows[:, 2:4] / 2, rows[:, 2:4]
    kept = cv2.dnn.NMSBoxesBatched(np.c_[corners, sizes], scores, classes.astype(np.int32), SCORE, IOU)
    boxes = ((np.c_[corners, corners + sizes][kept] - [0, top] * 2) / scale).clip(0, [WIDTH, HEIGHT] * 2)

    # Only each box is resampled, into one mask that has the order which pycocotools reads.
    rles, mask, step = [], np.zeros((HEIGHT, WIDTH), np.uint8, order="F"), scale / STRIDE
    options = {"flags": cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, "borderMode": cv2.BORDER_REPLICATE}
    for plane, (x1, y1, x2, y2) in zip(logits(rows[kept], prototypes, top), np.int_(np.ceil(boxes - 0.5)), strict=True):
        matrix = np.array([[0, step, (x1 + 0.5) * step - 0.5], [step, 0, (y1 + 0.5) * step - 0.5]])
        mask[y1:y2, x1:x2] = cv2.warpAffine(plane, matrix, (y2 - y1, x2 - x1), **options).T > 0
        rles.append({"size": [HEIGHT, WIDTH], "counts": coco.encode(mask)["counts"].decode()})
        mask[y1:y2, x1:x2] = 0
    return planes, results(boxes, scores[kept], classes[kept], rles)


def likely(head: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, the best scores and their classes, of the candidates above the threshold."""
    scores = head[4:-BASES].max(axis=0)
    picks = np.flatnonzero(scores > SCORE)
    rows = head.T[picks]
    return rows, scores[picks], rows[:, 4:-BASES].argmax(axis=1)


def logits(rows: np.ndarray, prototypes: np.ndarray, top: int) -> np.ndarray:
    """Each row's map, without the letterbox's bars."""
    inside = prototypes[:, top // STRIDE : -top // STRIDE]
    return (rows[:, -BASES:] @ inside.reshape(BASES, -1)).reshape(-1, *inside.shape[1:])


def results(boxes: np.ndarray, scores: np.ndarray, classes: np.ndarray, rles: list[Any]) -> list[dict[str, Any]]:
    columns = np.c_[boxes[:, :2], boxes[:, 2:] - boxes[:, :2]].tolist(), scores.tolist(), classes.tolist(), rles
    keys = "bbox", "score", "category_id", "segmentation"
    return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]


def compare(ours: Result, theirs: Result) -> str:
    np.testing.assert_allclose(ours[0], theirs[0], atol=1.5 / 255)
    overlaps = []
    for our, their in zip(ours[1], theirs[1], strict=True):
        assert (our["score"], our["category_id"]) == (their["score"], their["category_id"])
        np.testing.assert_allclose(our["bbox"], their["bbox"], atol=0.01)
        overlaps.append(coco.iou([our["segmentation"]], [their["segmentation"]], [False]).item())
    assert len(overlaps) >= OBJECTS and min(overlaps) > 0.999, f"the masks overlap by {overlaps}"
    return f"the same boxes, and masks with an IoU of {min(overlaps):.4f} or more"
