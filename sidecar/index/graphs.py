"""The graphs of the latest versions of the files. Snapshots that hold the same files share what was worked out."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

# The graph's code is imported on first use, since a search needs none of it.
if TYPE_CHECKING:
    from sidecar.index.graph.facade import Graph
    from sidecar.index.search.grep import Grep
    from sidecar.index.store.graph_source import GraphSource

_KEPT = 2  # A review compares the graphs before and after a change.


class _Kept(NamedTuple):
    version: object
    graph: "Graph"


class Graphs:
    def __init__(self, grep: "Grep") -> None:
        self._grep = grep
        self._lock = threading.RLock()
        self._kept: deque[_Kept] = deque(maxlen=_KEPT)

    @contextmanager
    def of(self, version: object, source: "GraphSource", check: Callable[[], None]) -> Iterator["Graph"]:
        """Lends the graph of a version, which is equal wherever the files are. One thread at a time has them all."""
        from sidecar.index.graph.facade import Graph
        from sidecar.index.graph.files import Files

        with self._lock:
            kept = next((kept for kept in self._kept if kept.version == version), None)
            if kept:
                self._kept.remove(kept)
            graph = kept.graph if kept else Graph(Files(), self._grep)
            self._kept.append(_Kept(version, graph))
            with graph.parts.files.reading(source, check):
                yield graph
