"""Offers an agent its tools, and answers the calls of each turn."""

import asyncio
import json
import logging
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ValidationError

from sidecar.agents.spec import AgentSpec, Output
from sidecar.agents.web_sources import links_in
from sidecar.errors import ModelError, SidecarError, ToolError
from sidecar.grounding.claims import Submission, Verdict
from sidecar.grounding.shown import note_result
from sidecar.model.arguments import call_in
from sidecar.model.messages import Json, Offer, ToolCall, ToolResult
from sidecar.report import Source, ToolUse
from sidecar.tools import names
from sidecar.tools.catalog import TOOLS, call_tool, explain, fitted
from sidecar.tools.schema import input_schema
from sidecar.tools.servers.grants import CALL, SEARCH
from sidecar.tools.servers.toolbox import Toolbox
from sidecar.tools.tool import ToolContext
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import clip, whole_characters

MAX_CALLS_PER_TURN = 24

log = logging.getLogger(__name__)

_REPORT_FIELDS: dict[Output, tuple[str, ...]] = {
    "answer": ("summary", "references"),
    "findings": ("summary", "references", "findings"),
    "steps": ("summary", "references", "steps"),
    "sources": ("summary", "sources"),
}
_DETERMINISTIC_TOOLS = (*names.READING, *names.EXECUTING, "math_evaluate", SEARCH)

# It is told what is being done, in words, and the calls that do it.
Announce = Callable[[str, tuple[ToolUse, ...]], None]


@dataclass(frozen=True)
class TurnResults:
    """One result for each call. `final` is set if the agent has ended its run."""

    results: list[ToolResult]
    final: Submission | Verdict | None = None


class ToolRunner:
    """The tools of one run. A tool that is not in the spec cannot be called, whatever the model sends."""

    def __init__(
        self, spec: AgentSpec, context: ToolContext, announce: Announce, toolbox: Toolbox | None = None
    ) -> None:
        self.submit = "submit_verdict" if spec.output == "verdict" else "submit_report"
        self.ran: list[ToolCall] = []
        self.links: list[Source] = []
        self._spec = spec
        self._toolbox = toolbox
        self._offers = [_offer(name) for name in spec.tools if name not in spec.remote_tools]
        self._offers += [Offer(*tool) for tool in toolbox.offer()] if toolbox else []
        self._names = [*(offer.name for offer in self._offers), self.submit]
        self._context = context
        self._announce = announce
        self._made_calls: set[object] = set()

    @property
    def rests_on_server(self) -> bool:
        """Whether the run called an MCP server, or lacked the tools of one that had failed."""
        a_server_is_down = bool(self._toolbox and not self._toolbox.is_whole)
        return a_server_is_down or any(map(self._is_remote, self.ran))

    def offer(self) -> tuple[Offer, ...]:
        """The tools as the model is shown them. The last one hands in the result."""
        schema = _submit_schema(self._spec)
        submit = Offer(self.submit, "Hand in your result and finish.", schema, streamed=self._spec.drafts)
        return (*self._offers, submit)

    def repeats(self, call: ToolCall) -> bool:
        """Whether the same call has been made on the same snapshot, and would give the same result."""
        return call.name in _DETERMINISTIC_TOOLS and self._identity(call) in self._made_calls

    def written_call(self, text: str) -> ToolCall | None:
        """A call that a model wrote as text. Bare arguments count only if they are plainly a whole submission."""
        if not (found := call_in(text, self._names)):
            return None
        name, arguments = found
        needed = {"verdict": {"verdict"}, "findings": {"summary", "findings"}}.get(self._spec.output, {"summary"})
        if name or needed <= arguments.keys():
            return ToolCall("", name or self.submit, arguments)
        return None

    async def answer(self, calls: Sequence[ToolCall], max_chars: int, only_submit: bool) -> TurnResults:
        """Runs the calls of one turn, and then takes the submission if there is a valid one among them."""
        work = [call for call in calls if call.name != self.submit]
        if any(call.name in names.WEB and call.name in self._spec.tools for call in work):
            raise ModelError("This endpoint does not run the web search and fetch server tools. Use Anthropic's API.")
        if only_submit:
            allowed, why_not = 0, f"Only {self.submit} can be called now."
        else:
            allowed, why_not = MAX_CALLS_PER_TURN, f"At most {MAX_CALLS_PER_TURN} calls run in a turn."
        results = await self._run_all(work[:allowed], max_chars)
        edit_failed = any(result.call.name in names.EDITING and result.failed for result in results)
        results += [refusal(call, f"Not run. {why_not}") for call in work[allowed:]]
        for submission in (call for call in calls if call.name == self.submit):
            try:
                final = (Verdict if self._spec.output == "verdict" else Submission).model_validate(submission.arguments)
            except ValidationError as error:
                results.append(refusal(submission, f"Not accepted. {explain(error)}"))
                continue
            if not edit_failed:
                return TurnResults(results, final)
            results.append(refusal(submission, "Not accepted, because an edit in this turn failed."))
        return TurnResults(results)

    async def _run_all(self, calls: Sequence[ToolCall], max_chars: int) -> list[ToolResult]:
        """Calls run side by side, unless one edits or goes to a server, where their order may count."""
        if not calls:
            return []
        uses = tuple(_use_of(call, self._context.snapshot) for call in calls)
        doing = ", ".join(use.title for use in uses[:3]) + (f" and {len(uses) - 3} more" if len(uses) > 3 else "")
        self._announce(doing, uses)
        if any(call.name in names.EDITING or self._is_remote(call) for call in calls):
            results = [await self._run(call, max_chars) for call in calls]
        else:
            results = await asyncio.gather(*(self._run(call, max_chars) for call in calls))
        states = ("failed" if result.failed else "completed" for result in results)
        self._announce(doing, tuple(use.but(state=state) for use, state in zip(uses, states, strict=True)))
        return results

    def _is_remote(self, call: ToolCall) -> bool:
        return bool(self._toolbox and self._toolbox.takes(call.name))

    def _identity(self, call: ToolCall) -> object:
        return call.name, json.dumps(call.arguments, sort_keys=True), self._context.snapshot

    async def _run(self, call: ToolCall, max_chars: int) -> ToolResult:
        """Runs one call. Any failure, even a bug of ours, goes back to the model as the call's result."""
        arguments = json.dumps(call.arguments, sort_keys=True, ensure_ascii=False)
        try:
            if call.name not in self._names and not self._is_remote(call):
                raise ToolError(f"You have no tool {call.name}. You have {', '.join(self._names)}.")
            if self.repeats(call):
                raise ToolError(f"Not run again: you already made this call. Use its result, or call {self.submit}.")
            self._made_calls.add(self._identity(call))
            self.ran.append(call)
            text = await self._call(call, max_chars)
        except SidecarError as error:
            log.info("%s: %s %s failed: %s", self._spec.name, call.name, clip(arguments, 200), error)
            return refusal(call, clip(str(error), max_chars))
        except Exception as error:
            log.exception("%s: %s %s hit a bug", self._spec.name, call.name, clip(arguments, 200))
            return refusal(call, f"The tool failed with {type(error).__name__}. Try another way.")
        log.info("%s: %s %s gave %d characters", self._spec.name, call.name, clip(arguments, 200), len(text))
        note_result(call, text, self._context)
        return ToolResult(call, text)

    async def _call(self, call: ToolCall, max_chars: int) -> str:
        if not (self._toolbox and self._is_remote(call)):
            return await call_tool(call.name, call.arguments, self._context, max_chars)
        text = fitted(await self._toolbox.run(call.name, call.arguments), max_chars)
        if call.name != SEARCH:
            self.links += links_in(text)
        return text


