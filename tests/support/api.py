"""A scripted Messages API on loopback, which refuses what the real one refuses."""

import itertools
import json
import select
import threading
import time
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    500: "api_error",
    529: "overloaded_error",
}
_ids = itertools.count(1)


@dataclass
class Turn:
    """One reply. `fault` is "overload", "drop", "cut", "silence" or "bad_json", and strikes in mid-stream.

    The stream waits for `gate` before its first block, and for `halfway` in the middle of it.
    `quirk` is how a server of Chat Completions differs from OpenAI: "no_finish_reason", "one_index" or "no_index".
    """

    blocks: list = field(default_factory=list)
    stop_reason: str | None = None
    usage: dict = field(default_factory=dict)
    fault: str | None = None
    gate: threading.Event | None = None
    halfway: threading.Event | None = None
    quirk: str | None = None


@dataclass
class Failure:
    status: int
    message: str = "scripted failure"
    retry_after: float = 0.001
    error_code: str | None = None


def call(tool, /, **arguments):
    return {"type": "tool_use", "name": tool, "input": arguments}


def text(words):
    return {"type": "text", "text": words}


def submit(summary="Done.", **fields):
    return call("submit_report", summary=summary, **fields)


def verdict(word="confirmed", reason="The code shows it."):
    return call("submit_verdict", verdict=word, reason=reason)


def hang():
    """A stream that opens and stays silent until the client drops it."""
    return Turn(fault="silence")


def reviewer(*findings, verdict_word="confirmed"):
    """A script that submits each finding to the finder shown its file, and gives every verifier one verdict."""

    def answer(request):
        if "submit_verdict" in request.tools:
            return verdict(verdict_word)
        return submit("", findings=[finding for finding in findings if finding["path"] in request.brief])

    return answer


class Received:
    """A request, as the API saw it."""

    def __init__(self, body, headers):
        self.body = body
        self.headers = headers
        self.messages = body["messages"]
        self.tools = [tool["name"] for tool in body.get("tools", [])]
        self.system = _text_of(body.get("system", ""))
        self.brief = _text_of(self.messages[0]["content"])
        self.last = _text_of(self.messages[-1]["content"])
        self.turn = sum(message["role"] == "assistant" for message in self.messages) + 1
        self.results = [block for block in _blocks(self.messages[-1]) if block["type"] == "tool_result"]
        self.dropped = threading.Event()

    @property
    def everything(self):
        return json.dumps(self.body, ensure_ascii=False)


class ScriptedApi:
    """`script` takes replies in order. A reply is a block, a list of blocks, a Turn or a Failure.

    A function of the `Received` request may stand for a reply; as the last, it answers all that follow.
    """

    def __init__(self, handler=None):
        self.requests = []
        self.refusals = []
        self._replies = []
        self._histories = {}
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._server = _Server(("127.0.0.1", 0), handler or Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.env = {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": "scripted-key"}
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def use_tls(self, context):
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = self.url.replace("http:", "https:")

    def script(self, *replies):
        self._replies = list(replies)

    def wait_for_request(self, number=1, timeout=60):
        """Blocks until that many requests have come, and returns the last of them."""
        end = time.monotonic() + timeout
        while len(self.requests) < number:
            assert time.monotonic() < end, f"only {len(self.requests)} of {number} requests came"
            time.sleep(0.01)
        return self.requests[number - 1]

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request):
        with self._lock:
            self.requests.append(request)
            if reason := self._refusal(request):
                self.refusals.append(reason)
                return Failure(400, reason)
            if not self._replies:
                return Failure(400, "the script has no more replies")
            lasting = len(self._replies) == 1 and callable(self._replies[0])
            reply = self._replies[0] if lasting else self._replies.pop(0)
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Failure):
            return reply
        turn = reply if isinstance(reply, Turn) else Turn(reply if isinstance(reply, list) else [reply])
        blocks = [{"id": f"toolu_{next(_ids)}"} | b if b["type"] == "tool_use" else b for b in turn.blocks]
        calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
        self._histories |= dict.fromkeys(calls, _fingerprint(request, [*request.messages, _assistant(blocks)]))
        stop_reason = turn.stop_reason or ("tool_use" if calls else "end_turn")
        return replace(turn, blocks=blocks, stop_reason=stop_reason)

    def _refusal(self, request):
        body, messages = request.body, request.messages
        if body.get("tool_choice", {}).get("type") in ("tool", "any"):
            return "a forced tool_choice is not supported"
        if "temperature" in body or "budget_tokens" in body.get("thinking", {}):
            return "temperature and budget_tokens are not supported"
        server_tools = {tool["type"] for tool in body.get("tools", []) if "type" in tool}
        on_vertex, on_bedrock = "anthropic_version" in body, body.get("model", "").startswith("anthropic.")
        if (on_vertex and server_tools - {"web_search_20250305"}) or (on_bedrock and server_tools):
            return f"tool types {sorted(server_tools)} are not supported for this model"
        if body.get("model", "").startswith("claude-sonnet-4-5"):
            return "this model has been retired"
        if "output_config" in body and "haiku-4-5" in body.get("model", ""):
            return "this model does not support the effort parameter"
        if messages[-1]["role"] == "assistant" and not any(
            "server_tool_use" in b["type"] for b in _blocks(messages[-1])
        ):
            return "a prefilled reply is not supported"
        for at, message in enumerate(messages):
            blocks = _blocks(message)
            if not blocks or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
                return f"messages.{at}: content must not be empty"
            calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
            following = _blocks(messages[at + 1]) if at + 1 < len(messages) else []
            if calls and sorted(calls) != sorted(block.get("tool_use_id", "") for block in following[: len(calls)]):
                return f"messages.{at}: each tool_use needs one tool_result at the start of the next message"
            if calls and self._histories.get(calls[0]) != _fingerprint(request, messages[: at + 1]):
                return f"messages.{at}: the history has changed"
        return None


