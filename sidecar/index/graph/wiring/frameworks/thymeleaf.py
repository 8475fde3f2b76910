"""Thymeleaf's templates."""

from collections.abc import Iterator

from sidecar.index.graph.wiring.reading import chains, loops_in, members
from sidecar.index.graph.wiring.rules import Kind, Rule, Sighting, matching, sighted, template_file
from sidecar.index.graph.wiring.text import Extent, SourceText, capitalised

_HTML = (".html",)
_FOLDER = r"resources/templates/"
_FRAGMENT = r"""(?:~\{|\b(?:th|layout):(?:replace|insert|include|decorate)=["']) *(?P<name>\w[\w/-]*)"""


def _members(text: SourceText) -> Iterator[Sighting]:
    """The members in the expressions. `*{total}` is a property of the nearest `th:object` above it."""
    loops = loops_in(text, r"""th:each=["'] *(?P<item>\w+)[ ,\w]*: *[$*]\{(?P<list>[\w.]+)""")
    for expression in text.all(r"(?P<sign>[$*])\{(?P<code>[^{}]*)\}"):
        names = list(chains(text, [Extent(*expression.span("code"))]))
        if expression["sign"] == "*":
            selected = list(text.all(r"""th:object=["']\$\{(?P<chain>[\w.]+)""", Extent(0, expression.start())))
            owner = selected[-1]["chain"].split(".")[-1] if selected else ""
            names = [name._replace(steps=name.steps or (owner,)) for name in names]
        for member in members(names, loops):
            getters = f"get{capitalised(member.name)}", f"is{capitalised(member.name)}"
            yield member if member.access == "call" else member._replace(aliases=getters)


def _views(text: SourceText) -> Iterator[Sighting]:
    """A controller names its view by a plain string."""
    for match in text.all(r'"/?(?P<name>\w[\w/-]*)(?:\.html)?(?: ?::[^"]*)?"'):
        is_view = text.before(r"(?:\bModelAndView|\bsetViewName|\bview\(\)\.name)\(\s*", match.start())
        is_returned = text.before(r"\breturn\s+", match.start()) and text.first(r"@Controller\b")
        if is_view or is_returned:
            yield sighted(match)._replace(doubt="Spring has an error page" if match["name"] == "error" else "")
        elif "/" in match["name"] and not match[0].startswith('"/'):
            yield sighted(match)._replace(doubt="the string may name something else")


RULES = (
    Rule(Kind.TEMPLATE, "java", _HTML, template_file(rf"{_FOLDER}(.+)\.html"), where=_FOLDER, defines=True),
    Rule(Kind.TEMPLATE, "java", _HTML, matching(_FRAGMENT), where=_FOLDER),
    Rule(Kind.TEMPLATE, "java", (".java", ".kt"), _views),
    Rule(Kind.MEMBER, "java", _HTML, _members, where=_FOLDER),
)
