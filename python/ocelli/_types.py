"""The types that several modules take."""

from typing import Any, Literal, TypeAlias

# An array of any library. Which one a function returns follows from its first argument.
Array: TypeAlias = Any

Border: TypeAlias = Literal["constant", "replicate", "reflect", "reflect101", "wrap"]
Channels: TypeAlias = Literal["first", "last"]
Metric: TypeAlias = Literal["iou", "ios"]
