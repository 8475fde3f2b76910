"""Writes an agent's first message: what the index knows, the conversation so far, and the task. This blocks."""

from contextlib import suppress
from typing import NamedTuple

from sidecar.agents import brief_sections
from sidecar.agents.spec import AgentSpec
from sidecar.engine.conversation_text import conversation_text
from sidecar.engine.run import Run
from sidecar.errors import StoreError
from sidecar.lookup.answer import IndexAnswer
from sidecar.lookup.explore import look_up
from sidecar.lookup.focus import Focus
from sidecar.report import Finding
from sidecar.tools import names
from sidecar.tools.tool import ToolContext
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import clip


class Brief(NamedTuple):
    """The first message. `facts` are what its `text` says of the graph, which the Report repeats."""

    text: str
    facts: IndexAnswer


def write_brief(run: Run, spec: AgentSpec, context: ToolContext) -> Brief:
    """An agent is told only of what its tools could show it, so one for the web learns nothing of the code."""
    task, facts, parts = run.request.task, IndexAnswer(), []
    finding = finding_in_view(run, context.snapshot)
    if spec.may_use(names.READING):
        focus = focus_of(run, finding)
        parts.append(brief_sections.repository_map(context))
        facts = look_up(task, focus, context, brief_sections.GRAPH_FACTS)
        parts.append(brief_sections.leads(f"{finding.title} {task}" if finding else task, facts, focus, context))
    elif run.request.paths and spec.may_use(names.DELEGATING):
        parts.append("The user is looking at some code. Agents that read the repository are shown it.\n\n")
    if spec.may_use(names.DELEGATING):
        others = [other for other in run.agents.values() if other.name != spec.name and other.role != "verifier"]
        listing = "\n".join(f"{other.name}: {clip(other.description, 300)}" for other in others)
        parts.append(brief_sections.section("agents", listing))
    parts.append(conversation_text(run.earlier.turns))
    if finding:
        parts.append(brief_sections.section("finding", brief_sections.finding_text(finding)))
    return Brief("".join(parts) + f"Task: {task if task.strip() else brief_sections.EXPLAIN_TASK}", facts)


def finding_in_view(run: Run, snapshot: Snapshot) -> Finding | None:
    """The finding that the run discusses, where it stands now, or as it was made if its code has gone."""
    if not (made := run.finding):
        return None
    with suppress(StoreError):
        standing = run.workspace.board.current(made.path, snapshot.text_or_none(made.path) or "")
        return next((finding for finding in standing if finding.id == made.id), made)
    return made


def focus_of(run: Run, finding: Finding | None) -> Focus:
    """The code that the question is about: the finding if there is one, and otherwise what the user has in view."""
    request = run.request
    answers = [turn.task.report for turn in run.earlier.turns if turn.task.report and turn.is_answered]
    if finding:
        return Focus(finding.path, (finding.start_line, finding.end_line), None, answers)
    return Focus(next(iter(request.paths), None), request.lines, request.columns, answers)
