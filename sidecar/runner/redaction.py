"""Masks the secrets in what a command has printed."""

from collections.abc import Iterable
from pathlib import Path

from sidecar.workspace.secrets import MARK, find_secrets, mask
from sidecar.workspace.text import decode

# Test runners shorten a long value to its two ends, so a piece of a secret is masked too, from this length on.
_SHORTEST_PIECE = 8


class Redactor:
    """Knows the secrets of the files that a command could read, since it prints them with no telling name beside."""

    def __init__(self, files: Iterable[Path]) -> None:
        texts = [decode(file.read_bytes()) or "" for file in files]
        secrets = {text[secret.start : secret.end] for text in texts for secret in find_secrets(text)}
        # A password such as "postgres" is also a word, which names files and tests.
        self._secrets = [secret for secret in sorted(secrets, key=len, reverse=True) if not _is_word(secret)]

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            if secret[:_SHORTEST_PIECE] in text or secret[-_SHORTEST_PIECE:] in text:
                for length in range(len(secret), min(_SHORTEST_PIECE, len(secret)) - 1, -1):
                    cover = MARK.ljust(length, "x")
                    text = text.replace(secret[:length], cover).replace(secret[-length:], cover)
        return mask(text)


def _is_word(secret: str) -> bool:
    return secret.isalpha() and secret.islower() and len(secret) <= 12
