"""Seeds, and what grows from them."""

__all__: list[str] = []
