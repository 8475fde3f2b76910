"""A finding for each secret that a change adds. It needs no model, and quotes only the mask."""

from collections.abc import Iterable

from sidecar.findings.coverage import Covered
from sidecar.grounding.ground import finding_at
from sidecar.index import Index
from sidecar.report import Finding
from sidecar.review.checks.secret_files import secret_file_findings
from sidecar.review.checks.secret_likelihood import BY_SHAPE, may_be_real
from sidecar.review.scoping.changes import Change
from sidecar.review.scoping.scope import Scope
from sidecar.workspace.policy import SECRET
from sidecar.workspace.secrets import NAMED, URL_PASSWORD, Secret, find_secrets, is_masked
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import Span, line_at
from sidecar.workspace.tokens import GENERIC, PRIVATE_KEY

_MAX_IN_A_FILE = 20
_NAMES = {
    PRIVATE_KEY: "A private key",
    URL_PASSWORD: "A password in a URL",
    GENERIC: "A key or password",
    NAMED: "A key or password",
}
_ADVICE = "Whoever can read the repository can use it. Take it from the environment, and revoke it if it was shared."


def leaks(scope: Scope, index: Index) -> list[Finding]:
    """A finding for each new secret, or for all in files that are reviewed whole. One that only moves is not new."""
    old = None if scope.whole else scope.old
    before = secrets_before(scope.changes, old) if old else ""
    findings = secret_file_findings(old, scope.new, scope.left_out)
    for change in scope.changes:
        path, masked = change.path, change.new_text or ""
        text = scope.new.unmasked(path) if is_masked(masked) else masked
        for secret in added(path, text, before) if text != masked else ():
            if scope.selection and line_at(text, secret.start) not in scope.selection:
                continue
            name = _NAMES.get(secret.rule, f"A secret ({secret.rule})")
            finding = finding_at(
                index.view(scope.new),
                path,
                masked,
                Span(secret.start, secret.end),
                category="security",
                severity="warning" if secret.rule in BY_SHAPE else "error",
                title=f"{name} is written in the code",
                message=_ADVICE,
                origin="check",
            )
            findings.append(finding)
    return findings


def secret_files_covered(scope: Scope) -> list[Covered]:
    """The secret files whose earlier findings this review replaces. One that is now ignored or deleted has none."""
    is_secret = scope.new.policy.is_secret
    return [Covered("check", path) for path, why in scope.left_out.items() if why.startswith(SECRET) or is_secret(path)]


def secrets_before(changes: Iterable[Change], old: Snapshot) -> str:
    """The earlier texts of the changed files that held a secret, unmasked."""
    paths = [change.old_path for change in changes if change.old_path and is_masked(change.old_text)]
    return "\n".join(map(old.unmasked, paths))


def added(path: str, text: str, before: str) -> list[Secret]:
    """The secrets in an unmasked text that `before` lacks, and that are unlikely to be made up."""
    found: list[Secret] = []
    for secret in find_secrets(text, path):
        if text[secret.start : secret.end] in before or not may_be_real(path, text, secret):
            continue
        if not (found and _of_one_key(text, found[-1], secret)):
            found.append(secret)
        if len(found) == _MAX_IN_A_FILE:
            break
    return found


def _of_one_key(text: str, first: Secret, later: Secret) -> bool:
    return first.rule == later.rule == PRIVATE_KEY and text.find("-----BEGIN", first.end, later.start) < 0
