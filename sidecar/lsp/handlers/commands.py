"""Every feature as a command, for editors with no plugin. A command returns at once, and its answer is pushed."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path

from lsprotocol import types

from sidecar.errors import StaleEdit, UsageError
from sidecar.findings.reproductions import edit_for_test
from sidecar.lsp.handlers.apply_once import EditApplier
from sidecar.lsp.handlers.requests import RequestHandlers
from sidecar.lsp.handlers.run_request import request_for
from sidecar.lsp.handlers.targets import dismissals_for, find_finding, find_task, root_for, roots_for
from sidecar.lsp.protocol.params import (
    FindingParams,
    GraphParams,
    OpenParams,
    RootParams,
    RunParams,
    SearchParams,
    parse,
)
from sidecar.lsp.protocol.uris import is_uri
from sidecar.lsp.publishing import pages
from sidecar.lsp.publishing.diagnostics import PlacedFinding
from sidecar.lsp.publishing.edits import fix_edit, proposal_edit, renames_like
from sidecar.lsp.publishing.locations import Json
from sidecar.lsp.state.documents import Document
from sidecar.lsp.state.roots import Root
from sidecar.report import QUESTIONS, Question, Task
from sidecar.threads import in_thread
from sidecar.workspace.text import counted

_QUESTION_ARGUMENTS = ("task", "uri", "line")


class CommandHandlers:
    def __init__(self, requests: RequestHandlers) -> None:
        self._requests = requests
        self._connection = requests.connection
        self._roots = requests.roots
        self._applier = EditApplier(self._connection)
        # Each command has its handler, and the names of the params that its bare arguments stand for.
        self._table: dict[str, tuple[Callable[[Json], Awaitable[object]], tuple[str, ...]]] = {
            "explore": (partial(self._ask, "explore"), _QUESTION_ARGUMENTS),
            "plan": (partial(self._ask, "plan"), _QUESTION_ARGUMENTS),
            "research": (partial(self._ask, "research"), ("task",)),
            "ask": (partial(self._ask, "ask"), _QUESTION_ARGUMENTS),
            "run": (self._run, ("agent", *_QUESTION_ARGUMENTS)),
            "followUp": (self._follow_up, ("task", "followUp")),
            "search": (self._search, ("query",)),
            **{question: (partial(self._graph, question), ("symbol",)) for question in QUESTIONS},
            "open": (self._open, ("uri", "line")),
            "review": (self._review, ("uri", "task")),
            "reviewFile": (self._review_file, ("uri", "task")),
            "reviewChanges": (partial(self._review, scope="changes"), ("task",)),
            "reviewAndRun": (self._review_and_run, ("task",)),
            "reviewStaged": (partial(self._review, scope="staged"), ("task",)),
            "reviewBranch": (partial(self._review, scope="branch"), ("ref", "task")),
            "reviewPullRequest": (self._review_pull_request, ("pullRequest", "task")),
            "tasks": (self._tasks, ("taskId",)),
            "cancel": (self._cancel, ("taskId",)),
            "apply": (self._apply, ("taskId",)),
            "usage": (self._usage, ()),
            "agents": (self._agents, ()),
            "clear": (requests.clear, ("uri",)),
            "dismiss": (requests.dismiss, ("findingId",)),
            "dismissals": (self._dismissals, ()),
            "restore": (self._restore, ("findingId",)),
            "explain": (self._explain, ("findingId", "task")),
            "showProof": (self._show_proof, ("findingId",)),
            "addTest": (self._add_test, ("findingId",)),
        }

    async def execute(self, params: types.ExecuteCommandParams) -> object:
        try:
            if not (entry := self._table.get(params.command.removeprefix("sidecar."))):
                raise UsageError(f"There is no command {params.command!r}.", "command")
            handler, names = entry
            return await handler(_as_params(params.arguments or (), names))
        except Exception as error:
            # Helix shows an error response only in its log.
            self._connection.show_error(error)
            raise

    async def _ask(self, agent: str, params: Json) -> Json:
        if not params.get("task"):
            name = agent if agent in self._table else f"run {agent}"
            raise UsageError(f'The task is missing. Give it as an argument: sidecar.{name} "..."', "task")
        return await self._start(params | {"agent": agent})

    async def _run(self, params: Json) -> Json:
        if "task" not in params and isinstance(words := params.get("agent"), str):
            agent, _, task = words.strip().partition(" ")
            params = params | {"agent": agent, "task": task}
        return await self._start(params)

    async def _follow_up(self, params: Json) -> Json:
        if id := params.get("followUp") or params.get("taskId"):
            _, earlier = await find_task(self._roots, parse(RootParams, params), str(id), "followUp")
        else:
            earlier = await self._latest(params, "There is no answer to follow up.", _has_page)
        # A question about a review is not another review.
        agent = "explore" if earlier.agent == "review" else earlier.agent
        return await self._ask(agent, params | {"followUp": earlier.task_id})

    async def _review(self, params: Json, scope: str | None = None) -> Json:
        if scope is None and params.get("uri") in ("changes", "staged", "branch"):
            scope, params = params["uri"], params | {"uri": None}
        return await self._start(params | {"agent": "review"} | ({"scope": scope} if scope else {}))

    async def _review_and_run(self, params: Json) -> Json:
        return await self._review({"scope": "changes", **params, "run": True})

    async def _review_file(self, params: Json) -> Json:
        if not params.get("uri") and not params.get("uris"):
            if not (current := self._roots.current()):
                raise UsageError("No file is open. Give its path as an argument.", "uri")
            params = params | {"uri": current.uri}
        return await self._review(params, "files")

    async def _review_pull_request(self, params: Json) -> Json:
        if not params.get("pullRequest"):
            raise UsageError("Give its number or its URL as an argument: sidecar.reviewPullRequest 7", "pullRequest")
        return await self._review(params, "branch")

    async def _explain(self, params: Json) -> Json:
        (root, finding, _), _ = await self._placed_finding(params)
        asked = {"agent": "explore", "task": params.get("task"), "findingId": finding.id, "root": root.uri}
        return await self._start(asked)

    async def _show_proof(self, params: Json) -> None:
        (root, finding, _), _ = await self._placed_finding(params)
        if not finding.proof:
            raise UsageError("That finding has no proof.", "findingId")
        self._connection.start(self._show("proof", partial(pages.proof_page, finding, root)))

    async def _add_test(self, params: Json) -> None:
        root, finding = await find_finding(self._roots, parse(FindingParams, params))
        edit = await in_thread(edit_for_test, finding, await root.engine.snapshot())
        documents, client = self._requests.documents, self._requests.client
        make = partial(in_thread, proposal_edit, [edit], root, documents, client)
        await self._applier.apply(edit.path, make, f"Added the test to {edit.path}. Save it to keep it.")

    async def _start(self, params: Json) -> Json:
        root, request = await request_for(parse(RunParams, params), self._roots, self._requests.documents)
        task = await self._requests.runs.start(root, request, self._show_outcome)
        return {"taskId": task.task_id}

    async def _show_outcome(self, root: Root, task: Task) -> None:
        # A message may be cut to one line, so the cause of a failure needs a page too.
        if _has_page(task) or task.state in ("partial", "failed"):
            await self._show_report(root, task)
        if not _has_page(task) or task.state != "completed":
            self._requests.announce(task)
        if task.report and task.report.edits:
            self._connection.show(f"Edits to {counted(len(task.report.edits), 'file')} wait for sidecar.apply.")

    async def _search(self, params: Json) -> None:
        asked = parse(SearchParams, params)
        root = await root_for(self._roots, asked)

        async def search() -> None:
            references = await root.engine.search(asked.query, asked.limit)
            markdown = pages.search_page(asked.query, references, root)
            page = await self._requests.pages.write(f"search {asked.query}", markdown, root)
            await self._show_file(page.file)

        self._connection.start(search())

    async def _graph(self, question: Question, params: Json) -> None:
        asked = parse(GraphParams, params | {"question": question})

        async def answer() -> None:
            root, found = await self._requests.graph_answer(asked)
            name = " ".join([question, *(symbol.name for symbol in found.symbols[:1])])
            page = await self._requests.pages.write(name, await in_thread(pages.graph_page, found, root), root)
            await self._show_file(page.file)

        self._connection.start(answer())

    async def _open(self, params: Json) -> None:
        place = parse(OpenParams, params)
        if not (file := self._roots.file(place.uri, None, "uri")) or not file.is_file():
            raise UsageError(f"There is no file {place.uri}.", "uri")
        start = types.Position(line=place.lines[0] - 1, character=0)
        uri, selection = place.uri if is_uri(place.uri) else file.as_uri(), types.Range(start=start, end=start)
        shown = types.ShowDocumentParams(uri=uri, take_focus=True, selection=selection)
        self._connection.start(self._reveal(shown, f"The editor did not open {file}:{place.lines[0]}"))

    async def _tasks(self, params: Json) -> None:
        if id := params.get("taskId"):
            root, task = await find_task(self._roots, parse(RootParams, params), str(id))
            if task.report:
                self._connection.start(self._show_report(root, task))
                return
        tasks = [task] if id else await self._all_tasks(params)
        self._connection.start(self._show("tasks", partial(pages.tasks_page, tasks)))

    async def _cancel(self, params: Json) -> object:
        if params.get("taskId"):
            return await self._requests.cancel(params)
        running = [task for task in await self._all_tasks(params) if not task.ended and not task.parent_id]
        if not running:
            self._connection.show("No task is running.")
        return {"tasks": await asyncio.gather(*(self._requests.cancel({"taskId": task.task_id}) for task in running))}

    async def _apply(self, params: Json) -> None:
        if not params.get("findingId") and not params.get("taskId"):
            task = await self._latest(params, "No task has proposed edits.", _has_edits)
            params = params | {"taskId": task.task_id}
        await self._applier.apply(str(params.get("findingId") or params["taskId"]), partial(self._edit_for, params))

    async def _edit_for(self, params: Json) -> types.WorkspaceEdit:
        if not params.get("findingId"):
            return await self._requests.edit(params)
        (root, finding, _), document = await self._placed_finding(params)
        if not finding.fix:
            raise UsageError("That finding has no fix.", "findingId")
        fixable = {document: [finding]}
        if params.get("all") and finding.origin == "check":
            fixable = await in_thread(renames_like, finding, root, self._requests.documents)
        return fix_edit(fixable, self._requests.client)

    async def _usage(self, params: Json) -> Json:
        usage = await self._requests.usage(params)
        self._connection.start(self._show("usage", partial(pages.usage_page, usage)))
        return usage

    async def _agents(self, params: Json) -> Json:
        agents = await self._requests.agents(params)
        self._connection.start(self._show("agents", partial(pages.agents_page, agents)))
        return agents

    async def _dismissals(self, params: Json) -> Json:
        dismissed = [dismissal for _, dismissal in await dismissals_for(self._roots, parse(RootParams, params))]
        self._connection.start(self._show("dismissals", partial(pages.dismissals_page, dismissed)))
        return await self._requests.dismissals(params)

    async def _restore(self, params: Json) -> Json:
        if not params.get("findingId"):
            if not (dismissed := await dismissals_for(self._roots, parse(RootParams, params))):
                raise UsageError("No finding has been dismissed.")
            _, latest = dismissed[-1]
            params = params | {"findingId": latest.id}
        return await self._requests.restore(params)

    async def _placed_finding(self, params: Json) -> tuple[PlacedFinding, Document]:
        root, made = await find_finding(self._roots, parse(FindingParams, params))
        document = await in_thread(self._requests.documents.read, root.path / made.path, root.uri_of(made.path))
        for placed in await self._requests.diagnostics.findings_in(document):
            if placed.finding.id == made.id:
                return placed, document
        raise StaleEdit("That finding was dismissed, or its code has changed.")

    async def _all_tasks(self, params: Json) -> list[Task]:
        roots = await roots_for(self._roots, parse(RootParams, params))
        tasks = [task for root in roots for task in await root.engine.tasks.list()]
        return sorted(tasks, key=lambda task: task.times.created)

    async def _latest(self, params: Json, if_none: str, fits: Callable[[Task], bool]) -> Task:
        if tasks := [task for task in await self._all_tasks(params) if not task.parent_id and fits(task)]:
            return tasks[-1]
        raise UsageError(if_none)

    async def _show(self, name: str, page: Callable[[], str]) -> None:
        await self._show_file(await in_thread(lambda: pages.write_page(name, page())))

    async def _show_report(self, root: Root, task: Task) -> None:
        await self._show_file((await self._requests.page_of(root, task, thread=True)).file)

    async def _show_file(self, file: Path) -> None:
        # With the focus, Helix would put the page in the code's place, not beside it.
        await self._reveal(types.ShowDocumentParams(uri=file.as_uri(), take_focus=False), f"The answer is in {file}")

    async def _reveal(self, params: types.ShowDocumentParams, otherwise: str) -> None:
        """Asks the editor to show a document. Helix obeys without announcing that it does, so every editor is asked."""
        result = await self._connection.ask(self._connection.window_show_document_async(params))
        if not (result and result.success):
            self._connection.show(otherwise)


def _as_params(arguments: Sequence[object], names: tuple[str, ...]) -> Json:
    """A command's arguments as params. An object is taken as it is, and any other stands for the next of `names`."""
    bare = [argument for argument in arguments if not isinstance(argument, dict)]
    if len(bare) > len(names):
        raise UsageError(f"Too many arguments. It takes: {', '.join(names) or 'none'}. Put a text in quotes.")
    params: Json = {name: value for name, value in zip(names, bare, strict=False) if value != ""}
    for argument in arguments:
        if isinstance(argument, dict):
            params |= argument
    if (line := params.pop("line", None)) is not None:
        params.setdefault("lines", [line, line])
    return params


def _has_page(task: Task) -> bool:
    """Whether a task has a page to read. A review speaks through its diagnostics, if its code is checked out."""
    elsewhere = bool(task.report and task.report.pull_request)
    return (task.agent != "review" or elsewhere) and task.state in ("completed", "partial")


def _has_edits(task: Task) -> bool:
    return bool(task.report and task.report.edits)
