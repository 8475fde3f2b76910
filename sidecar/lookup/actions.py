"""Questions on what a user does: "what happens when a user signs up?". The entry point is chosen by their words."""

import re
from functools import lru_cache
from typing import NamedTuple

from sidecar.index import Entry, Graph, Ref, count_terms, fixed_parts, module_of, plain_words
from sidecar.lookup.answer import IndexAnswer, paragraphs
from sidecar.lookup.flows import flow_from
from sidecar.lookup.focus import Focus, first_defined
from sidecar.lookup.phrasing import MAX_CHARS, code_words, one_line
from sidecar.markdown import code
from sidecar.tools.tool import ToolContext

_PEOPLE = "user|visitor|customer|client|person|admin|member|reader|author|owner|guest|subscriber|shopper|player"
_ACTOR = rf"(?:(?:an?|the) )?(?:new |logged.in |signed.in )?(?:{_PEOPLE}|someone|somebody|people|I|we|you)s?"
_FORMS = (
    rf"(?:what (?:code )?(?:happens|runs)|what is the flow|(?:trace|explain|walk me through)(?: \w+){{0,3}}?)"
    rf"(?: \w+){{0,3}}? (?:when|if|after|once|on|during) (?:{_ACTOR} )?(?P<action>.+)",
    r"(?:what|which) (?:route|endpoint|view|handler|controller|command|job)(?: handles| serves)?"
    rf" (?:{_ACTOR} )?(?P<action>.+)",
    r"(?:trace|explain|walk me through|show(?: me)?|what is|how does) (?P<action>.+) flow(?: work)?",
    r"how does (?P<action>(?:sign|log|regist)[\w -]+) work",
    r"(?:trace|walk me through|take me through) (?P<action>\w+ing .+)",
    rf".*\b(?:when|after|once) {_ACTOR} (?P<action>[^,?]+)(?:[,?] (?:what|which|where|how) .*)?",
    rf"(?:.* )?how (?:(?:does|do|can) )?(?:an?|the) (?:new )?(?:{_PEOPLE}) (?P<action>.+)",
    rf"{_ACTOR} (?P<action>[^,.]+)[,.] what (?:happens|runs)\b.*",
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
# What a request with each method usually does.
_IMPLIED = {
    "POST": "create upload publish post send",
    "PUT": "update",
    "PATCH": "update",
    "DELETE": "delete",
    "GET": "view",
}
_LOOKING = "view search download export"
_UNDOING = ("un", "delet", "logout", "cancel", "clear", "revok", "leav", "stop")  # how such terms begin
_IDLE_WORDS = (
    "a an the their his her my its our your is are was has have been be to of on in into for from with at by as and or"
    " it this that them they up button click clicks clicked press presses tries wants api controller handler request"
    " app site someone something people data another other own"
)
_IDLE = frozenset(_IDLE_WORDS.split())
_PARTS_OF_SITE = "page form link"

# How much a word counts where it is found. The method and the handler's surroundings only hint at what a route does.
_IN_NAME = 1.0
_BY_METHOD = 0.8
_NEARBY = 0.7
_IN_BODY = 0.35
# A route loses a little for each word of its own that was not asked for, and more if it only shows the form.
_FOR_EACH_UNASKED_WORD = 0.04
_FOR_THE_WRONG_METHOD = 0.2
# What a person does starts at a route, even where a job of the same name finishes it.
_FOR_NOT_BEING_A_ROUTE = 0.3

_LEAST_SCORE = 0.45  # Below this, most of the question is unaccounted for.
_GOOD_SCORE = 0.75  # Below this, search hits follow the flow.
_RIVAL_MARGIN = 0.2
_RIVALS_SHOWN = 3
_BODY_LINES = 60


class _Candidate(NamedTuple):
    score: float
    entry: Entry


def about_action(question: str, focus: Focus, context: ToolContext, max_rows: int) -> IndexAnswer | None:
    if not (asked := _terms_of_action(question)):
        return None
    is_by_a_person = bool(re.search(rf"\b{_ACTOR}\b", question, re.IGNORECASE))
    with context.view.graph(context.stopped) as graph:
        if first_defined(code_words(question), graph):
            return None
        if not (candidates := _candidates(graph, asked, is_by_a_person)):
            return None
        best = candidates[0]
        flow = flow_from(graph, best.entry, max_rows)
        rivals = ", ".join(code(graph.describe_entry(entry).title) for entry in _rivals(candidates))
    caveat = f"This {best.entry.kind} is a best guess: it was chosen by the question's words."
    caveat += f" These fit too: {rivals}." if rivals else ""
    return flow._replace(text=paragraphs(caveat, flow.text), is_complete=best.score >= _GOOD_SCORE)


def _terms_of_action(question: str) -> frozenset[str]:
    """The terms of what is done. They are empty for a question of another kind."""
    text = one_line(question)
    for form in _FORMS if len(text) <= MAX_CHARS else ():
        if match := re.fullmatch(form, text, re.IGNORECASE):
            terms = _terms(match["action"])
            # With two terms or fewer, a part of the site is the very thing that is acted on, as in "deletes a link".
            return terms - _terms(_PARTS_OF_SITE) if len(terms) > 2 else terms
    return frozenset()


def _candidates(graph: Graph, asked: frozenset[str], is_by_a_person: bool) -> list[_Candidate]:
    """The entry points that fit well enough, the best first."""
    scored = (_Candidate(_score(graph, entry, asked), entry) for entry in graph.entries())

    def rank(candidate: _Candidate) -> float:
        is_unlikely = is_by_a_person and candidate.entry.kind != "route"
        return candidate.score - _FOR_NOT_BEING_A_ROUTE * is_unlikely

    return sorted((candidate for candidate in scored if candidate.score >= _LEAST_SCORE), key=rank, reverse=True)


def _rivals(candidates: list[_Candidate]) -> list[Entry]:
    """For each other handler that fits nearly as well as the best, its best entry point."""
    by_handler: dict[Ref | None, Entry] = {}
    for candidate in candidates:
        if candidate.score >= candidates[0].score - _RIVAL_MARGIN:
            by_handler.setdefault(candidate.entry.handler, candidate.entry)
    return list(by_handler.values())[1:][:_RIVALS_SHOWN]


def _score(graph: Graph, entry: Entry, asked: frozenset[str]) -> float:
    """How well an entry point fits: about 1 if its path's last step and its handler's name say all that was asked."""
    if not entry.handler:
        return 0
    symbol, label = graph.symbol(entry.handler), graph.label(entry.handler)
    *outer_steps, last_step = " ".join(fixed_parts(entry.name)).replace("/", " ").split() or [""]
    has_telling_name = symbol.name and symbol.name.upper() not in _IMPLIED
    in_name = _terms(last_step) | _terms(label if has_telling_name else "")
    by_convention = [word for word, names in _CONVENTIONS.items() if re.search(names, " ".join(plain_words(label)))]
    nearby = _terms(" ".join([*outer_steps, *by_convention, entry.alias, module_of(entry.handler.path)]))
    if asked.isdisjoint(in_name | nearby):
        return 0
    lines = (graph.snapshot.text_or_none(entry.handler.path) or "").split("\n")
    in_body = _terms(" ".join(lines[symbol.start_line - 1 : symbol.end_line][:_BODY_LINES]))
    by_method = _terms(_IMPLIED.get(entry.method, ""))
    weighted = (in_name, _IN_NAME), (by_method, _BY_METHOD), (nearby, _NEARBY), (in_body, _IN_BODY)
    credit = sum(max((weight for terms, weight in weighted if term in terms), default=0) for term in asked)
    unasked = (in_name | _terms(" ".join(outer_steps))) - asked - by_method
    penalty = _FOR_EACH_UNASKED_WORD * len(unasked) + _FOR_THE_WRONG_METHOD * _is_wrong_method(entry.method, asked)
    return credit / len(asked) - penalty


def _is_wrong_method(method: str, asked: frozenset[str]) -> bool:
    """Whether the route only shows or undoes something where the user does it, or acts where the user only looks."""
    if method == "GET":
        return asked.isdisjoint(_terms(_LOOKING))
    if method == "DELETE" and not any(term.startswith(_UNDOING) for term in asked):
        return True
    return method != "ANY" and "view" in asked


@lru_cache(4096)
def _terms(text: str) -> frozenset[str]:
    """The search terms of a text, with each synonym made its key, and without idle words."""
    words = " ".join(plain_words(text))
    for word, spellings in _SYNONYMS.items():
        words = re.sub(rf"\b(?:{spellings})\b", word, words)
    return frozenset(count_terms(" ".join(word for word in words.split() if word not in _IDLE)))
