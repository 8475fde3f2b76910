"""The expected failures. Each message is fit to show to a user, and says what to do."""


class SidecarError(Exception):
    """Anything else that is raised is a bug. `stop_reason` is that of a task which the error ends."""

    stop_reason = "bad_request"


class UsageError(SidecarError):
    """A request that cannot be served as it was made."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class AmbiguousId(UsageError):
    """The start of an id that fits several."""


class SettingsError(SidecarError):
    """A settings file that cannot be used."""


class Unreadable(SidecarError):
    """A file that is missing, or that the policy keeps from being read."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.path = path
        self.reason = reason


class Outdated(Unreadable):
    """A file that was saved or deleted after its snapshot was taken. `data` is what it holds now."""

    def __init__(self, path: str, data: bytes = b"") -> None:
        super().__init__(path, "it changed on disk after this task began")
        self.data = data


class GitError(SidecarError):
    """Git is missing, or cannot answer."""


class ForgeError(SidecarError):
    """GitHub or GitLab cannot be reached, or has refused a call with the HTTP `status`."""

    stop_reason = "forge_error"

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class StoreError(SidecarError):
    """Something could not be saved."""


class StaleEdit(SidecarError):
    """A proposal whose files have changed since it was made."""


class RunError(SidecarError):
    """No command can be run, as there is no sandbox or the copy of the workspace could not be made."""


class ToolError(SidecarError):
    """A tool call that failed. The model is told why, and carries on."""


class ServerError(ToolError):
    """One of the user's MCP servers has failed, rather than one of its tools. The user is told too."""

    def __init__(self, server: str, words: str) -> None:
        super().__init__(f"The MCP server {server} {words}")


class ModelError(SidecarError):
    """A model call that failed. If it is `transient`, trying again may help."""

    def __init__(self, message: str, *, transient: bool = False, stop_reason: str = "model_error") -> None:
        super().__init__(message)
        self.stop_reason = stop_reason
        self.transient = transient


def needs_extra(extra: str) -> str:
    """Ends a sentence about a feature whose extra is not installed.

    The advice never names the package, since a registry may hold a stranger's package of that name.
    """
    command = f'pipx install --force ".[{extra}]"'
    return f"needs the extra `{extra}`. Install Sidecar again with it. In a clone, run `{command}`."
