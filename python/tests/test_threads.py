"""Calls release the GIL, and work after a fork."""

import multiprocessing
import sys
import threading

import numpy as np
import pytest

import ocelli


def test_another_thread_runs_during_a_call(rng):
    mask, gate, has_run = rng.random((600, 600)) < 0.5, threading.Lock(), []
    other = threading.Thread(target=lambda: gate.acquire() and has_run.append(True))
    interval = sys.getswitchinterval()
    # Python itself now never takes the GIL from this thread.
    sys.setswitchinterval(1e6)
    try:
        with gate:
            other.start()
        any(ocelli.label(mask) and has_run for _ in range(500))
        assert has_run
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gives_the_same_labels(rng):
    mask = rng.random((1500, 1500)) < 0.5
    labels, count = ocelli.label(mask)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        in_child = pool.apply_async(ocelli.label, [mask]).get(timeout=120)
    assert in_child[1] == count and np.array_equal(in_child[0], labels)
