"""The tools that Sidecar offers over MCP. Their docstrings and descriptions are what the calling model reads."""

import asyncio
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, TextContent
from pydantic import Field

from sidecar.engine.engine import Engine
from sidecar.engine.guest_reviews import MAX_CLAIMS
from sidecar.errors import UsageError
from sidecar.markdown_documents import report_markdown
from sidecar.mcp_server.progress import wait_with_progress
from sidecar.report import Question, Task
from sidecar.request import MAX_TASK_CHARS, Request, Scope, Thoroughness
from sidecar.review.guest_answers import GuestClaim
from sidecar.threads import in_thread

TaskText = Annotated[
    str,
    Field(
        min_length=1,
        max_length=MAX_TASK_CHARS,
        description="All that the agent needs to know. It sees nothing of your conversation.",
    ),
]
Depth = Annotated[Thoroughness | None, Field(description="How far to go. More is slower and costs more.")]
FollowUp = Annotated[str | None, Field(description="The id of an earlier task, to continue from its report.")]
Background = Annotated[bool, Field(description="Return the task's id at once. Get its report with wait_for_tasks.")]
Symbol = Annotated[str, Field(min_length=1, max_length=1000, description="A plain name, or Class.method.")]
ReviewScope = Annotated[
    Scope | None, Field(description="Default: files if paths are given, else changes (uncommitted).")
]
Paths = Annotated[tuple[str, ...], Field(max_length=10_000, description="Files or folders.")]
Revision = Annotated[str | None, Field(description="The base of a branch, or the commit.")]
Focus = Annotated[str, Field(max_length=MAX_TASK_CHARS, description="A focus, such as security.")]
Uncommitted = Annotated[bool, Field(description="With a branch, also what is not committed yet.")]
Running = Annotated[bool, Field(description="Also run the project's own tools and tests, in a sandbox.")]


