"""What the tests and the docstrings' examples share."""

import os

import numpy as np
import pytest

import ocelli


@pytest.fixture(autouse=True)
def names_of_the_examples(doctest_namespace):
    doctest_namespace.update(np=np, ocelli=ocelli)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=[pytest.param(name, marks=pytest.mark.gpu) for name in ("wgpu", "cuda")])
def gpu(request):
    """Each GPU backend that OCELLI_TEST_GPUS names, with fallback denied. One that is named must open."""
    if request.param not in os.environ.get("OCELLI_TEST_GPUS", "").split(","):
        pytest.skip(f"OCELLI_TEST_GPUS does not name {request.param}")
    return ocelli.device(request.param, fallback="deny")
