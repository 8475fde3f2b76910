"""The scripted API as each of the other providers. The same scripts run on all."""

import json
import re
import threading

from tests.support import dialects
from tests.support.api import Handler, Received, ScriptedApi

KEY = "scripted-key"

# The variables that lead to each, with {} for its address.
VARIABLES = {
    "openai": {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": "{}/v1"},
    "gemini": {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": "{}"},
    "azure": {"AZURE_OPENAI_API_KEY": KEY, "AZURE_OPENAI_ENDPOINT": "{}"},
    "azure-dated": {"AZURE_OPENAI_API_KEY": KEY, "AZURE_OPENAI_ENDPOINT": "{}", "OPENAI_API_VERSION": "2024-10-21"},
    "openrouter": {"OPENROUTER_API_KEY": KEY, "OPENROUTER_BASE_URL": "{}/api/v1"},
    "ollama": {"OLLAMA_HOST": "{}"},
}
_ROUTES = {
    r"/api/v1/chat/completions": dialects.OpenRouter(),
    r"/v1/chat/completions|/openai/deployments/[^/]+/chat/completions\?api-version=[\d-]+": dialects.Chat(),
    r"(/openai)?/v1/responses": dialects.Responses(),
    r"/v1beta/models/(?P<model>[^:]+):streamGenerateContent\?alt=sse": dialects.Gemini(),
}


def pages(*urls):
    """What the provider's own search found."""
    return {"type": "pages", "urls": urls}


class _Handler(Handler):
    def do_GET(self):
        if self.server.api.loading:
            self.server.api.loading -= 1
            self._json(503, {"error": {"message": "Loading model", "type": "unavailable_error", "code": 503}})
            return
        listed = self.server.api.listings.get(self.path)
        self._json(200 if listed else 404, listed or {})

    def do_POST(self):
        """Ollama lists a model, with the context that it chose for it, only once a request has loaded it."""
        if self.path not in ("/api/generate", "/api/show"):
            super().do_POST()
            return
        api, name = self.server.api, json.loads(self.rfile.read(int(self.headers["content-length"])))["model"]
        if name in api.missing:
            self._json(404, {"error": f"model '{name}' not found"})
        elif self.path == "/api/show":
            self._json(200, {"model_info": {"general.architecture": "qwen3", "qwen3.context_length": 262_144}})
        else:
            loaded = {"name": name if ":" in name else f"{name}:latest", "context_length": api.ollama_context}
            api.listings["/api/ps"] = {"models": [loaded]}
            self._json(200, {"model": name, "response": "", "done": True, "done_reason": "load"})

    def receive(self, body):
        [(found, self.dialect)] = [(m, it) for route, it in _ROUTES.items() if (m := re.fullmatch(route, self.path))]
        body, refusal = body | found.groupdict(), None
        try:
            read = self.dialect.read(body)
            dialects.check_answered(read["messages"])
        except dialects.Refused as refused:
            read, refusal = {"messages": [{"role": "user", "content": ""}]}, str(refused)
        received = Received(read, self.headers)
        received.body, received.refusal, received.path = body, refusal, self.path
        return received

    def _fail(self, failure):
        status = 503 if failure.status == 529 else failure.status
        self._json(status, self.dialect.error(status, failure.message), {"retry-after": failure.retry_after})

    def _stream(self, turn):
        usage = {"input_tokens": len(self.received.everything) // 4, "output_tokens": 20} | turn.usage
        cached = usage.get("cache_read_input_tokens", 0)
        self._head(200, "text/event-stream", {"transfer-encoding": "chunked"})
        if turn.gate or turn.fault == "silence":
            self._hold(turn.gate or threading.Event())
        counts = usage["input_tokens"] + cached, cached, usage["output_tokens"]
        for event in self.dialect.write(turn, counts, self.received.body):
            if event is not dialects.HALFWAY:
                self._chunk(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n")
            elif turn.halfway:
                self._hold(turn.halfway)
        if turn.fault == "drop":
            raise ConnectionError
        self._chunk("")


class OtherApi(ScriptedApi):
    """`listings` are the answers to GET, by path. The first `loading` of them are llama.cpp's while it starts.

    As Ollama, it loads any model that is not `missing`, with a context of `ollama_context`.
    """

    def __init__(self, provider="openai"):
        super().__init__(_Handler)
        self.listings = {"/api/ps": {"models": []}}
        self.ollama_context = 131_072
        self.missing = ()
        self.loading = 0
        self.env = {name: value.format(self.url) for name, value in VARIABLES[provider].items()}

    def _refusal(self, request):
        return request.refusal
