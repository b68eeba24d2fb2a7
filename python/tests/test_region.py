"""The table and the filters of label images, against scikit-image and SciPy."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import measure

import ocelli

SHAPE = ["label", "area", "bbox", "centroid", "axis_major_length", "axis_minor_length"]
PLANE = ["eccentricity", "orientation", "perimeter", "area_convex", "solidity", "euler_number"]
LIGHT = ["intensity_mean", "intensity_min", "intensity_max", "intensity_std"]


def instances(rng, shape):
    """Touching, pitted regions with sparse ids, some in several pieces."""
    smooth = ndimage.gaussian_filter(rng.normal(size=shape), 3)
    pieces = measure.label((smooth / smooth.std() * 1.5).astype(int) % 4 * (rng.random(shape) < 0.95))
    return (rng.choice(rng.integers(1, 5000, 30), pieces.max() + 1)[pieces] * (pieces > 0)).astype("i4")


def assert_same_table(got, want):
    assert list(got) == list(want)
    for name, column in want.items():
        if name == "orientation":  # An axis has no sign, and a round region has no axis.
            np.testing.assert_allclose(np.sin(got[name] - column) * (want["eccentricity"] > 0.01), 0, atol=1e-9)
        else:
            np.testing.assert_allclose(got[name], column, rtol=1e-6, atol=1e-5, err_msg=name)


@pytest.mark.parametrize(
    ("shape", "spacing", "channels", "dtype"),
    [
        ((40, 140), (1, 1), (), "f4"),
        ((70, 30), (0.5, 0.5), (3,), "u1"),
        ((30, 50), (2, 0.25), (1,), "i4"),
        ((12, 20, 25), (1, 1, 1), (), "f8"),
        ((12, 20, 25), (2, 0.5, 0.25), (2,), "u2"),
    ],
)
def test_the_default_table_is_scikit_images(rng, shape, spacing, channels, dtype):
    labels, image = instances(rng, shape), (rng.random(shape + channels) * 250).astype(dtype)
    plane = [name for name in PLANE if len(shape) == 2 and (name != "perimeter" or spacing[0] == spacing[1])]
    want = measure.regionprops_table(labels, image, SHAPE + plane + LIGHT, spacing=spacing)
    assert_same_table(ocelli.regionprops_table(labels, image, spacing=spacing), want)


def test_a_batch_has_the_rows_of_its_images(rng):
    labels, image = np.stack([instances(rng, (20, 30)) * keep for keep in (1, 0, 1)]), rng.random((3, 20, 30, 2))
    table = ocelli.regionprops_table(labels, image, ndim=2)
    images = table.pop("image")
    for index in range(3):
        own = {name: column[images == index] for name, column in table.items()}
        assert_same_table(own, ocelli.regionprops_table(labels[index], image[index]))


@pytest.mark.parametrize("dtype", ["u1", "i2", "u4", "i8", "u8"])
def test_the_greatest_ids_stay_with_their_dtype(dtype):
    top = np.iinfo(dtype).max
    labels = np.array([[top, top - 1, 0, top]], dtype)
    assert ocelli.regionprops_table(labels)["label"].tolist() == [top - 1, top]
    kept = ocelli.drop_small(labels, 2)
    assert (kept.tolist(), kept.dtype) == ([[top, 0, 0, top]], dtype)
    assert not np.shares_memory(ocelli.drop_small(labels, 0), labels)


@pytest.mark.parametrize("shape", [(40, 50), (14, 20, 25)])
def test_the_filters_keep_ids(rng, shape):
    labels = np.flip(instances(rng, shape))
    areas = np.bincount(labels.ravel()) * (np.arange(labels.max() + 1) > 0)
    np.testing.assert_array_equal(ocelli.drop_small(labels, 25), labels * (areas >= 25)[labels])
    largest = np.argsort(-areas, kind="stable")[:4]
    np.testing.assert_array_equal(ocelli.keep_largest(labels, 4), labels * np.isin(labels, largest))
    edge = labels[~np.pad(np.ones(np.subtract(shape, 2), bool), 1)]
    np.testing.assert_array_equal(ocelli.clear_border(labels), labels * ~np.isin(labels, edge))


def test_each_class_of_each_image_keeps_its_largest(rng):
    classes = rng.integers(4, size=(2, 20, 30))
    labels = ocelli.label(classes, 4)[0]
    for got, own, values in zip(ocelli.keep_largest(labels, 2, classes=classes, ndim=2), labels, classes, strict=True):
        largest = [np.argsort(-np.bincount(own[values == one]), kind="stable")[:2] for one in (1, 2, 3)]
        np.testing.assert_array_equal(got, own * np.isin(own, largest))


def test_only_small_holes_are_filled(rng):
    mask = rng.random((40, 50)) < 0.6
    holes = ndimage.label(ndimage.binary_fill_holes(mask) & ~mask)[0]
    want = mask | (holes > 0) & (np.bincount(holes.ravel()) <= 3)[holes]
    np.testing.assert_array_equal(ocelli.fill_holes(mask, max_area=3), want)


def test_touching_balls_are_cut_at_their_waist():
    z, y, x = np.ogrid[-8:9, -8:9, -13.5:14]
    balls = z**2 + y**2 + (abs(x) - 5.5) ** 2 < 49
    np.testing.assert_array_equal(ocelli.split_touching(balls, 3, 26), balls * (1 + (x > 0)))


def test_a_blank_image_has_every_column_and_no_row():
    for shape in (3, 4), (0, 4):
        table = ocelli.regionprops_table(np.zeros(shape, int), properties=["label", "centroid"])
        assert {name: len(column) for name, column in table.items()} == {"label": 0, "centroid-0": 0, "centroid-1": 0}


@pytest.mark.parametrize(
    ("labels", "options", "error", "cause"),
    [
        ([[1, -2]], {}, ValueError, "negative id -2"),
        ([[1.0]], {}, TypeError, "integers"),
        ([[True]], {}, TypeError, "label or cast"),
        ([1, 2], {}, ValueError, "2 or 3"),
        ([[1]], {"image": [[1, 2]]}, ValueError, "shape of the labels"),
        ([[1]], {"properties": ["colour"]}, ValueError, "solidity"),
        ([[1]], {"properties": ["intensity_min"]}, ValueError, "needs an image"),
        ([[[1]]], {"properties": ["perimeter"]}, ValueError, "2-D"),
        ([[1]], {"spacing": (1, np.nan)}, ValueError, "spacing"),
    ],
)
def test_bad_input_is_refused_with_its_cause(labels, options, error, cause):
    with pytest.raises(error, match=cause):
        ocelli.regionprops_table(labels, **options)


def test_a_gpu_gives_the_cpus_results(rng, gpu):
    labels, image = instances(rng, (30, 70)).astype("u8") << 40, rng.random((30, 70), "f4")
    there = ocelli.asarray(labels, device=gpu)
    assert_same_table(ocelli.regionprops_table(there, image), ocelli.regionprops_table(labels, image))
    np.testing.assert_array_equal(np.asarray(ocelli.drop_small(there, 25)), ocelli.drop_small(labels, 25))
