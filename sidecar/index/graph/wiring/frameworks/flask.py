"""Flask's endpoints and its configuration, which a settings module defines as in Django."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from sidecar.index.graph.wiring.rules import DEFINE, Kind, Rule, Sighting, matching, route_named, sighted
from sidecar.index.graph.wiring.text import SourceText

URL_FOR = r"""\burl_for\(\s*["'](?:(?:\w+\.)*(?P<namespace>\w*)\.)?(?P<name>\w+)["'](?=\s*[,)])"""

_KEY = r"""["'](?P<name>[A-Z][A-Z0-9_]+)["']"""
_DOUBT = "a file outside the project may set it"
_READS = (rf"\bconfig\[{_KEY}\](?!\s*=[^=])", rf"\bconfig(?P<default>\.get)\(\s*{_KEY}")
_WRITES = (rf"\bconfig\[{_KEY}\]\s*=[^=]", rf"\bconfig\.setdefault\(\s*{_KEY}")
_IN_TEMPLATES = r"\b(?:config|settings)\.(?P<name>[A-Z][A-Z0-9_]+)\b"


def _endpoints(text: SourceText) -> Iterator[Sighting]:
    """The endpoints of decorated views. Each has its function's name, unless the decorator gives another."""
    for decorator in text.all(
        r"""^[ \t]*@(?P<holder>\w+)\.(?:route|get|post|put|patch|delete)\((?=\s*["'](?:/|["']))"""
    ):
        arguments = text.inside(decorator.end() - 1)
        given = text.first(r"""\b(?:endpoint|name)=["']?(?P<name>\w+)""", arguments)
        if named := given or text.at(r"(?s).*?\bdef (?P<name>\w+)", arguments.end):
            yield sighted(named, DEFINE)._replace(owner=_blueprint(text, decorator["holder"]))


def _blueprint(text: SourceText, variable: str) -> str:
    """A blueprint's name. One that another file makes is mostly named like its variable, or else like its package."""
    if made := text.first(rf"""\b{variable} = (?:\w+\.)?Blueprint\(\s*["'](?P<name>\w+)"""):
        return made["name"]
    if variable in ("bp", "blueprint"):
        return PurePosixPath(text.path).parent.name
    return "" if variable in ("app", "application") else variable.removesuffix("_bp")


def _endpoint_uses(text: SourceText) -> Iterator[Sighting]:
    """The uses of endpoints. A name that starts with a dot is in the blueprint of the file's own views."""
    for match in text.all(URL_FOR):
        doubt = "this file expects some name to be missing" if "BuildError" in text.code else ""
        own_view = next(_endpoints(text), None) if match["namespace"] == "" else None
        yield sighted(match)._replace(steps=(own_view.owner,), doubt=doubt) if own_view else route_named(match, doubt)


RULES = (
    Rule(Kind.ROUTE, "python", (".py",), _endpoints, defines=True),
    Rule(Kind.ROUTE, "python", (".py",), _endpoint_uses),
    Rule(Kind.SETTING, "python", (".py",), matching(*_WRITES, access=DEFINE), defines=True),
    Rule(Kind.SETTING, "python", (".py",), matching(*_READS, doubt=_DOUBT)),
    Rule(Kind.SETTING, "python", (".html", ".j2", ".jinja"), matching(*_READS, _IN_TEMPLATES, doubt=_DOUBT)),
)
