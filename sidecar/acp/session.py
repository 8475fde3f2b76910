"""One conversation with the client: each prompt becomes a task, whose progress and report go back as updates."""

import asyncio
from contextlib import suppress
from typing import Literal

import acp
from acp import schema

from sidecar import slash
from sidecar.acp.prompts import Block, UserMessage, read_prompt
from sidecar.acp.proposals import Proposer
from sidecar.acp.updates import Narrator
from sidecar.engine.engine import Engine
from sidecar.errors import SidecarError, UsageError
from sidecar.markdown_documents import report_markdown
from sidecar.report import Report, Task
from sidecar.request import MAX_TASK_CHARS, Request
from sidecar.tasks.job import new_task_id
from sidecar.threads import in_thread
from sidecar.workspace.edits import edits_for_fixes
from sidecar.workspace.text import normalize, whole_characters

StopReason = Literal["end_turn", "max_tokens", "max_turn_requests", "refusal", "cancelled"]


class ChatSession:
    """One session of the protocol. It answers one prompt at a time."""

    def __init__(self, id: str, engine: Engine, client: acp.Client, files: schema.FileSystemCapabilities) -> None:
        self.id = id
        self._engine = engine
        self._client = client
        self._files = files
        self._proposer = Proposer(id, engine.root, client, files)
        self._turn: asyncio.Task[StopReason] | None = None

    async def announce_commands(self) -> None:
        # Broken settings are told at the first prompt, where the user sees it.
        with suppress(SidecarError, ConnectionError):
            commands = list(map(_available, slash.commands(await self._agents())))
            await self._client.session_update(self.id, schema.AvailableCommandsUpdate(available_commands=commands))

    async def replay(self) -> None:
        """Sends the whole conversation again, for a client that has loaded the session."""
        for turn in await self._engine.conversations.thread(self.id):
            agent = "" if turn.task.agent == "explore" else f"/{turn.task.agent} "
            question = schema.TextContentBlock(text=agent + turn.question)
            await self._client.session_update(self.id, schema.UserMessageChunk(content=question))
            report = turn.task.report
            await self._say(await self._markdown(report) if report else f"This task is {turn.task.state}.")

    async def prompt(self, blocks: list[Block]) -> StopReason:
        if self._turn and not self._turn.done():
            raise UsageError("The previous prompt is still being answered. Wait for it, or cancel it.")
        turn = self._turn = asyncio.create_task(self._answer(blocks))
        try:
            await asyncio.wait([turn])
        finally:
            turn.cancel()
        return "cancelled" if turn.cancelled() else turn.result()

    def cancel(self) -> None:
        if self._turn and not self._turn.cancelling():
            self._turn.cancel()

    async def _answer(self, blocks: list[Block]) -> StopReason:
        policy = (await in_thread(self._engine.config)).policy
        message = await in_thread(read_prompt, blocks, self._engine.root, policy)
        if slash.split_command(message.text).name == slash.APPLY.name:
            await self._offer_latest()
            return "end_turn"
        request = await self._request_for(message)
        report = await self._run(request, await self._buffers(message))
        await self._say(await self._markdown(report))
        if report.edits and report.status == "completed":
            await self._say(await self._proposer.propose(report.edits))
        elif report.proposes_changes:
            await self._say("`/apply` offers these changes.")
        return "cancelled" if report.status == "cancelled" else "end_turn"

    async def _request_for(self, message: UserMessage) -> Request:
        request = slash.request_for(whole_characters(message.text), await self._agents())
        is_review = request.agent == "review"
        task = "\n\n".join(filter(None, [request.task, "" if is_review else whole_characters(message.attachments)]))
        if len(task) > MAX_TASK_CHARS:
            raise UsageError(f"With its attachments the message is longer than {MAX_TASK_CHARS:,} characters.")
        paths = message.paths[:1] if is_review and message.lines else message.paths
        return request.but(task=task, paths=tuple(paths), lines=message.lines, conversation_id=self.id)

    async def _buffers(self, message: UserMessage) -> dict[str, str]:
        """The text of each attached file as the editor has it, saved or not."""
        buffers = dict(message.buffers)
        for path in message.paths if self._files.read_text_file else ():
            file = self._engine.root / path
            if path not in buffers and file.is_file():
                with suppress(acp.RequestError):
                    buffers[path] = normalize((await self._client.read_text_file(self.id, str(file))).content)
        return buffers

    async def _run(self, request: Request, buffers: dict[str, str]) -> Report:
        """Runs the request as a task and passes its progress on. If this call is cancelled, so is the task."""
        task_id, tasks, news = new_task_id(), self._engine.tasks, asyncio.Queue[Task]()
        narrator = Narrator(task_id, self._engine.root)
        unsubscribe = tasks.subscribe(news.put_nowait)

        async def relay() -> Report:
            while True:
                task = await news.get()
                for update in narrator.updates(task):
                    await self._client.session_update(self.id, update)
                if task.task_id == task_id and task.report:
                    return task.report

        try:
            await self._engine.spawn(request, task_id, buffers)
            try:
                return await relay()
            except asyncio.CancelledError:
                await tasks.cancel(task_id)
                while not news.empty():
                    for update in narrator.updates(news.get_nowait()):
                        await self._client.session_update(self.id, update)
                raise
        finally:
            unsubscribe()

    async def _offer_latest(self) -> None:
        """Proposes the edits or the fixes of the latest answer that has any."""
        snapshot = await self._engine.snapshot()
        reports = (turn.task.report for turn in reversed(await self._engine.conversations.thread(self.id)))
        latest = next((report for report in reports if report and report.proposes_changes), None)
        if not latest:
            await self._say("No answer in this conversation has proposed a change.")
            return
        fixes = await in_thread(edits_for_fixes, latest.findings, snapshot)
        edits = latest.edits or fixes
        stale = "The fixes no longer fit the code. Review again."
        await self._say(await self._proposer.propose(edits) if edits else stale)

    async def _agents(self) -> dict[str, str]:
        return {agent["name"]: agent["description"] for agent in (await self._engine.agents())["agents"]}

    async def _markdown(self, report: Report) -> str:
        root = self._engine.root
        return await in_thread(report_markdown, report, lambda path, line: f"{(root / path).as_uri()}#L{line}")

    async def _say(self, markdown: str) -> None:
        content = schema.TextContentBlock(text=f"{markdown.rstrip()}\n\n")
        await self._client.session_update(self.id, schema.AgentMessageChunk(content=content))


def _available(command: slash.SlashCommand) -> schema.AvailableCommand:
    hint = schema.AvailableCommandInput(schema.UnstructuredCommandInput(hint=command.hint)) if command.hint else None
    return schema.AvailableCommand(name=command.name, description=command.description, input=hint)
