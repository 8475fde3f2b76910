"""How much two texts say in the same words."""

import re

_FILLER = re.compile(r"the|and|for|not|are|but|its|can|will|this|that|with|when|from|which|then|into|any|has")


def stems(text: str) -> set[str]:
    """The words of a text that say something. Five letters stand for a word, so that its endings do not count."""
    return {word[:5] for word in re.findall(r"\w{3,}", text.lower()) if not _FILLER.fullmatch(word)}


def share(ours: set[str], theirs: set[str]) -> float:
    """The part of all their words that two texts have in common, from 0 to 1."""
    return len(ours & theirs) / (len(ours | theirs) or 1)
