"""The messages between an agent and its model, and each call to that model: within the caps, and with retries."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial

from sidecar.agents.context_window import ContextWindow
from sidecar.agents.drafts import DraftListener
from sidecar.agents.limits import OUT_OF_ROOM
from sidecar.agents.progress import TurnCounter
from sidecar.agents.runtime import Runtime
from sidecar.agents.small_models import bounded_submit_tool
from sidecar.agents.spec import AgentSpec
from sidecar.errors import ModelError
from sidecar.model.failures import Busy
from sidecar.model.messages import Message, Offer, Prompt, Reply, Text, ToolResult, size_of
from sidecar.model.meter import PlannedCall
from sidecar.model.protocol import OpenedModel
from sidecar.model.retries import Retries
from sidecar.report import Source, Usage
from sidecar.threads import in_thread
from sidecar.tools.tool import ToolContext

MAX_PAUSES = 8
RETRY_SECONDS = (0.2, 1.0, 3.0, 6.0, 10.0, 15.0, 15.0, 20.0, 20.0)
# No request can bound what the provider's own web tools use, so this much is set aside for them in each call.
WEB_ALLOWANCE = Usage(input_tokens=100_000, web_searches=8)

log = logging.getLogger(__name__)


class NoTimeToWait(ModelError):
    """A call failed, and the deadline would come before the next try."""


@dataclass
class Dialogue:
    """One agent's history, which only grows. The last of the `tools` is the one that hands in the result.

    With `stops_loops`, a reply that says the same over and over is ended early.
    """

    spec: AgentSpec
    model: OpenedModel
    runtime: Runtime
    context: ToolContext
    window: ContextWindow
    turns: TurnCounter
    system: str
    tools: tuple[Offer, ...]
    stops_loops: bool
    last_prose: str = ""
    pages: list[Source] = field(default_factory=list)
    slowest_call_seconds: float = 0.0
    _history: list[Message | Reply] = field(default_factory=list)
    _was_cut_off: bool = False

    def __post_init__(self) -> None:
        self.window.add_estimate(self.system, schema_chars=size_of(self.tools))

    def tell(self, parts: Sequence[Text | ToolResult]) -> None:
        """Adds a message, which goes to the model with the next call."""
        self._history.append(Message(tuple(parts)))
        self.window.add_estimate("".join(part.text for part in parts))

    def add_to_unsent_message(self, text: str) -> None:
        unsent = self._history[-1]
        assert isinstance(unsent, Message)
        self._history[-1] = Message((*unsent.parts, Text(text)))

    async def next_reply(self, doing: str, must_submit: bool) -> Reply:
        """Gets one whole turn from the model. A turn that the API pauses for its own tools goes back until it ends."""
        for _ in range(MAX_PAUSES):
            reply = await self._call_with_retries(doing, must_submit)
            if reply.stop == "cut_off" and self._make_more_room(reply):
                continue
            self._history.append(reply)
            self.window.take_count(reply.usage.tokens)
            self.last_prose = reply.text or self.last_prose
            self.pages += reply.pages
            if reply.stop == "refused":
                advice = "Reword the task, or try another model."
                raise ModelError(f"The model declined to answer. {advice}", stop_reason="refusal")
            if reply.stop == "context_full":
                raise ModelError(OUT_OF_ROOM.message, stop_reason=OUT_OF_ROOM.stop_reason)
            if reply.stop != "paused":
                return reply
            doing = "searching the web"
        raise ModelError(f"The API paused one turn {MAX_PAUSES} times without ending it.")

    def _make_more_room(self, cut_off: Reply) -> bool:
        """Allows longer replies from now on, and says whether this one filled the old room and is worth repeating."""
        before = self._max_reply_tokens
        self._was_cut_off = True
        return self._max_reply_tokens > before and cut_off.usage.output_tokens >= before * 0.9

    @property
    def _max_reply_tokens(self) -> int:
        allowed = self.runtime.limits.output_tokens(self.model.traits, self.spec.effort, self._was_cut_off)
        return int(min(allowed, self.window.size - self.window.used))

    async def _call_with_retries(self, doing: str, must_submit: bool) -> Reply:
        retries = Retries(RETRY_SECONDS)
        while True:
            try:
                return await self._call_within_caps(doing, must_submit)
            except ModelError as error:
                if (wait := retries.wait_after(error)) is not None:
                    await self._wait_to_retry(wait, error)
                elif isinstance(error, Busy):
                    raise error.given_up() from error
                else:
                    raise

    async def _wait_to_retry(self, seconds: float, error: ModelError) -> None:
        if time.monotonic() + seconds > self.runtime.limits.deadline:
            message = f"The deadline (limits.deadlineSeconds) leaves no time to wait {seconds:,.0f} s. {error}"
            raise NoTimeToWait(message, stop_reason="timeout") from error
        log.info("%s: trying again in %.1f s after: %s", self.spec.name, seconds, error)
        trouble = "the model is busy" if isinstance(error, Busy) else "the model call failed"
        self.turns.announce(f"{trouble}, trying again in {math.ceil(seconds)} s")
        await asyncio.sleep(seconds)

    async def _call_within_caps(self, doing: str, must_submit: bool) -> Reply:
        """Reserves the call's worst price, and makes it with the longest reply that the caps cover."""
        window = self.window
        # Some servers would drop the start of the prompt, and answer as if they had read it.
        if window.overflows:
            message = f"The model's context, of {window.size:,} tokens, is too short for this work."
            raise ModelError(message, stop_reason="max_context")
        worst = Usage(input_tokens=window.used + window.margin, output_tokens=self._max_reply_tokens)
        uses_the_web = any(offer.schema is None for offer in self.tools)
        call = PlannedCall(self.spec.model, window.likely_usage, worst, WEB_ALLOWANCE if uses_the_web else Usage())
        on_wait = partial(self.turns.announce, "waiting for other calls, to stay under the spending cap")
        async with self.runtime.meter.reserved(call, on_wait) as max_tokens:
            self.turns.announce(doing)
            return await self._call(await self._prompt(must_submit, max_tokens))

    async def _prompt(self, must_submit: bool, max_tokens: int) -> Prompt:
        prompt = Prompt(self.model.name, self.system, self.tools, tuple(self._history), max_tokens, self.spec.effort)
        if must_submit and self.window.is_short:
            submit = await in_thread(bounded_submit_tool, self.tools[-1], self.spec.output, self.context, max_tokens)
            return replace(prompt, must_call=submit)
        return replace(prompt, stop_loops=self.stops_loops)

    async def _call(self, prompt: Prompt) -> Reply:
        """Makes one call, whose listener shows the draft and charges the meter."""
        spec, began = self.spec, time.monotonic()
        show_draft = self.turns.show_draft if spec.drafts else None
        charge = partial(self.runtime.meter.add, spec.model)
        with closing(DraftListener(self.tools[-1].name, show_draft, charge)) as listener:
            reply = await self.model.client.reply(prompt, self.runtime.limits.idle_seconds, listener)
        seconds = time.monotonic() - began
        self.slowest_call_seconds = max(self.slowest_call_seconds, seconds)
        log.info(
            "%s: turn %d on %s took %.1f s: %s", spec.name, self.turns.used + 1, spec.model, seconds, _tally(reply)
        )
        return reply


def _tally(reply: Reply) -> str:
    used = reply.usage
    sent = used.tokens - used.output_tokens
    return f"{sent} tokens in ({used.cache_read_tokens} cached), {used.output_tokens} out, {reply.stop}"
