"""The `subagent/` requests: each checks its params, calls an engine and converts the result."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from lsprotocol import types

from sidecar import slash
from sidecar.errors import UsageError
from sidecar.findings.dismissals import Dismissal
from sidecar.ids import full_id
from sidecar.lsp.handlers.run_request import request_for
from sidecar.lsp.handlers.targets import agents_for, dismissals_for, find_finding, find_task, root_for, roots_for
from sidecar.lsp.protocol.capabilities import EditorInfo
from sidecar.lsp.protocol.connection import Connection
from sidecar.lsp.protocol.params import (
    AgentParams,
    ClearParams,
    ConversationParams,
    FindingParams,
    GraphParams,
    LocateParams,
    RenderParams,
    RootParams,
    RunParams,
    SearchParams,
    TaskParams,
    WaitParams,
    parse,
)
from sidecar.lsp.publishing.diagnostics import Diagnostics
from sidecar.lsp.publishing.edits import proposal_edit
from sidecar.lsp.publishing.locations import Json, in_moved_file, located
from sidecar.lsp.publishing.open_pages import OpenPages, Page
from sidecar.lsp.publishing.runs import TaskRuns, outcome
from sidecar.lsp.state.documents import Documents
from sidecar.lsp.state.roots import Root, Roots
from sidecar.report import Finding, GraphAnswer, Reference, Task
from sidecar.threads import in_thread
from sidecar.version import VERSION

_LEVELS = {"failed": types.MessageType.Error, "partial": types.MessageType.Warning}


@dataclass(frozen=True)
class RequestHandlers:
    """A method for each request. The commands of editors with no plugin use them too."""

    connection: Connection
    client: EditorInfo
    documents: Documents
    roots: Roots
    diagnostics: Diagnostics
    runs: TaskRuns
    pages: OpenPages
    announces_tasks: bool

    def handlers(self) -> dict[str, Callable[[object], Awaitable[object]]]:
        return {agent: partial(self.run, agent=agent) for agent in ("explore", "plan", "research", "review")} | {
            "run": self.run,
            "search": self.search,
            "graph": self.graph,
            "spawn": self.spawn,
            "wait": self.wait,
            "list": self.list_tasks,
            "check": self.check,
            "cancel": self.cancel,
            "render": self.render,
            "edit": self.edit,
            "conversations": self.conversations,
            "conversation": self.conversation,
            "deleteConversation": self.delete_conversation,
            "slashCommands": self.slash_commands,
            "model": self.model,
            "findings": self.findings,
            "locate": self.locate,
            "dismiss": self.dismiss,
            "restore": self.restore,
            "dismissals": self.dismissals,
            "clear": self.clear,
            "agents": self.agents,
            "usage": self.usage,
            "status": self.status,
        }

    async def run(self, params: object, agent: str | None = None) -> Json:
        if agent and (isinstance(params, dict) or not params):
            params = {**(params or {}), "agent": agent}  # type: ignore[dict-item]
        asked = parse(RunParams, params)
        root, report = await self.runs.run(
            asked.agent, request_for(asked, self.roots, self.documents), asked.work_done_token
        )
        return (await located([report], root, self.documents))[0]

    async def search(self, params: object) -> Json:
        asked = parse(SearchParams, params)
        root = await root_for(self.roots, asked)
        return {"references": await located(await root.engine.search(asked.query, asked.limit), root, self.documents)}

    async def graph(self, params: object) -> Json:
        root, answer = await self.graph_answer(parse(GraphParams, params))
        return (await located([answer], root, self.documents, just_read=True))[0]

    async def graph_answer(self, asked: GraphParams) -> tuple[Root, GraphAnswer]:
        root, symbol = await root_for(self.roots, asked), asked.symbol
        if symbol is None and (asked.position or asked.lines):
            if not (asked.uri and (file := self.roots.file(asked.uri, asked.root, "uri"))):
                raise UsageError("A position needs the uri of a file of a project.", "uri")
            line, column = asked.lines[0] if asked.lines else 1, asked.column
            if position := asked.position:
                document = await in_thread(self.documents.read, file, asked.uri)
                line, column = position.line + 1, document.column(types.Position(position.line, position.character))
            symbol = f"{root.relative(file)}:{line}:{column}"
        if symbol is None and asked.question != "impact":
            raise UsageError("Give a symbol, or a uri and a position.", "symbol")
        return root, await root.engine.graph(asked.question, symbol, asked.limit)

    async def spawn(self, params: object) -> Json:
        async def ended(_: Root, task: Task) -> None:
            if self.announces_tasks:
                self.announce(task)

        root, request = await request_for(parse(RunParams, params), self.roots, self.documents)
        task = await self.runs.start(root, request, ended)
        return {"taskId": task.task_id}

    async def wait(self, params: object) -> Json:
        asked = parse(WaitParams, params)
        if asked.task_ids is None:
            roots = await roots_for(self.roots, asked)
            waited = await asyncio.gather(*(root.engine.tasks.wait(None, asked.timeout) for root in roots))
            return await self._tasks_json(list(zip(roots, waited, strict=True)))
        found = [await find_task(self.roots, asked, id, "taskIds") for id in asked.task_ids]
        roots = [root for root, _ in found]
        waits = (root.engine.tasks.wait([id], asked.timeout) for root, id in zip(roots, asked.task_ids, strict=True))
        return await self._tasks_json(list(zip(roots, await asyncio.gather(*waits), strict=True)))

    async def list_tasks(self, params: object) -> Json:
        roots = await roots_for(self.roots, parse(RootParams, params))
        return await self._tasks_json([(root, await root.engine.tasks.list()) for root in roots])

    async def check(self, params: object) -> Json:
        return await self._task_json(*await self._named_task(params))

    async def cancel(self, params: object) -> Json:
        root, task = await self._named_task(params)
        return await self._task_json(root, await root.engine.tasks.cancel(task.task_id))

    async def render(self, params: object) -> Json:
        root, task = await self._named_task(params)
        if not task.report:
            raise UsageError(f"Task {task.task_id} has not ended yet.", "taskId")
        page = await self.page_of(root, task, parse(RenderParams, params).thread)
        return {"uri": page.file.as_uri(), "markdown": page.markdown}

    async def edit(self, params: object) -> types.WorkspaceEdit:
        root, task = await self._named_task(params)
        if not (task.report and task.report.edits):
            raise UsageError(f"Task {task.task_id} has proposed no edits.", "taskId")
        return await in_thread(proposal_edit, task.report.edits, root, self.documents, self.client)

    async def conversations(self, params: object) -> Json:
        roots = await roots_for(self.roots, parse(RootParams, params))
        held = [(conversation, root) for root in roots for conversation in await root.engine.conversations.all()]
        held.sort(key=lambda pair: pair[0].updated)
        return {"conversations": [conversation.to_json() | {"root": root.uri} for conversation, root in held]}

    async def conversation(self, params: object) -> Json:
        asked = parse(ConversationParams, params)
        root = await root_for(self.roots, asked)
        conversation = await root.engine.conversations.find(asked.conversation_id)
        turns = await located(await root.engine.conversations.turns(conversation), root, self.documents)
        return conversation.to_json() | {"root": root.uri, "turns": turns}

    async def delete_conversation(self, params: object) -> None:
        asked = parse(ConversationParams, params)
        conversations = (await root_for(self.roots, asked)).engine.conversations
        await conversations.delete((await conversations.find(asked.conversation_id)).conversation_id)

    async def slash_commands(self, params: object) -> Json:
        commands = slash.commands(await agents_for(self.roots, parse(RootParams, params)))
        return {"commands": [command._asdict() for command in commands if command != slash.APPLY]}

    async def model(self, params: object) -> Json:
        asked = parse(AgentParams, params)
        return {"model": await (await root_for(self.roots, asked)).engine.model_of(asked.agent)}

    async def findings(self, params: object) -> Json:
        def standing(root: Root) -> list[Finding]:
            board, read = root.engine.board, self.documents.read
            texts = {path: read(root.path / path, root.uri_of(path)).text for path in sorted(board.paths())}
            return [finding for path, text in texts.items() for finding in board.current(path, text)]

        findings = []
        for root in await roots_for(self.roots, parse(RootParams, params)):
            in_root = await located(await in_thread(standing, root), root, self.documents)
            findings += [finding | {"root": root.uri} for finding in in_root]
        return {"findings": findings}

    async def locate(self, params: object) -> Json:
        asked = parse(LocateParams, params)
        root = await root_for(self.roots, asked)
        if not ((file := self.roots.file(asked.path, root.uri, "path")) and root.holds(file)):
            raise UsageError(f"{asked.path} is not in the workspace.", "path")
        reference = Reference(
            path=root.relative(file), start_line=asked.start_line, end_line=asked.end_line, excerpt=asked.excerpt
        )
        if not file.is_file():
            reference = await in_thread(in_moved_file, reference, root, await root.engine.snapshot())
        return (await located([reference], root, self.documents))[0]

    async def dismiss(self, params: object) -> Json:
        asked = parse(FindingParams, params)
        root, finding = await find_finding(self.roots, asked)
        return await self._change_dismissal(root, root.engine.board.dismiss, finding.id)

    async def restore(self, params: object) -> Json:
        asked = parse(FindingParams, params)
        roots = {dismissal.id: root for root, dismissal in reversed(await dismissals_for(self.roots, asked))}
        if id := full_id(asked.finding_id, roots, "findingId"):
            return await self._change_dismissal(roots[id], roots[id].engine.board.restore, id)
        raise UsageError(f"No dismissed finding has the id {asked.finding_id!r}.", "findingId")

    async def dismissals(self, params: object) -> Json:
        dismissed = await dismissals_for(self.roots, parse(RootParams, params))
        return {"dismissals": [dismissal.to_json() | {"root": root.uri} for root, dismissal in dismissed]}

    async def clear(self, params: object) -> None:
        asked = parse(ClearParams, params)
        names = [asked.uri] if asked.uris is None and asked.uri else asked.uris
        files = [file for name in names or () if (file := self.roots.file(name, asked.root, "uris"))]
        roots = await self.roots.pick_all(asked.root)
        for root in roots:
            stored = await in_thread(root.engine.board.paths)
            named = [path for path in stored if any((root.path / path).is_relative_to(file) for file in files)]
            await in_thread(root.engine.board.clear, None if names is None else named)
        await self.diagnostics.refresh(roots).wait()

    async def agents(self, params: object) -> Json:
        return await (await root_for(self.roots, parse(RootParams, params))).engine.agents()

    async def usage(self, params: object) -> Json:
        return await (await root_for(self.roots, parse(RootParams, params))).engine.usage()

    async def status(self, params: object) -> Json:
        root = await root_for(self.roots, parse(RootParams, params))
        return {"credentials": await root.engine.credentials() is not None, "version": VERSION}

    async def page_of(self, root: Root, task: Task, thread: bool) -> Page:
        """Writes the page of a task. With `thread`, it also holds the turns that came before."""
        turns = await root.engine.conversations.thread(task.conversation_id) if task.conversation_id else []
        asked = [(turn.question, turn.task) for turn in turns]
        end = next((number for number, turn in enumerate(turns, 1) if turn.task.task_id == task.task_id), None)
        shown = asked[:end] if end else [(task.label, task)]
        return await self.pages.write_thread(shown if thread else shown[-1:], root)

    def announce(self, task: Task) -> None:
        self.connection.show(outcome(task), _LEVELS.get(task.state, types.MessageType.Info))

    async def _named_task(self, params: object) -> tuple[Root, Task]:
        asked = parse(TaskParams, params)
        return await find_task(self.roots, asked, asked.task_id)

    async def _change_dismissal(self, root: Root, change: Callable[[str], Dismissal], id: str) -> Json:
        dismissal = await in_thread(change, id)
        await self.diagnostics.refresh([root.path / dismissal.path]).wait()
        return dismissal.to_json()

    async def _task_json(self, root: Root, task: Task) -> Json:
        told: Json = (await self._tasks_json([(root, [task])]))["tasks"][0]
        return told

    async def _tasks_json(self, by_root: list[tuple[Root, list[Task]]]) -> Json:
        await self.runs.settled([task for _, tasks in by_root for task in tasks if task.ended])
        return {"tasks": [task for root, tasks in by_root for task in await located(tasks, root, self.documents)]}
