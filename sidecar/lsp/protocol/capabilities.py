"""What the editor says that it can do, and what the server announces: little, as another server runs beside it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsprotocol import types

from sidecar.errors import UsageError

REQUESTS = (
    *("explore", "plan", "research", "review", "run", "search", "graph"),
    *("spawn", "wait", "list", "check", "cancel", "render", "edit"),
    *("conversations", "conversation", "deleteConversation", "slashCommands", "model", "findings", "locate"),
    *("dismiss", "restore", "dismissals", "clear", "agents", "usage", "status"),
)
COMMANDS = (
    *("explore", "plan", "research", "ask", "run", "followUp", "search", "open"),
    *("references", "callers", "callees", "implementations", "impact"),
    *("review", "reviewFile", "reviewChanges", "reviewStaged", "reviewBranch", "reviewPullRequest"),
    *("tasks", "cancel", "apply", "usage", "agents", "clear", "dismiss", "dismissals", "restore", "explain"),
    *("reviewAndRun", "showProof", "addTest"),
)
DID_UPDATE_TASK = "subagent/didUpdateTask"
DID_UPDATE_PAGE = "subagent/didUpdatePage"
SOURCE_ACTION = "source.sidecar"


@dataclass(frozen=True)
class EditorInfo:
    """The params of `initialize`, as plain JSON: a value from a newer protocol must not cost the editor its server."""

    params: Any

    def __post_init__(self) -> None:
        if self.says("capabilities") is None:
            raise UsageError("initialize needs the editor's capabilities.", "capabilities")

    def says(self, path: str) -> Any:
        """A value by its dotted path, or None if it or anything above it is absent."""
        value = self.params
        for name in path.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def offers(self, capability: str) -> Any:
        return self.says(f"capabilities.{capability}")

    @property
    def encoding(self) -> str:
        """UTF-16 where it is offered, as the other servers on a buffer most likely use it."""
        offered = _listed(self.offers("general.positionEncodings"))
        return next((name for name in ("utf-16", "utf-8", "utf-32") if name in offered), "utf-16")

    @property
    def takes_action_literals(self) -> bool:
        return bool(self.offers("textDocument.codeAction.codeActionLiteralSupport"))

    @property
    def folders(self) -> list[str]:
        """The URIs of the workspace folders, from the newest of the three ways to name them that was used."""
        named = [folder.get("uri") for folder in _listed(self.says("workspaceFolders")) if isinstance(folder, dict)]
        if uris := [uri for uri in named or [self.says("rootUri")] if isinstance(uri, str)]:
            return uris
        path = self.says("rootPath")
        return [Path(path).absolute().as_uri()] if path and isinstance(path, str) else []


def capabilities_for(client: EditorInfo) -> types.ServerCapabilities:
    kinds = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix, SOURCE_ACTION])
    folders = types.WorkspaceFoldersServerCapabilities(supported=True, change_notifications=True)
    methods = [f"subagent/{name}" for name in REQUESTS]
    return types.ServerCapabilities(
        position_encoding=client.encoding,
        text_document_sync=types.TextDocumentSyncOptions(
            open_close=True, change=types.TextDocumentSyncKind.Incremental, save=True
        ),
        code_action_provider=kinds if client.takes_action_literals else True,
        execute_command_provider=types.ExecuteCommandOptions(commands=[f"sidecar.{name}" for name in COMMANDS]),
        workspace=types.WorkspaceOptions(workspace_folders=folders),
        experimental={
            "subagent": {"version": 1, "methods": methods, "notifications": [DID_UPDATE_TASK, DID_UPDATE_PAGE]}
        },
    )


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
