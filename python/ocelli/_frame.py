"""Filters and warps of pictures."""

__all__: list[str] = []
