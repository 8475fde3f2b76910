"""The graphs of the latest versions of the files. Snapshots that hold the same files share what was worked out."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

# Every parse worker imports this module, and the graph's code would double the time that one takes to start.
if TYPE_CHECKING:
    from sidecar.index.graph.facade import Graph
    from sidecar.index.search.grep import Grep
    from sidecar.index.store.source import Source

_KEPT = 2  # before and after a change


class Graphs:
    def __init__(self, grep: "Grep") -> None:
        self._grep = grep
        self._lock = threading.RLock()
        self._kept: deque[tuple[object, Graph]] = deque(maxlen=_KEPT)

    @contextmanager
    def of(self, version: object, source: "Source", check: Callable[[], None]) -> Iterator["Graph"]:
        """One thread at a time has them all. `version` is equal wherever the files are."""
        from sidecar.index.graph.facade import Graph
        from sidecar.index.graph.files import Files

        with self._lock:
            entry = next((kept for kept in self._kept if kept[0] == version), None)
            if entry:
                self._kept.remove(entry)
            graph = entry[1] if entry else Graph(Files(), self._grep)
            self._kept.append((version, graph))
            with graph.parts.files.reading(source, check):
                yield graph
