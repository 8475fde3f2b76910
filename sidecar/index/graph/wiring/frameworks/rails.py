"""Rails: its configuration, the columns of its schema, and its views in ERB."""

import posixpath
import re
from collections.abc import Iterator

from sidecar.index.graph.wiring.reading import calls_of, chain_start, chains, class_around, loops_in, members
from sidecar.index.graph.wiring.rules import DEFINE, Kind, Rule, Sighting, matching, sighted, template_file
from sidecar.index.graph.wiring.text import Extent, SourceText, type_name

_RUBY = (".rb", ".rake")
_ERB = (".erb",)
_VIEWS = r"app/views/(?:(.+)/)?_?([^/.]+)\.[^/]*$"
_SETTING = r"(?P<name>(?:x\.)?\w+)"
_QUERIES = r"where|not|find_by!?|find_or_create_by!?|exists\?|create!?|new|update\w*!?|order|pluck|select|group|sum"
_OF_GEMS = ("devise/", "kaminari/", "doorkeeper/", "active_storage/")


def _columns(text: SourceText) -> Iterator[Sighting]:
    for table in text.all(r'^ *create_table "(?P<name>\w+)".*\n(?: *t\..*\n)*'):
        for match in text.all(r'\bt\.(?!index|check)\w+ "(?P<name>\w+)"', Extent(*table.span())):
            yield sighted(match, DEFINE)._replace(owner=type_name(table["name"]))


def _code(text: SourceText) -> list[Extent]:
    if not text.path.endswith(_ERB):
        return [Extent(0, len(text.code))]
    return [Extent(*match.span(1)) for match in text.all(r"(?s)<%[=-]?(.*?)(?:%>|\Z)")]


def _members(text: SourceText) -> Iterator[Sighting]:
    loops = loops_in(text, r"(?P<list>@?\w+)\.(?:each|map)\w* (?:do|\{) *\|(?P<item>\w+)")
    if model := class_around(text, len(text.code)):
        loops["self"] = (model["name"],)
    for member in members(chains(text, _code(text), "?!"), loops):
        yield member._replace(access="call", aliases=(member.name[:-1],) if member.name.endswith("?") else ())


def _helpers(text: SourceText) -> Iterator[Sighting]:
    """The helpers that a view calls. Any bare name is a call, unless the view binds it."""
    bound = {name for match in text.all(r"\|[\w, ]+\||\b\w+ *=[^=~>]") for name in re.findall(r"\w+", match[0])}
    for name in chains(text, _code(text), "?!"):
        is_symbol = ":" in (text.code[name.start - 1], text.code[name.end : name.end + 1])
        if not name.steps and name.name not in bound and not is_symbol:
            yield from calls_of([name], ("helper",))


def _queries(text: SourceText) -> Iterator[Sighting]:
    for call in text.all(rf"\.(?:{_QUERIES})\("):
        steps = chain_start(text, call.start())
        is_of_model = steps[0][0].isupper() and all(re.fullmatch(rf"{_QUERIES}|all", step) for step in steps[1:])
        doubt = "the model may have a writer of that name" if re.match(r"\.(?:new|create|update)", call[0]) else ""
        for item in text.items(call.end() - 1):
            match = text.at(r":?(?<!\w)(?P<name>\w+)(?::(?!:)|\s*=>|(?<=\w)\Z)", *item)
            if match and ":" in match[0]:  # Only a symbol names a column.
                yield sighted(match)._replace(steps=steps[:1] if is_of_model else (), hints=steps, doubt=doubt)
    if model := text.path.startswith("app/models/") and class_around(text, len(text.code)):
        for match in text.all(r"^ *(?:validates\w*|enum) :(?P<name>\w+)"):
            yield sighted(match)._replace(hints=(model["name"],))


def _templates(text: SourceText) -> Iterator[Sighting]:
    """The views that a file renders. A name without a folder is sought in the controller's, which a view guesses."""
    own = re.search(r"app/(?:controllers/(.+)_controller|mailers/(.+))\.rb$|app/views/(.+)/", text.path)
    folder = own[own.lastindex or 0] if own else ""
    rendering = r"render(?:_to_string)?[ (]\s*(?:action: *|:(?:partial|template|action) *=> *)?"
    for match in text.all(rf"""\b(?:{rendering}|(?:partial|template): *)(?:["']/?|:)(?P<name>[\w/]++)(?! *=>|#)"""):
        name = match["name"] if "/" in match["name"] else posixpath.join(folder, match["name"])
        is_inherited = ("application/" + match["name"],) if "/" not in match["name"] else ()
        doubt = "a gem or a parent controller may have it" if is_inherited or name.startswith(_OF_GEMS) else ""
        yield sighted(match)._replace(name=name, aliases=is_inherited, doubt=doubt)
    for action in text.all(r"^( *)def (?P<name>\w+).*\n(?P<body>(?:\1 .*\n|\n)*)") if folder else ():
        # An action renders the view of its own name, unless its last line answers in another way.
        last_line = action["body"].rstrip().split("\n")[-1]
        if not re.match(r"\s*(?:return )?(?:render|redirect_|head|send_)", last_line):
            doubt = "the action may answer in another way"
            yield sighted(action)._replace(name=f"{folder}/{action['name']}", doubt=doubt)


RULES = (
    Rule(
        Kind.SETTING, "ruby", _RUBY, matching(rf"\bconfig\.{_SETTING} *=[^=]", access=DEFINE), "config/", defines=True
    ),
    Rule(
        Kind.SETTING,
        "ruby",
        _RUBY + _ERB,
        matching(rf"\bRails\.(?:application\.config|configuration)\.{_SETTING}", doubt="Rails may have a default"),
    ),
    Rule(Kind.COLUMN, "ruby", ("db/schema.rb",), _columns, defines=True),
    Rule(Kind.QUERY, "ruby", _RUBY + _ERB, _queries, where=r"^(?!(?:.*/)?db/)"),
    Rule(Kind.ATTRIBUTE, "ruby", _RUBY, _members, where=r"^(?!(?:.*/)?db/)"),
    Rule(Kind.MEMBER, "ruby", _ERB, _members),
    Rule(Kind.FUNCTION, "ruby", _ERB, _helpers),
    Rule(Kind.TEMPLATE, "ruby", (".erb", ".haml", ".slim", "builder"), template_file(_VIEWS), _VIEWS, defines=True),
    Rule(Kind.TEMPLATE, "ruby", (*_RUBY, ".erb", ".haml", ".slim"), _templates),
)
