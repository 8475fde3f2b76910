"""Whether something that is masked is likely enough to be a real secret to be reported as one."""

import re

from sidecar.workspace.passwords.dialects import is_translation
from sidecar.workspace.secret_names import reads_as_words
from sidecar.workspace.secrets import NAMED, URL_PASSWORD, Secret
from sidecar.workspace.tokens import GENERIC, PRIVATE_KEY

# These rules know a shape and not an issuer, and tests and manuals are full of made-up values of that shape.
BY_SHAPE = (GENERIC, NAMED, URL_PASSWORD, "jwt", "jwt-base64", "curl-auth-header", "curl-auth-user")

_SHOWCASE = re.compile(
    r"(?i:(?:^|[/._-])(?:tests?|testing|testdata|e2e|specs?|fixtures?|mocks?|examples?|samples?|templates?$|demos?"
    r"|docs?|stories|bench\w*)(?:[/._-]|$))|Tests?(?:\.\w+$|/)|\.(?:md|mdx|rst|adoc|snap|dist)$"
)
# Checksums and translations stand beside names such as `api` and `password`.
_NO_SECRETS_BY_SHAPE = re.compile(r"(?i)(?:\.sum|[.-]lock(?:\.\w+)?|\.min\.js|\.pot?)$|(?:^|/)(?:locales?|i18n|lang)/")
_NOWHERE = re.compile(r"@(?:localhost|127\.|\[::1]|host(?:name)?\b|(?:[\w-]+\.)*(?:example|test|invalid)\b)")
_PLACEHOLDER = re.compile(
    r"(?i).*(?:change.?(?:me|this|it)|example|sample|dummy|fake|placeholder|your|replace|todo|fixme|redacted|xxx|\.\.\."
    r"|123456|abcdef).*|(?:.*[\W_])?(?:test|dev|local)(?:[\W_\d].*)?|(.)\1*|ENC\[.*|encrypted:.*|op://.*|\$2[aby]\$.*"
    r"|[\W_]*(?:my|super|top|db)?[\W_]*(?:p[a@]ssw[o0]rd|pass|secret|key|token|postgres|mysql|root|admin|user)[\W\d_]*"
)
# A manual writes a token in its true shape, with a run of one letter for the random part.
_FILLER = re.compile(r"[Xx]{8}")
_SHORTEST_IN_CODE = 8
_SHORTEST_IN_URL = 6
# A value that has a name beside it and says that it is public is no secret.
_PUBLIC = re.compile(r"(?i)(?:public|publishable|site|cache|checksum|fingerprint|sha\d+|hash)[^\n]{0,30}$")


def may_be_real(path: str, text: str, secret: Secret) -> bool:
    """Whether a secret in an ordinary file is unlikely to be made up."""
    value = text[secret.start : secret.end]
    if secret.rule not in (*BY_SHAPE, PRIVATE_KEY):
        return not _FILLER.search(value)
    if is_showcase(path):
        return False
    if secret.rule == PRIVATE_KEY:
        return True
    if _NO_SECRETS_BY_SHAPE.search(path) or is_translation(path) or is_placeholder(value):
        return False
    if secret.rule == URL_PASSWORD:
        return len(value) >= _SHORTEST_IN_URL and not _NOWHERE.match(text, secret.end)
    if secret.rule in (GENERIC, NAMED):
        return _looks_chosen(value, secret.rule) and not _PUBLIC.search(text[max(0, secret.start - 50) : secret.start])
    return True


def is_showcase(path: str) -> bool:
    """Whether a file belongs to tests, examples or docs."""
    return bool(_SHOWCASE.search(path))


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(value))


def _looks_chosen(value: str, rule: str) -> bool:
    """Whether a value has the mix of characters that a person or a generator gives a secret, and no label has."""
    if len(value) < _SHORTEST_IN_CODE or " " in value or not re.search("[A-Za-z]", value):
        return False
    if rule == GENERIC:
        return not reads_as_words(value)
    is_label = re.fullmatch(r"[a-z\d]+(?:[_.:/-][a-z\d]+)+", value) and reads_as_words(value)
    return bool(re.search(r"\d", value)) and not is_label
