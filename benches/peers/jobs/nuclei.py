"""From a stained slide to a table of nuclei. Ocelli's steps are those of python/examples/cells.py."""

import cv2
import numpy as np
from cells import HAEMATOXYLIN, MIN_AREA, MIN_DISTANCE, MIN_STAIN, PROPERTIES, Result, agreement, with_ocelli
from skimage import io, measure, morphology, segmentation

from . import ASSETS, Job

MIN_AGREEMENT = 0.97
DENSITIES = -np.log(np.maximum(np.arange(256, dtype=np.float32), 1) / 255)
DISK, WINDOW = morphology.disk(2), np.ones((2 * MIN_DISTANCE + 1,) * 2, np.uint8)


def job() -> Job:
    rgb = np.ascontiguousarray(io.imread(ASSETS / "ihc.png")[..., :3])

    def stain() -> np.ndarray:
        return cv2.transform(cv2.LUT(rgb, DENSITIES), HAEMATOXYLIN[None])

    peers = "OpenCV, scikit-image"
    return Job("cells, 512x512", peers, lambda: with_ocelli(stain()), lambda: with_peers(stain()), compare)


def with_peers(stain: np.ndarray) -> Result:
    mask = cv2.morphologyEx((stain > MIN_STAIN).view(np.uint8), cv2.MORPH_OPEN, DISK)
    mask = cv2.floodFill(np.pad(mask, 1), None, (0, 0), 2)[1][1:-1, 1:-1] != 2
    depth = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    # Equal peaks within reach of each other become one marker.
    peaks = (mask & (depth == cv2.dilate(depth, WINDOW))).view(np.uint8)
    markers = cv2.connectedComponents(cv2.dilate(peaks, WINDOW[:MIN_DISTANCE, :MIN_DISTANCE]))[1] * peaks
    basins = segmentation.watershed(-depth, markers, connectivity=2, mask=mask)
    labels = measure.label(np.where(mask & (basins == 0), -1, basins))
    is_kept = np.bincount(labels.ravel()) >= MIN_AREA
    is_kept[labels[[0, -1]]] = is_kept[labels[:, [0, -1]]] = False
    labels *= is_kept[labels]
    return labels, measure.regionprops_table(labels, stain, PROPERTIES)


def compare(ours: Result, theirs: Result) -> str:
    share = agreement(ours[0], theirs[0]).mean()
    assert share >= MIN_AGREEMENT, f"only {share:.1%} of the pixels agree"
    return f"{share:.1%} of the pixels"
