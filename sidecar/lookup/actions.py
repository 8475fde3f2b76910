"""Questions on what a user does: "what happens when a user signs up?". The entry point is chosen by their words."""

import re
from functools import lru_cache
from typing import NamedTuple

from sidecar.index import Entry, Graph, count_terms, fixed_parts, module_of, plain_words
from sidecar.lookup import asking, subjects
from sidecar.lookup.facts import Facts, code
from sidecar.lookup.flows import flow_from
from sidecar.lookup.subjects import Focus
from sidecar.tools.tool import ToolContext

_ACTOR = r"(?:(?:an?|the) )?(?:new )?(?:user|visitor|customer|client|person|admin|member|someone|somebody|I|we|you)s?"
_FORMS = (
    rf"(?:what (?:code )?(?:happens|runs)|what is the flow|(?:trace|explain|walk me through)(?: \w+){{0,3}}?)"
    rf"(?: \w+){{0,3}}? (?:when|if|after|once|on|during) (?:{_ACTOR} )?(.+)",
    rf"(?:what|which) (?:route|endpoint|view|handler|controller|command|job)(?: handles| serves)? (?:{_ACTOR} )?(.+)",
    r"(?:trace|explain|walk me through|show(?: me)?|what is) (.+) flow",
    r"(?:trace|walk me through) (\w+ing .+)",
)
# The words that web applications use for one thing. They all become the key.
_SYNONYMS = {
    "signup": r"sign\w* ?up|regist\w+|creat\w+ (?:an? |their )?(?:new )?account",
    "logout": r"(?:log|sign)\w* ?(?:out|off)",
    "login": r"(?:log|sign)(?:s|ged|ging|ed|ing)? ?(?:in|on)(?:to)?|authenticat\w+",
    "create": r"creat\w+|add(?:s|ed|ing)?|new|stores?|submit\w*|sav(?:es?|ed|ing)|makes?|writes?|places?|placed",
    "delete": r"delet\w+|remov\w+|destroy\w*",
    "update": r"updat\w+|edit(?:s|ed|ing)?|chang\w+|modif\w+|renam\w+",
    "view": r"view(?:s|ed|ing)?|open(?:s|ed|ing)?|^visit\w+|sees?|shows?|loads?|gets?|list(?:s|ed|ing)?|index",
    "search": r"search\w*|finds?|looks? (?:up|for)",
    "forgot": r"forg[eo]t\w*|recover\w*",
}
# What a handler usually does, by its name or by its method.
_CONVENTIONS = {
    "signup": r"users? (?:controller )?(?:create|store)|create user",
    "login": r"sessions? (?:controller )?(?:create|store)",
    "logout": r"sessions? (?:controller )?destroy",
}
_IMPLIED = {
    "POST": "create upload publish post send",
    "PUT": "update",
    "PATCH": "update",
    "DELETE": "delete",
    "GET": "view",
}
_LOOKING = "view search download export"
_IDLE_WORDS = (
    "a an the their his her my its our your is are was has have been be to of on in into for from with at by as and or"
    " it this that them they up button click clicks clicked press presses tries wants api controller handler request"
    " app site someone something people data"
)
_IDLE = frozenset(_IDLE_WORDS.split())
_PARTS_OF_SITE = "page form link"  # idle too, unless one is the very thing that is acted on

# How much a word counts where it is found. The method and the handler's surroundings only hint at what a route does.
_IN_NAME, _BY_METHOD, _NEARBY, _IN_BODY = 1.0, 0.8, 0.7, 0.35
# A route loses a little for each word of its own that was not asked for, and more if it only shows the form.
_EACH_UNASKED, _WRONG_METHOD = 0.04, 0.2
_LEAST_FIT, _GOOD_FIT, _NEAR = 0.45, 0.75, 0.2
_OTHERS = 3
_BODY_LINES = 60


class _Fit(NamedTuple):
    score: float
    entry: Entry


def about_action(question: str, focus: Focus, context: ToolContext, listed: int) -> Facts | None:
    text = " ".join(question.split()).rstrip("?.! ")
    forms = (re.fullmatch(form, text, re.IGNORECASE) for form in _FORMS if len(text) <= asking.MAX_CHARS)
    if not (found := next(filter(None, forms), None)) or not (asked := _asked_in(found[1])):
        return None
    with context.view.graph(context.stopped) as graph:
        if subjects.named(asking.code_words(question), graph):
            return None
        fits = [_Fit(_score(graph, entry, asked), entry) for entry in graph.entries() if entry.handler]
        fits = sorted((fit for fit in fits if fit.score >= _LEAST_FIT), key=lambda fit: -fit.score)
        if not fits:
            return None
        best, flow = fits[0], flow_from(graph, fits[0].entry, listed)
        near = {fit.entry.handler: fit.entry for fit in reversed(fits) if fit.score >= best.score - _NEAR}
        rivals = [fit.entry for fit in fits if near.get(fit.entry.handler) == fit.entry and fit is not best]
        others = ", ".join(code(graph.describe_entry(entry).title) for entry in rivals[:_OTHERS])
    caveat = f"This {best.entry.kind} is a best guess: it was chosen by the question's words."
    caveat += f" These fit too: {others}." if others else ""
    return flow._replace(text=f"{caveat}\n\n{flow.text}", complete=best.score >= _GOOD_FIT)


def _score(graph: Graph, entry: Entry, asked: frozenset[str]) -> float:
    """About 1 if the last step of its path and its handler's name say all that was asked."""
    assert entry.handler
    symbol, label = graph.symbol(entry.handler), graph.label(entry.handler)
    *outer, last = " ".join(fixed_parts(entry.name)).replace("/", " ").split() or [""]
    named = _terms(last) | _terms(label if symbol.name and symbol.name.upper() not in _IMPLIED else "")
    usual = [word for word, names in _CONVENTIONS.items() if re.search(names, " ".join(plain_words(label)))]
    nearby = _terms(" ".join([*outer, *usual, entry.alias, module_of(entry.handler.path)]))
    if asked.isdisjoint(named | nearby):
        return 0
    lines = (graph.snapshot.text_or_none(entry.handler.path) or "").split("\n")
    body = _terms(" ".join(lines[symbol.start_line - 1 : symbol.end_line][:_BODY_LINES]))
    implied = _terms(_IMPLIED.get(entry.method, ""))
    places = (named, _IN_NAME), (implied, _BY_METHOD), (nearby, _NEARBY), (body, _IN_BODY)
    found = sum(max((weight for terms, weight in places if term in terms), default=0) for term in asked)
    if entry.method == "GET":
        is_wrong_method = asked.isdisjoint(_terms(_LOOKING))
    else:
        is_wrong_method = entry.method != "ANY" and "view" in asked
    unasked = (named | _terms(" ".join(outer))) - asked - implied
    return found / len(asked) - _EACH_UNASKED * len(unasked) - _WRONG_METHOD * is_wrong_method


def _asked_in(action: str) -> frozenset[str]:
    terms = _terms(action)
    return terms - _terms(_PARTS_OF_SITE) if len(terms) > 2 else terms


@lru_cache(4096)
def _terms(text: str) -> frozenset[str]:
    words = " ".join(plain_words(text))
    for word, spellings in _SYNONYMS.items():
        words = re.sub(rf"\b(?:{spellings})\b", word, words)
    return frozenset(count_terms(" ".join(word for word in words.split() if word not in _IDLE)))
