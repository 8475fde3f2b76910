"""The models that the editor lends: its list of them, and each call to one."""

import uuid
from collections.abc import Callable

from sidecar.errors import ModelError
from sidecar.lsp.protocol.connection import Connection, Refused
from sidecar.lsp.protocol.params import parse
from sidecar.model.editor_model import EditorModel, LentModel
from sidecar.model.messages import Json
from sidecar.report import Record


class _Models(Record):
    models: tuple[EditorModel, ...]


class _Piece(Record):
    chat_id: str
    text: str


class LentModels:
    """Holds `model`, through which the engine calls the editor's models. `changed` is called when it is replaced."""

    def __init__(self, connection: Connection, changed: Callable[[], None]) -> None:
        self.model: LentModel | None = None
        self._connection = connection
        self._changed = changed
        self._listeners: dict[str, Callable[[str], None]] = {}
        connection.on_notification("subagent/didChangeModels", self._did_change_models)
        connection.on_notification("subagent/didWriteChat", self._did_write)

    def _did_change_models(self, params: object) -> None:
        self.model = LentModel(parse(_Models, params).models, self._chat)
        self._changed()

    def _did_write(self, params: object) -> None:
        piece = parse(_Piece, params)
        if hear := self._listeners.get(piece.chat_id):
            hear(piece.text)

    async def _chat(self, request: Json, hear: Callable[[str], None]) -> object:
        id = str(uuid.uuid4())
        self._listeners[id] = hear
        try:
            return await self._connection.request("subagent/chat", {"chatId": id, **request})
        except Refused as error:
            raise ModelError(f"The editor did not call its model: {error}") from None
        finally:
            del self._listeners[id]
