"""Tools with which one agent starts others. It sees their reports, and nothing else of them."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from sidecar.errors import ToolError
from sidecar.report import Report, Task
from sidecar.request import MAX_TASK_CHARS, Thoroughness
from sidecar.tools.tool import AnyTool, Children, Tool, ToolContext


class DelegateArguments(BaseModel):
    task: str = Field(
        min_length=1, max_length=MAX_TASK_CHARS, description="The whole brief: the agent sees nothing else"
    )
    type: str = Field(default="explore", description="The agent's name")
    thoroughness: Thoroughness | None = None


class SpawnArguments(DelegateArguments):
    label: str | None = Field(default=None, max_length=200)


class WaitArguments(BaseModel):
    task_ids: list[str] | None = Field(default=None, description="All, if left out")
    timeout: float | None = Field(default=None, ge=0, description="Seconds")


class CheckArguments(BaseModel):
    action: Literal["list", "check", "cancel"] = "list"
    task_id: str | None = None


async def subagent_delegate(call: DelegateArguments, context: ToolContext) -> str:
    task = await _children(context).spawn(call.type, call.task, call.thoroughness, None)
    return _show(await _children(context).wait([task.task_id], None))


async def spawn(call: SpawnArguments, context: ToolContext) -> str:
    task = await _children(context).spawn(call.type, call.task, call.thoroughness, call.label)
    return f"Started task {task.task_id}."


async def wait_for_subagents(call: WaitArguments, context: ToolContext) -> str:
    return _show(await _children(context).wait(call.task_ids or None, call.timeout))


async def check_subagents(call: CheckArguments, context: ToolContext) -> str:
    if call.action == "list":
        return "\n".join(map(_heading, await _children(context).wait(None, 0))) or "You have started no task."
    if not call.task_id:
        raise ToolError(f"{call.action} needs a task_id.")
    if call.action == "cancel":
        return _heading(await _children(context).cancel(call.task_id))
    return _show(await _children(context).wait([call.task_id], 0))


def report_text(report: Report) -> str:
    """A report as another agent reads it. The code under each reference lets that agent quote it."""
    rows = [report.summary]
    rows += [f"Step {number}: {step.title}. {step.detail}" for number, step in enumerate(report.steps or (), 1)]
    for place in (*report.references, *(place for step in report.steps or () for place in step.references)):
        code = "".join(f"\n\t{line}" for line in place.excerpt.split("\n")[:2])
        rows.append(f"{place.path}:{place.start_line}-{place.end_line} {place.note}{code}")
    for finding in report.findings:
        rows.append(f"{finding.severity} at {finding.path}:{finding.start_line}: {finding.title}. {finding.message}")
    rows += [f"Not reviewed: {file.path} ({file.reason})" for file in report.skipped[:20]]
    rows += [f"Source: {source.title} {source.url}" for source in report.sources or ()]
    rows += [f"Proposes to change {edit.path}" for edit in report.edits or ()]
    return "\n".join(rows)


def _show(tasks: Sequence[Task]) -> str:
    shown = [_heading(task) + (f"\n{report_text(task.report)}" if task.report else "") for task in tasks]
    return "\n\n".join(shown) or "You have started no task."


def _heading(task: Task) -> str:
    detail = task.report.stop_reason if task.report else f"{task.progress}; {task.usage.tool_calls} tool calls"
    cost = "" if task.usage.cost_usd is None else f"; ${task.usage.cost_usd:.4f}"
    return f"Task {task.task_id} ({task.agent}: {task.label}) is {task.state} ({detail}{cost})."


def _children(context: ToolContext) -> Children:
    if not context.children:
        raise ToolError("This agent cannot start others here.")
    return context.children


TOOLS: list[AnyTool] = [
    Tool(
        "subagent_delegate",
        "Give a task to an agent, and wait for its report. Several calls in one turn run side by side.",
        DelegateArguments,
        subagent_delegate,
        lambda call: f"asking {call.type}",
    ),
    Tool(
        "spawn",
        "Start an agent in the background, and get a task id.",
        SpawnArguments,
        spawn,
        lambda call: f"starting {call.type}",
    ),
    Tool(
        "wait_for_subagents",
        "Wait for tasks that you started, and get their reports. Waiting is free.",
        WaitArguments,
        wait_for_subagents,
        lambda _: "waiting for sub-agents",
    ),
    Tool(
        "check_subagents",
        "List the tasks that you started, or check or cancel one.",
        CheckArguments,
        check_subagents,
        lambda _: "checking sub-agents",
    ),
]
