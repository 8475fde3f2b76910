"""What the index keeps of a file's content before any parse: enough to find it by its words, and to grep it."""

import hashlib
from contextlib import suppress
from typing import NamedTuple

from sidecar.errors import Unreadable
from sidecar.index.catalog import language_of
from sidecar.index.facts.notebook import Notebook
from sidecar.index.store.blobs import checksummed
from sidecar.index.terms import count_runs, terms_in_runs, vocabulary
from sidecar.workspace.passwords.dialects import dialect_of, is_translation
from sidecar.workspace.policy import Policy

# Of a file in no known language, or a minified one, search sees only the start. More is hardly ever written by hand.
_LONGEST_DATA = 500_000
_SHORTEST_MINIFIED = 50_000
_MINIFIED_LINE = 1000


class Digest(NamedTuple):
    """`tokens` find the file. Each is `term_count`: how often a term is in the text. `length` is the sum of those.

    `words` is the text's `vocabulary`. `text` is decoded and masked, so that grep and the parser need do neither.
    """

    key: bytes
    length: int
    tokens: str
    words: bytes
    text: bytes


def content_key(path: str, content: bytes | str) -> bytes:
    """Files of one content share a digest if they are parsed and masked alike."""
    language = language_of(path)
    kind = language and language.name, dialect_of(path).name, is_translation(path)
    data = content if isinstance(content, bytes) else content.encode(errors="replace")
    return hashlib.sha256(f"{kind}\0".encode() + data).digest()[:16]


def digest_file(path: str, content: bytes | str, policy: Policy) -> Digest | None:
    """Digests a file, or gives None if the policy refuses it."""
    try:
        text = policy.admit(path, content)
    except Unreadable:
        return None
    searched = searched_text(path, text)
    runs = count_runs(searched)
    counts = terms_in_runs(runs)
    words = b" ".join(runs).decode(errors="replace") if searched == text else text
    return Digest(
        key=content_key(path, content),
        length=sum(counts.values()),
        tokens=b" ".join([b"", *map(b"%s_%d".__mod__, counts.items()), b""]).decode(),
        words=checksummed(vocabulary(words)),
        text=checksummed(text.encode(errors="replace")),
    )


def searched_text(path: str, text: str) -> str:
    """The part of a file that search sees. Each line of it is where it is in the file."""
    language = language_of(path)
    if language and language.name == "notebook":
        with suppress(ValueError):
            text = Notebook(text).text
    return text if language and not is_minified(text) else text[:_LONGEST_DATA]


def is_minified(text: str) -> bool:
    return len(text) > _SHORTEST_MINIFIED and len(text) > _MINIFIED_LINE * text.count("\n")
