"""How a server is reached, and what it offers."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sidecar.errors import ServerError

_VARIABLE = re.compile(r"\$\{(?:env:)?(?P<name>\w+)(?::-(?P<default>[^}]*))?\}")


@dataclass(frozen=True)
class RemoteTool:
    """A tool of a server. `name` is `mcp__SERVER__TOOL`, and `own_name` is the server's word for it."""

    name: str
    own_name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Server:
    """One of the user's MCP servers, which has either a `command` with its arguments or a `url`."""

    name: str
    timeout: float
    command: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: str = ""
    url: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    sse: bool = False

    def expanded(self, root: Path) -> "Server":
        """Fills in `${NAME}`, `${NAME:-default}` and `~/`. Raises `ServerError` for a name that is not set."""
        known = os.environ | {"workspaceFolder": str(root), "userHome": str(Path.home())}

        def value(found: re.Match[str]) -> str:
            if (text := known.get(found["name"]) or found["default"]) is None:
                raise ServerError(self.name, f"needs the environment variable {found['name']}, which is not set.")
            return text

        def expand(text: str) -> str:
            return _VARIABLE.sub(value, re.sub("^~(?=/|$)", "${userHome}", text))

        return replace(
            self,
            command=tuple(map(expand, self.command)),
            env={name: expand(text) for name, text in self.env.items()},
            cwd=expand(self.cwd),
            url=expand(self.url),
            headers={name: expand(text).strip() for name, text in self.headers.items()},
        )

    def redacted(self, text: str) -> str:
        """Hides any long word of the server's variables, headers and URL, since an error may repeat a token."""
        given = " ".join([*self.env.values(), *self.headers.values(), self.url]).split()
        for word in sorted((word for word in given if len(word) >= 8), key=len, reverse=True):
            text = text.replace(word, "…")
        return text