class _Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def do_POST(self):
        length = int(self.headers["content-length"])
        data = self.rfile.read(length)
        if len(data) < length:
            raise ConnectionError
        self.received = self.receive(json.loads(data))
        reply = self.server.api._answer(self.received)
        try:
            if isinstance(reply, Failure):
                self._fail(reply)
            else:
                self._stream(reply)
        except (BrokenPipeError, ConnectionResetError):  # the client left before the stream could be held
            self.received.dropped.set()
            raise

    def receive(self, body):
        return Received(body, self.headers)

    def log_message(self, *_):
        pass

    def _fail(self, failure):
        error = {"type": ERROR_TYPES[failure.status], "message": failure.message}
        if failure.error_code:
            error["details"] = {"error_code": failure.error_code}
        self._json(failure.status, {"type": "error", "error": error}, {"retry-after": failure.retry_after})

    def _json(self, status, body, headers=None):
        data = json.dumps(body).encode()
        self._head(status, "application/json", {"content-length": len(data), **(headers or {})})
        self.wfile.write(data)

    def _stream(self, turn):
        usage = {"input_tokens": len(self.received.everything) // 4, "output_tokens": 20} | turn.usage
        message = {"id": "msg", "type": "message", "model": self.received.body.get("model"), **_assistant([])}
        self._head(200, "text/event-stream", {"transfer-encoding": "chunked"})
        self._event("message_start", message=message | {"usage": usage | {"output_tokens": 1}})
        if turn.gate or turn.fault == "silence":
            self._hold(turn.gate or threading.Event())
        blocks = turn.blocks or ([call("file_read") | {"id": "toolu_0"}] if turn.fault == "bad_json" else [])
        for index, block in enumerate(blocks):
            self._block(index, block, turn)
        if turn.fault == "drop":
            raise ConnectionError
        if turn.fault == "overload":
            self._event("error", error={"type": "overloaded_error", "message": "Overloaded"})
        elif turn.fault != "cut":
            self._event("message_delta", delta={"stop_reason": turn.stop_reason}, usage=usage)
            self._event("message_stop")
        self._chunk("")

    def _hold(self, gate):
        while not gate.is_set():
            if select.select([self.connection], [], [], 0.01)[0] or self.server.api._closing.is_set():
                self.received.dropped.set()
                raise ConnectionError

    def _block(self, index, block, turn):
        start, kind, key, whole = block, "", "", ""
        if block["type"] == "text":
            start, kind, key, whole = block | {"text": ""}, "text_delta", "text", block["text"]
        elif "input" in block:
            whole = '{"path": ]}' if turn.fault == "bad_json" else json.dumps(block["input"])
            start, kind, key = block | {"input": {}}, "input_json_delta", "partial_json"
        self._event("content_block_start", index=index, content_block=start)
        if kind and turn.halfway:
            self._event("content_block_delta", index=index, delta={"type": kind, key: whole[: len(whole) // 2]})
            self._hold(turn.halfway)
            whole = whole[len(whole) // 2 :]
        if kind:
            self._event("content_block_delta", index=index, delta={"type": kind, key: whole})
        self._event("content_block_stop", index=index)

    def _head(self, status, content_type, headers):
        self.send_response(status)
        for name, value in {"content-type": content_type, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _event(self, kind, **fields):
        self._chunk(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n")

    def _chunk(self, words):
        data = words.encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


def _assistant(blocks):
    return {"role": "assistant", "content": blocks}


def _blocks(message):
    content = message["content"]
    return [text(content)] if isinstance(content, str) else content


def _text_of(content):
    if isinstance(content, str):
        return content
    return "\n".join(
        block.get("text") or _text_of(block.get("content", "")) for block in content if isinstance(block, dict)
    )


def _fingerprint(request, messages):
    """A reply's blank text may be left out of the history, since the API refuses it there."""
    kept = [[block for block in _blocks(m) if block["type"] != "text" or block["text"].strip()] for m in messages]
    return hash(json.dumps([request.body.get("system"), request.body.get("tools"), kept], sort_keys=True))
