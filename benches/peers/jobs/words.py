"""From a text detector's map to scored word boxes, their polygons and their upright pictures."""

from functools import partial

import cv2
import numpy as np

import ocelli

from . import ASSETS, Job

MIN_PROBABILITY, MIN_SCORE, MIN_SIDE, UNCLIP, MAX_DETOUR = 0.3, 0.5, 3, 0.4, 1.5
ROWS, COLUMNS = 32, 128

# Rotated boxes, their scores, their polygons and their pictures.
Result = tuple[np.ndarray, np.ndarray, list[np.ndarray], np.ndarray]


def job() -> Job:
    page = cv2.imread(ASSETS / "page.png", cv2.IMREAD_GRAYSCALE)
    # Blurred ink stands for a model's map, as in the example.
    probability = np.minimum(3 * cv2.blur(cv2.blur(1 - page / np.float32(255), (7, 7)), (7, 7)), 1)
    ours, theirs = (partial(steps, page, probability) for steps in (with_ocelli, with_peers))
    return Job("text, 800x480, 71 words", "OpenCV, NumPy", ours, theirs, compare)


def with_ocelli(page: np.ndarray, probability: np.ndarray) -> Result:
    mask = probability > MIN_PROBABILITY
    table = ocelli.regionprops_table(ocelli.label(mask)[0], probability, properties=["intensity_mean"])
    rects, scores, borders = ocelli.min_area_rects(mask), table["intensity_mean"], ocelli.contours(mask)
    kept, boxes, matrices = choose(rects, scores)
    crops = ocelli.warp_affine(page, matrices, (ROWS, COLUMNS), border="replicate")
    return boxes, scores[kept], [ocelli.simplify(borders[word], MAX_DETOUR) for word in kept], crops


def with_peers(page: np.ndarray, probability: np.ndarray) -> Result:
    mask = (probability > MIN_PROBABILITY).view(np.uint8)
    labels = cv2.connectedComponents(mask)[1]
    borders = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][::-1]
    rects, scores = np.empty((len(borders), 5)), np.empty(len(borders))
    for region, border in enumerate(borders):
        centre, size, degrees = cv2.minAreaRect(border)
        quarters = round(degrees / 90)
        rects[region] = *centre, *size[:: 1 - 2 * (quarters % 2)], np.pi / 180 * (degrees - 90 * quarters)
        (x, y, width, height), (first_x, first_y) = cv2.boundingRect(border), border[0, 0]
        window = np.s_[y : y + height, x : x + width]
        scores[region] = cv2.mean(probability[window], (labels[window] == labels[first_y, first_x]).view(np.uint8))[0]
    kept, boxes, matrices = choose(rects, scores)
    crops = np.empty((len(kept), ROWS, COLUMNS), np.uint8)
    for matrix, crop in zip(matrices, crops, strict=True):
        cv2.warpAffine(
            page, matrix, (COLUMNS, ROWS), crop, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        )
    return boxes, scores[kept], [cv2.approxPolyDP(borders[word], MAX_DETOUR, True)[:, 0] for word in kept], crops


def choose(rects: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The regions that are words, their grown boxes, and the matrices that cut those out."""
    kept = np.flatnonzero((scores > MIN_SCORE) & (np.minimum(rects[:, 2], rects[:, 3]) >= MIN_SIDE))
    x, y, width, height, angle = boxes = rects[kept].T
    boxes[2:4] += UNCLIP * width * height / (width + height)
    sin, cos, across, down = np.sin(angle), np.cos(angle), width / COLUMNS, height / ROWS
    matrices = np.array([[across * cos, -down * sin, x], [across * sin, down * cos, y]])
    matrices[:, 2] -= matrices[:, 0] * ((COLUMNS - 1) / 2) + matrices[:, 1] * ((ROWS - 1) / 2)
    return kept, boxes.T, np.ascontiguousarray(matrices.transpose(2, 0, 1))


def compare(ours: Result, theirs: Result) -> str:
    np.testing.assert_allclose(ours[0], theirs[0], atol=0.01)
    np.testing.assert_allclose(ours[1], theirs[1], atol=1e-5)
    np.testing.assert_allclose(ours[3].astype(int), theirs[3], atol=1)
    # Each polygon lies near the same border, though they need not keep the same points of it.
    for our, their in zip(ours[2], theirs[2], strict=True):
        assert all(abs(cv2.pointPolygonTest(our, point, True)) <= MAX_DETOUR for point in their.tolist())
    return f"the same {len(ours[0])} boxes and scores, and crops within 1"
