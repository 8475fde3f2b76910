"""A conversation in the terminal."""

import asyncio
import contextlib
import sys
import uuid
from collections.abc import Iterator
from typing import Any

import click
from rich.text import Text

from sidecar import slash
from sidecar.cli.console.streams import one_line, printable, tell, write
from sidecar.cli.console.terminal import show
from sidecar.cli.exit_status import Exit
from sidecar.cli.invocation import Invocation, open_engine, shared_options
from sidecar.cli.paths import command_line, given_paths
from sidecar.cli.runs.proposals import apply_proposals
from sidecar.cli.runs.request import run_with_progress
from sidecar.cli.runs.results import show_report
from sidecar.engine.engine import Engine
from sidecar.errors import SidecarError, UsageError
from sidecar.report import Report

_OWN_COMMANDS = (
    slash.SlashCommand("file", 'Say which code "this" means.', "PATH[:LINES]"),
    slash.SlashCommand("new", "Start another conversation."),
    slash.SlashCommand("help", "List these commands."),
    slash.SlashCommand("quit", "Leave. So does Ctrl+D."),
)


@click.command()
@click.option("--continue", "latest", is_flag=True, help="Go on with the latest conversation.")
@click.option("--resume", metavar="ID", help="Go on with this conversation.")
@click.option("--list", "listing", is_flag=True, help="List the conversations, and leave.")
@click.option("--file", metavar="PATH[:LINES]", help="The code that you are looking at.")
@click.option("--model", metavar="NAME", help="An alias (haiku, sonnet, opus), PROVIDER:NAME, or an id.")
@click.option("--no-model", is_flag=True, help="Use only the index and the structural checks.")
@shared_options(formats=())
@click.pass_obj
def chat(
    invocation: Invocation, /, latest: bool, resume: str | None, listing: bool, file: str | None, **fields: Any
) -> Exit:
    """Talk about the code, one question a line.

    Each question knows the ones before it. /help lists the commands, and Ctrl+C cancels an answer.
    """
    if latest + (resume is not None) + listing > 1:
        raise click.UsageError("Choose one of --continue, --resume and --list.")
    # Lines are read between runs of the loop, so that Ctrl+C ends a line or an answer, and not the program.
    with asyncio.Runner() as runner:
        engine = open_engine(invocation.root)
        try:
            if listing:
                runner.run(_list_conversations(engine))
                return Exit.COMPLETED
            talk = _Chat(engine, fields)
            talk.look_at(file or "")
            runner.run(talk.open(latest, resume))
            for line in _lines():
                if slash.split_command(line)[0] in ("quit", "exit"):
                    break
                with contextlib.suppress(KeyboardInterrupt):
                    runner.run(talk.take(line))
            runner.run(talk.close())
            return talk.status
        finally:
            runner.run(engine.close())


class _Chat:
    """One sitting at the terminal. `status` is that of the worst line so far, for a script that pipes them in."""

    def __init__(self, engine: Engine, fields: dict[str, Any]) -> None:
        self.status = Exit.COMPLETED
        self._engine = engine
        self._fields = fields
        self._id = _new_id()

    async def open(self, latest: bool, resume: str | None) -> None:
        conversations = self._engine.conversations
        if resume is not None:
            self._id = (await conversations.find(resume)).conversation_id
        elif latest:
            if not (known := await conversations.all()):
                raise UsageError("There is no conversation in this workspace yet.")
            self._id = known[-1].conversation_id
        for turn in await self._engine.conversations.thread(self._id):
            show(Text(printable(f"> {turn.question}"), "bold"))
            if turn.task.report:
                self._show(turn.task.report)
        if sys.stdin.isatty():
            tell("Ask about the code. /help lists the commands.")

    async def take(self, line: str) -> None:
        try:
            await self._obey(line)
        except SidecarError as error:
            tell(str(error), label="error")
            self._note_status(Exit.BAD_USAGE)

    async def close(self) -> None:
        if await self._engine.conversations.get(self._id):
            tell(f"To go on: {command_line(self._engine.root, 'chat', '--resume', self._id)}")

    def look_at(self, typed: str) -> None:
        paths, lines = given_paths((typed,) if typed else ())
        if paths and not (self._engine.root / paths[0]).is_file():
            raise UsageError(f"{typed}: no such file.")
        self._fields |= {"paths": paths, "lines": lines}

    async def _obey(self, line: str) -> None:
        name, rest = slash.split_command(line)
        agents = {agent["name"]: agent["description"] for agent in (await self._engine.agents())["agents"]}
        if name == "help":
            for command in (*slash.commands(agents), *_OWN_COMMANDS):
                hint = f" ({command.hint})" if command.hint else ""
                write(one_line(f"/{command.name}{hint}: {command.description}"))
        elif name == "new":
            await self.close()
            self._id = _new_id()
        elif name == "file":
            self.look_at(rest)
        elif name == slash.APPLY.name:
            await self._apply()
        else:
            request = slash.request_for(line, agents).but(**self._fields, conversation_id=self._id)
            if request.agent == "review":
                request = request.but(paths=(), lines=None)
            report = await run_with_progress(self._engine, request)
            self._show(report)
            self._note_status(Exit.COMPLETED if report.status == "completed" else Exit.FAILED)

    async def _apply(self) -> None:
        reports = (turn.task.report for turn in reversed(await self._engine.conversations.thread(self._id)))
        if not (report := next((report for report in reports if report and report.proposes_changes), None)):
            raise UsageError("No answer in this conversation has proposed a change.")
        write((await apply_proposals(self._engine, report)).words)

    def _show(self, report: Report) -> None:
        show_report(report, "text", ["/apply applies these changes."] if report.proposes_changes else [])
        write("")

    def _note_status(self, status: Exit) -> None:
        if not sys.stdin.isatty():
            self.status = max(self.status, status)


def _lines() -> Iterator[str]:
    """The lines of input that are not blank. In a terminal they can be edited, and earlier ones recalled."""
    at_terminal = sys.stdin.isatty()
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401  Importing it is what gives `input` its line editing.
    while True:
        try:
            line = input("> " if at_terminal else "")
        except EOFError:
            return
        except UnicodeDecodeError as error:
            raise UsageError("Standard input is not UTF-8 text.") from error
        except KeyboardInterrupt:
            if not at_terminal:
                raise
            write("")
            continue
        if line := line.encode(errors="replace").decode("utf-8-sig").strip():
            if not at_terminal:
                show(Text(printable(f"> {line}"), "bold"))
            yield line


async def _list_conversations(engine: Engine) -> None:
    conversations = await engine.conversations.all()
    for conversation in conversations:
        when = conversation.updated.astimezone().strftime("%Y-%m-%d %H:%M")
        write(f"{one_line(conversation.conversation_id)}  {when}  {one_line(conversation.title)}")
    if not conversations:
        write("There is no conversation in this workspace yet.")


def _new_id() -> str:
    return uuid.uuid4().hex[:8]
