"""Calls to a forge's API: paging, rate limits, and a message for each way in which one can fail."""

import asyncio
import math
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import httpx2
from pydantic import TypeAdapter, ValidationError

from sidecar.errors import ForgeError
from sidecar.forge.address import TOKEN_NAMES, PullAddress
from sidecar.network import http_client, lasting_fault, proxy_hint
from sidecar.version import VERSION
from sidecar.workspace.text import clip, counted

T = TypeVar("T")

ATTEMPTS = 3
TIMEOUT_SECONDS = 60
RETRY_SECONDS = 1.0
# GitHub asks a client to wait this long when it has limited it without saying for how long.
MAX_WAIT_SECONDS = 60
MAX_ITEMS = 10_000

_NEEDED_PERMISSIONS = {
    "GitHub": "The token needs to read contents and, to post, to write pull requests. In Actions that is "
    "`permissions: {contents: read, pull-requests: write}`, which the pull_request event of a fork never gets.",
    "GitLab": "The token needs the Reporter role, and the scope read_api or, to post, api. A job's own token won't do.",
}


class Api:
    """The client of one forge. Every method may raise `ForgeError`, and `tell` is called before each wait."""

    def __init__(self, address: PullAddress, tell: Callable[[str], None]) -> None:
        self.address = address
        self._tell = tell
        headers = {"User-Agent": f"sidecar/{VERSION}", "Accept": "application/json"}
        headers |= {"Authorization": f"Bearer {address.token}"} if address.token else {}
        self._http = http_client(
            base_url=address.api,
            headers=headers,
            timeout=TIMEOUT_SECONDS,
            event_hooks={"request": [self._refuse_other_hosts]},
        )

    async def aclose(self) -> None:
        await self._http.aclose()

    async def call(self, shape: type[T], method: str, path: str, **body: object) -> T:
        return self._parse(shape, await self._send(method, path, json=body or None))

    async def accepts(self, method: str, path: str, body: Mapping[str, object], refusals: Collection[int]) -> bool:
        """Sends a request, and returns False in place of an error if its status is one of the `refusals`."""
        try:
            await self._send(method, path, json=body)
        except ForgeError as error:
            if error.status in refusals:
                return False
            raise
        return True

    async def pages(self, shape: type[T], path: str, page_size: int = 100) -> list[T]:
        """Fetches a whole list. Pages go by number, since behind a proxy the link to the next may name another host."""
        found: list[T] = []
        for page in range(1, MAX_ITEMS // page_size + 1):
            response = await self._send("GET", path, params={"per_page": page_size, "page": page})
            found += self._parse(list[shape], response)  # type: ignore[valid-type]
            if "next" not in response.links and not response.headers.get("x-next-page"):
                return found
        raise ForgeError(f"{self.address.kind} lists more than {MAX_ITEMS:,} items at {path}.")

    async def _send(self, method: str, path: str, **content: Any) -> httpx2.Response:
        """Sends a request, with retries. A POST that may have arrived is not repeated, or it would be posted twice."""
        for attempt in range(1, ATTEMPTS + 1):
            wait, repeatable = RETRY_SECONDS * attempt, method != "POST"
            try:
                response = await self._http.request(method, path, follow_redirects=method == "GET", **content)
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                if fault := lasting_fault(error, self._http.base_url.host):
                    raise ForgeError(fault) from error
                reason = str(error) or type(error).__name__
                failure = ForgeError(f"{self.address.api} did not answer: {reason}.{proxy_hint()}")
            else:
                if response.is_success:
                    return response
                if (limited := _rate_limit_seconds(response)) is not None:
                    wait, repeatable = limited, limited <= MAX_WAIT_SECONDS
                    failure = ForgeError(self._rate_limit_message(limited))
                else:
                    failure = ForgeError(self._refusal_message(response), response.status_code)
                    repeatable &= response.is_server_error
            if not repeatable or attempt == ATTEMPTS:
                break
            self._tell(f"waiting {wait:.0f} s for {self.address.kind}")
            await asyncio.sleep(wait)
        raise failure

    async def _refuse_other_hosts(self, request: httpx2.Request) -> None:
        home, url = self._http.base_url, request.url
        if (url.scheme, url.netloc) != (home.scheme, home.netloc):
            raise ForgeError(
                f"{self.address.api} redirects to {url.scheme}://{url.netloc.decode()}, which is not asked."
            )

    def _parse(self, shape: type[T], response: httpx2.Response) -> T:
        try:
            return TypeAdapter(shape).validate_json(response.content)
        except ValidationError as error:
            fault = error.errors()[0]
            detail = " ".join([*map(str, fault["loc"]), fault["msg"]])
            raise ForgeError(f"{response.url} does not answer as {self.address.kind}'s API does ({detail}).") from error

    def _rate_limit_message(self, seconds: float) -> str:
        again = f"Try again in {counted(max(1, math.ceil(seconds / 60)), 'minute')}"
        higher = "" if self.address.token else f", or set {TOKEN_NAMES[self.address.kind][0]} for a higher limit"
        return f"{self.address.kind}'s rate limit was reached. {again}{higher}."

    def _refusal_message(self, response: httpx2.Response) -> str:
        """Says what the forge answered and, if it refused the token, what to do about that."""
        address, name = self.address, TOKEN_NAMES[self.address.kind][0]
        said = f"{address.kind} answered {response.request.method} {response.url.path} with {response.status_code}"
        detail = _error_text(response)
        said += f" ({detail.replace(address.token, '…') if address.token else detail})."
        if response.status_code not in (401, 403, 404):
            return said
        if not address.token:
            return f"{said} No token was sent: {address.how_to_log_in}."
        if response.status_code == 401:
            return f"{said} The token is wrong or has expired: set {name} to one for {address.site}."
        return f"{said} {_NEEDED_PERMISSIONS[address.kind]}"


def _rate_limit_seconds(response: httpx2.Response) -> float | None:
    """How long the rate limit lasts, or None for another error. GitHub gives 403 for a missing permission too."""
    headers, status = response.headers, response.status_code
    spent = "0" in (headers.get("x-ratelimit-remaining"), headers.get("ratelimit-remaining"))
    mentions_a_limit = spent or "retry-after" in headers or "rate limit" in response.text
    is_limited = status == 429 or (status == 403 and mentions_a_limit)
    if not is_limited:
        return None
    if (after := headers.get("retry-after", "")).isdecimal():
        return int(after)
    if spent and (reset := headers.get("x-ratelimit-reset") or headers.get("ratelimit-reset", "")).isdecimal():
        return max(RETRY_SECONDS, int(reset) - time.time())
    return MAX_WAIT_SECONDS


def _error_text(response: httpx2.Response) -> str:
    with suppress(ValueError, AttributeError):
        said = response.json()
        parts = (said.get(key) for key in ("message", "errors", "error", "error_description"))
        return clip(": ".join(str(part) for part in parts if part), 400) or response.reason_phrase
    return response.reason_phrase
