"""Which files may be read, and how much of them. Reading, grep, the index, diffs and git history all ask here."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sidecar.errors import Unreadable
from sidecar.workspace.text import decode

SECRET = "a secret file"
# These folders never hold a project's own code, with or without a .gitignore that says so.
ALWAYS_IGNORED = frozenset(
    {".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__", ".venv", ".tox", ".mypy_cache", ".ruff_cache"}
)

_SECRET_NAME = re.compile(
    r"""(?:^|/)(?:
        \.env(?:[._-](?!(?:.*\.)?(?:example|sample|template|dist)$)[^/]*)? | [^/]*\.env | \.envrc | \.dev\.vars
      | id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)? | [^/]*\.(?:pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|tfvars)
      | [^/]*\.tfstate(?:\.backup)? | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.htpasswd | \.git-credentials
      | credentials(?:\.(?:json|ya?ml|toml|ini))? | \.?secrets?\.(?:json|ya?ml|toml|ini) | client_secret[^/]*\.json
      | \.(?:ssh|aws|gnupg|kube)/.* | \.docker/config\.json
    )$""",
    re.VERBOSE | re.IGNORECASE,
)
# A file that opens with a key is one, whatever its name. Further down, a key is masked like any other secret.
_KEY_FILE = re.compile(r"\s*-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----[\s\S]{0,200}?[A-Za-z0-9+/]{40}")


@dataclass(frozen=True)
class Policy:
    max_file_bytes: int = 5_000_000
    max_files: int = 200_000
    expose_secrets: tuple[str, ...] = ()
    library_folders: tuple[Path, ...] = ()

    def is_secret(self, path: str) -> bool:
        """Whether the name alone marks a secret."""
        return _has_secret_name(path) and not self.exposes(path)

    def refusal(self, path: str, size: int) -> str | None:
        """Why a file may not be read, as far as that is known without opening it."""
        if self.is_secret(path):
            return SECRET
        if size > self.max_file_bytes:
            return f"larger than {self.max_file_bytes:,} bytes (limits.maxFileBytes)"
        return None

    def admit(self, path: str, content: bytes | str) -> str:
        """The text of a file with this name and content, its secrets masked. Raises `Unreadable`."""
        # Its patterns take long to compile, and a command that is answered from the index reads no file.
        from sidecar.workspace.secrets import mask

        text = self.unmasked(path, content)
        return text if self.exposes(path) else mask(text, path)

    def unmasked(self, path: str, content: bytes | str) -> str:
        """The text with its secrets, for a caller that never shows, sends or stores it. Raises `Unreadable`."""
        if reason := self.refusal(path, len(content)):
            raise Unreadable(path, reason)
        text = decode(content) if isinstance(content, bytes) else content
        if text is None:
            raise Unreadable(path, "a binary file")
        if _KEY_FILE.match(text) and not self.exposes(path):
            raise Unreadable(path, f"{SECRET}: it holds a private key")
        return text

    def exposes(self, path: str) -> bool:
        return bool(self.expose_secrets) and _matcher(self.expose_secrets)(path)


@lru_cache(maxsize=8)
def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from sidecar.workspace.globs import matcher  # Its library is slow to import, and few users expose a secret.

    return matcher(patterns)


@lru_cache(maxsize=100_000)
def _has_secret_name(path: str) -> bool:
    """Whether a name marks a secret. The answers are kept, since each snapshot asks this of every path."""
    return bool(_SECRET_NAME.search(path))
