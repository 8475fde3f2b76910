"""Rules out most files for a regular expression at a glance, by the words that any match has to hold."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import accumulate

import re2

# A text can match only if it meets one of the lists, by having each word of that list inside one of its own words.
Needs = list[list[bytes]]

ANYTHING: Needs = [[]]

# Past these limits, looking for the words would take longer than it saves.
_MOST_CHOICES = 16
_SHORTEST_WORD = 2
_MOST_GROUPS = 50  # Groups are read by recursion.
_OPTIONAL = re.compile(r"[?*{]")
# Quoted text, and flags on their own, are invisible to a repetition that follows them.
_UNSURE = re.compile(r"\\Q|\(\?[\w-]*\)[?*{]")
_TOKEN = re.compile(
    r"""(?P<word> \w+(?![?*{]) )
      | (?P<open> \( (?: \?P?<\w+> | \?[\w-]*:? )? )
      | \\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\\d+ | \\.
      | \[ \^?+ \]?+ (?: \[:\^?\w+:\] | \\. | [^]] )*+ \]
      | \{ [\d,]* \} | .""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)


class Vocabularies:
    """The distinct words of many files. They lie end to end, since one search of all is quicker than one of each."""

    def __init__(self, words: Mapping[str, bytes]) -> None:
        self._paths = list(words)
        self._numbers = {path: number for number, path in enumerate(words)}
        self._joined = b"\n".join(words.values())
        self._starts = list(accumulate((len(vocabulary) + 1 for vocabulary in words.values()), initial=0))

    def of(self, path: str) -> bytes | None:
        """The words of one file, or None if it is not among these."""
        number = self._numbers.get(path)
        return None if number is None else self._joined[self._starts[number] : self._starts[number + 1] - 1]

    def meeting(self, needs: Needs) -> set[str]:
        """The files that may match a pattern with these needs."""
        return {path for words in needs for path in (self._holding(words) if words else self._paths)}

    def _holding(self, words: list[bytes]) -> Iterator[str]:
        # The longest word is likely the rarest. RE2 finds it several times as fast as `bytes.find` does.
        longest, *others = sorted(words, key=len, reverse=True)
        regex, end = re2.compile(longest), 0
        while end < len(self._joined) and (found := regex.search(self._joined, end)):
            number = bisect_right(self._starts, found.start()) - 1
            start, end = self._starts[number : number + 2]
            if all(self._joined.find(word, start, end) >= 0 for word in others):
                yield self._paths[number]


def needs_of(pattern: str) -> Needs:
    """The words that a match of a valid RE2 pattern has to hold. Whatever is not plainly required is left out."""
    if _UNSURE.search(pattern) or pattern.count("(") > _MOST_GROUPS:
        return ANYTHING
    return _choices(_TOKEN.finditer(pattern))


def _choices(tokens: Iterator[re.Match[str]]) -> Needs:
    """Takes the tokens up to the end of a group, and returns the needs of all its branches."""
    earlier: Needs = []
    branch = ANYTHING
    for token in tokens:
        text = token.group()
        if text == ")":
            if _OPTIONAL.match(token.string, token.end()):
                return ANYTHING
            break
        if text == "|":
            earlier, branch = earlier + branch, ANYTHING
        elif token["word"] and len(text) >= _SHORTEST_WORD:
            branch = [[*choice, text.lower().encode()] for choice in branch]
        elif token["open"] and len(branch) * len(inner := _choices(tokens)) <= _MOST_CHOICES:
            branch = [outer + choice for outer in branch for choice in inner]
    return earlier + branch if len(earlier + branch) <= _MOST_CHOICES else ANYTHING
