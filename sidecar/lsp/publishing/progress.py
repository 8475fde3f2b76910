"""Work-done progress. Work never waits for the editor, and whatever begins also ends."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lsprotocol import types

from sidecar.lsp.protocol.capabilities import EditorInfo
from sidecar.lsp.protocol.connection import Connection

Token = int | str


class ProgressBar:
    """One piece of work, as the editor shows it. It was `asked_for` if its token is that of the editor's request."""

    def __init__(self, connection: Connection, title: str, token: Token | None, cancellable: bool) -> None:
        self.asked_for = token is not None
        self.token = str(uuid.uuid4()) if token is None else token
        self.outcome: str | None = None
        self.percentage: int | None = None
        self._connection = connection
        self._title = title
        self._cancellable = cancellable
        self._message: str | None = None
        self._begun = self._ended = False

    def begin(self) -> None:
        self._begun = True
        self._send(
            types.WorkDoneProgressBegin(
                title=self._title, cancellable=self._cancellable, message=self._message, percentage=self.percentage
            )
        )
        # The editor took longer to make the token than the work did. It holds the token until it sees an end.
        if self._ended:
            self.end()

    def report(self, message: str, percentage: int | None = None) -> None:
        if message and (message, percentage) != (self._message, self.percentage) and not self._ended:
            self._message, self.percentage = message, percentage
            self._send(types.WorkDoneProgressReport(message=message, percentage=percentage))

    def end(self) -> None:
        self._ended = True
        self._send(types.WorkDoneProgressEnd(message=self.outcome))

    def _send(self, value: object) -> None:
        if self._begun:
            self._connection.progress(types.ProgressParams(token=self.token, value=value))


class ProgressBars:
    def __init__(self, connection: Connection, client: EditorInfo) -> None:
        self._connection = connection
        self._can_create = bool(client.offers("window.workDoneProgress"))
        self._cancels: dict[Token, Callable[[], object]] = {}

    @contextmanager
    def show(
        self, title: str, token: Token | None = None, cancel: Callable[[], object] | None = None
    ) -> Iterator[ProgressBar]:
        """Uses the token of the editor's request, or else asks the editor for one."""
        bar = ProgressBar(self._connection, title, token, cancel is not None)
        if cancel:
            self._cancels[bar.token] = cancel
        if token is not None:
            bar.begin()
        elif self._can_create:
            self._connection.start(self._create(bar))
        try:
            yield bar
        finally:
            self._cancels.pop(bar.token, None)
            bar.end()

    def cancel(self, params: types.WorkDoneProgressCancelParams) -> None:
        if isinstance(params.token, Token) and (cancel := self._cancels.get(params.token)):
            cancel()

    async def _create(self, bar: ProgressBar) -> None:
        async def created() -> bool:
            params = types.WorkDoneProgressCreateParams(token=bar.token)
            await self._connection.window_work_done_progress_create_async(params)
            return True

        # However late a busy editor makes the token, it then waits for its end.
        if await self._connection.ask(created(), seconds=None):
            bar.begin()
