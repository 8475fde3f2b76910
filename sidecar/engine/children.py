"""The tasks that one agent starts: what they may be told, and what the parent takes over from them."""

from collections.abc import Callable, Sequence

from sidecar.agents.spec import AgentSpec
from sidecar.engine.permissions import can_know_code, can_read_code, is_on_the_web
from sidecar.engine.run import Run
from sidecar.errors import StaleEdit, ToolError
from sidecar.ids import full_id
from sidecar.report import Report, Task
from sidecar.request import Request, Thoroughness
from sidecar.tasks.job import Job
from sidecar.tools.tool import ToolContext
from sidecar.workspace.edits import with_edits

MAX_CHILDREN = 50


class ChildTasks:
    """Starts and waits for one agent's children. Once it knows any of the workspace, it may brief none on the web."""

    def __init__(self, run: Run, spec: AgentSpec, job: Job, context: ToolContext, start: Callable[[Run], Job]) -> None:
        self._run = run
        self._job = job
        self._context = context
        self._start = start
        self._settings = settings = run.config.settings
        self._knows_code = run.knows_code or can_read_code(spec, settings)
        self._on_the_web = settings.gives_web(spec.tools)
        self._keeps_web_from_code = not settings.allow_web_with_workspace
        self._children_with_code: set[str] = set()
        self._read_reports: dict[str, Report] = {}

    async def spawn(self, agent: str, task: str, thoroughness: Thoroughness | None, label: str | None) -> Task:
        """Starts a child. Raises `ToolError` if there are too many, or if code could reach the web through it."""
        spec = self._run.workspace.agent(agent, self._run.config)
        if len(self._job.children) >= MAX_CHILDREN:
            raise ToolError(f"One agent may start at most {MAX_CHILDREN} tasks.")
        if self._keeps_web_from_code and self._knows_code and is_on_the_web(spec, self._settings):
            raise ToolError(f"{spec.name} uses the web, so it cannot be briefed once you have seen the workspace.")
        if self._keeps_web_from_code and self._on_the_web and can_know_code(spec, self._settings):
            raise ToolError(f"You use the web, so you cannot be told what {spec.name} finds in the workspace.")
        request = Request(agent=spec.name, task=task, thoroughness=thoroughness, label=label)
        child = self._start(self._run.child(spec, request, self._context.snapshot, self._knows_code))
        if can_know_code(spec, self._settings):
            self._children_with_code.add(child.task.task_id)
        return child.task

    async def wait(self, ids: Sequence[str] | None, timeout: float | None) -> list[Task]:
        children = list(self._job.children) if ids is None else [self._child(task_id) for task_id in ids]
        await self._job.wait_for(children, timeout)
        return [self._take_report(child.task) for child in children]

    async def cancel(self, task_id: str) -> Task:
        self._child(task_id).cancel()
        [task] = await self.wait([task_id], None)
        return task

    def with_childrens_results(self, report: Report) -> Report:
        """The parent's report, with the findings and sources of the children whose reports it read."""
        reports = [report, *self._read_reports.values()]
        sources = {source.url: source for part in reports for source in part.sources or ()}
        findings = {finding.id: finding for part in reports for finding in part.findings}
        summary = report.summary
        if unfinished := [child.task for child in self._job.children if child.task.state != "completed"]:
            # A child that is still running is cancelled as its parent ends.
            listed = ", ".join(f"{task.agent} ({task.state if task.ended else 'cancelled'})" for task in unfinished)
            summary += f"\n\nSub-agents that did not complete: {listed}."
        return report.but(
            summary=summary,
            findings=tuple(findings.values()),
            skipped=tuple(dict.fromkeys(file for part in reports for file in part.skipped)),
            sources=tuple(sources.values()) or report.sources,
        )

    def _child(self, task_id: str) -> Job:
        children = {child.task.task_id: child for child in self._job.children}
        if found := full_id(task_id, children, "task_id"):
            return children[found]
        raise ToolError(f"You have started no task {task_id}.")

    def _take_report(self, task: Task) -> Task:
        """Notes that the parent has read a child's report. Its edits become the parent's, and so reach the user."""
        self._knows_code |= task.task_id in self._children_with_code
        if not (report := task.report):
            return task
        if task.task_id not in self._read_reports and report.edits:
            try:
                self._context.snapshot = with_edits(self._context.snapshot, report.edits)
            except StaleEdit as error:
                report = report.but(edits=(), summary=f"{report.summary}\n\nIts edits were dropped: {error}")
        return task.but(report=self._read_reports.setdefault(task.task_id, report))
