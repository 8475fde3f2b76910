"""What the server does for a root unasked: index it, watch it, read its settings, and check what is saved."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from sidecar.config.load import Config
from sidecar.errors import SidecarError
from sidecar.lsp.protocol.batching import BatchedWork
from sidecar.lsp.protocol.connection import Connection
from sidecar.lsp.publishing.diagnostics import Diagnostics
from sidecar.lsp.publishing.open_pages import OpenPages
from sidecar.lsp.publishing.progress import ProgressBar, ProgressBars
from sidecar.lsp.publishing.runs import TaskRuns, outcome
from sidecar.lsp.state.documents import Document
from sidecar.lsp.state.roots import Root
from sidecar.report import Finding, Report, Task
from sidecar.request import Request
from sidecar.threads import in_thread
from sidecar.workspace.roots import holds_home
from sidecar.workspace.text import counted
from sidecar.workspace.watch import changes

# Fewer files than this are indexed before a progress bar could be read.
SHOWN_FROM_FILES = 20
_STORE_POLL_SECONDS = 0.5
_LINKING_DELAY_SECONDS = 2.0  # A question that has waited for the index gets the cores first.
_BREAKS_NAMED = 3


class BackgroundWork:
    """Each kind of work is batched, so that a burst of changes causes one more round of it and not one for each."""

    def __init__(
        self,
        root: Root,
        connection: Connection,
        diagnostics: Diagnostics,
        bars: ProgressBars,
        runs: TaskRuns,
        pages: OpenPages,
        announces_breaks: bool,
    ) -> None:
        self._announces_breaks = announces_breaks
        self._breaks_told: dict[frozenset[str], set[str]] = {}
        self._root = root
        self._connection = connection
        self._diagnostics = diagnostics
        self._bars = bars
        self._runs = runs
        self._pages = pages
        self._indexing: BatchedWork[None] = BatchedWork(connection, self._index)
        self._linking: BatchedWork[None] = BatchedWork(connection, self._link)
        self._settings: BatchedWork[None] = BatchedWork(connection, self._read_settings)
        self._saves = BatchedWork(connection, self._check)
        self._disk_changes = BatchedWork(connection, self._check_again)
        self._edits = BatchedWork(connection, self._notice_reverts)
        # When findings go with no save, as after `git stash`, the files saved so far count as taken back. Their text
        # may return, and they are then checked again.
        self._saved: set[str] = set()
        self._taken_back: set[str] = set()
        self._checking = asyncio.Lock()
        self._reviews: dict[str, str] = {}
        self._editor_problems: set[str] = set()
        self._unsubscribe = root.engine.tasks.subscribe(self._updated)
        self._jobs = [connection.start(self._keep_current()), connection.start(self._follow_store())]

    def reload(self) -> None:
        """Brings the diagnostics of the settings up to date. The engine itself reads the settings for each task."""
        self._settings.add()

    def saved(self, file: Path) -> None:
        # Saving a stray file, in /etc say, is no reason to index its folder.
        is_project = (self._root.path / ".git").exists() and not holds_home(self._root.path)
        if self._root.wanted.is_set() or is_project:
            self._root.wanted.set()
            self._saves.add([self._root.relative(file)])

    def edited(self, document: Document) -> None:
        if self._root.wanted.is_set():
            self._edits.add([document])

    def closed(self, document: Document) -> None:
        """Checks a file again if closing it has dropped edits that were not saved."""
        if self._root.wanted.is_set() and not document.is_as_saved():
            self._disk_changes.add([self._root.relative(document.file)])

    async def close(self) -> None:
        for job in self._jobs:
            job.cancel()
        for work in (self._indexing, self._linking, self._settings, self._saves, self._disk_changes, self._edits):
            work.stop()
        await self._root.engine.close()
        self._unsubscribe()

    async def _keep_current(self) -> None:
        """Indexes the root once it is wanted, and again after each change on disk."""
        await self._root.wanted.wait()
        self._diagnostics.refresh([self._root])
        self.reload()
        if holds_home(self._root.path):
            return
        config = await self._config()
        self._indexing.add()
        self._disk_changes.add()
        async for paths in changes(self._root.path, config.policy.max_files):
            self._diagnostics.refresh(self._root.path / path for path in paths)
            self._pages.changed(self._root.path / path for path in paths)
            self._indexing.add()
            self._disk_changes.add(paths)
            self.reload()

    async def _follow_store(self) -> None:
        """Publishes the findings again when a terminal or another window reviews, dismisses, restores or clears."""
        store, board = self._root.engine.store, self._root.engine.board
        seen_version, seen_stamp = None, None
        while True:
            await asyncio.sleep(_STORE_POLL_SECONDS)
            version = await store.in_turn(store.outside_version)
            if version in (None, seen_version):
                continue
            stamp = await store.in_turn(board.stamp)
            if stamp != seen_stamp:
                self._diagnostics.refresh([self._root])
            seen_version, seen_stamp = version, stamp

    async def _index(self, _: set[None]) -> None:
        loop, is_over = asyncio.get_running_loop(), False
        bar: ProgressBar | None = None

        def show(done: int, total: int) -> None:
            nonlocal bar
            if is_over or total < SHOWN_FROM_FILES:
                return
            percent = 100 * done // total
            if not bar or percent != bar.percentage:
                bar = bar or stack.enter_context(self._bars.show(f"Indexing {self._root.path.name}"))
                bar.report(f"{done:,} of {total:,} files", percent)

        def from_thread(done: int, total: int) -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(show, done, total)

        with ExitStack() as stack:
            try:
                await self._root.engine.refresh(from_thread)
            finally:
                is_over = True
        self._linking.add()

    async def _link(self, _: set[None]) -> None:
        await asyncio.sleep(_LINKING_DELAY_SECONDS)
        # Indexing has reported whatever is wrong, and a question links the files that it needs.
        with suppress(SidecarError):
            await self._root.engine.link()

    async def _read_settings(self, _: set[None]) -> None:
        problems = (await self._config()).problems
        self._diagnostics.set_problems(self._root, problems)
        # A problem in the editor's own settings has no file to stand in, so it is shown as a message.
        fileless = {str(problem) for problem in problems if not problem.file}
        for words in sorted(fileless - self._editor_problems):
            self._connection.warn(words)
        self._editor_problems = fileless
        for words in self._root.engine.store.problems:
            self._connection.show_once(words)

    async def _check(self, paths: set[str]) -> None:
        """Runs the checks on files that were saved, and a review by a model if the settings ask for one."""
        if (mode := await self._on_save()) != "off":
            self._saved |= paths
            self._taken_back -= paths
            await self._run_checks(paths)
        self._disk_changes.add()
        for path in sorted(paths) if mode == "model" else ():
            if earlier := self._reviews.pop(path, None):
                await self._root.engine.tasks.cancel(earlier)
            request = Request(agent="review", scope="files", paths=(path,), label=f"{path} on save", unattended=True)
            self._reviews[path] = (await self._runs.start(self._root, request, self._reviewed)).task_id

    async def _notice_reverts(self, documents: set[Document]) -> None:
        """Finds the buffers that took the disk's text, as after a checkout or Revert File, which sends no save."""
        latest = {document.file: document for document in sorted(documents, key=lambda edited: edited.version or 0)}
        if reverted := await in_thread(lambda: [file for file, document in latest.items() if document.is_as_saved()]):
            self._disk_changes.add(map(self._root.relative, reverted))

    async def _check_again(self, paths: set[str]) -> None:
        """Takes away the findings whose cause has gone, and shows those of a pull request that is now checked out."""
        (await self._config()).check()
        returned = {path for path in paths & self._taken_back if (self._root.path / path).is_file()}
        if returned and await self._on_save() != "off":
            await self._run_checks(returned)
        async with self._checking:
            if await self._root.engine.recheck():
                # The round that sees a change may come before the one that is told which file it was.
                self._taken_back |= self._saved
        self._diagnostics.refresh([self._root])

    async def _run_checks(self, paths: set[str]) -> None:
        # An older result must not replace a newer one.
        async with self._checking:
            report = await self._root.engine.check_saved(sorted(paths))
        self._announce_breaks(report, paths)
        self._diagnostics.refresh([self._root])
        if report.status == "failed":
            self._connection.show_once(f"The checks on save failed: {report.summary}")

    def _announce_breaks(self, report: Report, saved: set[str]) -> None:
        """Warns of new errors in other files, for an editor that shows nothing about a file that is not open."""
        broken = [found for found in report.findings if found.severity == "error" and found.path not in saved]
        key, ids = frozenset(saved), {finding.id for finding in broken}
        if self._announces_breaks and ids - self._breaks_told.get(key, set()):
            places = _first_in_each_file(broken)
            named = ", ".join(places[:_BREAKS_NAMED]) + (", …" if len(places) > _BREAKS_NAMED else "")
            self._connection.warn(f"This save breaks {counted(len(places), 'other file')}: {named}")
        self._breaks_told[key] = ids

    async def _on_save(self) -> str:
        config = await self._config()
        return "off" if config.errors else config.settings.review.on_save

    async def _reviewed(self, _: Root, task: Task) -> None:
        self._reviews = {path: id for path, id in self._reviews.items() if id != task.task_id}
        if task.state in ("partial", "failed"):
            self._connection.show_once(outcome(task))

    async def _config(self) -> Config:
        await self._root.configured.wait()
        return await in_thread(self._root.engine.config)

    def _updated(self, task: Task) -> None:
        self._runs.updated(self._root, task)
        # The user's own files are not watched, and the task has just read them.
        if task.ended and not task.parent_id:
            self.reload()


def _first_in_each_file(findings: Sequence[Finding]) -> list[str]:
    """The place of each file's first finding, as `path:line`."""
    lines: dict[str, int] = {}
    for finding in findings:
        lines.setdefault(finding.path, finding.start_line)
    return [f"{path}:{line}" for path, line in lines.items()]
