"""Shows the answer while it is being written. It has not been grounded, so faces show it as plain text."""

import asyncio
from collections.abc import Callable

from sidecar.model.arguments import field_so_far
from sidecar.report import Usage

PAUSE_SECONDS = 0.1
MAX_DRAFT_CHARS = 20_000


class DraftListener:
    """Listens to one model call. It shows the first words at once, and after that the latest, ten times a second."""

    def __init__(self, submit: str, show: Callable[[str], None] | None, used: Callable[[Usage], None]) -> None:
        self._submit = submit
        self._show = show
        self._used = used
        self._unshown: tuple[str | None, str] | None = None
        self._pause: asyncio.TimerHandle | None = None

    def used(self, usage: Usage) -> None:
        self._used(usage)

    def writing(self, tool: str | None, so_far: str) -> None:
        if self._show and tool in (None, self._submit):
            self._unshown = tool, so_far
            if not self._pause:
                self._flush()

    def close(self) -> None:
        if self._pause:
            self._pause.cancel()

    def _flush(self) -> None:
        unshown, self._unshown, self._pause = self._unshown, None, None
        if unshown and self._show and (words := _answer_in(*unshown)):
            self._show(words[:MAX_DRAFT_CHARS])
            self._pause = asyncio.get_running_loop().call_later(PAUSE_SECONDS, self._flush)


def _answer_in(tool: str | None, so_far: str) -> str:
    """The words to show: the summary in a submission, even one that is written as text, or else the prose."""
    is_json = tool or so_far.lstrip().startswith(("{", "<tool_call", "```json"))
    return (field_so_far(so_far, "summary") if is_json else so_far).strip()
