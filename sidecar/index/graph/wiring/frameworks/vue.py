"""Vue's single-file components."""

from collections.abc import Iterator

from sidecar.index.graph.wiring.components import declared_props, markup, script_names, tags
from sidecar.index.graph.wiring.reading import attributes, loops_in
from sidecar.index.graph.wiring.rules import ANY_NAME, DEFINE, WHOLE_FILE, Kind, Rule, Sighting, sighted
from sidecar.index.graph.wiring.text import Span, Text, camel_case, capitalised

_VUE = (".vue",)
# The elements of HTML and SVG after which a component may well be named.
_ELEMENTS = (
    "address article aside audio body button canvas caption circle code component data details dialog embed fieldset"
    " figure filter footer form head header image input label legend line link main map mark marker menu meta meter nav"
    " option output path pattern picture progress search section select slot source summary switch table template text"
    " textarea time title track video view"
)
_INHERITS = r"\b(?:mixins|extends|inject):|\.\.\.\w+\(|\bmap[A-Z]\w+\("


def _tags(text: Text) -> Iterator[Sighting]:
    """Vue also takes `<errors>` for the component `Errors`, unless HTML or SVG has an element of that name."""
    imported = {match["name"] for match in text.all(r"^\s*import (?P<name>[A-Z]\w*) from")}
    for tag in tags(text):
        is_component = capitalised(tag.name) in imported and tag.name not in _ELEMENTS.split()
        yield tag._replace(name=capitalised(tag.name)) if is_component else tag


def _names(text: Text) -> Iterator[Sighting]:
    expressions = [Span(*found.span(1)) for span in markup(text) for found in text.all(r"(?s)\{\{(.*?)\}\}", span)]
    bound: list[str] = []
    for tag in _tags(text):
        yield from [tag] if tag.name[0].isupper() else ()
        for attribute, _, value in attributes(text, tag.end):
            if value and attribute.startswith(("#", "v-slot", "slot-scope")):
                bound += (found[0] for found in text.all(r"[\w$]+", value))
            elif value and attribute.startswith((":", "@", "v-")):
                loop = text.at(r"(?s)(.*?) (?:in|of) ", *value) if attribute == "v-for" else None
                bound += (found[0] for found in text.all(r"[\w$]+", Span(*loop.span(1)))) if loop else ()
                expressions.append(Span(loop.end(), value.end) if loop else value)
    loops = loops_in(text, r"""v-for=["']\(?(?P<item>[\w$]+)[^"']*? (?:in|of) (?P<list>[\w$.]+)["']""")
    doubt = "a mixin or a store may give it" if text.first(_INHERITS) else ""
    for name in script_names(text, expressions, loops, bound):
        is_handler = text.before(r"""(?:@|v-on:)[\w.:-]+=["'][\w$.]*""", name.start) and text.at("[\"']", name.end)
        yield name._replace(access="call" if is_handler else name.access, doubt=doubt)


def _taken(text: Text) -> Iterator[Sighting]:
    for found in text.all(r"(?:\bdefineProps\(\s*|^\s*props:\s*)[\[{]"):
        yield from declared_props(text, found.end() - 1)
    for found in text.all(r"\bdefineProps<\s*(?:\{|(\w+))"):
        declared = text.first(rf"\b(?:interface {found[1]}|type {found[1]} =) \{{") if found[1] else found
        if declared:
            yield from declared_props(text, declared.end() - 1, is_type=True)
        else:
            yield Sighting(ANY_NAME, *found.span(), DEFINE, owner=WHOLE_FILE)
    for found in text.all(r"""\bdefineModel(?:<[^(]*>)?\(["'](?P<name>\w+)"""):
        yield sighted(found, DEFINE)._replace(owner=WHOLE_FILE)
    if found_other := text.first(rf"\$attrs|\buseAttrs\b|{_INHERITS}"):
        yield Sighting(ANY_NAME, *found_other.span(), DEFINE, owner=WHOLE_FILE)


def _given(text: Text) -> Iterator[Sighting]:
    for tag in _tags(text):
        for _, start, _ in attributes(text, tag.end) if tag.name[0].isupper() else ():
            if start >= 0 and (found := text.at(r"(?::|v-bind:|v-model:|(?!v-))(?P<name>\w[\w-]*)", start)):
                yield sighted(found, "write")._replace(name=camel_case(found["name"]), steps=(tag.name,))


RULES = (
    Rule(Kind.LOCAL, "script", _VUE, _names),
    Rule(Kind.PROP, "script", _VUE, _taken, defines=True),
    Rule(Kind.PROP, "script", _VUE, _given),
)
