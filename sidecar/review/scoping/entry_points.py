"""The routes, commands and jobs that a change reaches, adds or removes."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from sidecar.index import Graph, Index, family_of, is_wired, role_of
from sidecar.markdown import code
from sidecar.report import EntryPoint
from sidecar.review.scoping.changes import Change
from sidecar.workspace.diff import hunks
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

_NAMED_IN_SUMMARY = 8


@dataclass(frozen=True)
class Reach:
    """The entry points that a change adds or removes, and the others that can run its lines, nearest first."""

    reached: Sequence[EntryPoint] = ()
    added: Sequence[EntryPoint] = ()
    removed: Sequence[EntryPoint] = ()
    is_cut_short: bool = False

    def sentences(self) -> list[str]:
        """The paragraph for the review's summary, if there is anything to say."""
        groups = {"reached": self.reached, "added": self.added, "removed": self.removed}
        sentences = [f"Entry points {verb}: {_named(entries)}." for verb, entries in groups.items() if entries]
        sentences += ["The search for entry points was cut short, so there may be more."] if self.is_cut_short else []
        return [" ".join(sentences)] if sentences else []

    def rows(self) -> list[str]:
        """One line for each entry point, for the reviewer's brief."""
        groups = (" (removed)", self.removed), (" (new)", self.added), ("", self.reached)
        return [
            f">{entry.title}{remark}: {entry.handler} at {entry.place.path}:{entry.place.start_line}"
            for remark, entries in groups
            for entry in entries
        ]


def reach_of(
    changes: Sequence[Change],
    old: Snapshot | None,
    new: Snapshot,
    selection: range | None,
    index: Index,
    stopped: threading.Event,
) -> Reach:
    """Compares the entry points of both versions, and searches from the changed lines. It blocks."""
    changes = [change for change in changes if _may_run(change.path)]
    if not changes:
        return Reach()
    with index.view(new).graph(stopped) as graph:
        now, is_whole = _by_title(graph), not graph.entry_points().notes
        # A project with no entry points is done at once, with no diff and no search.
        changed_lines = {change.path: selection or _new_lines(change) for change in changes if now}
        searches = [graph.entry_points_reaching(changed_lines)]
    before = now
    if old:
        with index.view(old).graph(stopped) as graph:
            before = _by_title(graph)
            is_whole &= not graph.entry_points().notes
            if now and not selection:
                deleted_lines = {change.old_path: _deleted_lines(change) for change in changes if change.old_path}
                searches.append(graph.entry_points_reaching(deleted_lines))
    if not is_whole:  # An entry point that one version seems to lack may only have been missed.
        before = now
    reached = dict.fromkeys(entry.title for search in searches for entry in search.entry_points)
    return Reach(
        reached=[now[title] for title in reached if title in now and title in before],
        added=[entry for title, entry in now.items() if title not in before],
        removed=[entry for title, entry in before.items() if title not in now],
        is_cut_short=any(search.notes for search in searches) or not is_whole,
    )


def _may_run(path: str) -> bool:
    """Whether a file is the application's code, or a template, a schema or a file of settings."""
    return (bool(family_of(path)) or is_wired([path])) and role_of(path) != "test"


def _by_title(graph: Graph) -> dict[str, EntryPoint]:
    return {entry.title: entry for entry in graph.entry_points().entry_points if entry.kind != "program"}


def _new_lines(change: Change) -> list[int]:
    """The lines that the change wrote, but for blank ones."""
    old, new = split_lines(change.old_text), split_lines(change.new_text or "")
    return [line for hunk in hunks(old, new) for line in hunk.new if new[line - 1].strip()]


def _deleted_lines(change: Change) -> list[int]:
    """The old lines that went with nothing in their place, but for blank ones."""
    old, new = split_lines(change.old_text), split_lines(change.new_text or "")
    return [line for hunk in hunks(old, new) if not hunk.new for line in hunk.old if old[line - 1].strip()]


def _named(entries: Sequence[EntryPoint]) -> str:
    names = ", ".join(code(entry.title) for entry in entries[:_NAMED_IN_SUMMARY])
    rest = len(entries) - _NAMED_IN_SUMMARY
    return f"{names} and {rest:,} more" if rest > 0 else names
