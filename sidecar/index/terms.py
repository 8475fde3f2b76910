"""Text to search terms, the same way for code and for queries."""

import re
from collections import Counter
from functools import lru_cache
from itertools import chain

import Stemmer

_WORD = re.compile(r"\w+")
_IDEOGRAPH = "[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_IDEOGRAPH_PAIR = re.compile(f"(?=({_IDEOGRAPH}{{2}}))")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_LONGEST_WORD = 80

_stem = Stemmer.Stemmer("english", 0).stemWord


def count_terms(text: str) -> Counter[str]:
    return Counter(chain.from_iterable(map(terms_of, _WORD.findall(text))))


@lru_cache(maxsize=50_000)
def terms_of(word: str) -> tuple[str, ...]:
    """The stems of a word's parts, then of the whole: `parseHeaders` and `parse_headers` give the same three."""
    if not word.isascii() and (pairs := _IDEOGRAPH_PAIR.findall(word)):
        # These scripts put no space between words.
        return (*pairs, *count_terms(re.sub(_IDEOGRAPH, " ", word)))
    if len(word) > _LONGEST_WORD or (word.isdigit() and not 3 <= len(word) <= 5):
        return ()
    parts = [part.lower() for part in _PART.findall(word)]
    whole = ["".join(parts)] if len(parts) > 1 else []
    return tuple(_stem(part) for part in parts + whole if len(part) > 1)