class McpTools:
    """Each public method is a tool."""

    def __init__(self, engine: Engine, text_only: bool) -> None:
        self._engine = engine
        self._text_only = text_only

    async def explore(
        self,
        context: Context,
        task: TaskText,
        thoroughness: Depth = None,
        follow_up: FollowUp = None,
        background: Background = False,
    ) -> CallToolResult:
        """Answer a question about the code, such as where something is done or how it works, with references."""
        return await self.run_agent(context, "explore", task, thoroughness, follow_up, background)

    async def review(
        self,
        context: Context,
        scope: ReviewScope = None,
        paths: Paths = (),
        ref: Revision = None,
        task: Focus = "",
        thoroughness: Depth = None,
        no_model: Annotated[bool, Field(description="Run only the structural checks, which are free.")] = False,
        background: Background = False,
        uncommitted: Uncommitted = False,
        run: Running = False,
    ) -> CallToolResult:
        """Review code for bugs. Each finding quotes real code, and may offer a fix, which is not applied."""
        request = Request(
            agent="review", scope=scope, paths=paths, ref=ref, task=task, thoroughness=thoroughness, no_model=no_model
        )
        await self._check_may_run(run)
        return await self._run(context, request.but(uncommitted=uncommitted, run=run), background)

    async def start_review(
        self,
        scope: ReviewScope = None,
        paths: Paths = (),
        ref: Revision = None,
        task: Focus = "",
        uncommitted: Uncommitted = False,
        run: Running = False,
    ) -> CallToolResult:
        """Be the reviewer yourself. Returns an id, instructions and briefs. Answer them with submit_findings."""
        await self._check_may_run(run)
        request = Request(
            agent="review", scope=scope, paths=paths, ref=ref, task=task, uncommitted=uncommitted, run=run
        )
        handout = await self._engine.guests.start(request)
        briefs = [f"=== Brief {brief.number} of {len(handout.briefs)} ===\n\n{brief.text}" for brief in handout.briefs]
        nothing = "There is nothing for you to review. Submit no findings, to get the report of the structural checks."
        text = "\n\n".join([f"Review id: {handout.id}", handout.instructions, *(briefs or [nothing])])
        return self._result(text, handout.to_json())

    async def submit_findings(
        self,
        context: Context,
        id: Annotated[str, Field(max_length=100, description="From start_review.")],
        findings: Annotated[list[GuestClaim], Field(max_length=MAX_CLAIMS, description="None is a good answer.")],
        answered: Annotated[list[int] | None, Field(description="The numbers of the briefs that you reviewed.")] = None,
        summary: Annotated[str, Field(max_length=10_000, description="What you checked, and what you could not.")] = "",
    ) -> CallToolResult:
        """Hand in what you found after start_review. Each quote is checked, and the findings go to the editor."""
        return await self._wait_for_report(context, await self._engine.guests.submit(id, findings, answered, summary))

    async def plan(
        self,
        context: Context,
        task: TaskText,
        thoroughness: Depth = None,
        follow_up: FollowUp = None,
        background: Background = False,
    ) -> CallToolResult:
        """Break a change into ordered steps, each with the code that it touches."""
        return await self.run_agent(context, "plan", task, thoroughness, follow_up, background)

    async def research(
        self,
        context: Context,
        task: TaskText,
        thoroughness: Depth = None,
        follow_up: FollowUp = None,
        background: Background = False,
    ) -> CallToolResult:
        """Answer a question from the web, with sources. Put no private code in the task."""
        return await self.run_agent(context, "research", task, thoroughness, follow_up, background)

    async def run_agent(
        self,
        context: Context,
        agent: Annotated[str, Field(max_length=1000, description="A name from list_agents.")],
        task: TaskText,
        thoroughness: Depth = None,
        follow_up: FollowUp = None,
        background: Background = False,
        read_only: Annotated[bool, Field(description="Give no agent a tool that edits or executes.")] = False,
    ) -> CallToolResult:
        """Run any agent, such as general, ask or one of the user's own. Edits come back as a diff, unapplied."""
        request = Request(agent=agent, task=task, thoroughness=thoroughness, follow_up=follow_up, read_only=read_only)
        return await self._run(context, request, background)

    async def code_search(self, query: Annotated[str, Field(min_length=1, max_length=MAX_TASK_CHARS)]) -> str:
        """Ranked search for definitions and text, by plain words or by names."""
        return await self._engine.call_tool("code_search", {"query": query})

    async def find_symbol(self, name: Symbol) -> str:
        """Find where a function, class or other name is defined."""
        return await self._engine.call_tool("find_symbol", {"name": name})

    async def find_references(
        self,
        name: Annotated[Symbol, Field(description="A plain name, Class.method, or path:line.")],
        question: Question = "references",
        offset: Annotated[int, Field(ge=0, description="How many to skip, after a list that was cut.")] = 0,
    ) -> str:
        """List a symbol's references, callers, callees, implementations, or impact: what it reaches, with the tests."""
        return await self._engine.call_tool("find_references", {"name": name, "question": question, "offset": offset})

    async def file_outline(
        self, path: Annotated[str, Field(max_length=4096, description="A file or a folder.")]
    ) -> str:
        """List the definitions in a file or a folder, with their lines."""
        return await self._engine.call_tool("file_outline", {"path": path})

    async def list_agents(self) -> CallToolResult:
        """List the agents that run_agent can run."""
        listing = await self._engine.agents()
        rows = (f"- {agent['name']}: {agent['description']}" for agent in listing["agents"])
        return self._result("\n".join(rows), listing)

    async def wait_for_tasks(
        self,
        context: Context,
        task_ids: Annotated[list[str], Field(min_length=1, max_length=500)],
        timeout: Annotated[float, Field(ge=0, le=3600, description="Seconds. 0 only checks.")] = 50,
    ) -> CallToolResult:
        """Wait for tasks and return their reports. A task that has not ended by the time-out goes on running."""
        ids = [(await self._engine.tasks.check(typed)).task_id for typed in task_ids]
        tasks = await wait_with_progress(self._engine.tasks, context, ids, timeout)
        pages = (f"# Task {task.task_id} ({task.agent})\n\n{_page(task)}" for task in tasks)
        return self._result("\n\n".join(pages), {"tasks": [task.to_json() for task in tasks]})

    async def cancel_task(self, task_id: str) -> CallToolResult:
        """Cancel a task, and all that it started."""
        task = await self._engine.tasks.cancel(task_id)
        return self._result(f"Task {task.task_id} is {task.state}.", task.to_json())

    def _result(self, text: str, data: dict[str, Any], failed: bool = False) -> CallToolResult:
        """A result as text and as data. Some clients show their model only the data, so that holds the text too."""
        structured = None if self._text_only else {"markdown": text, **data}
        return CallToolResult(
            content=[TextContent(type="text", text=text)],
            structured_content=structured,
            _meta={"sidecar/json": data} if self._text_only else None,
            is_error=failed,
        )

    async def _run(self, context: Context, request: Request, background: bool) -> CallToolResult:
        task = await self._engine.spawn(request)
        if background:
            return self._result(f"Started task {task.task_id}.", {"taskId": task.task_id})
        return await self._wait_for_report(context, task)

    async def _check_may_run(self, run: bool) -> None:
        if run and not (await in_thread(self._engine.config)).settings.allow_execution:
            raise UsageError("Running the project through MCP needs allowExecution in the user's own settings.", "run")

    async def _wait_for_report(self, context: Context, task: Task) -> CallToolResult:
        try:
            [task] = await wait_with_progress(self._engine.tasks, context, [task.task_id], None)
        except asyncio.CancelledError:
            await asyncio.shield(self._engine.tasks.cancel(task.task_id))
            raise
        assert task.report
        return self._result(_page(task), task.report.to_json(), failed=task.state in ("failed", "cancelled"))


def _page(task: Task) -> str:
    """The task's report as Markdown or, while it has none, what the task is doing."""
    if not task.report:
        return f"Still {task.state}. {task.progress}".strip()
    return report_markdown(task.report, lambda path, line: None)
