"""The life of the process: start fast, read messages in order, and exit with the editor."""

import asyncio
import gc
import importlib
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, BinaryIO

from lsprotocol import types

from sidecar.lsp.protocol.capabilities import EditorInfo, capabilities_for
from sidecar.lsp.protocol.connection import Connection, Message
from sidecar.lsp.protocol.framing import Skipped, read_frames
from sidecar.version import VERSION

if TYPE_CHECKING:
    from sidecar.lsp.editor import Editor

# How long the process may take to end once it has been told to.
GRACE_SECONDS = 5


def serve(client_process_id: int | None = None) -> int:
    """Serves one editor on standard input and output. Returns 0 if it asked for `shutdown` first, else 1."""
    source, output = _claim_standard_streams()
    return asyncio.run(_Server(Connection(output), client_process_id).run(source))


class _Server:
    def __init__(self, connection: Connection, editor_pid: int | None) -> None:
        self._connection = connection
        self._editor_pid = editor_pid
        self._client: EditorInfo | None = None
        self._editor: Editor | None = None
        self._shut_down = False
        self._frames: asyncio.Queue[bytes | Skipped | None] = asyncio.Queue()
        connection.on_request(types.INITIALIZE, self._initialize)
        connection.on_request(types.SHUTDOWN, self._shutdown)

    async def run(self, source: BinaryIO) -> int:
        self._loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: self._stop())
        _in_background(lambda: self._read(source))
        if self._editor_pid:
            self._watch(self._editor_pid)
        try:
            while (frame := await self._frames.get()) is not None:
                if message := self._connection.parse(frame):
                    if message.get("method") == types.EXIT and "id" not in message:
                        break
                    await self._take(message)
                # Lets a request's handler start before the next message changes what it sees.
                await asyncio.sleep(0)
        finally:
            self._stop()
            await self._close()
        return self._status()

    async def _take(self, message: Message) -> None:
        method = message.get("method")
        if method and (refusal := self._refusal(method)):
            if "id" in message:
                self._connection.refuse(message["id"], *refusal)
            return
        if self._client and not self._editor and not self._shut_down:
            # The engine's imports take longer than all the rest of start-up, so they follow the first answer.
            await asyncio.to_thread(importlib.import_module, "sidecar.lsp.editor")
            from sidecar.lsp.editor import Editor

            gc.freeze()  # What was imported never becomes garbage, so no collection need stall the server to walk it.
            self._editor = Editor(self._connection, self._client)
        self._connection.dispatch(message)

    def _refusal(self, method: str) -> tuple[int, str] | None:
        if self._shut_down:
            return types.ErrorCodes.InvalidRequest, "The server has been shut down."
        if method == types.INITIALIZE:
            return (types.ErrorCodes.InvalidRequest, "The server is already initialized.") if self._client else None
        return None if self._client else (types.ErrorCodes.ServerNotInitialized, "Send initialize first.")

    async def _initialize(self, params: object) -> types.InitializeResult:
        self._client = client = EditorInfo(params)
        if isinstance(pid := client.says("processId"), int) and pid > 0 and not self._editor_pid:
            self._watch(pid)
        info = types.ServerInfo(name="sidecar", version=VERSION)
        return types.InitializeResult(capabilities=capabilities_for(client), server_info=info)

    async def _shutdown(self, _: object) -> None:
        self._shut_down = True
        await self._close()

    async def _close(self) -> None:
        editor, self._editor = self._editor, None
        if editor:
            await editor.close()

    def _read(self, source: BinaryIO) -> None:
        with suppress(OSError):
            for frame in read_frames(source):
                self._hand_over(frame)
        self._stop()

    def _watch(self, editor_pid: int) -> None:
        """A child of the editor may keep our input open after the editor has died."""

        def watch() -> None:
            import psutil

            try:
                process = psutil.Process(editor_pid)
            except (psutil.Error, ValueError, OverflowError):
                return  # From inside a container, the editor's process cannot be seen.
            with suppress(psutil.NoSuchProcess):
                while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.5)
            self._stop()

        _in_background(watch)

    def _stop(self) -> None:
        """Ends the process in order if it can, and by force if a thread holds it up. Any thread may call this."""

        def force() -> None:
            time.sleep(GRACE_SECONDS)
            os._exit(self._status())

        self._hand_over(None)
        _in_background(force)

    def _hand_over(self, frame: bytes | Skipped | None) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._frames.put_nowait, frame)

    def _status(self) -> int:
        return 0 if self._shut_down else 1


def _in_background(work: Callable[[], None]) -> None:
    with suppress(RuntimeError):  # The interpreter is already exiting.
        threading.Thread(target=work, daemon=True).start()


def _claim_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Takes the protocol off descriptors 0 and 1, where a stray print or a child process would corrupt it."""
    source, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    return source, output
