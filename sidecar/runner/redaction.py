"""Masks the secrets in what a command has printed."""

import re
from collections.abc import Iterable
from pathlib import Path

from sidecar.workspace.secrets import MARK, find_secrets, mask, mask_of
from sidecar.workspace.text import decode

# Test runners shorten a long value to its two ends, so a piece of a secret is masked too, from this length on.
_SHORTEST_PIECE = 8
# A password such as "postgres", "a1" or "123" is also a word or a number, as in the name of a test or of a line.
_COMMONPLACE = re.compile(r"[a-z]{1,12}|\d{1,5}|.{1,3}")


class Redactor:
    """Knows the secrets of the files that a command could read, since it prints them with no telling name beside."""

    def __init__(self, files: Iterable[Path]) -> None:
        texts = {file.as_posix(): decode(file.read_bytes()) or "" for file in files}
        secrets = {text[found.start : found.end] for path, text in texts.items() for found in find_secrets(text, path)}
        telling = [secret for secret in secrets if not _COMMONPLACE.fullmatch(secret)]
        self._secrets = sorted(telling, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            if secret[:_SHORTEST_PIECE] in text or secret[-_SHORTEST_PIECE:] in text:
                text = _without_pieces(text, secret) if len(secret) >= _SHORTEST_PIECE else _without_word(text, secret)
        return mask(text)


def _without_pieces(text: str, secret: str) -> str:
    for length in range(len(secret), _SHORTEST_PIECE - 1, -1):
        cover = MARK.ljust(length, "x")
        text = text.replace(secret[:length], cover).replace(secret[-length:], cover)
    return text


def _without_word(text: str, secret: str) -> str:
    """A short secret may be part of a longer word by chance."""
    return re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", mask_of(secret), text)
