"""Filters and warps are within 1 of SciPy's exact values, and alike on every device."""

import cv2
import numpy as np
import pytest
from scipy import ndimage

import ocelli

BORDERS = {"reflect": "reflect", "reflect101": "mirror", "replicate": "nearest", "wrap": "wrap", "constant": "constant"}
MATRIX = np.array([[0.9, 0.3, -4.2], [-0.3, 1.1, 7.6]])


def picture(rng, dtype="u1", shape=(37, 70, 3)):
    return rng.integers(0, 256, shape).astype(dtype)


def assert_near(got, exact, dtype):
    assert got.dtype == dtype
    if np.dtype(dtype).kind == "f":
        np.testing.assert_allclose(got, exact, atol=1e-2)
    else:
        np.testing.assert_allclose(got, exact.round().clip(np.iinfo(dtype).min, np.iinfo(dtype).max), atol=1)


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4"])
@pytest.mark.parametrize("border, mode", BORDERS.items())
def test_filters_are_scipys(rng, dtype, border, mode):
    image, weights = picture(rng, dtype), rng.normal(0, 0.3, (3, 4))
    exact = image.astype("f8")
    blurred = ndimage.gaussian_filter(exact, (1.5, 0.7), mode=mode, axes=(0, 1))
    assert_near(ocelli.gaussian_blur(image, (1.5, 0.7), border=border), blurred, dtype)
    correlated = ndimage.correlate(exact, weights[..., None], mode=mode)
    assert_near(ocelli.correlate(image, weights, border=border), correlated, dtype)
    assert (ocelli.median(image, 5, border=border) == ndimage.median_filter(image, (5, 5, 1), mode=mode)).all()


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_warps_are_scipys(rng, dtype):
    image = picture(rng, dtype, (37, 70))
    exact, in_yx = image.astype("f8"), MATRIX[::-1, [1, 0, 2]]
    warped = ndimage.affine_transform(exact, in_yx, output_shape=(50, 61), order=1, mode="grid-constant", cval=9)
    assert_near(ocelli.warp_affine(image, MATRIX, (50, 61), fill=9), warped, dtype)
    assert_near(ocelli.resize(image, (50, 31)), cv2.resize(exact, (31, 50)), dtype)


def test_a_letterbox_centres_the_picture_on_its_fill(rng):
    image = picture(rng, shape=(30, 100, 3))
    planes, scale, corner = ocelli.letterbox(image, (64, 50), fill=51)
    assert (planes.shape, scale, corner) == ((3, 64, 50), 0.5, (0, 24))
    assert_near(planes[:, 24:39].transpose(1, 2, 0), ocelli.resize(image, (15, 50)) / 255, "f4")
    np.testing.assert_allclose(np.delete(planes, np.s_[24:39], axis=1), 0.2, rtol=1e-6)


def test_grey_is_opencvs_in_any_layout(rng):
    image = picture(rng)
    assert_near(ocelli.to_grey(image[..., ::-1]), cv2.cvtColor(image.astype("f4"), cv2.COLOR_BGR2GRAY), "u1")


@pytest.mark.parametrize(
    "call, error, cause",
    [
        (lambda image: ocelli.gaussian_blur(image, -1), ValueError, "sigma"),
        (lambda image: ocelli.gaussian_blur(image.astype("i4"), 1), TypeError, "i32"),
        (lambda image: ocelli.median(image, 7), ValueError, "3 or 5"),
        (lambda image: ocelli.median(np.stack([image] * 5), 3), ValueError, "channel"),
        (lambda image: ocelli.warp_affine(image, MATRIX * np.nan, (4, 4)), ValueError, "NaN|finite"),
    ],
)
def test_bad_input_names_its_cause(rng, call, error, cause):
    with pytest.raises(error, match=cause):
        call(picture(rng, shape=(9, 9)))


def test_a_gpu_gives_the_cpus_integers(rng, gpu):
    image = picture(rng, shape=(12, 20, 3))
    for call in (
        lambda image: ocelli.gaussian_blur(image, (1, 1)),
        lambda image: ocelli.median(image, 3),
        lambda image: ocelli.warp_affine(image, MATRIX, (9, 11)),
        ocelli.to_grey,
    ):
        assert (np.asarray(call(ocelli.asarray(image, gpu))) == call(image)).all()
