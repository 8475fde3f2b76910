"""The index of one workspace."""

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar
from weakref import WeakKeyDictionary

from sidecar.index import workers
from sidecar.index.catalog import language_of
from sidecar.index.facts import BrokenLanguage
from sidecar.index.graphs import Graphs
from sidecar.index.meaning import model
from sidecar.index.meaning.vectors import Embeddings
from sidecar.index.search.grep import Grep, Matches
from sidecar.index.store.build import Builder, Progress
from sidecar.index.store.storage import Storage
from sidecar.index.store.units import Units
from sidecar.index.view import View
from sidecar.workspace.snapshot import Snapshot

T = TypeVar("T")

_PROBLEMS_NAMED = 20


class Index:
    """The index of one workspace, for any snapshot. Its methods block and are thread-safe. Making one opens nothing."""

    def __init__(self, root: Path, cache: Path) -> None:
        self._cache = cache
        self._storage = Storage(root, cache)
        self._builder = Builder(self._storage)
        self._units = Units()
        self._meaning = Embeddings(self._storage, cache, self._builder.closed)
        self._grep = Grep(self._storage)
        self._graphs = Graphs(self._grep)
        self._lock = threading.Lock()
        self._views: WeakKeyDictionary[Snapshot, View] = WeakKeyDictionary()
        self._set_aside: dict[str, str] = {}

    def view(self, snapshot: Snapshot, progress: Progress | None = None) -> View:
        """Brings the index up to date. `progress` is called with the files done and to do, if there are any.

        A long build only makes the files findable. Each is then parsed by the first question that needs it.
        """
        if view := self._views.get(snapshot):
            return view
        snapshot.add_archive(self._grep.stored_text)
        view = View(snapshot, self._storage, self._builder, self._units, self._graphs, self._meaning, progress)
        with self._lock:
            self._set_aside = view.set_aside
            return self._views.setdefault(snapshot, view)

    def link(self, snapshot: Snapshot, progress: Progress | None = None, *, in_background: bool = False) -> None:
        """Links the saved files ahead of the questions, which never wait for it.

        In the background it leaves half of the cores free, and leaves a few files to the questions that need them.
        """
        if snapshot.overlay or snapshot.policy.expose_secrets:
            snapshot = Snapshot(snapshot.root, snapshot.tree, replace(snapshot.policy, expose_secrets=()))
        self.view(snapshot).link(progress, in_background)

    def grep(
        self,
        snapshot: Snapshot,
        pattern: str,
        accept: Callable[[str], bool] | None = None,
        limit: int = 100,
        stopped: threading.Event | None = None,
    ) -> Matches:
        """Greps the paths that `accept` chooses, and never waits for a build. Raises `ToolError` for a bad pattern."""
        return self._grep.search(snapshot, pattern, accept, limit, stopped)

    def search_by_meaning(self, wanted: bool) -> None:
        """Installs the model of search by meaning for every workspace, or removes it."""
        (model.install if wanted else model.uninstall)(model.folder_in(self._cache))

    def in_worker(self, function: Callable[..., T], *arguments: object) -> T | None:
        """Runs a module-level function in a parse worker. None means that it crashed or stalled."""
        try:
            return workers.call(function, *arguments)
        except workers.WorkerLost:
            return None

    def syntax_errors(self, path: str, text: str) -> int | None:
        """Counts the syntax errors of a text in the language of `path`. None means that it could not be parsed."""
        language = language_of(path)
        return self.in_worker(_syntax_errors, language.name, text) if language else None

    def problems(self) -> list[str]:
        """What is wrong with the cache, and the files that the latest view set aside."""
        set_aside = self._set_aside.copy()  # Another thread may be adding to it.
        aside = [f"{path} {why}, so it is searched as plain text." for path, why in set_aside.items()]
        if len(aside) > _PROBLEMS_NAMED:
            aside[_PROBLEMS_NAMED:] = [f"So are {len(aside) - _PROBLEMS_NAMED:,} more."]
        return [*self._storage.problems, *filter(None, [self._meaning.problem]), *aside]

    def close(self) -> None:
        """A build that is under way raises `SidecarError`. What it has stored is kept."""
        self._builder.closed.set()
        self._storage.close()


def _syntax_errors(language: str, text: str) -> int | None:
    from sidecar.index.facts.parse import count_errors

    try:
        return count_errors(language, text)
    except BrokenLanguage:
        return None
