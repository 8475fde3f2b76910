"""The protocol's requests. A session is a conversation, and has the same id."""

import asyncio
import contextlib
import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import acp
from acp import schema

from sidecar.acp.prompts import Block
from sidecar.acp.session import ChatSession
from sidecar.engine.engine import Engine
from sidecar.errors import SidecarError, UsageError
from sidecar.version import VERSION

_INVALID_PARAMS = -32602
_INTERNAL_ERROR = -32603


async def serve() -> None:
    """Serves on standard input and output, until the client closes them."""
    agent = Agent()
    try:
        # The SDK's interface lists every optional request too. It answers those that are missing as unknown.
        await acp.run_agent(cast(acp.Agent, agent))
    finally:
        await agent.close()


class Agent:
    """The SDK calls one method for each request. There is one engine for each folder that a session names."""

    def __init__(self) -> None:
        self._client: acp.Client
        self._files = schema.FileSystemCapabilities()
        self._engines: dict[Path, Engine] = {}
        self._sessions: dict[str, ChatSession] = {}
        self._announcements: set[asyncio.Task[None]] = set()

    def on_connect(self, client: acp.Client) -> None:
        self._client = client

    async def initialize(
        self, client_capabilities: schema.ClientCapabilities | None = None, **_: Any
    ) -> schema.InitializeResponse:
        if client_capabilities and client_capabilities.fs:
            self._files = client_capabilities.fs
        sessions = schema.SessionCapabilities(
            list=schema.SessionListCapabilities(), resume=schema.SessionResumeCapabilities()
        )
        return schema.InitializeResponse(
            protocol_version=acp.PROTOCOL_VERSION,
            agent_info=schema.Implementation(name="sidecar", title="Sidecar", version=VERSION),
            agent_capabilities=schema.AgentCapabilities(
                load_session=True,
                prompt_capabilities=schema.PromptCapabilities(embedded_context=True),
                session_capabilities=sessions,
            ),
        )

    async def new_session(self, cwd: str, **_: Any) -> schema.NewSessionResponse:
        with _as_protocol_errors():
            session = await self._open(cwd, uuid.uuid4().hex[:12])
        return schema.NewSessionResponse(session_id=session.id)

    async def load_session(self, cwd: str, session_id: str, **_: Any) -> schema.LoadSessionResponse:
        with _as_protocol_errors():
            await (await self._reopen(cwd, session_id)).replay()
        return schema.LoadSessionResponse()

    async def resume_session(self, cwd: str, session_id: str, **_: Any) -> schema.ResumeSessionResponse:
        with _as_protocol_errors():
            await self._reopen(cwd, session_id)
        return schema.ResumeSessionResponse()

    async def list_sessions(self, cwd: str | None = None, **_: Any) -> schema.ListSessionsResponse:
        """Lists a folder's conversations, latest first. The default is the open folders, or else the current one."""
        folders = [cwd] if cwd else [str(root) for root in self._engines] or [str(Path.cwd())]
        with _as_protocol_errors():
            sessions = [
                schema.SessionInfo(
                    session_id=conversation.conversation_id,
                    cwd=folder,
                    title=conversation.title,
                    updated_at=conversation.updated.isoformat(),
                )
                for folder in folders
                for conversation in await self._engine(folder).conversations.all()
            ]
        return schema.ListSessionsResponse(sessions=sorted(sessions, key=lambda info: info.updated_at or "")[::-1])

    async def prompt(self, session_id: str, prompt: list[Block], **_: Any) -> schema.PromptResponse:
        if not (session := self._sessions.get(session_id)):
            raise acp.RequestError(_INVALID_PARAMS, f"Session {session_id} is not open. Create it, or load it.")
        with _as_protocol_errors():
            return schema.PromptResponse(stop_reason=await session.prompt(prompt))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if session := self._sessions.get(session_id):
            session.cancel()

    async def close(self) -> None:
        for engine in self._engines.values():
            await engine.close()

    async def _reopen(self, cwd: str, session_id: str) -> ChatSession:
        if session := self._sessions.get(session_id):
            return session
        if not await self._engine(cwd).conversations.get(session_id):
            raise UsageError(f"There is no conversation {session_id} in {cwd}.")
        return await self._open(cwd, session_id)

    async def _open(self, cwd: str, session_id: str) -> ChatSession:
        session = self._sessions[session_id] = ChatSession(session_id, self._engine(cwd), self._client, self._files)
        # The commands go out after the response, since until then the client does not know the session.
        announcing = asyncio.create_task(session.announce_commands())
        self._announcements.add(announcing)
        announcing.add_done_callback(self._announcements.discard)
        return session

    def _engine(self, cwd: str) -> Engine:
        if not Path(cwd).is_absolute() or "\0" in cwd:
            raise UsageError(f"cwd must be an absolute path, not {cwd!r}.")
        root = Path(os.path.realpath(cwd))
        if root not in self._engines:
            self._engines[root] = Engine(root)
        return self._engines[root]


@contextlib.contextmanager
def _as_protocol_errors() -> Iterator[None]:
    """Raises our errors again as the SDK's own, since it hides the message of any other."""
    try:
        yield
    except SidecarError as error:
        code = _INVALID_PARAMS if isinstance(error, UsageError) else _INTERNAL_ERROR
        raise acp.RequestError(code, str(error)) from error
