"""What a question in English asks of the graph, and about which names."""

import re
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from sidecar.index import Address, address_in

MAX_CHARS = 300

_WHO = r"(?:who|(?:what|which)(?: \w+){0,2}?|(?:find|list|show)(?: \w+){1,3}? that)(?: else)?"
_LIST = r"(?:.* )?"
_WHERE = r"(?:from )?(?:where|when)(?: else)?(?: is| are|'s| does| do)"
_TESTS = r"(?:test|spec)s?(?: cases?)?"
_SET = r"set|assigned|written|initiali[sz]ed|modified|mutated|updated|changed"
_FORMS = {
    "tests": (
        rf"{_LIST}{_TESTS}(?: that)? (?:cover(?:s|ing)?|(?:exercise|test|call|use|hit|check)s?|reach|for|of) (.+)",
        r"(?:where |how )?(?:is|are) (.+) (?:tested|covered(?: by .+)?)",
        r"(?:who|what) tests (.+)",
        rf"{_LIST}(its) tests",
    ),
    "chain": (
        r"how (?:does|do|can|is) (.+?) (?:reach|call|get to|lead to|end up (?:in|at|calling)|invoke|trigger) (.+)",
        r"how (.+?) (?:reaches|calls|gets to|leads to) (.+)",
        rf"{_LIST}(?:path|chain|get|go) from (.+?) to (.+)",
        r"does (.+?) (?:ever )?(?:reach|call) (.+)",
    ),
    "callees": (
        r"(?:what|which)(?: \w+)? (?:does|do) (.+) (?:call|invoke)",
        r"what (?:is|gets) called (?:by|from|in) (.+)",
        r"what (\S+) calls",
        rf"{_LIST}callees of (.+)",
        rf"{_LIST}(its) callees",
    ),
    "callers": (
        rf"{_WHO} (?:calls?|invokes?|is calling) (.+)",
        rf"{_WHERE} (.+?)(?: being| get)? (?:called|invoked)(?: from)?",
        rf"{_LIST}(?:callers|call sites|calls) (?:of|to|for) (.+)",
        rf"{_LIST}(its) callers",
    ),
    "implementations": (
        rf"{_WHO} (?:implements?|extends?|overrides?|subclass(?:es)?|satisf(?:y|ies)|(?:inherits?|derives?) from) (.+)",
        rf"{_LIST}(?:implementations?|implement[eo]rs|subclasses|subtypes|overrides) (?:of|for) (.+)",
        rf"{_WHERE} (.+) (?:overridden|extended|subclassed)",
    ),
    "writes": (
        rf"{_WHERE} (.+?)(?: being| get)? (?:{_SET})(?: to)?",
        rf"(?:{_WHO}|where do (?:we|I)) (?:set|assign|write|modif(?:y|ie)|mutate|initiali[sz]e)s?(?: to)? (.+)",
        rf"{_LIST}(?:assignments|writes) (?:to|of) (.+)",
    ),
    "references": (
        rf"{_WHO} (?:uses?|references?|reads?|shows?|displays?|depends? on) (.+)",
        rf"{_WHERE} (.+?)(?: being| get)? (?:used|referenced|read)",
        rf"{_LIST}(?:uses|usages?|references|users) (?:of|to) (.+)",
    ),
    "impact": (r"what (?:would |will )?breaks? if (?:I|we) \w+ (.+)", rf"{_LIST}impact of (?:changing )?(.+)"),
}
_OPENING = re.compile(r"^(?:(?:and|so|then|now|ok|okay|also),? )+", re.IGNORECASE)
_NAME = re.compile(r"[\w$#@][\w$#?!]*(?:(?:[./#-]|::?|->)[\w$#]+[?!]?)*")
_ADDRESS = re.compile(
    r"""(?:\b(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)s?(?: (?:requests? )?(?:to|for|on|at))? +["']?|(?<![^\s"']))"""
    r"""((?:https?://[^/\s]+)?/[^\s"']*)""",
    re.IGNORECASE,
)
_FILLER_WORDS = (
    "the a an of on in from its s this that all any function method class struct interface trait type field property"
    " attribute variable constant member macro enum abstract base directly anywhere here code codebase project repo"
    " repository and or extends extend implements implement"
)
_FILLER = frozenset(_FILLER_WORDS.split())


class Asked(NamedTuple):
    """`subjects` are the phrases that may name symbols: one, or the two ends of a chain."""

    kind: str
    subjects: tuple[str, ...]


def readings(question: str) -> Iterator[Asked]:
    """A reading is right only if its subjects name something."""
    text = _OPENING.sub("", " ".join(question.split()).rstrip("?.! "))
    for kind, forms in _FORMS.items() if len(text) <= MAX_CHARS else ():
        for form in forms:
            if found := re.fullmatch(form, text, re.IGNORECASE):
                yield Asked(kind, found.groups())


def spellings(subject: str) -> list[str]:
    """What a phrase may be in code: `Cart.add` for "the add method of Cart", `max_size` for "the max size"."""
    quoted = re.findall(r"`([^`]+)`", subject)
    names = _NAME.findall(" ".join(quoted) or subject.replace("(*", "").replace(").", "."))
    names = [name for name in names if quoted or name not in _FILLER] or names[-1:]
    if len(names) > 3:
        return []
    spelled = [*map(".".join, permutations(names)), "_".join(names), "".join(names)]
    # A name in Ruby may end in the mark that was taken for the end of the question.
    marked = [names[0] + mark for mark in "?!"] if len(names) == 1 else []
    return list(dict.fromkeys([*spelled, *marked]))


def address_within(text: str) -> Address | None:
    """The route that a text names, such as "POST /orders"."""
    found = _ADDRESS.search(text[:MAX_CHARS].replace("`", ""))
    return address_in(f"{found[1] or ''} {found[2].rstrip('?.,!')}") if found else None


def code_words(text: str) -> list[str]:
    """The words that can only be names in code."""
    names = re.findall(r"`([^`]+)`", text) + _NAME.findall(text[:MAX_CHARS].rstrip("?.! \n"))
    return [name for name in names if f"`{name}`" in text or re.search(r"\w(?:_|\.|::)\w|[a-z][A-Z]", name)]
