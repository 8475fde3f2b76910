"""Tokens and keys that the rules of gitleaks know.

The rules are in gitleaks/gitleaks.toml, unchanged from its commit b58d3f1, under the MIT licence beside it. As they are
loaded, their edges are widened: gitleaks sees most tokens only between quotes or spaces, and so misses one in a URL.
"""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import re2

from sidecar.workspace.secret_names import reads_as_words
from sidecar.workspace.text import Span

PRIVATE_KEY, GENERIC = "private-key", "generic-api-key"

_SHORTEST = 6
# An allowlist sees this much of the line on each side of a token.
_CONTEXT_BYTES = 200
# The rules that open with this know a token by the name before it. It only takes in more of that name, and is slow.
_NAME_START = r"[\w.-]{0,50}?"
_ESCAPE = r"\\[nrt]|%[0-9A-Fa-f]{2}|\\u00[0-9A-Fa-f]{2}"
_ANY_START = rf"(?:\b|_|{_ESCAPE})"
_ANY_END = r"(?:[^A-Za-z0-9]|$)"
_NARROW_ENDS = (
    r"""(?:[\x60'"\s;]|\\[nr]|$)""",
    r"""(?:[\x60'"\s;]|\\[nr]|$|\b)""",
    r"""(?:$|[\\'"\x60\s<),])""",
    r"(?:[\/|\#|\?|:]|$)",
    r"\b",
)
_OTHER_EDGES = {
    r"""(?:^|[\\'"\x60\s>=:(,)])""": rf"(?:^|[^A-Za-z0-9]|{_ESCAPE})",
    r"(?:\s|\z)": r"(?:[^\w]|\z)",
    r"(?:\B|\s|\z)": "",
    # Sourcegraph's oldest tokens cannot be told from the id of a commit.
    r"|[a-fA-F0-9]{40})\b)": "))",
}
# In these rules the groups are parts of the pattern, not the secret.
_WHOLE_MATCH = ("jwt-base64", "microsoft-teams-webhook")
_CODE = re.compile(rb"[\w.]*\.[A-Za-z_]\w*|\w+=+\w.*|(?:[A-Za-z][a-z]{2,}\d*_?|[A-Z]{2,}\d*_|[a-z]\d*_)+[A-Z]*\d*")
_REST_OF_BASE64 = re.compile(rb"[+/][\w+/=-]*")
_BASE64 = re.compile(rb"[A-Za-z0-9+/]{60}")


def known_tokens(text: str) -> Iterator[tuple[Span, str]]:
    """The tokens in a text, in order, each with the id of its rule. They may overlap."""
    data = text.encode(errors="replace")
    rules, keywords = _rules()
    possible = [rules[number] for number in keywords.Match(data) or ()]
    spans = sorted((*span, rule.id) for rule in possible for span in rule.spans(data))
    offset = characters = 0
    for start, end, rule in spans:
        characters += len(data[offset:start].decode(errors="replace"))
        offset = start
        yield Span(characters, characters + len(data[start:end].decode(errors="replace"))), rule


