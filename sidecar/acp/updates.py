"""A task's progress as the protocol's updates: tool calls with their places, and the draft as it is written."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from acp import schema

from sidecar.markdown import verbatim
from sidecar.report import Task, ToolUse
from sidecar.tools import names

Update = schema.ToolCallStart | schema.ToolCallProgress | schema.AgentThoughtChunk
Kind = Literal["read", "edit", "search", "execute", "think", "other"]

_PLACES_SHOWN = 20
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(names.READING, "search"),
    **dict.fromkeys(names.EXECUTING, "execute"),
    **dict.fromkeys(names.DELEGATING, "think"),
    "file_read": "read",
    "file_outline": "read",
}


class Narrator:
    """Follows one task and its children. Each task is a tool call too, whose title says what it is doing."""

    def __init__(self, task_id: str, root: Path) -> None:
        self._task_id = task_id
        self._root = root
        self._titles: dict[str, str] = {}
        self._task_of_running_call: dict[str, str] = {}
        self._ended_calls: set[str] = set()
        self._draft = ""

    def updates(self, task: Task) -> Iterator[Update]:
        """What to send for a change of any task. There is nothing for a task of another prompt."""
        if task.task_id != self._task_id and task.parent_id not in self._titles:
            return
        yield from self._of_task(task)
        for use in task.progress.tools:
            yield from self._of_tool(use, task.task_id)
        if task.ended:
            for call in [call for call, owner in self._task_of_running_call.items() if owner == task.task_id]:
                del self._task_of_running_call[call]
                yield schema.ToolCallProgress(tool_call_id=call, status="failed")
        elif task.task_id == self._task_id:
            yield from self._of_draft(task.progress.draft)

    def _of_task(self, task: Task) -> Iterator[Update]:
        doing = "" if task.ended else task.progress.message
        title = verbatim(": ".join(filter(None, [task.agent.capitalize(), doing])))
        if task.task_id not in self._titles:
            yield schema.ToolCallStart(tool_call_id=task.task_id, title=title, kind="think", status="in_progress")
        elif title != self._titles[task.task_id] and not task.ended:
            yield schema.ToolCallProgress(tool_call_id=task.task_id, title=title)
        self._titles[task.task_id] = title
        if report := task.report:
            places = (report.findings or report.references)[:_PLACES_SHOWN]
            yield schema.ToolCallProgress(
                tool_call_id=task.task_id,
                title=title,
                status="completed" if task.state == "completed" else "failed",
                locations=[self._location(place.path, place.start_line) for place in places],
            )

    def _of_tool(self, use: ToolUse, task_id: str) -> Iterator[Update]:
        if use.id not in self._task_of_running_call and use.id not in self._ended_calls:
            self._task_of_running_call[use.id] = task_id
            yield schema.ToolCallStart(
                tool_call_id=use.id,
                title=verbatim(use.title),
                kind=_KINDS.get(use.tool, "other"),
                status="in_progress",
                locations=[self._location(use.path, use.line)] if use.path else [],
            )
        if use.state != "running" and use.id in self._task_of_running_call:
            del self._task_of_running_call[use.id]
            self._ended_calls.add(use.id)
            yield schema.ToolCallProgress(tool_call_id=use.id, status=use.state)

    def _of_draft(self, draft: str) -> Iterator[Update]:
        """Sends what is new in the draft as a thought, since it cannot be taken back and is not grounded yet."""
        if not draft or (shown := verbatim(draft)) == self._draft:
            return
        news = shown.removeprefix(self._draft) if shown.startswith(self._draft) else f"\n\n{shown}"
        self._draft = shown
        yield schema.AgentThoughtChunk(content=schema.TextContentBlock(text=news))

    def _location(self, path: str, line: int | None) -> schema.ToolCallLocation:
        return schema.ToolCallLocation(path=str(self._root / path), line=line)
