"""Repeats a run's tool calls. A cached result stands only while its calls would still show the same."""

import hashlib
import uuid
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from cachetools import cachedmethod
from pydantic import ValidationError

from sidecar.errors import SidecarError
from sidecar.report import Record
from sidecar.tools import names
from sidecar.tools.catalog import TOOLS
from sidecar.tools.tool import ToolContext

_REPEATABLE = (*names.READING, "memory_read")


class Look(Record):
    """One call, and a digest of what it showed."""

    tool: str
    arguments: dict[str, Any]
    seen: str


class Replay:
    """Makes calls again on one snapshot, each of them once. It blocks."""

    def __init__(self, context: ToolContext) -> None:
        self._context = ToolContext(context.snapshot, context.index, context.notes)
        self._seen: dict[str, str] = {}

    def looks(self, calls: Iterable[tuple[str, Mapping[str, Any]]]) -> tuple[Look, ...]:
        """Records what each call shows, if it depends on the workspace. A call is a tool's name and its arguments."""
        looking = (*_REPEATABLE, *names.EXECUTING, *names.DELEGATING)
        asked = {repr((tool, arguments)): (tool, dict(arguments)) for tool, arguments in calls if tool in looking}
        return tuple(Look(tool=tool, arguments=given, seen=self.see(tool, given)) for tool, given in asked.values())

    def shows_the_same(self, looks: Iterable[Look]) -> bool:
        return all(self.see(look.tool, look.arguments) == look.seen for look in looks)

    @cachedmethod(lambda self: self._seen, key=lambda self, tool, arguments: repr((tool, arguments)))
    def see(self, tool: str, arguments: dict[str, Any]) -> str:
        """A digest of what a call shows now."""
        return digest(self._result(tool, arguments)) if tool in _REPEATABLE else self._whole_workspace

    def _result(self, name: str, arguments: dict[str, Any]) -> object:
        tool = TOOLS[name]
        try:
            return tool.run(tool.arguments.model_validate(arguments), self._context)
        except (SidecarError, ValidationError) as error:
            return str(error)
        except Exception:
            # The agent's own call logged this bug. A result that equals no other keeps what rests on it from the cache.
            return uuid.uuid4()

    @cached_property
    def _whole_workspace(self) -> str:
        """A digest of every file, which stands for a program or a sub-agent, since those may have read any."""
        snapshot = self._context.snapshot
        return digest(sorted(snapshot.tree.entries.items()), sorted(snapshot.overlay.items()))


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()
