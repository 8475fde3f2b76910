"""The routes, commands and jobs that a change reaches, adds or removes."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from sidecar.index import Graph, Index, family_of, role_of
from sidecar.lookup import code
from sidecar.report import EntryPoint
from sidecar.review.scoping.changes import Change
from sidecar.workspace.diff import hunks
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

_NAMED_IN_SUMMARY = 8


@dataclass(frozen=True)
class Reach:
    """`reached` are the other entry points that can run the changed lines, nearest first. It may be `cut` short."""

    reached: Sequence[EntryPoint] = ()
    added: Sequence[EntryPoint] = ()
    removed: Sequence[EntryPoint] = ()
    cut: bool = False

    def sentences(self) -> list[str]:
        """For the summary."""
        groups = {"reached": self.reached, "added": self.added, "removed": self.removed}
        sentences = [f"Entry points {verb}: {_named(entries)}." for verb, entries in groups.items() if entries]
        sentences += ["The search for entry points was cut short, so there may be more."] if self.cut else []
        return [" ".join(sentences)] if sentences else []

    def rows(self) -> list[str]:
        """For the reviewer."""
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
    """Blocks. A project with no framework is done at once, with no diff and no walk."""
    changes = [change for change in changes if family_of(change.path) and role_of(change.path) != "test"]
    if not changes:
        return Reach()
    with index.view(new).graph(stopped) as graph:
        now, is_whole = _by_title(graph), not graph.entry_points().notes
        found = graph.entry_points_reaching({change.path: selection or _touched(change) for change in changes if now})
    before = now
    if old:
        with index.view(old).graph(stopped) as graph:
            before = _by_title(graph)
            is_whole &= not graph.entry_points().notes
    if not is_whole:  # An entry point that one version seems to lack may only have been missed.
        before = now
    return Reach(
        reached=[entry for entry in found.entry_points if entry.title in before],
        added=[entry for title, entry in now.items() if title not in before],
        removed=[entry for title, entry in before.items() if title not in now],
        cut=bool(found.notes) or not is_whole,
    )


def _by_title(graph: Graph) -> dict[str, EntryPoint]:
    return {entry.title: entry for entry in graph.entry_points().entry_points if entry.kind != "program"}


def _touched(change: Change) -> list[int]:
    """The new lines that hold anything. Where a body only lost lines, the line above them stands for them."""
    old, new, touched = split_lines(change.old_text), split_lines(change.new_text or ""), list[int]()
    for hunk in hunks(old, new):
        touched += [line for line in hunk.new if new[line - 1].strip()]
        if not hunk.new and hunk.new.start > 1 and old[hunk.old.start - 1][:1].isspace():
            touched.append(hunk.new.start - 1)
    return touched


def _named(entries: Sequence[EntryPoint]) -> str:
    names = ", ".join(code(entry.title) for entry in entries[:_NAMED_IN_SUMMARY])
    rest = len(entries) - _NAMED_IN_SUMMARY
    return f"{names} and {rest:,} more" if rest > 0 else names
