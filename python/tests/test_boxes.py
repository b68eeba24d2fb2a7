"""The operations on boxes, against OpenCV and against their definitions in NumPy."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ocelli


def crowd(rng, *shape):
    """Boxes with whole-numbered corners, and their scores."""
    corner = rng.integers(0, 150, (*shape, 2))
    boxes = np.concatenate([corner, corner + rng.integers(4, 60, (*shape, 2))], -1)
    return boxes.astype("f4"), rng.random(shape, "f4")


def rects(boxes):
    return np.c_[boxes[:, :2], boxes[:, 2:] - boxes[:, :2]].astype("i4")


def overlaps(boxes, metric):
    sides = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
    shared, area = sides.clip(0).prod(2), (boxes[:, 2:] - boxes[:, :2]).prod(1)
    return shared / (np.minimum.outer(area, area) if metric == "ios" else np.add.outer(area, area) - shared)


def test_multiclass_nms_is_opencvs_nms_of_each_class(rng):
    boxes, scores = crowd(rng, 2, 200)[0], rng.random((2, 3, 200), "f4")
    want = np.array(
        [
            (image, one, box)
            for image, one in np.ndindex(2, 3)
            for box in cv2.dnn.NMSBoxes(rects(boxes[image]), scores[image, one], 0.6, 0.37)[:20]
        ]
    )
    assert_array_equal(ocelli.nms_multiclass(boxes, scores, 0.37, score=0.6, max_per_class=20), want, strict=True)

    kept = scores[tuple(want.T)]
    least = np.array([np.sort(kept[want[:, 0] == image])[-25] for image in range(2)])
    best = ocelli.nms_multiclass(boxes, scores, 0.37, score=0.6, max_per_class=20, max=25)
    assert_array_equal(best, want[kept >= least[want[:, 0]]])


@pytest.mark.parametrize("metric", ["iou", "ios"])
def test_a_kept_box_grows_around_those_that_it_suppresses_first(rng, metric):
    (boxes, scores), classes = crowd(rng, 300), rng.integers(2, size=300)
    assert_array_equal(ocelli.box_iou(boxes, boxes, metric=metric), overlaps(boxes, metric))
    hits, left, want = (overlaps(boxes, metric) > 0.5) & (classes[:, None] == classes), np.ones(300, bool), {}
    for best in np.argsort(-scores):
        if left[best]:
            group = boxes[hits[best] & left]
            want[best], left = [*group[:, :2].min(0), *group[:, 2:].max(0)], left & ~hits[best]

    merged, kept = ocelli.merge_boxes(boxes, scores, 0.5, classes=classes, metric=metric)
    assert_array_equal(kept, list(want))
    assert_array_equal(merged, list(want.values()))
    assert_array_equal(ocelli.nms(boxes, scores, 0.5, classes=classes, metric=metric), kept)


@pytest.mark.parametrize("method", ["gaussian", "linear"])
def test_soft_nms_is_opencvs(rng, method):
    boxes, scores = crowd(rng, 200)
    kind = getattr(cv2.dnn, f"SOFT_NMSMETHOD_SOFTNMS_{method.upper()}")
    want_scores, want = cv2.dnn.softNMSBoxes(rects(boxes), scores, 0.05, 0.31, 0, 0.4, kind)
    kept, new = ocelli.soft_nms(boxes, scores, method=method, sigma=0.4, iou=0.31, score=0.05)
    assert_array_equal(kept, want)
    assert_allclose(new, want_scores, atol=1e-5)


def test_a_batch_is_its_images_padded(rng):
    boxes, scores = crowd(rng, 3, 50)
    for function, paddings in (ocelli.merge_boxes, (0, -1)), (ocelli.soft_nms, (-1, 0)):
        batch = function(boxes, scores, score=0.3)
        for image in range(3):
            for padded, exact, padding in zip(
                batch, function(boxes[image], scores[image], score=0.3), paddings, strict=True
            ):
                assert_array_equal(padded[image, : len(exact)], exact)
                assert len(exact) < padded.shape[1] == 50 and (padded[image, len(exact) :] == padding).all()


def test_rotated_boxes_have_opencvs_corners_and_intersections(rng):
    boxes = np.c_[rng.uniform(0, 40, (20, 2)), rng.uniform(5, 40, (20, 2)), rng.uniform(-4, 4, 20)]
    corners = [cv2.boxPoints(((x, y), (w, h), np.degrees(angle))) for x, y, w, h, angle in boxes]
    assert_allclose(ocelli.box_corners(boxes), corners, atol=1e-4)
    shared, area = (
        [[cv2.intersectConvexConvex(a, b)[0] for b in corners[10:]] for a in corners[:10]],
        boxes[:, 2:4].prod(1),
    )
    got = ocelli.box_iou(boxes[:10], boxes[10:], format="rotated", metric="ios")
    assert_allclose(got, shared / np.minimum.outer(area[:10], area[10:]), atol=1e-4)


def test_a_box_in_a_letterbox_goes_back_to_its_place():
    picture = np.zeros((300, 120, 3), "u1")
    picture[40:200, 20:90] = 255
    planes, scale, corner = ocelli.letterbox(picture, (150, 150))
    left, top, width, height = cv2.boundingRect((planes[0] > 0.5).astype("u1"))
    got = ocelli.scale_boxes([[left, top, width, height], [-5, -5, 200, 200]], scale, corner, (300, 120), format="xywh")
    assert got.tolist() == [[20, 40, 70, 160], [0, 0, 120, 300]]


def test_no_boxes_give_no_results():
    assert [part.shape for part in (*ocelli.merge_boxes([], []), *ocelli.soft_nms([], []))] == [
        (0, 4),
        (0,),
        (0,),
        (0,),
    ]
    assert ocelli.nms_multiclass(np.zeros((2, 0, 4)), np.zeros((2, 3, 0))).shape == (0, 3)
    assert ocelli.box_corners([]).shape == (0, 4, 2)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda boxes, scores: ocelli.nms(boxes, scores, metric="dice"), "dice"),
        (lambda boxes, scores: ocelli.nms_multiclass(boxes[None], scores[None, :, None]), "classes, N"),
        (lambda boxes, scores: ocelli.nms_multiclass(boxes, scores[None], max_per_class=-1), "negative"),
        (lambda boxes, scores: ocelli.merge_boxes(np.c_[boxes, scores], scores, format="rotated"), "rotated"),
        (lambda boxes, scores: ocelli.soft_nms(boxes, scores, method="hard"), "hard"),
        (lambda boxes, scores: ocelli.soft_nms(boxes, scores, sigma=np.nan), "sigma"),
        (lambda boxes, scores: ocelli.soft_nms(boxes, scores, score=-1), "negative"),
        (lambda boxes, scores: ocelli.box_corners(boxes), "5 columns"),
        (lambda boxes, scores: ocelli.scale_boxes(boxes, 0, (0, 0), (9, 9)), "scale"),
    ],
)
def test_bad_input_names_its_cause(rng, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(*crowd(rng, 5))


def test_a_gpu_gives_the_cpus_results(rng, gpu):
    boxes, scores = crowd(rng, 2, 40)
    for call in (
        lambda boxes: [ocelli.nms_multiclass(boxes, np.stack([scores, 1 - scores], 1), max=30)],
        lambda boxes: ocelli.merge_boxes(boxes, scores, metric="ios"),
        lambda boxes: ocelli.soft_nms(boxes, scores, score=0.1),
    ):
        for got, want in zip(call(ocelli.asarray(boxes, device=gpu)), call(boxes), strict=True):
            assert_allclose(np.asarray(got), want, atol=1e-5)
