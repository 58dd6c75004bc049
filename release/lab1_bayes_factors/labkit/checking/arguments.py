"""The arguments with which a student's function is called, as JSON can hold them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .values import plain, show

# A dict with just one of these keys stands for something that JSON cannot hold.
STAND_INS = ("seed", "formula", "dict", "Series", "DataFrame")


def as_arguments(values: Iterable[Any]) -> list[Any]:
    return [_stored(value) for value in values]


def is_stand_in(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and next(iter(value)) in STAND_INS


def _stored(value: Any) -> Any:
    if is_stand_in(value):
        return value
    if callable(value):
        raise TypeError('write a function among the arguments as formula("lambda t: ...")')
    if isinstance(value, dict):
        return {"dict": [as_arguments(pair) for pair in value.items()]}
    if type(value).__name__ == "DataFrame":
        return {"DataFrame": value.to_dict("split")}
    if type(value).__name__ == "Series":
        return {"Series": {"data": value.tolist(), "index": value.index.tolist()}}
    return np.asarray(value).tolist()


def revive(stored: Any) -> Any:
    """A fresh object for each call, so that a function which alters its argument spoils nothing."""
    if isinstance(stored, list):
        items = np.array(stored)
        return items.astype(float) if items.dtype.kind in "biuf" else list(stored)
    if not isinstance(stored, dict):
        return np.float64(stored) if isinstance(stored, float) else stored
    ((kind, content),) = stored.items()
    if kind == "seed":
        return np.random.default_rng(content)
    if kind == "dict":
        return {key: revive(entry) for key, entry in content}
    if kind == "formula":
        from scipy import special, stats

        return eval(content, {"np": np, "special": special, "stats": stats})
    import pandas

    return getattr(pandas, kind)(**content)


def show_argument(stored: Any) -> str:
    if isinstance(stored, dict) and "seed" in stored:
        return "rng"
    if isinstance(stored, dict) and "formula" in stored:
        return str(stored["formula"])
    return show(plain(revive(stored)))
