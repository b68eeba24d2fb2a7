"""Another library's CUDA arrays stay on their card, and are ordered with its stream.

The simulated card runs queued work only when something waits for it, so a missing order is wrong on every run.
"""

import card
import numpy as np
import pytest

import ocelli

pytestmark = [pytest.mark.gpu, pytest.mark.parametrize("gpu", ["cuda"], indirect=True), pytest.mark.usefixtures("gpu")]
SQUARE = ocelli.rect((3, 3))


@pytest.mark.parametrize("dtype", ["u1", "f4", "?"])
def test_a_result_is_the_librarys_array_and_nothing_passes_the_host(dtype, rng):
    image, before = rng.integers(9, size=(16, 20)).astype(dtype), ocelli.device("cuda").counters()
    result = ocelli.dilate(ocelli.erode(card.upload(image), SQUARE), SQUARE)
    assert type(result) is card.Array and card.header(result.capsule).flags == 0
    np.testing.assert_array_equal(result.read(), ocelli.opening(image, SQUARE), strict=True)
    cost = {name: count - before[name] for name, count in ocelli.device("cuda").counters().items()}
    # Only the plan of each pass goes up.
    assert cost["downloads"] == 0 and cost["uploads"] == 2 and cost["uploaded_bytes"] < image.size


def test_a_library_that_does_not_order_its_stream_is_read_too_early(rng):
    image = rng.integers(9, size=(16, 20), dtype="u1")
    array = card.upload(image)
    array.keeps_order = False
    assert not np.array_equal(np.asarray(ocelli.asarray(array)), image)


def test_memory_is_shared_on_the_way_in_but_not_with_a_result():
    array = card.upload(image := np.arange(64, dtype="i4").reshape(8, 8))
    assert card.from_dlpack(ocelli.asarray(array)).address.value == array.address.value
    result = ocelli.erode(array, SQUARE, iterations=0)
    assert result.address.value != array.address.value and (result.read() == image).all()
