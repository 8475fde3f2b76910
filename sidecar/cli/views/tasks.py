"""Tasks as a tree, each under the one that started it."""

import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from rich.console import Group, RenderableType
from rich.text import Text

from sidecar.cli.console.streams import one_line
from sidecar.cli.console.terminal import Tail
from sidecar.cli.views import figures
from sidecar.cli.views.listing import Listing
from sidecar.cli.views.report import STATE_MARKS
from sidecar.report import Task
from sidecar.workspace.text import clip

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


def task_table(tasks: Sequence[Task], animated: bool = False) -> Listing:
    rows: list[list[Text | str]] = [
        [
            Text.assemble((branch, "dim"), task.task_id),
            Text(one_line(task.agent)),
            _state(task, animated),
            _started(task),
            figures.duration(_seconds(task)),
            figures.amount(task.usage.tokens),
            figures.money(task.usage.cost_usd).removeprefix("cost "),
            Text.assemble(clip(one_line(task.label), 80 if task.ended else 32), (_doing(task), "dim")),
        ]
        for branch, task in tree(tasks)
    ]
    headings = ["task", "agent", "state", "started", "time", "tokens", "cost", "label"]
    empty = "No tasks in this workspace yet."
    return Listing(headings, rows, empty, numeric=["time", "tokens", "cost"], minor=["started", "tokens"])


def progress_view(tasks: Sequence[Task]) -> Group:
    """A line for a running task, and one for each task under it. The answer follows, as far as it is written."""
    lines: list[RenderableType] = []
    for branch, task in tree(tasks):
        facts = [figures.duration(_seconds(task))]
        if task.usage.tokens:
            facts += [f"{figures.amount(task.usage.tokens)} tokens", figures.money(task.usage.cost_usd)]
        label = f" {clip(one_line(task.label), 32)}" if branch else ""
        name = (one_line(task.agent), "bold")
        line = Text.assemble((branch, "dim"), _mark(task, True), " ", name, label, (f"  {' · '.join(facts)}", "dim"))
        lines.append(Text.assemble(line, _doing(task), no_wrap=True, overflow="ellipsis"))
    drafts = [task.progress.draft for branch, task in tree(tasks) if not branch and task.progress.draft]
    return Group(*lines, *(Tail(Text(draft, "dim"), spare=len(lines) + 2) for draft in drafts[:1]))


def tree(tasks: Sequence[Task]) -> Iterator[tuple[str, Task]]:
    """The tasks in order, each with the branches to draw before it."""
    known = {task.task_id for task in tasks}

    def under(parent: Task, stem: str) -> Iterator[tuple[str, Task]]:
        children = [task for task in tasks if task.parent_id == parent.task_id]
        for child in children:
            last = child is children[-1]
            yield stem + ("└ " if last else "├ "), child
            yield from under(child, stem + ("  " if last else "│ "))

    for task in tasks:
        if task.parent_id not in known:
            yield "", task
            yield from under(task, "")


def with_descendants(tasks: Sequence[Task], ids: Sequence[str]) -> list[Task]:
    """The tasks with those ids, and all that they started."""
    members = set(ids)
    for _, task in tree(tasks):
        if task.parent_id in members:
            members.add(task.task_id)
    return [task for task in tasks if task.task_id in members]


def _state(task: Task, animated: bool) -> Text:
    mark, style = _mark(task, animated)
    return Text.assemble((mark, style), (f" {task.state}", style))


def _mark(task: Task, animated: bool) -> tuple[str, str]:
    mark, style = STATE_MARKS[task.state]
    spins = animated and task.state == "running"
    return _SPINNER[int(time.monotonic() * 10) % len(_SPINNER)] if spins else mark, style


def _doing(task: Task) -> str:
    return f"  {one_line(str(task.progress)) or 'starting'}" if task.state == "running" else ""


def _seconds(task: Task) -> float:
    now = datetime.now(UTC)
    return ((task.times.ended or now) - (task.times.started or task.times.ended or now)).total_seconds()


def _started(task: Task) -> str:
    created = task.times.created.astimezone()
    return f"{created:%H:%M}" if created.date() == datetime.now().date() else f"{created:%b %d}"
