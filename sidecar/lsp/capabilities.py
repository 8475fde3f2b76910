"""What the server announces. It is little, since the language's own server runs beside it."""

from typing import Any

from lsprotocol import types

REQUESTS = (
    *("explore", "plan", "research", "review", "run", "search"),
    *("spawn", "wait", "list", "check", "cancel", "render", "edit"),
    *("dismiss", "restore", "dismissals", "clear", "agents", "usage", "status"),
)
COMMANDS = (
    *("explore", "plan", "research", "ask", "run", "followUp", "search", "open"),
    *("review", "reviewFile", "reviewChanges", "reviewStaged", "reviewBranch"),
    *("tasks", "cancel", "apply", "usage", "agents", "clear", "dismiss", "dismissals", "restore", "explain"),
)
DID_UPDATE_TASK = "subagent/didUpdateTask"
SOURCE_ACTION = "source.sidecar"


def encoding_for(client: types.ClientCapabilities) -> str:
    """UTF-16 where it is offered, as the other servers on a buffer most likely use it."""
    offered = offers(client, "general.position_encodings") or ()
    return next((name for name in ("utf-16", "utf-8", "utf-32") if name in offered), "utf-16")


def capabilities_for(client: types.ClientCapabilities) -> types.ServerCapabilities:
    kinds = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix, SOURCE_ACTION])
    folders = types.WorkspaceFoldersServerCapabilities(supported=True, change_notifications=True)
    methods = [f"subagent/{name}" for name in REQUESTS]
    return types.ServerCapabilities(
        position_encoding=encoding_for(client),
        text_document_sync=types.TextDocumentSyncOptions(
            open_close=True, change=types.TextDocumentSyncKind.Incremental, save=True
        ),
        code_action_provider=kinds if offers(client, "text_document.code_action.code_action_literal_support") else True,
        execute_command_provider=types.ExecuteCommandOptions(commands=[f"sidecar.{name}" for name in COMMANDS]),
        workspace=types.WorkspaceOptions(workspace_folders=folders),
        experimental={"subagent": {"version": 1, "methods": methods, "notifications": [DID_UPDATE_TASK]}},
    )


def offers(client: types.ClientCapabilities, path: str) -> Any:
    """A capability by its dotted path, or None if it or anything above it is absent."""
    value: object = client
    for name in path.split("."):
        value = value and getattr(value, name)
    return value
