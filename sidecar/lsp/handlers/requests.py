"""The `subagent/` requests: each checks its params, calls an engine and converts the result."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from lsprotocol import types

from sidecar import slash
from sidecar.errors import AmbiguousId, UsageError
from sidecar.findings.dismissals import Dismissal
from sidecar.ids import full_id
from sidecar.lsp.protocol import params as wire
from sidecar.lsp.protocol.capabilities import Client
from sidecar.lsp.protocol.connection import Connection
from sidecar.lsp.protocol.params import parse
from sidecar.lsp.publishing.diagnostics import Diagnostics
from sidecar.lsp.publishing.edits import proposal_edit
from sidecar.lsp.publishing.locations import Json, in_moved_file, located
from sidecar.lsp.publishing.open_pages import OpenPages, Page
from sidecar.lsp.publishing.runs import Runs, outcome
from sidecar.lsp.state.documents import Documents
from sidecar.lsp.state.roots import Root, Roots
from sidecar.report import Finding, GraphAnswer, Reference, Task
from sidecar.request import Diagnostic, Request
from sidecar.threads import in_thread
from sidecar.version import VERSION

_LEVELS = {"failed": types.MessageType.Error, "partial": types.MessageType.Warning}


@dataclass(frozen=True)
class Requests:
    connection: Connection
    client: Client
    documents: Documents
    roots: Roots
    diagnostics: Diagnostics
    runs: Runs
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
        asked = parse(wire.Run, params)
        root, report = await self.runs.run(asked.agent, self.request_for(asked), asked.work_done_token)
        return (await located([report], root, self.documents))[0]

    async def search(self, params: object) -> Json:
        asked = parse(wire.Search, params)
        root = await self.root_for(asked)
        return {"references": await located(await root.engine.search(asked.query, asked.limit), root, self.documents)}

    async def graph(self, params: object) -> Json:
        root, answer = await self.graph_answer(parse(wire.Graph, params))
        return (await located([answer], root, self.documents, just_read=True))[0]

    async def graph_answer(self, asked: wire.Graph) -> tuple[Root, GraphAnswer]:
        root, symbol = await self.root_for(asked), asked.symbol
        if symbol is None and (asked.position or asked.lines):
            if not (asked.uri and (file := self.roots.file(asked.uri, asked.root, "uri"))):
                raise UsageError("A position needs the uri of a file of a project.", "uri")
            line, column = asked.lines[0] if asked.lines else 1, asked.column
            if at := asked.position:
                document = await in_thread(self.documents.read, file, asked.uri)
                line, column = at.line + 1, document.column(types.Position(at.line, at.character))
            symbol = f"{root.relative(file)}:{line}:{column}"
        if symbol is None and asked.question != "impact":
            raise UsageError("Give a symbol, or a uri and a position.", "symbol")
        return root, await root.engine.graph(asked.question, symbol, asked.limit)

    async def spawn(self, params: object) -> Json:
        async def ended(_: Root, task: Task) -> None:
            if self.announces_tasks:
                self.announce(task)

        task = await self.runs.start(*await self.request_for(parse(wire.Run, params)), ended)
        return {"taskId": task.task_id}

    async def wait(self, params: object) -> Json:
        asked = parse(wire.Wait, params)
        if asked.task_ids is None:
            roots = await self.roots_for(asked)
            waited = await asyncio.gather(*(root.engine.tasks.wait(None, asked.timeout) for root in roots))
            return await self._tasks(list(zip(roots, waited, strict=True)))
        roots = [(await self.find_task(asked, id, "taskIds"))[0] for id in asked.task_ids]
        waits = (root.engine.tasks.wait([id], asked.timeout) for root, id in zip(roots, asked.task_ids, strict=True))
        return await self._tasks(list(zip(roots, await asyncio.gather(*waits), strict=True)))

    async def list_tasks(self, params: object) -> Json:
        roots = await self.roots_for(parse(wire.Rooted, params))
        return await self._tasks([(root, await root.engine.tasks.list()) for root in roots])

    async def check(self, params: object) -> Json:
        return await self._task(*await self._named_task(params))

    async def cancel(self, params: object) -> Json:
        root, task = await self._named_task(params)
        return await self._task(root, await root.engine.tasks.cancel(task.task_id))

    async def render(self, params: object) -> Json:
        root, task = await self._named_task(params)
        if not task.report:
            raise UsageError(f"Task {task.task_id} has not ended yet.", "taskId")
        page = await self.page_of(root, task, parse(wire.Render, params).thread)
        return {"uri": page.file.as_uri(), "markdown": page.markdown}

    async def edit(self, params: object) -> types.WorkspaceEdit:
        root, task = await self._named_task(params)
        if not (task.report and task.report.edits):
            raise UsageError(f"Task {task.task_id} has proposed no edits.", "taskId")
        return await in_thread(proposal_edit, task.report.edits, root, self.documents, self.client)

    async def conversations(self, params: object) -> Json:
        roots = await self.roots_for(parse(wire.Rooted, params))
        held = [(conversation, root) for root in roots for conversation in await root.engine.conversations.all()]
        held.sort(key=lambda pair: pair[0].updated)
        return {"conversations": [conversation.to_json() | {"root": root.uri} for conversation, root in held]}

    async def conversation(self, params: object) -> Json:
        asked = parse(wire.OfConversation, params)
        root = await self.root_for(asked)
        conversation = await root.engine.conversations.find(asked.conversation_id)
        turns = await located(await root.engine.conversations.turns(conversation), root, self.documents)
        return conversation.to_json() | {"root": root.uri, "turns": turns}

    async def delete_conversation(self, params: object) -> None:
        asked = parse(wire.OfConversation, params)
        conversations = (await self.root_for(asked)).engine.conversations
        await conversations.delete((await conversations.find(asked.conversation_id)).conversation_id)

    async def slash_commands(self, params: object) -> Json:
        commands = slash.commands(await self._agents_for(parse(wire.Rooted, params)))
        return {"commands": [command._asdict() for command in commands if command != slash.APPLY]}

    async def model(self, params: object) -> Json:
        asked = parse(wire.OfAgent, params)
        return {"model": await (await self.root_for(asked)).engine.model_of(asked.agent)}

    async def findings(self, params: object) -> Json:
        def standing(root: Root) -> list[Finding]:
            board, read = root.engine.board, self.documents.read
            texts = {path: read(root.path / path, root.uri_of(path)).text for path in sorted(board.paths())}
            return [finding for path, text in texts.items() for finding in board.current(path, text)]

        findings = []
        for root in await self.roots_for(parse(wire.Rooted, params)):
            in_root = await located(await in_thread(standing, root), root, self.documents)
            findings += [finding | {"root": root.uri} for finding in in_root]
        return {"findings": findings}

    async def locate(self, params: object) -> Json:
        asked = parse(wire.Locate, params)
        root = await self.root_for(asked)
        if not ((file := self.roots.file(asked.path, root.uri, "path")) and root.holds(file)):
            raise UsageError(f"{asked.path} is not in the workspace.", "path")
        reference = Reference(
            path=root.relative(file), start_line=asked.start_line, end_line=asked.end_line, excerpt=asked.excerpt
        )
        if not file.is_file():
            reference = await in_thread(in_moved_file, reference, root, await root.engine.snapshot())
        return (await located([reference], root, self.documents))[0]

    async def dismiss(self, params: object) -> Json:
        asked = parse(wire.OfFinding, params)
        root, finding = await self.find_finding(asked)
        return await self._on_board(root, root.engine.board.dismiss, finding.id)

    async def restore(self, params: object) -> Json:
        asked = parse(wire.OfFinding, params)
        roots = {dismissal.id: root for root, dismissal in reversed(await self.dismissed(asked))}
        if id := full_id(asked.finding_id, roots, "findingId"):
            return await self._on_board(roots[id], roots[id].engine.board.restore, id)
        raise UsageError(f"No dismissed finding has the id {asked.finding_id!r}.", "findingId")

    async def dismissals(self, params: object) -> Json:
        dismissed = await self.dismissed(parse(wire.Rooted, params))
        return {"dismissals": [dismissal.to_json() | {"root": root.uri} for root, dismissal in dismissed]}

    async def clear(self, params: object) -> None:
        asked = parse(wire.Clear, params)
        names = [asked.uri] if asked.uris is None and asked.uri else asked.uris
        files = [file for name in names or () if (file := self.roots.file(name, asked.root, "uris"))]
        roots = await self.roots.pick_all(asked.root)
        for root in roots:
            stored = await in_thread(root.engine.board.paths)
            named = [path for path in stored if any((root.path / path).is_relative_to(file) for file in files)]
            await in_thread(root.engine.board.clear, None if names is None else named)
        await self.diagnostics.refresh(roots).wait()

    async def agents(self, params: object) -> Json:
        return await (await self.root_for(parse(wire.Rooted, params))).engine.agents()

    async def usage(self, params: object) -> Json:
        return await (await self.root_for(parse(wire.Rooted, params))).engine.usage()

    async def status(self, params: object) -> Json:
        root = await self.root_for(parse(wire.Rooted, params))
        return {"credentials": await root.engine.credentials() is not None, "version": VERSION}

    async def request_for(self, asked: wire.Run) -> tuple[Root, Request]:
        if asked.slash:
            asked = await self._with_slash_command(asked)
        field, names = ("uris", asked.uris) if asked.uris else ("uri", [asked.uri] if asked.uri else [])
        named = {name: self.roots.file(name, asked.root, field) for name in names}
        files = [file for file in named.values() if file]
        scope = asked.scope
        if asked.agent == "review":
            of_branch = asked.pull_request is not None or (asked.uncommitted and asked.ref)
            scope = scope or ("branch" if of_branch else "files" if names else "changes")
            if scope == "files" and (unsaved := [name for name, file in named.items() if not file]):
                raise UsageError(f"{unsaved[0]} is not a file of a project. Save it in one first.", field)
            if scope == "files" and not files:
                raise UsageError("The scope files needs uris.", "uris")
            if asked.selection and len(files) != 1:
                raise UsageError("A range needs exactly one file.", "range")
        if asked.follow_up and not asked.root:
            root, _ = await self.find_task(wire.Rooted(), asked.follow_up, "followUp")
        elif asked.finding_id and not asked.root:
            root, _ = await self.find_finding(wire.OfFinding(finding_id=asked.finding_id))
        else:
            root = await self.roots.pick(asked.root, files[0] if files else None)
        # With any other scope, a lone `uri` only says which folder is meant.
        if asked.agent == "review" and scope != "files" and not asked.uris:
            files = []
        shared = asked.model_dump(
            by_alias=False, include=Request.model_fields.keys() - {"scope", "lines", "diagnostics"}
        )
        # The editor has diagnostics of what is checked out, which a pull request need not be.
        if asked.agent == "review" and asked.pull_request is None:
            shared["diagnostics"] = await in_thread(self._reported, asked, root)
        lines = asked.selection if files else None
        if asked.column and lines:
            shared["columns"] = asked.column, asked.column
        elif asked.range and len(named) == len(files) == 1 and asked.range.start.line == asked.range.end.line:
            document = await in_thread(self.documents.read, files[0], names[0])
            shared["columns"] = [document.column(types.Position(at.line, at.character)) for at in asked.range.ends]
        return root, Request(**shared, scope=scope, paths=tuple(map(root.relative, files)), lines=lines)

    async def root_for(self, asked: wire.Rooted) -> Root:
        return await self.roots.pick(asked.root, self.roots.file(asked.uri, asked.root, "uri") if asked.uri else None)

    async def roots_for(self, asked: wire.Rooted) -> list[Root]:
        return [await self.root_for(asked)] if asked.uri else await self.roots.pick_all(asked.root)

    async def find_task(self, asked: wire.Rooted, id: str, field: str = "taskId") -> tuple[Root, Task]:
        known: dict[str, tuple[Root, Task]] = {}
        for root in await self.roots_for(asked):
            try:
                task = await root.engine.tasks.check(id)
            except AmbiguousId as error:
                raise AmbiguousId(str(error), field) from error
            except UsageError:
                continue
            known.setdefault(task.task_id, (root, task))
        if found := full_id(id, known, field):
            return known[found]
        raise UsageError(f"No task has the id {id!r}.", field)

    async def find_finding(self, asked: wire.OfFinding) -> tuple[Root, Finding]:
        known: dict[str, tuple[Root, Finding]] = {}
        for root in await self.roots_for(asked):
            if finding := await in_thread(root.engine.board.find, asked.finding_id):
                known.setdefault(finding.id, (root, finding))
        if found := full_id(asked.finding_id, known, "findingId"):
            return known[found]
        raise UsageError(f"No finding has the id {asked.finding_id!r}.", "findingId")

    async def dismissed(self, asked: wire.Rooted) -> list[tuple[Root, Dismissal]]:
        roots = await self.roots_for(asked)
        return [(root, each) for root in roots for each in await in_thread(root.engine.board.dismissals)]

    async def page_of(self, root: Root, task: Task, thread: bool) -> Page:
        """With `thread`, the page also holds the turns that came before the task."""
        turns = await root.engine.conversations.thread(task.conversation_id) if task.conversation_id else []
        asked = [(turn.question, turn.task) for turn in turns]
        end = next((at for at, turn in enumerate(turns, 1) if turn.task.task_id == task.task_id), None)
        shown = asked[:end] if end else [(task.label, task)]
        return await self.pages.write_thread(shown if thread else shown[-1:], root)

    def announce(self, task: Task) -> None:
        self.connection.show(outcome(task), _LEVELS.get(task.state, types.MessageType.Info))

    async def _with_slash_command(self, asked: wire.Run) -> wire.Run:
        if not (name := slash.split_command(asked.task)[0]):
            return asked
        if name == slash.APPLY.name:
            raise UsageError("Edits are applied by the editor. Use the button under the answer.", "task")
        typed = slash.request_for(asked.task, await self._agents_for(asked))
        if typed.agent == "review":  # It reviews changes, and not the file that is in view.
            scope = typed.scope or "changes"
            asked = asked.but(scope=scope, run=typed.run, range=None, lines=None, finding_id=None)
        return asked.but(agent=typed.agent, task=typed.task, finding_id=typed.finding_id or asked.finding_id)

    async def _agents_for(self, asked: wire.Rooted) -> dict[str, str]:
        listing = await (await self.root_for(asked)).engine.agents()
        return {agent["name"]: agent["description"] for agent in listing["agents"]}

    def _reported(self, asked: wire.Run, root: Root) -> list[Diagnostic]:
        """An editor sends all that it has. Those of files outside the root are left out."""
        paths = {}
        for uri in {each.uri for each in asked.diagnostics}:
            with suppress(UsageError):
                if (file := self.roots.file(uri, asked.root, "diagnostics")) and root.holds(file):
                    paths[uri] = root.relative(file)
        return [each.at(paths[each.uri]) for each in asked.diagnostics if each.uri in paths]

    async def _named_task(self, params: object) -> tuple[Root, Task]:
        asked = parse(wire.OfTask, params)
        return await self.find_task(asked, asked.task_id)

    async def _on_board(self, root: Root, change: Callable[[str], Dismissal], id: str) -> Json:
        dismissal = await in_thread(change, id)
        await self.diagnostics.refresh([root.path / dismissal.path]).wait()
        return dismissal.to_json()

    async def _task(self, root: Root, task: Task) -> Json:
        told: Json = (await self._tasks([(root, [task])]))["tasks"][0]
        return told

    async def _tasks(self, by_root: list[tuple[Root, list[Task]]]) -> Json:
        await self.runs.settled([task for _, tasks in by_root for task in tasks if task.ended])
        return {"tasks": [task for root, tasks in by_root for task in await located(tasks, root, self.documents)]}
