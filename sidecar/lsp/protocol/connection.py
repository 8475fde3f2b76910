"""The one importer of pygls: JSON-RPC with the editor, in which every request gets exactly one response."""

import asyncio
import json
import logging
import re
import uuid
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, BinaryIO, TypeVar

from cattrs import transform_error
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.io_ import StdoutWriter
from pygls.lsp.server import LanguageServer
from pygls.protocol import JsonRPCNotification, JsonRPCRequestMessage, JsonRPCResponseMessage, LanguageServerProtocol
from pygls.uris import to_fs_path

from sidecar.errors import SidecarError, UsageError
from sidecar.lsp.protocol.framing import Skipped
from sidecar.version import VERSION

__all__ = ["Connection", "Message", "Refused", "to_fs_path"]

Message = dict[str, Any]
T = TypeVar("T")
log = logging.getLogger(__name__)

# lsprotocol refuses a value that it does not know, where the specification says to ignore it. And the params of
# `shutdown` say nothing: editors send them as null, as `{}` or not at all.
_UNTYPED = (types.INITIALIZE, types.TEXT_DOCUMENT_CODE_ACTION, types.SHUTDOWN)
# These find the id in the first or last bytes of a message that is too large to be read.
_ID = rb'"id"\s*:\s*(?P<id>0|-?[1-9][0-9]{0,17}|"[\w .:/-]*")'
_PLAIN_MEMBERS = rb'(?:\s*"\w+"\s*:\s*"[^"\\]*"\s*,)*'
_LEADING_ID = re.compile(rb"\A\s*\{" + _PLAIN_MEMBERS + rb"\s*" + _ID + rb"\s*,")
_TRAILING_ID = re.compile(_ID + rb'(?:\s*,\s*"\w+"\s*:\s*"[^"\\]*")*\s*\}\s*\Z')


class Refused(Exception):
    """The editor answered a request of ours with an error."""


