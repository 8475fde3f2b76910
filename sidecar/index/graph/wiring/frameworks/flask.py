"""Flask's configuration. A settings module defines it as in Django."""

from sidecar.index.graph.wiring.rules import DEFINE, Kind, Rule, matching

_KEY = r"""["'](?P<name>[A-Z][A-Z0-9_]+)["']"""
_DOUBT = "a file outside the project may set it"
_READS = (rf"\bconfig\[{_KEY}\](?!\s*=[^=])", rf"\bconfig(?P<default>\.get)\(\s*{_KEY}")
_WRITES = (rf"\bconfig\[{_KEY}\]\s*=[^=]", rf"\bconfig\.setdefault\(\s*{_KEY}")
_IN_TEMPLATES = r"\b(?:config|settings)\.(?P<name>[A-Z][A-Z0-9_]+)\b"

RULES = (
    Rule(Kind.SETTING, "python", (".py",), matching(*_WRITES, access=DEFINE), defines=True),
    Rule(Kind.SETTING, "python", (".py",), matching(*_READS, doubt=_DOUBT)),
    Rule(Kind.SETTING, "python", (".html", ".j2", ".jinja"), matching(*_READS, _IN_TEMPLATES, doubt=_DOUBT)),
)