@dataclass(frozen=True)
class _Rule:
    id: str
    pattern: str
    group: int | None
    entropy: float
    allowlists: list[dict[str, Any]]
    by_name: bool

    def spans(self, data: bytes) -> Iterator[tuple[int, int]]:
        position = 0
        while match := _compiled(self.pattern).search(data, position):
            groups = (number for number, words in enumerate(match.groups(), 1) if len(words or b"") >= _SHORTEST)
            start, end = match.span(self.group or (0 if self.id in _WHOLE_MATCH else next(groups, 0)))
            # The character that ends one token may be the one that starts the next.
            position = max(end, match.start() + 1)
            secret = data[start:end]
            if len(secret) < _SHORTEST or b"\n" in secret or _entropy(secret) <= self.entropy:
                continue
            if self._is_code(data, start, end) or self._allows(match, secret):
                continue
            if self.id == GENERIC and (rest := _REST_OF_BASE64.match(data, end)):
                yield start, rest.end()
            elif not _is_in_base64(data, start, end):
                yield start, end

    def _is_code(self, data: bytes, start: int, end: int) -> bool:
        """Whether a match is a variable or a call. Even `s.method` has the shape of Vault's older tokens."""
        secret = data[start:end]
        if data[start - 1 : start] in b"\"'`" or not (self.by_name or secret.startswith(b"s.")):
            return False
        if data[end : end + 1] == b"(" or reads_as_words(secret.decode(errors="replace")):
            return True
        return self.id == GENERIC and bool(_CODE.fullmatch(secret))

    def _allows(self, match: Any, secret: bytes) -> bool:
        data = match.string
        _, _, before = data[max(0, match.start() - _CONTEXT_BYTES) : match.start()].rpartition(b"\n")
        name = re.search(rb"[\w.-]{0,50}$", before)
        line = before + match.group() + data[match.end() : match.end() + _CONTEXT_BYTES].partition(b"\n")[0]
        targets = {"secret": secret, "match": (name[0] if name else b"") + match.group(), "line": line}
        return any(_is_listed(allowlist, targets) for allowlist in self.allowlists)


def _is_in_base64(data: bytes, start: int, end: int) -> bool:
    """Whether a match lies in base64. An embedded picture is long enough to hold some token's prefix by chance."""
    is_cut_out = data[start - 1 : start] in (b"+", b"/") or data[end : end + 1] in (b"+", b"/")
    return is_cut_out and bool(_BASE64.match(data, end) or _BASE64.fullmatch(data, max(0, start - 60), start))


def _is_listed(allowlist: dict[str, Any], targets: dict[str, bytes]) -> bool:
    target, lowered = targets[allowlist.get("regexTarget", "secret")], targets["secret"].decode().lower()
    if any(_compiled(pattern).search(target) for pattern in allowlist.get("regexes", ())):
        return True
    return any(word in lowered for word in allowlist.get("stopwords", ()))


def _entropy(secret: bytes) -> float:
    return -sum(count / len(secret) * math.log2(count / len(secret)) for count in Counter(secret).values())


@cache
def _rules() -> tuple[list[_Rule], Any]:
    """The rules, and a set that tells whose keywords a text holds. Rules that rest on a file's path are left out."""
    book = tomllib.loads(files("sidecar.workspace").joinpath("gitleaks/gitleaks.toml").read_text("utf-8"))
    rules, keywords = [], re2.Set.SearchSet()
    for rule in book["rules"]:
        if "path" in rule or rule["id"] == PRIVATE_KEY:
            continue
        own_lists = [allowlist for allowlist in rule.get("allowlists", ()) if "condition" not in allowlist]
        rules.append(
            _Rule(
                id=rule["id"],
                pattern=_widened(rule["regex"].replace(_NAME_START, "")),
                group=rule.get("secretGroup"),
                entropy=rule.get("entropy", 0),
                allowlists=[book["allowlist"], *own_lists],
                by_name=_NAME_START in rule["regex"],
            )
        )
        keywords.Add(f"(?i){'|'.join(map(re2.escape, rule['keywords']))}".encode())
    keywords.Compile()
    return rules, keywords


def _widened(pattern: str) -> str:
    """The pattern, with anything but a letter or a digit allowed on either side of the token."""
    for narrow, wide in _OTHER_EDGES.items():
        pattern = pattern.replace(narrow, wide)
    flags = "(?i)" if pattern.startswith("(?i)") else ""
    body = pattern.removeprefix(flags)
    start = _ANY_START if body.startswith(r"\b") else ""
    narrow_end = next(filter(body.endswith, _NARROW_ENDS), "")
    body = body.removeprefix(r"\b").removesuffix(narrow_end).replace(r"(\b(", "((")
    if not re.search(r"\((?!\?)", body):
        body = f"({body})"
    return flags + start + body + (_ANY_END if narrow_end else "")


@cache
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern.encode())
