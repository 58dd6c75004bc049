"""The machinery behind `check` and `hand_in`. Keep this folder beside the notebook."""


def some(names: list[str], most: int = 3) -> str:
    """Such as "a, b, c and 4 more"."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
