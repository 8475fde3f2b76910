"""What a question in English asks of the graph, and about which names."""

import re
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from sidecar.index import Address, address_in

MAX_CHARS = 300  # The forms backtrack, so they are not tried on a longer text.

_WHO = r"(?:who|(?:what|which)(?: \w+){0,2}?|(?:find|list|show)(?: \w+){1,3}? that)(?: else)?"
_LIST = r"(?:.* )?"
_WHERE = r"(?:from )?(?:where|when)(?: else)?(?: is| are|'s| does| do)"
_TESTS = r"(?:test|spec)s?(?: cases?)?"
_SET = r"set|assigned|written|initiali[sz]ed|modified|mutated|updated|changed"
# For each kind of reading, the forms of a whole question. A form's groups are its subjects.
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
# For a question that fits no form: the words that give its kind away, with `@` in place of its one name.
_CUES = {
    "tests": r"\b(?:tests?|specs?|tested|coverage)\b",
    "impact": r"\b(?:breaks?|affect(?:s|ed)?|impact(?:s|ed)?|blast radius)\b",
    "writes": rf"\b(?:sets?|assigns?|writes?|updates?|modif(?:y|ies))\b.*@|@.*\b(?:{_SET})\b",
    "callers": r"\b(?:calls?|calling|invokes?|invoking|triggers?)\b.*@|@.*\b(?:called|invoked)\b"
    r"|\bcall(?:ers?| sites)\b",
    "references": r"\b(?:uses?|using|reads?|references?|displays?|renders?|(?:depends?|rel(?:y|ies)) on)\b.*@"
    r"|@.*\b(?:used|read|referenced|shown|displayed|rendered|appears?|shows? up)\b"
    r"|\busages?\b|\b(?:every|all the) place",
}
_ASKS_FOR_AN_EXPLANATION = re.compile(r"\W*(?:how|why|explain|what happens)\b", re.IGNORECASE)
_OPENING = re.compile(r"^(?:(?:and|so|then|now|ok|okay|also),? )+", re.IGNORECASE)
_NAME = re.compile(r"[\w$#@][\w$#?!]*(?:(?:[./#-]|::?|->)[\w$#]+[?!]?)*")
_METHODS = "GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS"
_ADDRESS = re.compile(
    rf"""(?:\b(?P<method>{_METHODS})s?(?: (?:requests? )?(?:to|for|on|at))? +["']?|(?<![^\s"']))"""
    r"""(?P<path>(?:https?://[^/\s]+)?/[^\s"']*)""",
    re.IGNORECASE,
)
_FILLER_WORDS = (
    "the a an of on in from its s this that all any function method class struct interface trait type field property"
    " attribute variable constant member macro enum abstract base directly anywhere here code codebase project repo"
    " repository and or extends extend implements implement"
)
_FILLER = frozenset(_FILLER_WORDS.split())
_MAX_WORDS_IN_NAME = 3


class QuestionReading(NamedTuple):
    """One way to understand a question. `subjects` are the phrases that may name symbols. A chain has two."""

    kind: str
    subjects: tuple[str, ...]


def one_line(question: str) -> str:
    """The question with single spaces, and without the marks at its end."""
    return " ".join(question.split()).rstrip("?.! ")


def readings(question: str) -> Iterator[QuestionReading]:
    """A reading for each form that the whole question fits. It is right only if its subjects name something."""
    text = _OPENING.sub("", one_line(question))
    if len(text) > MAX_CHARS:
        return
    for kind, forms in _FORMS.items():
        for form in forms:
            if match := re.fullmatch(form, text, re.IGNORECASE):
                yield QuestionReading(kind, match.groups())


def loose_reading(question: str) -> QuestionReading | None:
    """The reading of a question in any words that spells one name or route, and has a cue to what is asked of it."""
    text = one_line(question)[:MAX_CHARS].replace("@", "")
    route = _ADDRESS.search(text.replace("`", ""))
    names = [route["path"]] if route else code_words(text)
    if len(names) != 1 or _ASKS_FOR_AN_EXPLANATION.match(text):
        return None
    around_name = text.replace(names[0], "@")
    kind = next((kind for kind, cue in _CUES.items() if re.search(cue, around_name, re.IGNORECASE)), None)
    return QuestionReading(kind, (str(address_within(text) or names[0]),)) if kind else None


def spellings(subject: str) -> list[str]:
    """What a phrase may be in code: `Cart.add` for "the add method of a cart", `max_size` for "the max size"."""
    quoted = re.findall(r"`([^`]+)`", subject)
    words = _NAME.findall(" ".join(quoted) or subject.replace("(*", "").replace(").", "."))
    names = [word for word in words if quoted or word not in _FILLER] or words[-1:]
    if len(names) > _MAX_WORDS_IN_NAME:
        return []
    orders = list(permutations(names))
    # Prose writes a type's name in lower case, and that would also fit any member in a folder of the name.
    pairs = orders if len(names) == 2 else []
    of_a_type = [f"{owner.capitalize()}.{member}" for owner, member in pairs if owner.islower()]
    # A name in Ruby may end in the mark that was taken for the end of the question.
    with_mark = [names[0] + mark for mark in "?!"] if len(names) == 1 else []
    return list(dict.fromkeys([*of_a_type, *map(".".join, orders), "_".join(names), "".join(names), *with_mark]))


def address_within(text: str) -> Address | None:
    """The route that a text names, such as "POST /orders". A method in capitals may stand anywhere in the text."""
    text = text[:MAX_CHARS].replace("`", "")
    if not (match := _ADDRESS.search(text)):
        return None
    elsewhere = re.findall(rf"\b({_METHODS})s?\b", text)
    method = match["method"] or (elsewhere[0] if len(elsewhere) == 1 else "")
    return address_in(f"{method} {match['path'].rstrip('?.,!')}")


def code_words(text: str) -> list[str]:
    """The words that can only be names in code, each once."""
    names = re.findall(r"`([^`]+)`", text) + _NAME.findall(text[:MAX_CHARS].rstrip("?.! \n"))
    looks_like_code = re.compile(r"\w(?:_|\.|::|#)\w|[a-z][A-Z]")
    return list(dict.fromkeys(name for name in names if f"`{name}`" in text or looks_like_code.search(name)))
