"""Mends the Chat Completions streams of servers that differ from OpenAI's, before the SDK reads them.

It is done on the bytes, since the SDK swallows `[DONE]`, which alone tells a stream that ended from one that was cut.
"""

import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import httpx2

_DATA = b"data:"


async def mend_chat_stream(response: httpx2.Response) -> None:
    """An event hook of the HTTP client, which wraps the body of each Chat Completions stream."""
    is_stream = response.headers.get("content-type", "").startswith("text/event-stream")
    if is_stream and response.request.url.path.endswith("/chat/completions"):
        response.stream = _MendedStream(httpx2.Response(200, headers=response.headers.copy(), stream=response.stream))
        response.headers.pop("content-encoding", None)


class _MendedStream(httpx2.AsyncByteStream):
    """Gives each tool call an index of its own, and adds the finish reason that some servers leave out."""

    def __init__(self, original: httpx2.Response) -> None:
        self._original = original
        self._last_chunk: dict[str, Any] | None = None
        self._has_finish_reason = False
        self._call_ids: list[object] = []
        self._call_at_index: dict[object, int] = {}

    async def __aiter__(self) -> AsyncIterator[bytes]:
        unfinished = b""
        async for data in self._original.aiter_bytes():
            *lines, unfinished = (unfinished + data).split(b"\n")
            yield b"".join(self._mended(line) + b"\n" for line in lines)
        yield self._mended(unfinished)

    async def aclose(self) -> None:
        await self._original.aclose()

    def _mended(self, line: bytes) -> bytes:
        if not line.startswith(_DATA):
            return line
        payload = line.removeprefix(_DATA).strip()
        if payload == b"[DONE]":
            return self._missing_finish() + line
        # What has another shape goes on as it is, and the SDK says what is wrong with it.
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            chunk = json.loads(payload)
            choice = chunk["choices"][0]
            self._last_chunk = chunk
            self._has_finish_reason |= bool(choice.get("finish_reason"))
            if pieces := choice["delta"]["tool_calls"]:
                for piece in pieces:
                    piece["index"] = self._number_of_call(piece)
                return _event(chunk)
        return line

    def _missing_finish(self) -> bytes:
        if self._has_finish_reason or not self._last_chunk:
            return b""
        choice = {"index": 0, "delta": {}, "finish_reason": "stop"}
        return _event(self._last_chunk | {"choices": [choice], "usage": None}) + b"\n\n"

    def _number_of_call(self, piece: dict[str, Any]) -> int:
        """Some servers give every call the index 0, or none. A piece that has a name and a new id begins a call."""
        index, call_id = piece.get("index"), piece.get("id")
        current = self._call_at_index.get(index)
        has_name = bool((piece.get("function") or {}).get("name"))
        if current is None or (has_name and call_id and call_id not in self._call_ids):
            current = len(self._call_ids)
            self._call_ids.append(call_id)
        elif call_id and call_id != self._call_ids[current] and call_id in self._call_ids:
            current = self._call_ids.index(call_id)
        self._call_at_index[index] = current
        return current


def _event(chunk: dict[str, Any]) -> bytes:
    return b"data: " + json.dumps(chunk).encode()
