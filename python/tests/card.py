"""A least array library for a CUDA card, with a stream of its own. It stands in for PyTorch and CuPy."""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_int32, c_int64, c_size_t, c_uint8, c_uint16, c_uint64, c_void_p
from functools import cache

import numpy as np

CUDA, LEGACY_STREAM = 2, 1
KINDS = {0: "i", 1: "u", 2: "f", 6: "b"}


class Header(ctypes.Structure):
    """DLPack's `DLManagedTensorVersioned`."""

    _fields_ = [
        *[("version", c_uint64), ("context", c_void_p), ("deleter", c_void_p), ("flags", c_uint64)],
        *[("data", c_void_p), ("device_type", c_int32), ("device_id", c_int32), ("ndim", c_int32)],
        *[("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16), ("shape", POINTER(c_int64))],
    ]


def header(capsule):
    pointer = ctypes.PYFUNCTYPE(POINTER(Header), ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
    return pointer(capsule, b"dltensor_versioned").contents


def driver(function, *arguments):
    assert getattr(ctypes.CDLL("libcuda.so.1"), function)(*arguments) == 0, function


def made(function, *arguments):
    handle = c_void_p()
    driver(function, byref(handle), *arguments)
    return handle


@cache
def own_stream():
    driver("cuInit", 0)
    driver("cuCtxPushCurrent_v2", made("cuDevicePrimaryCtxRetain", 0))
    return made("cuStreamCreate", 1)


def pinned(shape, dtype):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.ndarray(shape, dtype, (c_uint8 * size).from_address(made("cuMemHostAlloc", c_size_t(size), 0).value))


class Array:
    """Dense elements on the card. `host` is pinned memory of their shape and dtype."""

    def __init__(self, address, host, capsule=None):
        self.address, self.host, self.capsule, self.keeps_order = address, host, capsule, True

    def read(self):
        size = c_size_t(self.host.nbytes)
        driver("cuMemcpyDtoHAsync_v2", c_void_p(self.host.ctypes.data), self.address, size, own_stream())
        driver("cuStreamSynchronize", own_stream())
        return self.host.copy()

    def __dlpack_device__(self):
        return CUDA, 0

    def __dlpack__(self, *, stream, max_version):
        assert stream == LEGACY_STREAM
        if self.keeps_order:
            driver("cuEventRecord", event := made("cuEventCreate", 0), own_stream())
            driver("cuStreamWaitEvent", None, event, 0)
        capsule = self.host.__dlpack__(max_version=max_version)
        header(capsule).data, header(capsule).device_type = self.address, CUDA
        return capsule


def upload(values):
    """Queues the copy, and does not wait for it."""
    stream, host, size = own_stream(), pinned(values.shape, values.dtype), c_size_t(values.nbytes)
    host[:], address = values, made("cuMemAlloc_v2", size)
    driver("cuMemcpyHtoDAsync_v2", address, c_void_p(host.ctypes.data), size, stream)
    return Array(address, host)


def from_dlpack(other):
    assert other.__dlpack_device__() == (CUDA, 0)
    capsule = other.__dlpack__(stream=own_stream().value, max_version=(1, 0))
    given = header(capsule)
    host = pinned(given.shape[: given.ndim], f"{KINDS[given.code]}{given.bits // 8}")
    return Array(c_void_p(given.data), host, capsule)
