"""Svelte's components."""

from collections.abc import Iterator

from sidecar.index.graph.wiring.components import declared_props, markup, script_names, tags
from sidecar.index.graph.wiring.reading import attributes, chains, closing_brace, loops_in
from sidecar.index.graph.wiring.rules import ANY_NAME, DEFINE, WHOLE_FILE, Kind, Rule, Sighting, sighted
from sidecar.index.graph.wiring.text import Extent, SourceText

_SVELTE = (".svelte",)
_RUNES = ("$state", "$derived", "$effect", "$props", "$bindable", "$inspect", "$host")
_BINDING = (
    r"\{#each [^}]*? as (\{[^}]*|[^(}]*)|\{(?::then|:catch|@const|#snippet) (\{[^}]*|[^=}]*)"
    r"|\blet:(\S+)|^\s*\$: *(\w+) *="
)


def _names_in_markup(text: SourceText) -> Iterator[Sighting]:
    expressions = []
    for offset, end in markup(text):
        while opening := text.first(r"\{(?:[#:/@]\w+)?", Extent(offset, end)):
            offset = closing_brace(text, opening.end())
            expressions.append(Extent(opening.end(), offset))
    bindings = (Extent(*match.span(match.lastindex or 0)) for match in text.all(_BINDING))
    bound = [match[0] for span in bindings for match in text.all(r"[\w$]+", span)]
    loops = loops_in(text, r"\{#each (?P<list>[\w$.]+) as (?P<item>[\w$]+)")
    yield from (tag._replace(doubt="") for tag in tags(text) if tag.name[0].isupper())
    for name in script_names(text, expressions, loops, bound):
        is_handler = text.before(r"\bon:?[\w|]+=\{[\w$.]*", name.start) and text.at(r"\}", name.end)
        # `$cart` is the value of the store `cart`.
        yield name._replace(access="call" if is_handler else name.access, name=name.name.removeprefix("$"))


def _stores_in_script(text: SourceText) -> Iterator[Sighting]:
    """A script reads and writes the store `cart` as `$cart`, which to the graph is another name."""
    scripts = (Extent(*match.span()) for match in text.all(r"(?s)^[ \t]*<script\b.*?</script>"))
    for name in chains(text, scripts):
        if name.name.startswith("$") and not name.steps and name.name not in _RUNES:
            yield name._replace(name=name.name.removeprefix("$"))


def _props_taken(text: SourceText) -> Iterator[Sighting]:
    for match in text.all(r"\bexport let (?P<name>[\w$]+)"):
        yield sighted(match, DEFINE)._replace(owner=WHOLE_FILE)
    for match in text.all(r"\b(?:let|const) \{"):
        if text.at(r"\}(?::[^=]*)?\s*=\s*\$props\(", text.inside(match.end() - 1).end):
            yield from declared_props(text, match.end() - 1)
    if rest := text.first(r"\$\$(?:restProps|props)|(?:\.\.\.\w+\s*\}|\b(?:let|const) \w+)(?::[^=]*)?\s*=\s*\$props\("):
        yield Sighting(ANY_NAME, *rest.span(), DEFINE, owner=WHOLE_FILE)


def _props_given(text: SourceText) -> Iterator[Sighting]:
    """The props that are given as `bind:total` or as `{total}`. JSX's rule finds the plain attributes."""
    for tag in tags(text):
        for name, start, value in attributes(text, tag.end) if tag.name[0].isupper() else ():
            shorthand = text.at(r"(?P<name>[\w$]+)\Z", *value) if value and not name else None
            bound = text.at(r"bind:(?P<name>\w+)", start) if name else None
            if match := shorthand or bound:
                yield sighted(match, "write")._replace(steps=(tag.name,))


RULES = (
    Rule(Kind.LOCAL, "script", _SVELTE, _names_in_markup),
    Rule(Kind.LOCAL, "script", _SVELTE, _stores_in_script),
    Rule(Kind.PROP, "script", _SVELTE, _props_taken, defines=True),
    Rule(Kind.PROP, "script", _SVELTE, _props_given),
)
