"""Vue's single-file components."""

from collections.abc import Iterator

from sidecar.index.graph.wiring.components import declared_props, markup, script_names, tags
from sidecar.index.graph.wiring.reading import attributes, loops_in
from sidecar.index.graph.wiring.rules import ANY_NAME, DEFINE, WHOLE_FILE, Kind, Rule, Sighting, sighted
from sidecar.index.graph.wiring.text import Extent, SourceText, camel_case, capitalised

_VUE = (".vue",)
# The elements of HTML and SVG after which a component may well be named.
_ELEMENTS = (
    "address article aside audio body button canvas caption circle code component data details dialog embed fieldset"
    " figure filter footer form head header image input label legend line link main map mark marker menu meta meter nav"
    " option output path pattern picture progress search section select slot source summary switch table template text"
    " textarea time title track video view"
)
_INHERITS = r"\b(?:mixins|extends|inject):|\.\.\.\w+\(|\bmap[A-Z]\w+\("


def _tags(text: SourceText) -> Iterator[Sighting]:
    """Vue also takes `<errors>` for the component `Errors`, unless HTML or SVG has an element of that name."""
    imported = {match["name"] for match in text.all(r"^\s*import (?P<name>[A-Z]\w*) from")}
    for tag in tags(text):
        is_component = capitalised(tag.name) in imported and tag.name not in _ELEMENTS.split()
        yield tag._replace(name=capitalised(tag.name)) if is_component else tag


def _names_in_markup(text: SourceText) -> Iterator[Sighting]:
    expressions = [Extent(*match.span(1)) for span in markup(text) for match in text.all(r"(?s)\{\{(.*?)\}\}", span)]
    bound: list[str] = []
    for tag in _tags(text):
        if tag.name[0].isupper():
            yield tag
        for attribute, _, value in attributes(text, tag.end):
            if value and attribute.startswith(("#", "v-slot", "slot-scope")):
                bound += (match[0] for match in text.all(r"[\w$]+", value))
            elif value and attribute.startswith((":", "@", "v-")):
                if attribute == "v-for" and (loop := text.at(r"(?s)(?P<variables>.*?) (?:in|of) ", *value)):
                    bound += (match[0] for match in text.all(r"[\w$]+", Extent(*loop.span("variables"))))
                    expressions.append(Extent(loop.end(), value.end))
                else:
                    expressions.append(value)
    loops = loops_in(text, r"""v-for=["']\(?(?P<item>[\w$]+)[^"']*? (?:in|of) (?P<list>[\w$.]+)["']""")
    doubt = "a mixin or a store may give it" if text.first(_INHERITS) else ""
    for name in script_names(text, expressions, loops, bound):
        is_handler = text.before(r"""(?:@|v-on:)[\w.:-]+=["'][\w$.]*""", name.start) and text.at("[\"']", name.end)
        # Nuxt and its like import by themselves what a module exports.
        yield name._replace(access="call" if is_handler else name.access, doubt=doubt, needs_no_import=True)


def _props_taken(text: SourceText) -> Iterator[Sighting]:
    for match in text.all(r"(?:\bdefineProps\(\s*|^\s*props:\s*)[\[{]"):
        yield from declared_props(text, match.end() - 1)
    for match in text.all(r"\bdefineProps<\s*(?:\{|(?P<type>\w+))"):
        name = match["type"]
        declared = text.first(rf"\b(?:interface {name}|type {name} =) \{{") if name else match
        if declared:
            yield from declared_props(text, declared.end() - 1, is_type=True)
        else:
            yield Sighting(ANY_NAME, *match.span(), DEFINE, owner=WHOLE_FILE)
    for match in text.all(r"""\bdefineModel(?:<[^(]*>)?\(["'](?P<name>\w+)"""):
        yield sighted(match, DEFINE)._replace(owner=WHOLE_FILE)
    if passed_on := text.first(rf"\$attrs|\buseAttrs\b|{_INHERITS}"):
        yield Sighting(ANY_NAME, *passed_on.span(), DEFINE, owner=WHOLE_FILE)


def _props_given(text: SourceText) -> Iterator[Sighting]:
    for tag in _tags(text):
        for _, start, _ in attributes(text, tag.end) if tag.name[0].isupper() else ():
            if start >= 0 and (match := text.at(r"(?::|v-bind:|v-model:|(?!v-))(?P<name>\w[\w-]*)", start)):
                yield sighted(match, "write")._replace(name=camel_case(match["name"]), steps=(tag.name,))


RULES = (
    Rule(Kind.LOCAL, "script", _VUE, _names_in_markup),
    Rule(Kind.PROP, "script", _VUE, _props_taken, defines=True),
    Rule(Kind.PROP, "script", _VUE, _props_given),
)
