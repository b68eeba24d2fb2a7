"""Whole jobs from Python: Ocelli's steps beside the best that a careful user writes with other libraries."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[3]
ASSETS = ROOT / "crates/ocelli/assets"


class Job(NamedTuple):
    name: str
    peers: str
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    # Takes both answers, fails unless they agree, and says how well they do.
    compare: Callable[[Any, Any], str]