class Connection(LanguageServer):
    """A handler gets an lsprotocol object for most standard methods, and plain JSON for the others and for ours."""

    def __init__(self, output: BinaryIO) -> None:
        super().__init__("sidecar", VERSION, protocol_cls=_Protocol)
        # The built-in handlers split lines at form feeds, choose the encoding and end the process themselves.
        self.protocol.fm.builtin_features.clear()
        self.protocol.set_writer(_Writer(output))
        # pygls logs a traceback for each error that is answered, and `describe` logs those that are bugs.
        logging.getLogger("pygls").setLevel(logging.CRITICAL)
        self._requests: set[str] = set()
        self._notifications = {types.CANCEL_REQUEST}
        self._jobs: set[asyncio.Task[Any]] = set()
        self._answering: set[asyncio.Task[Any] | None] = set()
        self._shown_once: set[str] = set()
        self._asked: dict[str, asyncio.Future[Message]] = {}

    def on_request(self, method: str, handler: Callable[[Any], Awaitable[object]]) -> None:
        # Not `params: object`: pygls passes itself to any first parameter whose type it fits.
        async def answer(params: Any) -> object:
            self._answering.add(job := asyncio.current_task())
            try:
                return await handler(params)
            except Exception as error:
                field = error.field if isinstance(error, UsageError) else None
                message = self.describe(error)
                named = f"{field}: {message}" if field and field not in message else message
                raise JsonRpcException(named, _code_of(error), {"field": field} if field else None) from error
            finally:
                self._answering.discard(job)

        self._requests.add(method)
        self.feature(method)(answer)

    def on_notification(self, method: str, handler: Callable[[Any], None]) -> None:
        """Registers a handler. It is no coroutine, so that notifications take effect in the order that they came."""

        def take(params: Any) -> None:
            try:
                handler(params)
            except Exception as error:
                self.show_error(error)

        self._notifications.add(method)
        self.feature(method)(take)

    def parse(self, frame: bytes | Skipped) -> Message | None:
        """A frame as a well-formed message. One that is not has been answered, and gives None."""
        if isinstance(frame, Skipped):
            if found := _LEADING_ID.search(frame.head) or _TRAILING_ID.search(frame.tail):
                self.refuse(json.loads(found["id"]), types.ErrorCodes.InvalidRequest, frame.reason)
            else:
                self.warn(f"{frame.reason} It was ignored.")
            return None
        try:
            message = json.loads(frame.decode(errors="replace"))
        except (ValueError, RecursionError) as error:
            self.refuse(None, types.ErrorCodes.ParseError, f"The message is not JSON: {error}")
            return None
        if fault := _fault_in(message):
            id = message.get("id") if isinstance(message, dict) else None
            self.refuse(id if type(id) in (int, str) else None, types.ErrorCodes.InvalidRequest, fault)
            return None
        return dict(message)

    def dispatch(self, message: Message) -> None:
        method, is_request = message.get("method"), "id" in message
        if method is None and (asked := self._asked.pop(str(message.get("id")), None)):
            if not asked.cancelled():
                asked.set_result(message)
            return
        if method is not None and method not in (self._requests if is_request else self._notifications):
            if is_request:
                self.refuse(message["id"], types.ErrorCodes.MethodNotFound, f"There is no request {method!r}.")
            return
        try:
            self.protocol.handle_message(self._structure(message))
        # lsprotocol lets some wrong types through, such as an object for the id to cancel, and pygls then raises.
        except (JsonRpcException, TypeError) as error:
            cause = error.__cause__ or error
            words = f"Bad {method or 'response'}: {'; '.join(transform_error(cause))}"
            log.warning("%s", words)
            if method and is_request:
                self.refuse(message["id"], types.ErrorCodes.InvalidParams, words)

    def refuse(self, id: int | str | None, code: int, words: str) -> None:
        self._write({"id": id, "error": {"code": code, "message": words}})

    async def request(self, method: str, params: Message) -> object:
        """Sends a request of our own protocol, in plain JSON. If the caller is cancelled, the editor is told."""
        id = str(uuid.uuid4())
        self._asked[id] = answered = asyncio.get_running_loop().create_future()
        self._write({"id": id, "method": method, "params": params})
        try:
            response = await answered
        except asyncio.CancelledError:
            self._write({"method": types.CANCEL_REQUEST, "params": {"id": id}})
            raise
        if error := response.get("error"):
            raise Refused(error.get("message") if isinstance(error, dict) else error)
        return response.get("result")

    async def ask(self, request: Awaitable[T], seconds: float | None = 10) -> T | None:
        """The editor's answer to a request of ours, or None if it refuses or does not answer in time."""
        with suppress(JsonRpcException, TimeoutError):
            return await asyncio.wait_for(request, seconds)
        return None

    def show(self, words: str, level: types.MessageType = types.MessageType.Info) -> None:
        # VS Code makes a link, even to a command, of `[text](address)` in a message.
        text = re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", words).replace("](", "] (")
        self.window_show_message(types.ShowMessageParams(type=level, message=f"Sidecar: {text}"))

    def warn(self, words: str) -> None:
        self.show(words, types.MessageType.Warning)

    def show_once(self, words: str) -> None:
        """Warns once about work that the user did not ask for. The warning would otherwise come with every save."""
        if words not in self._shown_once:
            self._shown_once.add(words)
            self.warn(words)

    def show_error(self, error: Exception) -> None:
        self.show(self.describe(error), types.MessageType.Error)

    def describe(self, error: Exception) -> str:
        if isinstance(error, SidecarError | OSError):
            return str(error)
        log.error("This is a bug in Sidecar.", exc_info=error)
        return f"A bug stopped this ({type(error).__name__}). The server's log has the details."

    def start(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[Any]:
        """Runs work that no request waits for. Its failure is shown, and `finish` ends it."""
        job = asyncio.create_task(work)
        self._jobs.add(job)
        job.add_done_callback(self._finished)
        return job

    async def finish(self) -> None:
        """Cancels the other requests that are still open, each with its response, and then all jobs."""
        while left := {job for job in self._answering | self._jobs if job and job is not asyncio.current_task()}:
            for job in left:
                job.cancel()
            await asyncio.wait(left)

    def _write(self, message: Message) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        assert self.protocol.writer
        self.protocol.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def _finished(self, job: asyncio.Task[Any]) -> None:
        self._jobs.discard(job)
        if not job.cancelled() and isinstance(error := job.exception(), Exception):
            self.show_error(error)

    def _structure(self, message: Message) -> Any:
        method, params = message.get("method"), message.get("params")
        if method is None:
            return self.protocol.structure_message(message)
        if self.protocol.get_message_type(method):
            known: Message = {key: message[key] for key in ("jsonrpc", "id", "method", "params") if key in message}
            return self.protocol.structure_message(known)
        # pygls would turn these params into named tuples, which lose some keys.
        if "id" in message:
            return JsonRPCRequestMessage(id=message["id"], method=method, jsonrpc="2.0", params=params)
        return JsonRPCNotification(method=method, jsonrpc="2.0", params=params)


class _Protocol(LanguageServerProtocol):
    def get_message_type(self, method: str) -> type[Any] | None:
        return None if method in _UNTYPED else super().get_message_type(method)

    def _serialize_message(self, data: Any) -> dict[str, Any]:
        # pygls would walk a result in Python. `json` is far quicker, and comes back here for what it does not know.
        if isinstance(data, JsonRPCResponseMessage):
            return {"id": data.id, "jsonrpc": data.jsonrpc, "result": data.result}
        return super()._serialize_message(data)


class _Writer(StdoutWriter):
    def write(self, data: bytes) -> None:
        # An editor that has gone is noticed by the reader, which stops the server.
        with suppress(OSError):
            super().write(data)


def _fault_in(message: object) -> str | None:
    if not isinstance(message, dict):
        return "A message must be one JSON object."
    if "method" not in message:
        answers = "result" in message or "error" in message
        return None if answers and message.get("jsonrpc") == "2.0" else "A message must have a method or a result."
    if message.get("jsonrpc") != "2.0":
        return 'jsonrpc must be "2.0".'
    if not isinstance(message["method"], str):
        return "method must be a string."
    return "id must be an integer or a string." if type(message.get("id", 0)) not in (int, str) else None


def _code_of(error: Exception) -> int:
    if isinstance(error, UsageError):
        return types.ErrorCodes.InvalidParams
    # Not ContentModified for a stale edit: editors swallow that code, and the user would be told nothing.
    expected = isinstance(error, SidecarError | OSError)
    return types.LSPErrorCodes.RequestFailed if expected else types.ErrorCodes.InternalError
