"""Devices, tensors that stay on them, and the threads of the CPU."""

from typing import Literal

from . import _native
from ._native import Device, Tensor
from ._types import Array

__all__ = ["Device", "Tensor", "asarray", "device", "get_num_threads", "set_num_threads"]


def device(name: str, *, fallback: Literal["allow", "warn", "deny"] | None = None) -> Device:
    """Opens "cpu", "wgpu" or "cuda", or a further device such as "cuda:1".

    `fallback` says what happens where the device cannot compute an operation, as most GPUs cannot on `float64`. By
    default the host computes it, and a warning is logged once. "allow" logs nothing, and "deny" raises `RuntimeError`.
    A device with a `fallback` has counters of its own.

    >>> ocelli.device("cpu").backend
    'cpu'
    """
    return _native.device(name, fallback)


def asarray(array: Array, device: Device | str | None = None) -> Tensor:
    """An array as a `Tensor`, which stays on `device` from call to call. `numpy.asarray` reads it.

    Without a device, or on the array's own, it shares the array's memory.

    >>> mask = ocelli.asarray([[True, False, True]], device="cpu")
    >>> labels, count = ocelli.label(mask)
    >>> labels
    <ocelli.Tensor int32[1, 3] on cpu>
    >>> np.asarray(labels).tolist()
    [[1, 0, 2]]
    """
    return _native.asarray(array, _native.device(device, None) if isinstance(device, str) else device)


def get_num_threads() -> int:
    """The most threads that a call on the CPU uses. It starts as the number of cores, and is 1 in a child of `fork`.

    >>> ocelli.get_num_threads() >= 1
    True
    """
    return _native.get_num_threads()


def set_num_threads(count: int) -> None:
    """Lets a call on the CPU use at most `count` threads. No result depends on it.

    >>> before = ocelli.get_num_threads()
    >>> ocelli.set_num_threads(1)
    >>> ocelli.get_num_threads()
    1
    >>> ocelli.set_num_threads(before)
    """
    _native.set_num_threads(count)
