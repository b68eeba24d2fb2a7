"""Reconstruction, peaks, the watershed and expanded labels give scikit-image's results, and settle its ties."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import feature, morphology, segmentation

import ocelli

SPACES = [((60, 150), 4, 1), ((60, 150), 8, 2), ((12, 14, 70), 6, 1), ((12, 14, 70), 18, 2), ((12, 14, 70), 26, 3)]


def hills(shape, rng):
    """Smooth, and without two equal values."""
    return ndimage.gaussian_filter(rng.standard_normal(shape), 2)


def seeds(shape, rng):
    return rng.integers(1, 9, shape, "u2") * (rng.random(shape) < 0.01)


@pytest.mark.parametrize("method, clip", [("dilation", np.minimum), ("erosion", np.maximum)])
@pytest.mark.parametrize("shape, connectivity, steps", SPACES)
def test_a_reconstruction_is_scikit_images(shape, connectivity, steps, method, clip, rng):
    limit, seed = hills(shape, rng), hills(shape, rng)
    want = morphology.reconstruction(
        clip(seed, limit), limit, method, ndimage.generate_binary_structure(len(shape), steps)
    )
    assert (ocelli.reconstruct(seed, limit, connectivity, method=method) == want).all()


@pytest.mark.parametrize("shape, reach", [((60, 150), 1), ((60, 150), 11), ((12, 14, 70), 2)])
def test_peaks_are_scikit_images(shape, reach, rng):
    image = hills(shape, rng)
    got = ocelli.peaks(image, (reach,) * len(shape), threshold=0.05)
    assert got.dtype == "i8" and np.array_equal(got, feature.peak_local_max(image, reach, 0.05, exclude_border=False))


def test_each_image_of_a_batch_has_its_own_least_value_and_its_own_best_peaks():
    images = np.array([[[5, 5, 5, 5, 5]], [[1, 0, 3, np.nan, 2]], [[7, 8, 8, 7, 9]]])
    assert ocelli.peaks(images, (1, 1)).tolist() == [[1, 0, 2], [1, 0, 4], [1, 0, 0], [2, 0, 4], [2, 0, 1]]
    assert ocelli.peaks(images, (1, 1), threshold=0, max=1).tolist() == [[0, 0, 0], [1, 0, 2], [2, 0, 4]]


@pytest.mark.parametrize("shape, connectivity, steps", SPACES)
def test_a_watershed_from_every_minimum_is_scikit_images(shape, connectivity, steps, rng):
    image, mask = hills(shape, rng), rng.random(shape) < 0.9
    is_minimum = morphology.local_minima(np.where(mask, image, np.inf), connectivity=steps) & mask
    markers = (is_minimum.cumsum().reshape(shape) * is_minimum).astype("u4")
    got = ocelli.watershed(image, markers, connectivity, mask=mask)
    assert got.dtype == "u4" and (got == segmentation.watershed(image, markers, steps, mask=mask)).all()


def test_a_plateau_is_split_by_steps_and_then_by_position():
    assert ocelli.watershed(np.zeros((1, 7)), [[9, 0, 0, 0, 0, 0, 2]]).tolist() == [[9, 9, 9, 9, 2, 2, 2]]
    assert ocelli.watershed(np.zeros((1, 4)), [[9, 0, 2, 0]], mask=[[1, 1, 0, 1]]).tolist() == [[9, 9, 0, 0]]


@pytest.mark.parametrize("distance", [0, np.sqrt(3), 5, 40, np.inf])
@pytest.mark.parametrize("shape, spacing", [((60, 90), (1, 1)), ((60, 90), (3, 0.5)), ((9, 30, 40), (1, 1, 1))])
def test_expanded_labels_are_the_nearest_and_then_the_lowest(shape, spacing, distance, rng):
    labels = seeds(shape, rng)
    far = np.stack([ndimage.distance_transform_edt(labels != one, spacing) for one in range(1, 9)])
    got = ocelli.expand_labels(labels, distance, spacing=spacing)
    assert got.dtype == "u2" and (got == (far.argmin(0) + 1) * (far.min(0) <= distance)).all()


def test_a_spacing_without_a_common_unit_errs_only_near_ties(rng):
    labels, spacing = seeds((60, 90), rng), (0.31, 0.7)
    far = np.stack([ndimage.distance_transform_edt(labels != one, spacing) for one in range(1, 9)])
    got = ocelli.expand_labels(labels, np.inf, spacing=spacing)
    np.testing.assert_allclose(np.take_along_axis(far, got[None] - 1, 0)[0], far.min(0), 1e-5)


def test_a_gpu_gives_the_same_results(gpu, rng):
    image, markers = (hills((20, 30), rng) * 9).round().astype("f4"), seeds((20, 30), rng)
    for call in (
        lambda x, _: ocelli.reconstruct(x, image[::-1]),
        lambda x, _: ocelli.peaks(x, 2),
        lambda x, labels: ocelli.watershed(x, labels, mask=image < 2),
        lambda _, labels: ocelli.expand_labels(labels, 3, spacing=(0.3, 0.7)),
    ):
        there = call(ocelli.asarray(image, device=gpu), ocelli.asarray(markers, device=gpu))
        assert np.array_equal(np.asarray(there), call(image, markers))


ONES, GAP = np.ones((2, 2), "i4"), np.array([[1, np.nan], [1, 1]])


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda: ocelli.reconstruct(ONES * 1.0, GAP), "limit .* holds NaN"),
        (lambda: ocelli.reconstruct(ONES, GAP), "dtypes"),
        (lambda: ocelli.reconstruct(ONES, ONES, method="opening"), "erosion"),
        (lambda: ocelli.peaks(ONES, -1), "negative"),
        (lambda: ocelli.peaks(ONES[None]), "min_distance"),
        (lambda: ocelli.peaks(ONES, threshold=np.nan), "NaN"),
        (lambda: ocelli.watershed(GAP, ONES), "NaN"),
        (lambda: ocelli.watershed(ONES, GAP), "Int"),
        (lambda: ocelli.watershed(ONES, ONES[:1]), "shape"),
        (lambda: ocelli.watershed(ONES[None], ONES[None]), "connectivity"),
        (lambda: ocelli.expand_labels(GAP), "integer labels"),
        (lambda: ocelli.expand_labels(ONES, -1), "distance"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        call()
