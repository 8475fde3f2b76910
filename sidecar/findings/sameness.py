"""Whether a new finding is an earlier one again: the same fault, at the same place. In doubt, it is not."""

from collections import defaultdict
from typing import NamedTuple

from sidecar.findings.wording import share, stems
from sidecar.grounding.quotes import squeeze
from sidecar.report import Finding, at_least
from sidecar.workspace.diff import LineMap

# A model words a fault anew each time. These are the shares of all words, and of the new title's, that must recur.
_SHARE_OF_WORDS = 0.4
_SHARE_OF_TITLE = 0.6


def is_same_fault(old: Finding, new: Finding) -> bool:
    """Whether two findings that start on the same line of code say the same thing."""
    if (old.origin, old.category) != (new.origin, new.category) or not _quotes_overlap(old, new):
        return False
    if new.origin == "test":
        # The title names the test. Its output, which the message holds, may differ from run to run.
        return old.title == new.title
    same_words = (old.title, old.message) == (new.title, new.message)
    if new.origin != "model":
        return same_words and _causes(old) == _causes(new)
    if same_words:
        return True
    if not at_least(old.severity, new.severity):
        return False
    # Any two findings on a line speak of its names.
    code = stems(new.before + new.quote + new.after)
    old_words, new_words = (stems(f"{finding.title} {finding.message}") - code for finding in (old, new))
    title_words = stems(new.title) - code
    shares_words = share(old_words, new_words) >= _SHARE_OF_WORDS
    title_was_said = len(title_words & old_words) >= _SHARE_OF_TITLE * len(title_words)
    return old.title == new.title or (shares_words and title_was_said)


class SameLines:
    """Tells where lines of an old text certainly are in a new one. White space does not count."""

    def __init__(self, old: str, new: str) -> None:
        self._old, self._new = _IndentedLines(old), _IndentedLines(new)
        self._lines = LineMap(self._old.lines, self._new.lines)

    def line_of(self, finding: Finding) -> int | None:
        """Where a finding in the old text starts now, if none of its lines has changed."""
        line = self._moved(finding.start_line)
        if line is None:
            return None
        was = self._old.lines[finding.start_line - 1 : finding.end_line]
        return line if self._new.lines[line - 1 : line - 1 + len(was)] == was else None

    def _moved(self, line: int) -> int | None:
        """A line is known by its address if that is unique in both texts, and else by a diff that leaves no doubt."""
        address = self._old.address(line)
        namesakes = self._new.lines_at(address)
        if len(namesakes) == len(self._old.lines_at(address)) == 1:
            return namesakes[0]
        now = self._lines.kept(line)
        if now is None or now != self._lines.kept_from_end(line):
            return None
        # A diff also matches a line that was deleted in one function with its like, written in the next.
        keeps_a_neighbour = any(self._old.code(line + step) == self._new.code(now + step) != "" for step in (-1, 1))
        return now if keeps_a_neighbour or self._new.address(now) == address else None


class _Opener(NamedTuple):
    """A line below which the more indented ones hang."""

    indent: int
    address: int


class _IndentedLines:
    """The lines of a text. A line's address stands for its code and that of the less indented lines that lead to it."""

    def __init__(self, text: str) -> None:
        self.lines: list[str] = []
        self._addresses: list[int] = []
        self._numbers: dict[int, list[int]] = defaultdict(list)
        openers = [_Opener(indent=-1, address=0)]
        for number, line in enumerate(text.split("\n"), 1):
            code, indent = squeeze(line), len(line) - len(line.lstrip())
            while code and openers[-1].indent >= indent:
                openers.pop()
            address = hash((openers[-1].address, code))
            if code:
                openers.append(_Opener(indent, address))
            self.lines.append(code)
            self._addresses.append(address)
            self._numbers[address].append(number)

    def code(self, line: int) -> str:
        return self.lines[line - 1] if 1 <= line <= len(self.lines) else ""

    def address(self, line: int) -> int:
        return self._addresses[line - 1]

    def lines_at(self, address: int) -> list[int]:
        return self._numbers.get(address, [])


def _quotes_overlap(old: Finding, new: Finding) -> bool:
    old_start, new_start = len(squeeze(old.before)), len(squeeze(new.before))
    old_end, new_end = old_start + len(squeeze(old.quote)), new_start + len(squeeze(new.quote))
    return old_start == new_start or max(old_start, new_start) < min(old_end, new_end)


def _causes(finding: Finding) -> list[tuple[str, str]]:
    """The code elsewhere that a finding blames, such as the parameters that a call no longer fits."""
    return [(place.path, squeeze(place.excerpt)) for place in finding.related]
