"""Secrets written inside a text: finding them, masking them, and putting them back where a masked text is saved.

Tokens are known by their shape (tokens.py) and passwords by their name (passwords/). Private keys and passwords in
URLs are found here. Nothing is ever checked over the network.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.errors import SidecarError
from sidecar.workspace.passwords.search import named_literals
from sidecar.workspace.secret_names import reads_as_words
from sidecar.workspace.tokens import GENERIC, PRIVATE_KEY, known_tokens

# A mask is a name in every language, so that masked code parses as it did.
MARK = "xMASKx"
# A secret that is shorter than the mark is masked with this letter, which hardly any text holds.
SHORT_MARK = "Ӿ"
MASK_NOTE = f"A word that starts with {MARK} or {SHORT_MARK} hides a secret from you. The file holds the real value."
URL_PASSWORD, NAMED = "password-in-url", "named-literal"

# From this length on a mask holds four digits of a hash, which tell two secrets apart. Shorter ones could be guessed.
_TAGGED_LENGTH = 20
_MAX_REPEATED = 200
# Where rules overlap, the one that says most about the secret names it. An issuer's rule comes before all of these.
_VAGUENESS = {URL_PASSWORD: 1, GENERIC: 2, NAMED: 3}
_MASK_AND_NAME = re.compile(rf"(?<!\w)\w{{0,80}}[^\w\n]{{0,8}}(?:{MARK}\w*|{SHORT_MARK}+)")
# A header alone is not a key: code that parses keys holds one. Key material has to follow it.
_KEY_BLOCK = re.compile(
    r"""-----BEGIN[ ][A-Z0-9 ]{0,20}PRIVATE[ ]KEY(?:[ ]BLOCK)?-----(?:\\.|[^\\]){0,200}?
    ( [A-Za-z0-9+/]{40}
      (?: (?:(?!-----BEGIN).){0,20000}?(?=-----END) | (?:.{0,20}?[A-Za-z0-9+/=]{20,}+|[\w+/=]++)* ) )""",
    re.VERBOSE | re.DOTALL,
)
# The last line may be short. After it come only escapes, punctuation, a string's prefix and PGP's checksum.
_KEY_LINE = re.compile(
    r"""\\. | (?P<material> [A-Za-z0-9+/=]{20,}
        | [A-Za-z0-9+/=]{6,} (?= (?>\\.|\W|\w{1,2}(?=["'])){0,60} (?:=\S{4}\W{0,40})? $ ) )""",
    re.VERBOSE,
)
# A password may hold a raw `@` or `/`. So an `@` ends it only if a host follows that has a dot, a port or a variable
# in it, or if no other `@` comes before the query.
_URL = re.compile(
    r"""://(?P<user>[^\s:/"'`\[]{0,100}) : (?P<password>[^\s"'`]{1,200}?) @ (?=[\w\[$<{%])
        (?= (?=[^\s/@"'`]{0,200}?[.:${]) [^\s/@"'`]{1,200}+(?!@) | [^\s@"'`?,;]{1,200}+(?!@) )""",
    re.VERBOSE,
)
# In `host:8080/users/@me` a port and a path stand where a password would. A port may also be a variable.
_PORT_AND_PATH = re.compile(r"(?i)(?:\d{1,5}|\w*port|\$\w+|[$%#]?[{(<].*[})>]\w?|%\w|\*)/.*")
# The addresses of these services have no `@` in their paths, so what looks like a port there starts a password.
_SERVICE_SCHEME = re.compile(r"(?i)(?:postgres|mysql|mariadb|mssql|mongodb|redis|amqp|smtp)[\w+]*\Z")
_LONGEST_SCHEME = 30
# The address of a MySQL server as Go's driver takes it, which has no scheme.
_GO_ADDRESS = re.compile(r"""["'`=\s]\w{1,60}:(?P<password>[^\s"'`]{1,200})@(?:tcp|unix)\(""")
_STAND_IN = re.compile(
    r"(?i)[$%#]?[{(<\[].*|.*[}>]|\$\w+|%\w+%|%[sv]|(.)\1*|(?:my|your)?[_-]?(?:password|passwd|secret)"
)


class Secret(NamedTuple):
    """A secret's offsets in characters, which lie within one line, and the id of the rule that found it."""

    start: int
    end: int
    rule: str


class Proposed(str):
    """A text that a model made out of a masked one. A password that is readable in it is the model's own example."""


def find_secrets(text: str, path: str = "") -> list[Secret]:
    """The secrets in a text, in order and with no overlaps. A private key counts once for each of its lines.

    The path tells whether `password = word` holds a literal or a variable. Without one, the text is taken for prose.
    """
    candidates = [*_private_keys(text), *_url_passwords(text)]
    candidates += [Secret(span.start, span.end, rule) for span, rule in known_tokens(text)]
    if not isinstance(text, Proposed):
        candidates += [Secret(span.start, span.end, NAMED) for span in named_literals(text, path)]
    found: list[Secret] = []
    for secret in sorted(candidates, key=lambda candidate: (candidate.start, -candidate.end)):
        if found and secret.start < found[-1].end:
            rule = min(found[-1].rule, secret.rule, key=lambda rule: _VAGUENESS.get(rule, 0))
            found[-1] = Secret(found[-1].start, max(found[-1].end, secret.end), rule)
        elif not is_masked(text[secret.start : secret.end]):
            found.append(secret)
    return found


def mask(text: str, path: str = "") -> str:
    """The text with its secrets masked. Every line and column stays where it was.

    A long, random secret is also masked where it comes again with no telling name.
    """
    if not (secrets := find_secrets(text, path)):
        return text
    parts, position = [], 0
    repeatable = set()
    for start, end, rule in secrets:
        value = text[start:end]
        parts += [text[position:start], mask_of(value)]
        position = end
        may_be_a_phrase = rule == NAMED and reads_as_words(value)
        if len(value) >= _TAGGED_LENGTH and rule != PRIVATE_KEY and not may_be_a_phrase:
            repeatable.add(value)
    masked = "".join([*parts, text[position:]])
    for value in sorted(repeatable, reverse=True)[:_MAX_REPEATED]:
        masked = masked.replace(value, mask_of(value))
    return masked


def mask_of(secret: str) -> str:
    if len(secret) < len(MARK):
        return SHORT_MARK * len(secret)
    tag = hashlib.sha256(secret.encode(errors="replace")).hexdigest()[:4] if len(secret) >= _TAGGED_LENGTH else ""
    return (MARK + tag).ljust(len(secret), "x")


def is_masked(text: str) -> bool:
    return MARK in text or SHORT_MARK in text


def unmask(edited: str, original: str, path: str) -> str:
    """Gives each mask in `edited`, which grew out of the masked `original`, its secret back. Raises if it cannot.

    A mask is known by its whole line or, if that was changed, by the name that stands before it.
    """
    if not is_masked(edited):
        return edited
    masked = mask(original, path)
    by_line, by_name = defaultdict(list), defaultdict(list)
    for masked_line, plain_line in zip(masked.split("\n"), original.split("\n"), strict=True):
        if is_masked(masked_line):
            by_line[masked_line.strip()].append(plain_line.strip())
            for found in _MASK_AND_NAME.finditer(masked_line):
                by_name[found[0]].append(plain_line[found.start() : found.end()])
    lines = edited.split("\n")
    counts, seen = Counter(map(str.strip, lines)), Counter[str]()
    for number, line in enumerate(lines):
        if not is_masked(code := line.strip()):
            continue
        plains = by_line[code]
        # Lines that look alike only when masked can be told apart by their order, if all of them are still there.
        if len(set(plains)) == 1 or counts[code] == len(plains):
            lines[number] = line.replace(code, plains[seen[code] % len(plains)])
            seen[code] += 1
            continue
        is_known = all(len(set(by_name[named])) == 1 for named in _MASK_AND_NAME.findall(line))
        if not is_known or is_masked(_MASK_AND_NAME.sub("", line)):
            raise SidecarError(f"Line {number + 1} of {path} would hold a mask ({MARK}) in place of a secret.")
        lines[number] = _MASK_AND_NAME.sub(lambda found: by_name[found[0]][0], line)
    return "\n".join(lines)


def _private_keys(text: str) -> Iterator[Secret]:
    for block in _KEY_BLOCK.finditer(text) if "PRIVATE KEY" in text else ():
        lines = _KEY_LINE.finditer(text, *block.span(1))
        yield from (Secret(*line.span("material"), PRIVATE_KEY) for line in lines if line["material"])


def _url_passwords(text: str) -> Iterator[Secret]:
    addresses = list(_urls_with_passwords(text))
    if "@tcp(" in text or "@unix(" in text:
        addresses += _GO_ADDRESS.finditer(text)
    for address in addresses:
        if not _STAND_IN.fullmatch(address["password"]):
            yield Secret(*address.span("password"), URL_PASSWORD)


def _urls_with_passwords(text: str) -> Iterator[re.Match[str]]:
    position = 0
    while url := _URL.search(text, position):
        if _is_host_and_path(url):
            position = url.start("password")  # Its path or its query may hold another URL.
        else:
            position = url.end()
            yield url


def _is_host_and_path(url: re.Match[str]) -> bool:
    """Whether what looks like a user and a password with a slash in it is a host or a drive, and a path."""
    user, password = url["user"], url["password"]
    if "/" not in password:
        return False
    is_drive = len(user) == 1 and password.startswith("/")
    if is_drive or "://" in password:
        return True
    if _SERVICE_SCHEME.search(url.string, max(0, url.start() - _LONGEST_SCHEME), url.start()):
        return False
    return user.startswith("git@") or bool(_PORT_AND_PATH.fullmatch(password))
