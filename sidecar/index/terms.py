"""Text to search terms, the same way for code and for queries."""

import re
import threading
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

import snowballstemmer

_WORD = re.compile(r"\w+")
_IDEOGRAPH = "[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_IDEOGRAPH_PAIR = re.compile(f"(?=({_IDEOGRAPH}{{2}}))")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_LONGEST_WORD = 80
_TELLING_DIGITS = range(3, 6)  # A number of this length may be a status, a port or a year, which people search for.
_WORDS_KEPT = 150_000
_STEMS_KEPT = 5_000  # The parts of names repeat far more than the names do.
_BLANKS = bytes(byte if byte > 127 or _WORD.match(chr(byte)) else 32 for byte in range(256))
_ASCII_BLANKS = _BLANKS[:128] + b" " * 128
_BREAK = b"\xff"  # never part of UTF-8

# This is PyStemmer where that is installed, and else the same algorithm in Python, which keeps state while it works.
_stemmer = snowballstemmer.stemmer("english")
_stemmer.maxCacheSize = 0
_stemming = threading.Lock()


def count_terms(text: str) -> Counter[str]:
    return Counter(term_lines([text]).decode().split())


def term_lines(texts: Iterable[str]) -> bytes:
    """A line for each text, with its terms in order and a space on both sides of each. No step runs Python per word."""
    data = (b" %s " % _BREAK).join([text.encode(errors="replace") for text in texts])
    return b" " + b"".join(map(_spellings.__getitem__, data.translate(_BLANKS).split()))


def count_runs(text: str) -> Counter[bytes]:
    """Counts a text's runs of the bytes that words are made of. The distinct ones hold all its words."""
    return Counter(text.encode(errors="replace").translate(_BLANKS).split())


def terms_in_runs(runs: Mapping[bytes, int]) -> dict[bytes, int]:
    """Counts the terms of a long text from its `count_runs`, which spells each distinct run only once."""
    counts: dict[bytes, int] = {}
    for run, count in runs.items():
        for term in _spellings[run].split():
            counts[term] = counts.get(term, 0) + count
    return counts


def vocabulary(text: str) -> bytes:
    """The distinct ASCII words of a text, in one letter case. For code it is about a tenth as long."""
    return b" ".join(set(text.casefold().encode(errors="replace").translate(_ASCII_BLANKS).split()))


def plain_words(text: str) -> list[str]:
    """The parts of its words in lower case, unstemmed: `parseHeaders` gives "parse" and "headers"."""
    return [part.lower() for part in _PART.findall(text)]


def terms_of(word: str) -> tuple[str, ...]:
    """The stems of a word's parts, then of the whole: `parseHeaders` and `parse_headers` give the same three."""
    if not word.isascii() and (pairs := _IDEOGRAPH_PAIR.findall(word)):
        # These scripts put no space between words.
        return (*pairs, *count_terms(re.sub(_IDEOGRAPH, " ", word)))
    if len(word) > _LONGEST_WORD or (word.isdigit() and len(word) not in _TELLING_DIGITS):
        return ()
    if word.isalpha() and word.islower():
        return (_stem(word),) if len(word) > 1 else ()
    parts = [part.lower() for part in _PART.findall(word)]
    whole = ["".join(parts)] if len(parts) > 1 else []
    return tuple([_stem(part) for part in parts + whole if len(part) > 1])


@lru_cache(maxsize=_STEMS_KEPT)
def _stem(word: str) -> str:
    with _stemming:
        stem: str = _stemmer.stemWord(word)
    return stem


class _Spellings(dict[bytes, bytes]):
    """Maps a run of the bytes that words are made of to its terms. Unlike `lru_cache`, it keeps no run that is long."""

    def __missing__(self, run: bytes) -> bytes:
        if run == _BREAK:
            return b"\n "
        if len(self) > _WORDS_KEPT:
            self.clear()
        text = run.decode()
        terms = terms_of(text) if run.isascii() else [term for word in _WORD.findall(text) for term in terms_of(word)]
        spelling = f"{' '.join(terms)} ".encode() if terms else b""
        if len(run) <= _LONGEST_WORD:
            self[run] = spelling
        return spelling


_spellings = _Spellings()
