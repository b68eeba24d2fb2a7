"""Finds the library of an argument. The native module calls this for all but plain NumPy arrays and its own tensors."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

FromDLPack = Callable[[Any], Any]


def adopt(value: Any) -> tuple[Any, FromDLPack | None]:
    """The value as an object with DLPack, and its library's `from_dlpack` if it has one."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
        return _plain(value), None
    library = value.__array_namespace__() if hasattr(value, "__array_namespace__") else _library(value.__class__)
    if library is None:
        return value, None
    if library.__name__ == "torch":
        if value.layout != library.strided or value.is_meta or value.is_quantized or value.is_nested:
            raise TypeError("the tensor is sparse, nested, quantized or without data; convert it to a dense one")
        # A model's outputs may carry gradients, and DLPack cannot describe a view that is lazily negated.
        value = value.detach().resolve_neg()
    return value, library.from_dlpack


def _plain(value: Any) -> Any:
    """The value as a NumPy array that DLPack can describe."""
    if np.ma.is_masked(value):
        raise TypeError("the masked elements of an array would count like the others; call its `filled` first")
    array = np.asarray(value)
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise TypeError(f"expected an array of bools or real numbers, not {type(value).__name__} of {array.dtype}")
    if array.dtype.isnative and not any(stride % array.itemsize for stride in array.strides):
        return array
    return array.astype(array.dtype.newbyteorder("="), order="C")


@cache
def _library(kind: type) -> Any:
    """The package of a type or of its nearest base, such as `torch` for MONAI's tensors, that takes DLPack."""
    for base in kind.__mro__:
        package = sys.modules.get(base.__module__.partition(".")[0])
        if hasattr(package, "from_dlpack"):
            return package
    return None
