"""File URIs and the files that they name."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from sidecar.lsp.protocol.connection import to_fs_path

# A scheme has two letters at least, since one letter is a Windows drive.
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+:", re.IGNORECASE)
_LOCALHOST = re.compile(r"\Afile://localhost(?=/)", re.IGNORECASE)


def is_uri(name: str) -> bool:
    return bool(_SCHEME.match(name))


def path_of(uri: str) -> Path | None:
    """The path as the editor has it, with links not followed. None if the URI names no file."""
    # Some editors leave these bare in a file's name, and a file has no query or fragment.
    escaped = re.sub(r"[#?]", lambda found: quote(found[0]), _LOCALHOST.sub("file://", uri))
    try:
        path = to_fs_path(escaped)
        return Path(path) if path and b"\0" not in os.fsencode(path) else None
    except ValueError:
        return None


def real(path: Path) -> Path:
    """The one name of a file, whatever links lead to it."""
    return Path(os.path.realpath(path))


def below(folder_uri: str, path: str) -> str:
    """The URI of a relative path, in the editor's own spelling of the folder."""
    return f"{folder_uri.removesuffix('/')}/{quote(os.fsencode(path))}"
