"""The templates of Jinja and Django, which are spelt alike."""

import posixpath
from collections.abc import Iterator

from sidecar.index.graph.wiring.frameworks.django import ROUTE_NAME
from sidecar.index.graph.wiring.frameworks.flask import URL_FOR
from sidecar.index.graph.wiring.reading import calls_of, chains, loops_in, members
from sidecar.index.graph.wiring.rules import Kind, Rule, Sighting, route_named, sighted, template_file
from sidecar.index.graph.wiring.text import Extent, SourceText

_ENDINGS = (".html", ".htm", ".txt", ".xml", ".j2", ".jinja", ".jinja2")
_FOLDER = r"(?:^|(?<!main/resources)/)(?:[\w-]*templates|jinja2)/"  # A JVM project keeps other templates there.
_FILE_NAME = r"""["'](?P<name>[\w./-]+\.(?:html?|txt|xml|j2|jinja2?))["']"""
_RENDERING = (
    r"(?:\b(?:render(?:_template|_to_string|_to_response)?|get_template|TemplateResponse)\((?:\s*[\w.]+,)?"
    r"|\binclusion_tag\(|\btemplate_name ?=|\{%[-+]? *(?:extends|include|import|from))\s*"
)
# A project overrides these libraries' templates by giving its own the same names.
_OF_LIBRARIES = ("admin/", "registration/", "django/", "rest_framework/", "account/", "socialaccount/", "security/")


def _tags(text: SourceText) -> list[Extent]:
    """The code in the tags, without those in a comment or in a block that is shown as it stands."""
    inert = r"\{%-? *(comment|verbatim|raw)\b.*?\{%-? *end\1"
    matches = text.all(rf"(?s){inert}|\{{[{{%](?P<code>.{{1,2000}}?)[%}}]\}}")
    return [Extent(*match.span("code")) for match in matches if match["code"]]


def _members(text: SourceText) -> Iterator[Sighting]:
    loops = loops_in(
        text,
        r"\bfor (?P<item>\w+) in (?P<list>[\w.]+?)(?:\.all)?[ |(%]",
        r"\b(?:with|set) (?P<item>\w+) ?= ?(?P<list>[\w.]+)",
    )
    # A generic view calls its model `object`, and its template `order_detail.html`.
    model = (posixpath.basename(text.path).rpartition("_")[0],)
    loops = {item: model if names[-1:] == ("object_list",) else names for item, names in loops.items()}
    for member in members(chains(text, _tags(text)), {"object": model, "instance": model, **loops}):
        is_display = member.name.startswith("get_") and member.name.endswith("_display")
        yield (
            member._replace(aliases=(member.name.removeprefix("get_").removesuffix("_display"),))
            if is_display
            else member
        )


def _functions(text: SourceText) -> Iterator[Sighting]:
    """The names of tags, filters and functions."""
    bare = (name for name in chains(text, _tags(text)) if not name.steps)
    called = (name for name in bare if name.access == "call" or text.before(r"(?:\{%[-+]?|\|) *", name.start))
    return calls_of(called, ("templatetags", "filter", "helper"))


def _templates(text: SourceText) -> Iterator[Sighting]:
    for match in text.all(_FILE_NAME):
        name, doubt = match["name"], ""
        if name.startswith(_OF_LIBRARIES):
            doubt = "a library may have a template of that name"
        elif not text.before(_RENDERING, match.start()):
            doubt = "the string may name something else"
        if name.startswith("."):
            name = posixpath.normpath(posixpath.join(text.path.rpartition("templates/")[2], "..", name))
        is_optional = bool(text.at(" ignore missing", match.end()))
        yield sighted(match)._replace(name=name, doubt=doubt, is_optional=is_optional)


def _routes(text: SourceText) -> Iterator[Sighting]:
    for tag in _tags(text):
        yield from map(route_named, text.all(URL_FOR, tag))
        if match := text.at(rf"\s*url\s+{ROUTE_NAME}(?!\|)", *tag):
            is_optional = text.first(r"\sas \w+\s*\Z", tag)
            yield route_named(match, "`as` makes a missing route an empty string" if is_optional else "")


RULES = (
    Rule(Kind.ROUTE, "python", _ENDINGS, _routes, where=_FOLDER),
    Rule(Kind.TEMPLATE, "python", _ENDINGS, template_file(rf"{_FOLDER}(.+)"), where=_FOLDER, defines=True),
    Rule(Kind.TEMPLATE, "python", _ENDINGS, _templates, where=_FOLDER),
    Rule(Kind.TEMPLATE, "python", (".py",), _templates),
    Rule(Kind.MEMBER, "python", _ENDINGS, _members, where=_FOLDER),
    Rule(Kind.FUNCTION, "python", _ENDINGS, _functions, where=_FOLDER),
)
