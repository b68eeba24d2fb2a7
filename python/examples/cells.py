#!/usr/bin/env python3
"""Splits and measures the nuclei in a stained slide with Ocelli and with scikit-image, and compares the two.

The steps are those of the Rust example `cells`. The default picture is scikit-image's sample of colonic glands.
"""

import argparse
import timeit
from functools import partial

import numpy as np
from scipy import ndimage
from skimage import data, feature, io, measure, morphology, segmentation

import ocelli

# How the optical densities of red, green and blue add up to haematoxylin (Ruifrok and Johnston, 2001).
HAEMATOXYLIN = np.array([1.8779827, -0.06590806, -0.6019074], np.float32)
MIN_STAIN, MIN_DISTANCE, MIN_AREA = 0.5, 4, 30
PROPERTIES = ["label", "area", "centroid", "eccentricity", "solidity", "intensity_mean"]

Result = tuple[np.ndarray, dict[str, np.ndarray]]


def with_ocelli(stain: np.ndarray) -> Result:
    mask = ocelli.fill_holes(ocelli.opening(stain > MIN_STAIN, ocelli.disk(2)))
    labels = ocelli.clear_border(ocelli.drop_small(ocelli.split_touching(mask, MIN_DISTANCE), MIN_AREA))
    return labels, ocelli.regionprops_table(labels, stain, properties=PROPERTIES)


def with_scikit_image(stain: np.ndarray) -> Result:
    mask = ndimage.binary_fill_holes(morphology.opening(stain > MIN_STAIN, morphology.disk(2), mode="ignore"))
    depth = ndimage.distance_transform_edt(mask)
    peaks = feature.peak_local_max(depth, MIN_DISTANCE, threshold_abs=0, exclude_border=False)
    markers = np.zeros(mask.shape, np.int32)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    basins = segmentation.watershed(-depth, markers, connectivity=2, mask=mask)
    # A component without a peak keeps a label of its own.
    labels = measure.label(np.where(mask & (basins == 0), -1, basins))
    labels = segmentation.clear_border(labels * (np.bincount(labels.ravel()) >= MIN_AREA)[labels])
    return labels, measure.regionprops_table(labels, stain, PROPERTIES)


def agreement(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Where both label images are 0, or have two nuclei of which each overlaps the other most."""
    overlap = np.zeros((first.max() + 1, second.max() + 1), int)
    np.add.at(overlap, (first, second), 1)
    are_paired = (overlap.argmax(1)[first] == second) & (overlap.argmax(0)[second] == first)
    return np.where((first > 0) & (second > 0), are_paired, first == second)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", help="an 8-bit picture of tissue stained with haematoxylin and DAB")
    picture = parser.parse_args().picture
    rgb = io.imread(picture)[..., :3] if picture else data.immunohistochemistry()
    stain = -np.log(np.maximum(rgb, 1) / np.float32(255)) @ HAEMATOXYLIN

    results = []
    for name, steps in ("Ocelli", with_ocelli), ("scikit-image", with_scikit_image):
        labels, table = steps(stain)
        seconds = np.median(timeit.repeat(partial(steps, stain), number=1, repeat=9))
        print(f"{name}: {len(table['label'])} nuclei in {1e3 * seconds:.1f} ms")
        results.append(labels)
    agree, in_nuclei = agreement(*results), np.any(results, axis=0)
    share = agree[in_nuclei].mean() if in_nuclei.any() else 1
    print(f"They agree on {agree.mean():.1%} of all pixels, and on {share:.1%} of those in a nucleus of either.")


if __name__ == "__main__":
    main()
