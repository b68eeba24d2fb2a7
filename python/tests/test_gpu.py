"""Tensors stay on their GPU from call to call."""

import logging

import numpy as np
import pytest

import ocelli


def test_a_pipeline_uploads_once_and_reads_back_only_its_count(gpu, rng):
    def pipeline(mask):
        return ocelli.label(ocelli.opening(mask, ocelli.disk(1)))

    mask = rng.random((30, 40)) < 0.7
    labels, count = pipeline(ocelli.asarray(mask, gpu))
    counters = gpu.counters()
    # The element's plan goes up too.
    assert labels.device == gpu and mask.size <= counters["uploaded_bytes"] < mask.size + 200
    assert counters["downloaded_bytes"] == 4
    assert count == pipeline(mask)[1] and (np.asarray(labels) == pipeline(mask)[0]).all()


def test_a_further_argument_is_uploaded_but_never_downloaded(gpu):
    boxes, scores = np.array([[0, 0, 9, 9], [1, 0, 9, 9]], "f4"), np.array([0.2, 0.7], "f4")
    for held in scores, list(scores), ocelli.asarray(scores, gpu.backend):
        kept = np.asarray(ocelli.nms(ocelli.asarray(boxes, gpu), held, 0.5))
        assert kept.dtype == "i8" and kept.tolist() == [1]
    with pytest.raises(ValueError, match="another device"):
        ocelli.nms(boxes, ocelli.asarray(scores, gpu), 0.5)


def test_a_fallback_is_logged_or_denied(gpu, caplog):
    image = np.arange(6.0).reshape(2, 3)
    with pytest.raises(RuntimeError, match="f64"):
        ocelli.erode(ocelli.asarray(image, gpu), [[1, 1]])
    with caplog.at_level(logging.WARNING):
        result = ocelli.erode(ocelli.asarray(image, ocelli.device(gpu.backend, fallback="warn")), [[1, 1]])
    assert "computed on the host" in caplog.text and (np.asarray(result) == ocelli.erode(image, [[1, 1]])).all()
