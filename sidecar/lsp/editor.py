"""Puts the parts together for one editor, and keeps them in step with its documents, folders and settings."""

import asyncio
from pathlib import Path
from typing import Any

from lsprotocol import types

from sidecar.lsp.background import BackgroundWork
from sidecar.lsp.editor_model import LentModels
from sidecar.lsp.handlers.actions import code_actions
from sidecar.lsp.handlers.commands import CommandHandlers
from sidecar.lsp.handlers.requests import RequestHandlers
from sidecar.lsp.protocol.batching import BatchedWork
from sidecar.lsp.protocol.capabilities import EditorInfo
from sidecar.lsp.protocol.connection import Connection
from sidecar.lsp.protocol.params import CodeActionParams, parse
from sidecar.lsp.publishing.diagnostics import Diagnostics
from sidecar.lsp.publishing.open_pages import OpenPages
from sidecar.lsp.publishing.progress import ProgressBars
from sidecar.lsp.publishing.runs import TaskRuns
from sidecar.lsp.state.documents import Documents
from sidecar.lsp.state.roots import Root, Roots

SECTION = "sidecar"


class Editor:
    def __init__(self, connection: Connection, client: EditorInfo) -> None:
        self._connection = connection
        self._client = client
        self._pushed_settings = client.says(f"initializationOptions.{SECTION}")
        self._documents = Documents(client.encoding)
        self._roots = Roots(self._documents, self._root_opened, self._root_closed)
        self._diagnostics = Diagnostics(connection, client, self._documents, self._roots)
        self._bars = ProgressBars(connection, client)
        self._runs = TaskRuns(connection, self._documents, self._diagnostics, self._bars)
        self._pages = OpenPages(connection, self._documents)
        self._lent_models = LentModels(connection, self._share_lent_model)
        self._background: dict[Root, BackgroundWork] = {}
        self._configuring = BatchedWork(connection, self._configure)
        self._announces_breaks = client.says("initializationOptions.announceBreaks") is True
        announces = client.says("initializationOptions.announceTasks") is not False
        self._register(
            RequestHandlers(
                connection, client, self._documents, self._roots, self._diagnostics, self._runs, self._pages, announces
            )
        )
        for uri in client.folders:
            self._roots.add_folder(uri)
        if client.offers("workspace.didChangeConfiguration.dynamicRegistration"):
            connection.start(self._subscribe_to_settings())

    async def close(self) -> None:
        """Cancels the running tasks, which also answers the requests that wait for them."""
        await asyncio.gather(*(background.close() for background in self._background.values()))
        await self._connection.finish()
        self._diagnostics.close()

    def _register(self, requests: RequestHandlers) -> None:
        connection = self._connection
        for name, handler in requests.handlers().items():
            connection.on_request(f"subagent/{name}", handler)
        connection.on_request(types.WORKSPACE_EXECUTE_COMMAND, CommandHandlers(requests).execute)
        connection.on_request(types.TEXT_DOCUMENT_CODE_ACTION, self._code_actions)
        connection.on_notification(types.TEXT_DOCUMENT_DID_OPEN, self._did_open)
        connection.on_notification(types.TEXT_DOCUMENT_DID_CHANGE, self._did_change)
        connection.on_notification(types.TEXT_DOCUMENT_DID_SAVE, self._did_save)
        connection.on_notification(types.TEXT_DOCUMENT_DID_CLOSE, self._did_close)
        connection.on_notification(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, self._did_change_folders)
        connection.on_notification(types.WORKSPACE_DID_CHANGE_CONFIGURATION, self._did_change_settings)
        connection.on_notification(types.WINDOW_WORK_DONE_PROGRESS_CANCEL, self._bars.cancel)

    def _did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        if document := self._documents.open(params.text_document):
            self._roots.admit(document)
            self._changed(document.file)

    def _did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        if document := self._documents.get(params.text_document.uri):
            document = self._documents.put(document.changed(params.content_changes, params.text_document.version))
            self._changed(document.file)
            for root in self._roots.holding(document.file):
                self._background[root].edited(document)

    def _did_save(self, params: types.DidSaveTextDocumentParams) -> None:
        if document := self._documents.get(params.text_document.uri):
            self._documents.put(document)
            for root in self._roots.holding(document.file)[:1]:
                self._background[root].saved(document.file)
            # The file may be the user's settings, which lie in no root.
            self._reload()

    def _did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        if document := self._documents.get(params.text_document.uri):
            self._documents.close(document)
            self._changed(document.file)
            for root in self._roots.holding(document.file):
                self._background[root].closed(document)

    def _changed(self, file: Path) -> None:
        self._roots.share(file)
        self._diagnostics.touch(file)
        self._pages.changed([file])

    async def _code_actions(self, params: object) -> object:
        asked = parse(CodeActionParams, params)
        document = self._documents.get(asked.text_document.uri)
        if not document:
            return []
        return code_actions(asked, document, await self._diagnostics.findings_in(document), self._client)

    def _did_change_folders(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        for folder in params.event.removed:
            self._roots.remove_folder(folder.uri)
        for folder in params.event.added:
            self._roots.add_folder(folder.uri)

    def _root_opened(self, root: Root) -> None:
        self._background[root] = BackgroundWork(
            root, self._connection, self._diagnostics, self._bars, self._runs, self._pages, self._announces_breaks
        )
        self._configuring.add([root])
        root.engine.models.tell = self._connection.show
        self._share_lent_model()

    def _share_lent_model(self) -> None:
        for root in self._roots:
            root.engine.models.lent = self._lent_models.model

    def _root_closed(self, root: Root) -> None:
        self._connection.start(self._background.pop(root).close())
        self._diagnostics.set_problems(root, [])
        self._diagnostics.refresh([root])

    async def _subscribe_to_settings(self) -> None:
        """Asks to be told of changes, since an editor that takes registrations may tell only those that have asked."""
        wanted = types.Registration(id=SECTION, method=types.WORKSPACE_DID_CHANGE_CONFIGURATION)
        params = types.RegistrationParams(registrations=[wanted])
        await self._connection.ask(self._connection.client_register_capability_async(params))

    def _did_change_settings(self, params: types.DidChangeConfigurationParams) -> None:
        if isinstance(params.settings, dict) and SECTION in params.settings:
            self._pushed_settings = params.settings[SECTION]
        for root in self._roots:
            root.configured.clear()
        self._configuring.add(self._roots)

    async def _configure(self, changed: set[Root]) -> None:
        """Gives the roots their settings: each its own if the editor can be asked, and else those that it has sent."""
        roots = list(changed)
        try:
            pulled = await self._pull_settings(roots)
            for root, section in zip(roots, [*pulled, *[None] * len(roots)], strict=False):
                settings = self._pushed_settings if section is None else section
                root.engine.editor_settings = settings if isinstance(settings, dict) else None
        finally:
            for root in roots:
                root.configured.set()
        self._reload()

    async def _pull_settings(self, roots: list[Root]) -> list[Any]:
        if not (roots and self._client.offers("workspace.configuration")):
            return []
        items = [types.ConfigurationItem(scope_uri=root.uri, section=SECTION) for root in roots]
        asked = self._connection.workspace_configuration_async(types.ConfigurationParams(items=items))
        return list(await self._connection.ask(asked, seconds=5) or ())

    def _reload(self) -> None:
        for root, background in self._background.items():
            if root.wanted.is_set():
                background.reload()
