"""How near the vectors of a workspace are to that of one query. This module needs numpy."""

import heapq
from collections.abc import Mapping

import numpy

from sidecar.index.meaning.model import DIMENSIONS, LENGTH, Vectors

_UNRELATED = 0.2  # a cosine that any two texts may have
_FAR = 0.4  # Definitions that are this far or further below the best cosine count as equally unrelated.


class Nearness:
    """Implements the `Likeness` that search asks for."""

    def __init__(self, files: Mapping[str, Vectors], query: bytes) -> None:
        self._files = files
        direction = numpy.frombuffer(query, "i1").astype("f4") / LENGTH**2
        self._cosines = {
            path: numpy.frombuffer(file.rows, "i1").reshape(-1, DIMENSIONS) @ direction for path, file in files.items()
        }
        self._best = {path: float(cosines.max()) for path, cosines in self._cosines.items() if cosines.size}
        self._top = max(self._best.values(), default=0)

    def best_files(self, count: int) -> list[str]:
        best = heapq.nlargest(count, self._best, key=self._best.__getitem__)
        return [path for path in best if self._best[path] > _UNRELATED]

    def of(self, path: str) -> Mapping[int, float] | None:
        if path not in self._files:
            return None
        values = ((self._cosines[path] - self._top) / _FAR).clip(-1, 0)
        return dict(zip(self._files[path].numbers, values.tolist(), strict=True))
