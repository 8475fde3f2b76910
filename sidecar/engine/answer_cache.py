"""Stores answers, and gives them again for free while all that they rest on is unchanged."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from sidecar.agents.runtime import Outcome
from sidecar.report import Record, Report
from sidecar.store import Table
from sidecar.threads import in_thread
from sidecar.tools import names
from sidecar.tools.replay import Replay, digest
from sidecar.tools.tool import ToolContext

MAX_ANSWERS = 200


class CachedAnswer(Record):
    """A report with what it rests on. `evidence` is a digest of what the `calls` gave, and of the files at `paths`."""

    report: Report
    calls: list[tuple[str, dict[str, Any]]]
    paths: list[str]
    evidence: str


@dataclass(frozen=True)
class AnswerCache:
    """Answers by question. A `question` must hold all that the model is told before its first call."""

    table: Table[CachedAnswer]

    async def get(self, question: object, context: ToolContext) -> Report | None:
        answer = await self.table.store.in_turn(partial(self.table.get, digest(question)))
        if answer and answer.evidence == await in_thread(_evidence, answer.calls, answer.paths, context):
            return answer.report.but(cached=True)
        return None

    async def put(self, question: object, report: Report, outcome: Outcome, context: ToolContext) -> None:
        """Stores an answer. One that is not whole, or rests on the clock or on a program, only evicts the old one."""
        key, store = digest(question), self.table.store
        lasting = all(call.name in (*names.READING, "math_evaluate") for call in outcome.calls)
        if report.status != "completed" or outcome.rests_on_server or not lasting:
            await store.in_turn(partial(self.table.delete, key))
            return
        made = [(call.name, dict(call.arguments)) for call in outcome.calls if call.name in names.READING]
        paths = sorted({place.path for place in (*context.read, *report.references)})
        evidence = await in_thread(_evidence, made, paths, context)
        answer = CachedAnswer(report=report, calls=made, paths=paths, evidence=evidence)
        store.in_turn(partial(self.table.put, key, answer))
        await store.in_turn(partial(self.table.trim, MAX_ANSWERS))


def _evidence(calls: list[tuple[str, dict[str, Any]]], paths: list[str], context: ToolContext) -> str:
    replay = Replay(context)
    return digest([context.snapshot.text_or_none(path) for path in paths], [replay.see(*call) for call in calls])
