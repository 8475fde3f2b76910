"""Makes the error for a failed call. Each says what to do, reads alike for every provider, and quotes the provider."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from sidecar.errors import ModelError
from sidecar.workspace.text import clip, whole_characters

_TOO_LONG = re.compile(r"prompt is too long|context (?:size|window|length)|input token count", re.IGNORECASE)
_SPENT = re.compile(r"API usage limits|credit balance is too low|spend(?:ing)? (?:limit|cap)", re.IGNORECASE)


class Busy(ModelError):
    """Overload or a rate limit, which is worth a long wait. `retry_after` is the seconds that the provider asks for."""

    def __init__(self, message: str, retry_after: float | None = None, *, rate_limited: bool = False) -> None:
        super().__init__(message, transient=True)
        self.retry_after = retry_after
        self.rate_limited = rate_limited

    def given_up(self) -> ModelError:
        """The error for the user, once waiting has not helped."""
        if self.rate_limited:
            advice = "The rate limit outlasted the retries. Try again in a few minutes, or lower limits.concurrency."
        else:
            advice = "The provider kept failing. Try again in a few minutes, or name another model."
        return ModelError(f"{advice} {self}")


@dataclass(frozen=True)
class Failures:
    """Makes the errors of one endpoint. `credentials` and `address` say where the user sets its key and its URL."""

    host: str
    credentials: str
    address: str
    key: str | None = field(default=None, repr=False)

    def quote(self, said: object) -> str:
        """What an endpoint said, as one short line. The key is taken out, since an endpoint may repeat it."""
        text = whole_characters(str(said))
        if self.key:
            text = text.replace(self.key, "[key]")
        return clip(" ".join(text.split()), 400)

    def silent(self, seconds: float) -> ModelError:
        message = f"{self.host} sent nothing for {seconds:g} seconds (limits.idleSeconds)."
        return ModelError(message, transient=True, stop_reason="timeout")

    def unreachable(self, error: Exception) -> ModelError:
        from sidecar.network import lasting_fault, proxy_hint  # A run with no model imports no HTTP client.

        if fault := lasting_fault(error, self.host):
            return ModelError(fault)
        message = f"The connection to {self.host} failed. Check that it is up, the network, and {self.address}."
        return ModelError(message + proxy_hint(), transient=True)

    def unexpected(self, error: Exception) -> ModelError:
        return ModelError(f"The model could not be called with {self.credentials}: {self.quote(error)}")

    def out_of_quota(self, said: object) -> ModelError:
        advice = "Raise the limit or add credit there, or name another provider."
        return ModelError(f"{self.host} says that the quota or credit is spent. {advice} It said: {self.quote(said)}")

    def answered(self, status: int, said: object, model: str, retry_after: float | None = None) -> ModelError:
        """The error for an HTTP status. An error in the middle of a stream comes with status 200."""
        host, quoted = self.host, self.quote(said)
        if status == 402 or (status in (400, 429) and _SPENT.search(quoted)):
            return self.out_of_quota(said)
        if status == 407:
            return ModelError("The proxy wants a user and a password (407). Give them in HTTP_PROXY or ALL_PROXY.")
        if status == 401:
            return ModelError(f"{host} refused the API key from {self.credentials} (401). It said: {quoted}")
        if status == 403:
            return ModelError(f"{host} does not allow this request (403). It said: {quoted}")
        if status == 404:
            return ModelError(
                f"{host} does not know the model {model} (404). Name another in --model, `model` or "
                f"`subagents.NAME.model`, or check the host and path in {self.address}. It said: {quoted}"
            )
        if status == 413 or (status != 429 and _TOO_LONG.search(quoted)):
            advice = "Lower limits.contextTokens to fit it."
            return ModelError(f"The model's context is full. {advice} It said: {quoted}", stop_reason="max_context")
        message = f"{host} {'broke off' if status == 200 else f'answered {status}'}: {quoted}"
        busy = status in (200, 408, 409, 429) or (status >= 500 and status != 501)
        return Busy(message, retry_after, rate_limited=status == 429) if busy else ModelError(message)


def broke_off() -> ModelError:
    return ModelError("The model's reply broke off.", transient=True)


def garbled() -> ModelError:
    return ModelError("The model's reply was not valid JSON.", transient=True)


def retry_after_in(headers: Mapping[str, str]) -> float | None:
    """The seconds that the headers ask us to wait, which they give in milliseconds, in seconds or as a date."""
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError, TypeError):
        return (parsedate_to_datetime(headers["retry-after"]) - datetime.now(UTC)).total_seconds()
    return None
