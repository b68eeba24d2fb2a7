"""A model's masks."""

__all__: list[str] = []
