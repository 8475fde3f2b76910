"""Asks the editor to make an edit, and only once, however often the user clicks."""

import time
from collections.abc import Awaitable, Callable

from lsprotocol import types

from sidecar.errors import SidecarError
from sidecar.lsp.protocol.connection import Connection

# An editor may answer that it has made an edit before it tells of the new text.
_ECHO_SECONDS = 2.0
# The editor may be asking its user.
_ANSWER_SECONDS = 600


class EditApplier:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._under_way: set[str] = set()
        self._last: types.WorkspaceEdit | None = None
        self._last_made = 0.0

    async def apply(self, id: str, make: Callable[[], Awaitable[types.WorkspaceEdit]], done: str = "") -> None:
        """Sends the edit that `make` gives for the task or finding `id`, and does not wait for the editor.

        It raises what `make` does. The user is told `done` once the edit is made.
        """
        if id in self._under_way:
            return
        self._under_way.add(id)
        try:
            edit = await make()
        except BaseException:
            self._under_way.discard(id)
            raise
        if edit == self._last and time.monotonic() - self._last_made < _ECHO_SECONDS:
            self._under_way.discard(id)
        else:
            self._connection.start(self._send(id, edit, done))

    async def _send(self, id: str, edit: types.WorkspaceEdit, done: str) -> None:
        params = types.ApplyWorkspaceEditParams(edit=edit, label="Sidecar")
        try:
            asked = self._connection.workspace_apply_edit_async(params)
            result = await self._connection.ask(asked, seconds=_ANSWER_SECONDS)
        finally:
            self._under_way.discard(id)
        if not (result and result.applied):
            raise SidecarError(f"The editor did not apply the edit. {(result and result.failure_reason) or ''}".strip())
        self._last, self._last_made = edit, time.monotonic()
        if done:
            self._connection.show(done)
