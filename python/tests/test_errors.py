"""Bad input raises an exception that names the cause."""

import inspect
import subprocess
import sys

import numpy as np
import pytest

import ocelli

IMAGE, VOLUME, ONE = np.ones((6, 7), "u1"), np.ones((5, 6, 7), bool), [[1]]
BOXES, SCORES = np.ones((3, 4), "f4"), np.ones(3, "f4")

REFUSALS = [
    (ValueError, "give `connectivity`", lambda: ocelli.label(VOLUME)),
    (ValueError, "give `spacing`", lambda: ocelli.distance_transform(VOLUME)),
    (ValueError, "4, 8, 6, 18 or 26", lambda: ocelli.label(IMAGE, 2)),
    (ValueError, "looks like channels", lambda: ocelli.label(np.ones((6, 7, 1), bool), 8)),
    (ValueError, "first or last", lambda: ocelli.erode(VOLUME, ONE)),
    (ValueError, "more than 8 axes", lambda: ocelli.label(np.ones((1,) * 9, bool), 8)),
    (ValueError, "negative", lambda: ocelli.erode(IMAGE, ONE, iterations=-1)),
    (ValueError, "`mirror`, expected one of", lambda: ocelli.erode(IMAGE, ONE, border="mirror")),
    (ValueError, "no set cell", lambda: ocelli.erode(IMAGE, [[0]])),
    (ValueError, "cells", lambda: ocelli.disk(10**9)),
    (ValueError, "writable", lambda: ocelli.erode(IMAGE, ONE, out=np.broadcast_to(IMAGE, IMAGE.shape))),
    (ValueError, "differ in shape", lambda: ocelli.erode(IMAGE, ONE, out=IMAGE.T.copy())),
    (ValueError, "4 columns", lambda: ocelli.nms(BOXES[:, :3], SCORES, 0.5)),
    (ValueError, "no backend", lambda: ocelli.device("tpu")),
    (ValueError, "at least 1", lambda: ocelli.set_num_threads(0)),
    (TypeError, "`out` is f32", lambda: ocelli.erode(IMAGE, ONE, out=IMAGE.astype("f4"))),
    (TypeError, "compare", lambda: ocelli.label(IMAGE / 2)),
    (TypeError, "compare", lambda: ocelli.distance_transform(IMAGE / 2)),
    (TypeError, "not NoneType", lambda: ocelli.label(None)),
    (TypeError, "not ndarray of <U1", lambda: ocelli.label(np.array([["a"]]))),
    (TypeError, "floats of 16 to 64 bits", lambda: ocelli.erode(IMAGE * 1j, ONE)),
    (TypeError, "masked", lambda: ocelli.label(np.ma.masked_equal(IMAGE, 1))),
    (RuntimeError, "no cpu device 1", lambda: ocelli.device("cpu:1")),
]


@pytest.mark.parametrize("kind, words, call", REFUSALS, ids=[words for _, words, _ in REFUSALS])
def test_a_refusal_names_its_cause(kind, words, call):
    with pytest.raises(kind, match=words):
        call()


def test_refused_memory_is_a_memory_error():
    with pytest.raises(MemoryError):
        ocelli.erode(np.broadcast_to(1.0, (1 << 18, 1 << 18)), ocelli.rect((3, 3)))


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space that /proc reports")
def test_no_memory_for_mending_bools_is_a_memory_error():
    program = """
import resource, numpy as np, ocelli
ocelli.set_num_threads(1)
mask = np.full((8192, 8192), 2, "u1").view(bool)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + mask.nbytes // 2,) * 2)
try:
    ocelli.distance_transform(mask)
except MemoryError:
    print("refused")
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "refused\n"


ODD_ARRAYS = [IMAGE, VOLUME, BOXES, SCORES, IMAGE > 0, IMAGE * np.nan, -IMAGE.astype("i8"), IMAGE[:0], BOXES[None]]
ODD_ARRAYS += [np.ones((6, 7, 3), "u1"), np.zeros((0, 6, 7), bool), np.full((2, 3), 1e300), np.float16(1), [], None]
ODD_NUMBERS = [0, 1, 3, 4, 6, -1, 2**31, 2**63, 0.5, 1e300, np.nan, np.inf, (3, 3), (0, 2**40), (1, 1, 1), "?"]
NOT_PURE = {"device", "get_num_threads", "set_num_threads"}
FUNCTIONS = [name for name, value in vars(ocelli).items() if inspect.isfunction(value) and name not in NOT_PURE]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_odd_arguments_raise_only_the_documented_exceptions(name, rng):
    function = getattr(ocelli, name)
    parameters = [one for one in inspect.signature(function).parameters.values() if one.kind != one.VAR_KEYWORD]
    for _ in range(1500):
        arguments = {}
        for one in parameters:
            if one.default is one.empty or rng.random() < 0.25:
                pool = ODD_ARRAYS if "Any" in str(one.annotation) else ODD_NUMBERS
                arguments[one.name] = pool[rng.integers(len(pool))]
        try:
            function(**arguments)
        except (ValueError, TypeError, MemoryError):
            pass
        except BaseException as error:
            pytest.fail(f"{name}(**{arguments}) raised {error!r}")
