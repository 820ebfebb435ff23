"""Embeddings as they are stored."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def packed(vector: Sequence[float]) -> dict[str, Any]:
    return {"float32": base64.b64encode(np.asarray(vector, "<f4").tobytes()).decode()}


def unit_rows(stored: Sequence[dict[str, Any]]) -> NDArray[np.float32]:
    if not stored:
        return np.empty((0, 0), np.float32)
    vectors = np.stack([np.frombuffer(base64.b64decode(row["float32"]), "<f4") for row in stored])
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))
