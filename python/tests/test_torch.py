"""PyTorch in, PyTorch out."""

import numpy as np
import pytest
import torch

import ocelli


@pytest.mark.parametrize("dtype", [torch.bool, torch.uint8, torch.int64, torch.float16, torch.bfloat16, torch.float32])
def test_a_tensor_of_any_dtype_and_layout_gives_a_tensor(dtype, rng):
    image = torch.from_numpy(rng.integers(9, size=(20, 30))).to(dtype).T[::2]
    result = ocelli.erode(image, torch.ones(3, 3))
    assert type(result) is torch.Tensor and result.dtype == dtype
    np.testing.assert_array_equal(result.float(), ocelli.erode(image.float().numpy(), np.ones((3, 3))))


def test_the_first_argument_chooses_the_library():
    boxes, scores = torch.tensor([[0.0, 0, 9, 9], [1, 0, 9, 9]]), np.array([0.2, 0.7])
    kept = ocelli.nms(boxes, scores, 0.5)
    assert kept.dtype == torch.int64 and boxes[kept].tolist() == [[1, 0, 9, 9]]
    assert type(ocelli.nms(boxes.numpy(), torch.from_numpy(scores), 0.5)) is np.ndarray


def test_a_batch_has_a_tensor_of_counts():
    labels, counts = ocelli.label(torch.eye(6, dtype=torch.bool).expand(2, 1, 6, 6), 4)
    assert labels.dtype == torch.int32 and counts.tolist() == [[6], [6]]


def test_gradients_subclasses_and_lazy_negation_change_no_value():
    class Image(torch.Tensor):
        pass

    values = torch.tensor([[1.0, 2.0, 3.0]])
    negated = torch.complex(values, -values).conj().imag
    for image in torch.nn.Parameter(values) * 1, values.as_subclass(Image), negated:
        assert ocelli.dilate(image, [[1, 1, 1]]).tolist() == [[2, 3, 3]]


def test_nothing_is_copied_on_the_way_in_or_to_out():
    image, out = torch.ones(5, 5), torch.zeros(5, 5)
    assert torch.from_dlpack(ocelli.asarray(image)).data_ptr() == image.data_ptr()
    assert ocelli.erode(image, [[1]], out=out) is out and out.all()


@pytest.mark.parametrize(
    "tensor",
    [torch.eye(3).to_sparse(), torch.empty(3, 3, device="meta"), torch.eye(3, dtype=torch.complex64)],
    ids=["sparse", "meta", "complex"],
)
def test_a_tensor_without_dense_real_elements_is_refused(tensor):
    with pytest.raises((TypeError, ValueError)):
        ocelli.erode(tensor, [[1]])
