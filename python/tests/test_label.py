"""Components and morphology give SciPy's and scikit-image's results."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import filters, measure

import ocelli


@pytest.mark.parametrize("shape, connectivity, steps", [((40, 50), None, 2), ((40, 50), 4, 1), ((9, 10, 11), 18, 2)])
def test_labels_and_statistics_are_scikit_images(shape, connectivity, steps, rng):
    mask = rng.random(shape) < 0.2
    want = measure.label(mask, connectivity=steps)
    labels, count = ocelli.label(mask, connectivity)
    assert labels.dtype == "i4" and type(count) is int and count == want.max() and (labels == want).all()

    regions, stats = measure.regionprops(want), ocelli.label_with_stats(mask, connectivity)[1]
    assert stats["area"].tolist() == [region.area for region in regions]
    np.testing.assert_allclose(stats["centroid"], [region.centroid[::-1] for region in regions])
    corners = [[*region.coords.min(0)[::-1], *region.coords.max(0)[::-1]] for region in regions]
    assert stats["bounds"].tolist() == corners


def test_a_batch_keeps_its_axes():
    masks = np.zeros((2, 1, 6, 7), bool)
    masks[1, 0, ::5, :3] = True
    assert ocelli.label(masks, 8)[1].tolist() == [[0], [2]]
    assert ocelli.label_with_stats(masks, 8)[1]["image"].tolist() == [1, 1]
    assert ocelli.min_area_rects(masks, 8)[:, 0, :, :2].tolist() == [[[0, 0], [0, 0]], [[1, 0], [1, 5]]]


def test_distances_and_thresholds_are_the_peers(rng):
    image = rng.integers(200, size=(30, 40), dtype="u1")
    assert ocelli.otsu_threshold(image) == filters.threshold_otsu(image)
    assert ocelli.otsu_threshold(image / 7) == pytest.approx(filters.threshold_otsu(image / 7))
    np.testing.assert_allclose(
        ocelli.distance_transform(image, (2, 1)), ndimage.distance_transform_edt(image, (2, 1)), 1e-6
    )


def test_each_keyword_of_morphology_has_its_effect(rng):
    image, element = rng.random((2, 12, 13)), np.ones((1, 2, 3), bool)
    want = image
    for _ in range(2):
        want = ndimage.minimum_filter(want, footprint=element, mode="constant", cval=0.1, origin=(0, -1, 1))
    options = {"anchor": (0, 2), "iterations": 2, "border_value": 0.1, "channels": "first"}
    np.testing.assert_array_equal(ocelli.erode(image, element[0], **options), want)
    np.testing.assert_array_equal(
        ocelli.dilate(image, element, border="wrap"), ndimage.maximum_filter(image, footprint=element, mode="wrap")
    )
