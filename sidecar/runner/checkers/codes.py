"""What the tools' codes for their rules mean."""

import re

from sidecar.request import Diagnostic

MISSING_IMPORT = {
    *("import-not-found", "reportMissingImports", "unresolved-import"),
    *("TS2307", "TS2688", "import/no-unresolved"),
}
# A missing package causes these, directly or because its types are unknown.
FROM_A_MISSING_PACKAGE = MISSING_IMPORT | {
    *("import-untyped", "no-any-return", "no-any-unimported", "untyped-decorator", "unused-ignore", "misc"),
    *("TS7006", "TS7016", "TS7026", "TS7031", "TS2875"),
}

_LINTERS = ("ruff", "eslint")
# These rules of the linters find faults rather than breaches of style.
_FAULT_RULE = re.compile(
    r"""F(?!541)[5-7]\d\d | F8[12]\d | (?:B|PLE|ASYNC)\d+ | invalid-syntax | .*promise.* | .*hooks/.*
      | no-(?:undef|unreachable|dupe-.*|.*-assign|unsafe-.*|fallthrough|constant-.*) | use-isnan | valid-typeof
      | import(?:-x)?/(?:named|default|no-unresolved) | .*/await-thenable
      |  # A file that does not parse breaks no rule.""",
    re.VERBOSE,
)


def is_style(diagnostic: Diagnostic) -> bool:
    """Whether a linter objects only to how the code is written."""
    return diagnostic.source in _LINTERS and not _FAULT_RULE.fullmatch(diagnostic.code)
