"""Plain values as JSON. Nothing that crosses from a student's process can run as code."""

import base64
from typing import Any

import numpy as np

from labkit.checking.work import Plain


def encode(value: Plain) -> Any:
    if isinstance(value, np.ndarray):
        content = base64.b64encode(value.astype("<f8").tobytes()).decode()
        return {"shape": value.shape, "floats": content}
    if isinstance(value, dict):
        return {key: encode(item) for key, item in value.items()}
    return [encode(item) for item in value] if isinstance(value, list) else value


def decode(sent: Any) -> Plain:
    if isinstance(sent, dict) and "floats" in sent:
        return np.frombuffer(base64.b64decode(sent["floats"]), "<f8").reshape(sent["shape"])
    if isinstance(sent, dict):
        return {key: decode(item) for key, item in sent.items()}
    return [decode(item) for item in sent] if isinstance(sent, list) else sent
