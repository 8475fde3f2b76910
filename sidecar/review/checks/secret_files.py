"""A finding for a secret file, such as `.env` or a private key, to which a change adds a secret.

This is the only code that opens such a file. Nothing of its text leaves this module but the number of a line.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping

from sidecar.errors import Unreadable
from sidecar.report import Finding
from sidecar.review.checks.secret_likelihood import BY_SHAPE, is_placeholder, is_showcase
from sidecar.workspace.policy import SECRET
from sidecar.workspace.secrets import find_secrets
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import decode, line_at
from sidecar.workspace.tokens import PRIVATE_KEY

_KEY_STORE = re.compile(r"(?i)\.(?:p8|p12|pfx|jks|keystore|kdbx)$")
_HOLDS_NO_PRIVATE_KEY = re.compile(r"(?i)trust|cacerts|(?:^|/)debug\.keystore$")
# Formats in which no name stands before the secret, by the name of the file.
_UNNAMED = {
    re.compile(r"[._]netrc$"): re.compile(r"\bpassword\s+(\S+)"),
    re.compile(r"\.pgpass$"): re.compile(r"(?m)^[^#\n](?:[^:\n]*:){4}(.+)"),
    re.compile(r"\.htpasswd$"): re.compile(r"(?m)^[^#:\n]+:(.+)"),
    re.compile(r"\.key$"): re.compile(r"\A\s*([\w+/=:-]{16,})\s*\Z"),
    re.compile(r"\.ppk$"): re.compile(r"Private-Lines: \d+\n(.+)"),
    re.compile(r"\.npmrc$|config\.json$"): re.compile(r"""(?:\b_?auth"?[ ]*[=:][ ]*"?)([\w+/=]{8,})"""),
    re.compile(r"\.kube/"): re.compile(r"client-key-data: *(\S+)"),
}
# Sixteen bits give a new secret a new id, and are too few to find it by guessing.
_SEAL_DIGITS = 4
_ADVICE = (
    "Whoever can read the repository can use it. Take the file out of git with `git rm --cached`, list it in "
    ".gitignore, and revoke the secret if it was shared."
)


def secret_file_findings(old: Snapshot | None, new: Snapshot, left_out: Mapping[str, str]) -> list[Finding]:
    """A finding for each file, at its first new secret. `left_out` says why each of some files was not read."""
    paths = [path for path, reason in left_out.items() if reason.startswith(SECRET) and new.exists(path)]
    if not paths:
        return []
    # A secret that only moves, from whichever of the changed secret files, is not new.
    before = {value for path in left_out for _, value in _secrets_in(old, path)} if old else set()
    findings = []
    for path in paths:
        if added := [(line, value) for line, value in _secrets_in(new, path) if value not in before]:
            lines, values = zip(*sorted(added), strict=True)
            findings.append(_finding(path, lines[0], "\n".join(values)))
    return findings


def _secrets_in(snapshot: Snapshot, path: str) -> Iterator[tuple[int, str]]:
    """The line and the value of each secret in a file that is unlikely to be made up."""
    content = _content(snapshot, path)
    text = decode(content) if isinstance(content, bytes) else content
    for_show = is_showcase(path)
    if text is None:
        if _KEY_STORE.search(path) and not for_show and not _HOLDS_NO_PRIVATE_KEY.search(path):
            yield 1, repr(content)
        return
    for secret in find_secrets(text, path):
        value = text[secret.start : secret.end]
        if secret.rule in (*BY_SHAPE, PRIVATE_KEY) and for_show:
            continue
        if secret.rule not in BY_SHAPE or not is_placeholder(value):
            yield line_at(text, secret.start), value
    for name, form in _UNNAMED.items():
        for found in form.finditer(text) if name.search(path) and not for_show else ():
            (value,) = found.groups()
            # A value that starts so refers to a secret elsewhere, but the hashes in .htpasswd start so too.
            is_reference = value.startswith(("$", "{", "<")) and not name.pattern.endswith("htpasswd$")
            if not is_reference:
                yield line_at(text, found.start(1)), value


def _content(snapshot: Snapshot, path: str) -> bytes | str:
    """A file's saved bytes or unsaved text. It is empty for a file that is missing or too large."""
    if path in snapshot.overlay:
        return snapshot.overlay[path] or ""
    entry = snapshot.tree.entries.get(path)
    if not entry or entry.size > snapshot.policy.max_file_bytes:
        return ""
    try:
        return snapshot.tree.data(path)
    except Unreadable:
        return ""


def _finding(path: str, line: int, values: str) -> Finding:
    seal = hashlib.sha256(values.encode(errors="replace")).hexdigest()[:_SEAL_DIGITS]
    return Finding(
        id=hashlib.sha256(repr((path, SECRET, seal)).encode()).hexdigest()[:12],
        path=path,
        start_line=line,
        end_line=line,
        before="",
        quote="",
        after="",
        category="security",
        severity="error",
        title="A file with a secret in it is not ignored by git",
        message=_ADVICE,
        origin="check",
    )
