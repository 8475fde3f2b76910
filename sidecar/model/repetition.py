"""Notices that a weak model says the same over and over, which it would do until its context is full."""

_MIN_REPETITIONS = 3
_MIN_CHARS = 400
_ENDING_CHARS = 80


def is_looping(text: str) -> bool:
    """Whether the text ends in a long stretch that is one passage, three times or more."""
    if len(text) < _MIN_CHARS:
        return False
    # If the text repeats itself, its ending last stood one period earlier.
    earlier = text.rfind(text[-_ENDING_CHARS:], 0, -1)
    if earlier < 0:
        return False
    period = len(text) - _ENDING_CHARS - earlier
    stretch = max(_MIN_CHARS, _MIN_REPETITIONS * period)
    return stretch <= len(text) and text[-stretch:-period] == text[period - stretch :]
