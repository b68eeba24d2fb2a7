"""The operations on masks give the results of pycocotools and OpenCV."""

import json
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from pycocotools import mask as coco
from scipy import ndimage

import ocelli


@pytest.fixture
def masks(rng):
    """Blobs with holes, an empty mask and a full one."""
    blobs = ndimage.gaussian_filter(rng.standard_normal((6, 70, 150)), (1, 3, 3)) > 0
    return np.concatenate([blobs, [np.zeros_like(blobs[0]), np.ones_like(blobs[0])]])


def encode(masks):
    return coco.encode(np.asfortranarray(masks.transpose(1, 2, 0), np.uint8))


def test_rle_is_pycocotools_byte_for_byte(masks):
    assert ocelli.rle_encode(masks) == [{**rle, "counts": rle["counts"].decode()} for rle in encode(masks)]
    assert (ocelli.rle_decode(encode(masks)) == masks).all()


@pytest.mark.parametrize("counts", ["3", "399", "\x01", "o" * 99, [3, 2], [3, 4], [-1, 7]])
def test_counts_that_do_not_fill_the_size_are_refused(counts):
    with pytest.raises(ValueError, match="RLE|run|count"):
        ocelli.rle_decode({"size": [2, 3], "counts": counts})


def test_overlaps_and_boxes_are_pycocotools(masks):
    rles = encode(masks)
    np.testing.assert_allclose(ocelli.mask_iou(masks, masks[:5]), coco.iou(rles, rles[:5], [0] * 5), rtol=1e-6)
    x, y, width, height = coco.toBbox(rles).T
    assert (ocelli.masks_to_boxes(masks) == np.c_[x, y, x + width - 1, y + height - 1].clip(0)).all()


def test_contours_are_opencvs(masks):
    for mask, borders in zip(masks, ocelli.contours(masks, holes=True), strict=True):
        want = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        assert sorted(sorted(one.tolist()) for one in borders) == sorted(sorted(one[:, 0].tolist()) for one in want)


def test_upsampled_masks_are_opencvs_resize_inside_the_box(rng):
    logits, want = rng.standard_normal((20, 30), np.float32), np.zeros((77, 130), np.float32)
    want[10:60, 5:100] = cv2.resize(logits, (130, 77))[10:60, 5:100]
    got = ocelli.upsample_masks(logits[None], want.shape, boxes=[[4.6, 10.2, 100.5, 59.9]], threshold=0.5)[0]
    assert (got == (want > 0.5))[abs(want - 0.5) > 1e-4].all()


def test_pycocotools_decodes_the_masks_of_the_detect_example(tmp_path):
    path, root = tmp_path / "results.json", Path(__file__).parents[2]
    subprocess.run(["cargo", "run", "--quiet", "--example", "detect", "--", "-o", path], cwd=root, check=True)
    results = json.loads(path.read_text())
    assert sorted(result["category_id"] for result in results) == [0, 0, 16, 57, 79]
    for result in results:
        mask = coco.decode(result["segmentation"])
        assert mask.shape == (580, 1100) and (mask == ocelli.rle_decode(result["segmentation"])).all()
        np.testing.assert_allclose(coco.toBbox(result["segmentation"]), result["bbox"], atol=12)


def test_a_gpu_gives_the_cpus_results(masks, rng, gpu):
    on_gpu, scores = ocelli.asarray(masks, gpu), rng.random(len(masks), np.float32)
    assert ocelli.rle_encode(on_gpu) == ocelli.rle_encode(masks)
    assert np.array_equal(ocelli.mask_nms(on_gpu, scores, 0.4), ocelli.mask_nms(masks, scores, 0.4))
    assert np.array_equal(ocelli.masks_to_boxes(on_gpu), ocelli.masks_to_boxes(masks))
