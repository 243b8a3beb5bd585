"""Array types and small vector helpers. Batched arrays are shaped ``(lanes, ...)``.

A lane's result must not depend on its neighbours, to the last bit, because an unstable loop
amplifies any difference. So a product across lanes is never one 2-D ``@``: BLAS picks its kernel,
and with it the rounding, by the number of rows. Stacked products, one matrix a lane, are safe.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

#: Floats. NumPy's annotations lose the precision in arithmetic, so it is not named.
Array = NDArray[Any]
Mask = NDArray[np.bool_]
Lanes = NDArray[np.intp] | slice

ALL = slice(None)

_NEXT, _PREVIOUS = np.array([1, 2, 0]), np.array([2, 0, 1])


def dot(a: Array, b: Array) -> Array:
    """The scalar product over the last axis, which stays with length 1."""
    return np.einsum("...i,...i->...", a, b)[..., None]


def cross(a: Array, b: Array) -> Array:
    """``np.cross`` over the last axis, without its set-up cost."""
    return a.take(_NEXT, -1) * b.take(_PREVIOUS, -1) - a.take(_PREVIOUS, -1) * b.take(_NEXT, -1)


def limit_norm(vectors: Array, limit: float | Array) -> Array:
    """Shorten the vectors that are longer than ``limit``. The others keep their bits."""
    return vectors * (limit / np.maximum(np.sqrt(dot(vectors, vectors)), limit + 1e-300))
