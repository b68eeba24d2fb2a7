"""Arrays go in and out in any layout, without a copy, and share nothing."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import ndimage

import ocelli

SQUARE = ocelli.rect((3, 3))
DTYPES = ["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]


def eroded(image):
    return ndimage.grey_erosion(np.asarray(image, "f8"), footprint=SQUARE, mode="nearest")


def unaligned(image):
    shifted = np.empty(image.nbytes + 1, "u1")[1:].view(image.dtype).reshape(image.shape)
    shifted[:] = image
    return shifted


def field(image):
    records = np.zeros(image.shape, [("flag", "u1"), ("value", image.dtype)])
    records["value"] = image
    return records["value"]


LAYOUTS = {
    "dense": lambda image: image,
    "fortran": np.asfortranarray,
    "flipped": lambda image: image[::-1, ::-1],
    "stepped": lambda image: image[1::2, ::3],
    "column": lambda image: image[:, 7:8],
    "broadcast": lambda image: np.broadcast_to(image[0], image.shape),
    "read-only": lambda image: np.frombuffer(image.tobytes(), image.dtype).reshape(image.shape),
    "big-endian": lambda image: image.astype(image.dtype.newbyteorder(">")),
    "unaligned": unaligned,
    "field": field,
    "subclass": lambda image: image.view(np.recarray),
    "empty": lambda image: image[:0],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_a_dense_writable_array_of_the_same_dtype(layout, rng):
    for dtype in DTYPES:
        image = LAYOUTS[layout]((rng.integers(100, size=(20, 30)) * (rng.random((20, 30)) < 0.9)).astype(dtype))
        result = ocelli.erode(image, SQUARE)
        assert type(result) is np.ndarray and result.dtype == dtype
        assert result.flags.writeable and result.flags.c_contiguous
        np.testing.assert_array_equal(result, eroded(image))


def test_a_bool_is_true_whatever_byte_it_holds():
    mask = np.array([[1, 255, 0, 2]], "u1").view(bool)
    assert ocelli.label(mask)[0].tolist() == [[1, 1, 0, 2]]
    assert ocelli.dilate(mask, [[1]], iterations=0).view("u1").tolist() == [[1, 1, 0, 1]]


@pytest.mark.parametrize("wrap", [np.asarray, ocelli.asarray])
def test_a_result_that_equals_its_argument_has_memory_of_its_own(wrap):
    image = np.ones((40, 40), "u1")
    result = ocelli.erode(wrap(image), SQUARE, iterations=0)
    image[:] = 0
    assert np.asarray(result).all()


def test_a_result_outlives_later_calls_that_reuse_memory():
    first = ocelli.dilate(np.ones((300, 300), "u1"), SQUARE)[5:]
    for _ in range(3):
        ocelli.dilate(np.zeros((300, 300), "u1"), SQUARE)
    assert first.all()


def test_a_call_keeps_no_reference_to_its_arguments():
    image = np.ones((4, 4), "u1")
    before = sys.getrefcount(image)
    results = [ocelli.erode(image, SQUARE, iterations=0), ocelli.label(image)]
    with pytest.raises(ValueError):
        ocelli.label(image, 5)
    assert results and sys.getrefcount(image) == before


@pytest.mark.parametrize("dtype", ["?", "f4"])
def test_out_may_be_a_view_or_the_image_itself(dtype, rng):
    image = (rng.random((20, 30)) < 0.9).astype(dtype)
    want, frame = eroded(image), np.ones((40, 30), dtype)
    assert ocelli.erode(image, SQUARE, out=(view := frame[::-2])) is view
    assert (view == want).all() and frame[::2].all()
    ocelli.erode(image, SQUARE, out=image)
    ocelli.erode(image[::-1], SQUARE, iterations=0, out=image)
    np.testing.assert_array_equal(image, want[::-1])


def test_a_tensor_shares_its_memory_only_to_be_read():
    image = np.arange(6, dtype="i4").reshape(2, 3)
    tensor = ocelli.asarray(image)
    assert (tensor.shape, tensor.ndim, tensor.dtype, tensor.device) == ((2, 3), 2, "int32", ocelli.device("cpu"))
    for view in np.from_dlpack(tensor), np.asarray(tensor, copy=False):
        assert np.shares_memory(view, image) and not view.flags.writeable
    for copy in np.from_dlpack(tensor, copy=True), np.asarray(tensor), np.asarray(tensor, "f4"):
        assert not np.shares_memory(copy, image) and copy.flags.writeable and (copy == image).all()


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak memory as Linux counts it")
@pytest.mark.parametrize("dtype", ["u1", "?"])
def test_eroding_400_mb_takes_under_1_3_times_that(dtype):
    program = f"""
import re, numpy as np, ocelli
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
image = np.ones((20_000, 20_000), "{dtype}")
before = peak()
result = ocelli.erode(image, ocelli.rect((3, 3)))
print((peak() - before) / image.nbytes, result[::999, ::999].all())
"""
    growth, is_right = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert 0.9 < float(growth) < 1.3 and is_right == "True"
