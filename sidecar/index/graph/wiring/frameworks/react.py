"""The props of JSX, and the keys that any JavaScript function takes apart in its first parameter."""

from collections.abc import Iterator

from sidecar.index.graph.wiring.reading import SCRIPTS, attributes, keys_in, type_members
from sidecar.index.graph.wiring.rules import ANY_NAME, DEFINE, Kind, Rule, Sighting, sighted
from sidecar.index.graph.wiring.text import Extent, SourceText

_GENERICS = r"(?:<(?:[^<>]|<(?:[^<>]|<[^<>]*+>)*+>)*+>)?"
_WRAPPER = rf"(?:(?:\w+\.)?(?:forwardRef|memo|observer|cache){_GENERICS}\(\s*)*"
_FUNCTION = (
    rf"(?:\b(?:const|let|var) (?P<variable>[\w$]+)(?::[^=\n]+)? =\s*{_WRAPPER}(?:async )?(?:function ?[\w$]*)?"
    rf"|\bfunction\b ?(?P<function>[\w$]*)|^[ \t]+(?:\w+ )*(?P<method>[\w$]+)) ?{_GENERICS}\(\s*(?=\{{|props\b)"
)
_BODY_FOLLOWS = r"\)(?::[^=;{]*)?\s*(?:=>|\{)"


def _props_taken(text: SourceText) -> Iterator[Sighting]:
    for function in text.all(_FUNCTION):
        parameters = text.inside(text.code.rindex("(", 0, function.end()))
        if text.at(_BODY_FOLLOWS, parameters.end):
            owner = function["variable"] or function["function"] or function["method"] or ""
            yield from (key._replace(access=DEFINE, owner=owner) for key in _keys(text, function.end(), parameters))
    # A wrapper such as `forwardRef` hides the type of the props, but it is mostly named after its component.
    for declared in text.all(r"\b(?:interface|type) (?P<component>\w+)Props\b(?P<bases>[^{;]*)\{"):
        keys = list(type_members(text, declared.end() - 1))
        if declared["bases"].strip() not in ("", "="):
            keys.append(Sighting(ANY_NAME, *declared.span("component")))
        yield from (key._replace(access=DEFINE, owner=declared["component"]) for key in keys)


def _keys(text: SourceText, start: int, parameters: Extent) -> Iterator[Sighting]:
    """The keys of the pattern at `start`, or if `props` stands there, those that the function's body takes from it."""
    if text.code[start] == "{":
        yield from keys_in(text, start)
        if any(text.at(r"\.\.\.", *item) for item in text.items(start)):
            yield Sighting(ANY_NAME, start, start)
        return
    ending = text.first(r"^[})]", Extent(parameters.end + 1, len(text.code)))
    body = Extent(parameters.end, ending.start() if ending else len(text.code))
    for match in text.all(r"(?P<pattern>\})\s*=\s*props\b(?!\.)|\bprops\b(?:\??\.(?P<name>[\w$]+))?", body):
        opening = text.opening(match.start()) if match["pattern"] else None
        if opening is not None:
            yield from _keys(text, opening, parameters)
        else:
            yield sighted(match) if match["name"] else Sighting(ANY_NAME, *match.span())


def _props_given(text: SourceText) -> Iterator[Sighting]:
    for tag in text.all(rf"(?<![\w$])<(?P<name>[A-Z][\w$.]*){_GENERICS}(?=\s)"):
        for name, start, _ in attributes(text, tag.end()):
            if name.isidentifier() and name not in ("key", "ref"):
                yield Sighting(name, start, start + len(name), "write", tuple(tag["name"].split(".")))
    for call in text.all(rf"(?<![\w$.])(?P<name>[\w$][\w$.]*+){_GENERICS}(?P<open>\()\s*\{{"):
        if not text.at(_BODY_FOLLOWS, text.inside(call.start("open")).end):
            steps = tuple(call["name"].split("."))
            yield from (key._replace(access="write", steps=steps) for key in keys_in(text, call.end() - 1))


RULES = (
    Rule(Kind.PROP, "script", SCRIPTS, _props_taken, defines=True),
    Rule(Kind.PROP, "script", (*SCRIPTS, ".vue", ".svelte"), _props_given),
)