def refusal(call: ToolCall, why: str) -> ToolResult:
    return ToolResult(call, why, failed=True)


def _submit_schema(spec: AgentSpec) -> Json:
    """The arguments of the tool that ends a run, which are only those that the agent's kind of output has."""
    if spec.output == "verdict":
        return input_schema(Verdict, None if spec.reproduces else ("verdict", "reason"))
    schema = input_schema(Submission, _REPORT_FIELDS[spec.output])
    return schema | {"required": ["summary", "findings"]} if spec.output == "findings" else schema


def _offer(name: str) -> Offer:
    if name in names.WEB:
        return Offer(name)
    arguments: type[BaseModel] = TOOLS[name].arguments
    return Offer(name, TOOLS[name].description, input_schema(arguments))


def _use_of(call: ToolCall, snapshot: Snapshot) -> ToolUse:
    """The call as progress shows it. It has a place only if the model named a file of the workspace."""
    use = ToolUse(id=secrets.token_hex(4), tool=whole_characters(clip(call.name, 100)), title=_title_of(call))
    path, line = call.arguments.get("path"), call.arguments.get("start_line")
    if not (isinstance(path, str) and snapshot.exists(path)):
        return use
    is_valid_line = isinstance(line, int) and 1 <= line < 2**31  # The editors' protocols take no larger number.
    return use.but(path=path, line=line if is_valid_line else None)


def _title_of(call: ToolCall) -> str:
    try:
        tool = TOOLS[call.name]
        return clip(" ".join(tool.doing(tool.arguments.model_validate(call.arguments)).split()), 60)
    except (KeyError, ValidationError):
        name = call.arguments.get("name", CALL) if call.name == CALL else call.name
        return "looking for a tool" if name == SEARCH else clip(" ".join(f"calling {name}".split()), 60)
