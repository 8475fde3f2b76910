"""The facade: one Engine for each workspace folder."""

import asyncio
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from sidecar.agents.spec import AgentSpec
from sidecar.config.load import Config, load_config
from sidecar.engine.admission import admit
from sidecar.engine.graph import ask
from sidecar.engine.guest_reviews import GuestReviews
from sidecar.engine.notes import AgentNotes
from sidecar.engine.permissions import prepare
from sidecar.engine.recheck import recheck
from sidecar.engine.review_task import review_job, run_review
from sidecar.engine.run import Run
from sidecar.engine.start import start_task
from sidecar.engine.tool_servers import describe_servers
from sidecar.engine.workspace_state import WorkspaceState
from sidecar.errors import UsageError
from sidecar.index import Stats
from sidecar.lookup import hits
from sidecar.report import GraphAnswer, Question, Reference, Report, Task
from sidecar.request import MAX_TASK_CHARS, Request
from sidecar.review.dry_run import preview
from sidecar.review.job import Preview
from sidecar.threads import in_thread
from sidecar.tools import names
from sidecar.tools.catalog import call_tool
from sidecar.tools.tool import Notes, ToolContext
from sidecar.workspace.buffers import take_snapshot
from sidecar.workspace.snapshot import Snapshot


class Engine:
    """Runs agents and answers questions for one workspace. Use it from one event loop, in `async with`.

    `agents` join, or replace, those that settings define. `buffers` maps relative paths to an editor's texts, and
    `editor_settings` is that editor's `sidecar` section. Both are frozen for a task when it is spawned. A method that
    is not async blocks.
    """

    def __init__(self, root: Path | str = ".", agents: Sequence[AgentSpec] = ()) -> None:
        self.root = Path(os.path.realpath(root))
        if not self.root.is_dir():
            raise UsageError(f"{root} is not a folder.", "root")
        self.buffers: dict[str, str] = {}
        self.editor_settings: Mapping[str, Any] | None = None
        self._workspace = workspace = WorkspaceState(self.root, agents)
        self.tasks = workspace.tasks
        self.board = workspace.board
        self.index = workspace.index
        self.store = workspace.store
        self.models = workspace.models
        self.conversations = workspace.conversations
        self.cited_files = workspace.cited_files
        self.guests = GuestReviews(self._admit)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Cancels the tasks that are still running."""
        await self._workspace.close()

    async def spawn(self, request: Request, task_id: str | None = None, buffers: Mapping[str, str] = {}) -> Task:
        """Starts a task. A request that is wrong in itself raises at once; what fails later is a failed Report.

        `buffers` join the engine's own for this task.
        """
        run = await admit(request, self._workspace, {**self.buffers, **buffers}, self.editor_settings)
        return start_task(run, task_id).task

    async def run(self, request: Request, on_update: Callable[[Task], None] | None = None) -> Report:
        """Spawns a task and waits for it. Cancelling the call cancels the task."""
        job = start_task(await self._admit(request))

        def on_change(task: Task) -> None:
            if on_update and task.task_id == job.task.task_id:
                on_update(task)

        unsubscribe = self.tasks.subscribe(on_change)
        try:
            on_change(job.task)
            await job.done.wait()
        except asyncio.CancelledError:
            job.cancel()
            await job.done.wait()
            raise
        finally:
            unsubscribe()
        assert job.task.report
        return job.task.report

    async def preview(self, request: Request) -> Preview:
        """Says what a review would send, and roughly what it would cost. It spends nothing."""
        run = await self._admit(request)
        if request.pull_request:
            from sidecar.forge.pulls import as_commits

            run = await self._admit(await as_commits(self.root, request))
        return await in_thread(lambda: preview(review_job(run, None)))

    async def check_saved(self, paths: Sequence[str]) -> Report:
        """Runs the structural checks on files just saved. They are too frequent to be listed as tasks."""
        run = await self._admit(Request(agent="review", scope="files", paths=tuple(paths), no_model=True))
        return (await run_review(replace(run, on_save=True), None)).but(agent="review", root=str(self.root))

    async def recheck(self) -> bool:
        """Takes away the stored findings whose cause has gone. It says whether any was a check's."""
        return await recheck(self.board, self._admit)

    async def search(self, query: str, limit: int = 10) -> list[Reference]:
        """Searches the index, with no model. The best hit comes first."""
        if not query.strip() or len(query) > MAX_TASK_CHARS:
            raise UsageError(f"A query has between 1 and {MAX_TASK_CHARS:,} characters.", "query")
        return await in_thread(hits.search, query, limit, ToolContext(await self.snapshot(), self.index))

    async def graph(self, question: Question, symbol: str | None = None, limit: int | None = None) -> GraphAnswer:
        """Asks the code graph about a symbol, which is `name`, `Type.member`, `path:line` or `path:line:column`.

        With no symbol, the question `impact` is about the uncommitted change.
        """
        answer = await self._ask_graph(question, symbol, limit)
        cited = {line.path for line in (*answer.symbols, *answer.references)}
        is_current = await in_thread(self._workspace.listing.confirms, cited)
        return answer if is_current else await self._ask_graph(question, symbol, limit)

    async def call_tool(self, name: str, arguments: Mapping[str, Any]) -> str:
        """Calls one of the reading tools, and returns the text that an agent would get."""
        if name not in names.READING:
            raise UsageError(f"Only these tools can be called directly: {', '.join(names.READING)}.", "name")
        context = ToolContext(await self.snapshot(), self.index)
        try:
            return await call_tool(name, arguments, context)
        finally:
            context.stopped.set()

    async def refresh(self, progress: Callable[[int, int], None] | None = None, *, whole: bool = False) -> Stats:
        """Builds or refreshes the index. `progress` is called from a thread, with the files done and to do.

        A long build leaves each file's parse to the first question that needs it, unless the `whole` index is wanted.
        """
        view = await in_thread(self.index.view, await self.snapshot(), progress)
        if whole:
            await in_thread(view.parse_all, progress)
        return await in_thread(lambda: view.stats)

    async def link(self) -> None:
        """Links the code graph ahead of any question, on half of the cores."""
        await in_thread(self.index.link, await self.snapshot(), in_background=True)

    async def snapshot(self) -> Snapshot:
        """The workspace as it is now, with the editor's buffers over the disk."""
        buffers = dict(self.buffers)
        config = await in_thread(self.config)
        config.check()
        return await in_thread(take_snapshot, self.root, config.policy, buffers, self._workspace.listing)

    def config(self) -> Config:
        """The settings and agents as their files now stand."""
        return load_config(self.root, self.editor_settings, situation=self.models.situation())

    async def agents(self) -> dict[str, Any]:
        """Describes each agent as a request would run it, as JSON."""
        specs = await in_thread(lambda: self._prepared_agents(self.config()))
        return {"agents": [_describe(spec) for spec in specs]}

    async def servers(self) -> list[dict[str, Any]]:
        """The user's MCP servers, each with its tools or its error. This starts them."""
        config = await in_thread(self.config)
        agents = await in_thread(self._prepared_agents, config)
        return await describe_servers(self._workspace.servers, config.settings, agents)

    async def usage(self) -> dict[str, Any]:
        """What the user has spent, in all workspaces, by day and agent."""
        await self.store.in_turn(lambda: None)  # This waits for the spending that is still being written.
        return await in_thread(self._workspace.ledger.totals)

    async def credentials(self) -> str | None:
        """Where the default provider's credentials come from, in words, or None if there are none."""
        providers = (await in_thread(self.config)).providers
        model = await self.models.client(providers.endpoints[providers.default])
        return model.credentials if model else None

    async def model_of(self, agent: str) -> str | None:
        """The model that an agent would run on, or None for a user who has no provider at all."""
        config = await in_thread(self.config)
        spec = self._workspace.agent(agent, config)
        model = prepare(spec, Request(agent=spec.name), config).model
        return model if await self.models.available(config.providers, model) else None

    def notes(self, agent: str) -> Notes:
        return AgentNotes(self._workspace.notes, agent)

    def all_notes(self) -> dict[str, dict[str, str]]:
        """The text of every note in this workspace, by agent and then by name."""
        agents = sorted({note.agent for note in self._workspace.notes.items().values()})
        return {agent: self.notes(agent).read() for agent in agents}

    def clear_notes(self, agent: str | None = None) -> None:
        for key, note in self._workspace.notes.items().items():
            if agent in (None, note.agent):
                self._workspace.notes.delete(key)

    def _prepared_agents(self, config: Config) -> list[AgentSpec]:
        config.check()
        specs = {**config.agents, **self._workspace.agents}.values()
        return [prepare(spec, Request(agent=spec.name), config) for spec in specs]

    async def _ask_graph(self, question: Question, symbol: str | None, limit: int | None) -> GraphAnswer:
        context = ToolContext(await self.snapshot(), self.index)
        try:
            return await in_thread(ask, context, question, symbol, limit)
        finally:
            context.stopped.set()

    async def _admit(self, request: Request) -> Run:
        return await admit(request, self._workspace, dict(self.buffers), self.editor_settings)


def _describe(spec: AgentSpec) -> dict[str, Any]:
    return {
        "name": spec.name,
        "description": spec.description,
        "model": spec.model,
        "tools": list(spec.tools),
        "deniedTools": list(spec.denied_tools),
        "source": spec.source,
        "output": spec.output,
        "effort": spec.effort,
        "maxIterations": dict(spec.max_iterations),
        "defaultThoroughness": spec.default_thoroughness,
        "notes": list(spec.notes),
    }
