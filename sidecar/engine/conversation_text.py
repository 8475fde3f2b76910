"""Writes what an agent is told of the earlier turns of its conversation, within a budget."""

from collections.abc import Sequence

from sidecar.agents.brief_sections import finding_text, section
from sidecar.tasks.conversations import Turn
from sidecar.tools.delegation import report_text
from sidecar.workspace.text import clip, counted

RECENT_TURNS = 12
RECENT_CHARS = 40_000
OLDER_CHARS = 8_000

_QUESTION_CHARS = 20_000
_REPORT_CHARS = 12_000
_SHORTENED_CHARS = 300
_SHORTENED_PLACES = 3


def conversation_text(turns: Sequence[Turn]) -> str:
    """Gives the latest turns in full, and each older one in a few lines. The first is never left out."""
    older, recent, room = list(turns), list[str](), RECENT_CHARS
    while older and len(recent) < RECENT_TURNS:
        whole = _in_full(older[-1])
        if len(whole) > room:
            break
        older.pop()
        recent.insert(0, whole)
        room -= len(whole)
    return section("older_turns", _short_turns(older)) + "".join(recent)


def _in_full(turn: Turn) -> str:
    finding = finding_text(turn.finding) if turn.finding else ""
    question = "\n".join(filter(None, [turn.question, _in_view(turn), finding]))
    report = report_text(turn.task.report) if turn.task.report and turn.is_answered else _why_unanswered(turn)
    question, report = clip(question, _QUESTION_CHARS), clip(report, _REPORT_CHARS)
    return section("earlier_task", question) + section("earlier_report", report)


def _short_turns(turns: list[Turn]) -> str:
    """The first turn and as many of the latest as fit, each in a few lines."""
    if not turns:
        return ""
    first, later, room = _short_turn(turns[0]), list[str](), OLDER_CHARS
    for turn in reversed(turns[1:]):
        text = _short_turn(turn)
        room -= len(text)
        if room < 0:
            break
        later.insert(0, text)
    left_out = len(turns) - 1 - len(later)
    gap = [f"[{counted(left_out, 'turn')} left out.]"] if left_out else []
    return "\n".join([first, *gap, *later])


def _short_turn(turn: Turn) -> str:
    question, report = _shortened(turn.question), turn.task.report
    if not (report and turn.is_answered):
        return f"Asked: {question}\n{_why_unanswered(turn)}"
    places = " ".join(f"{place.path}:{place.start_line}" for place in report.references[:_SHORTENED_PLACES])
    return f"Asked: {question}\nAnswered: {_shortened(report.summary)} {places}".rstrip()


def _shortened(text: str) -> str:
    return clip(" ".join(text[: 2 * _SHORTENED_CHARS].split()), _SHORTENED_CHARS)


def _in_view(turn: Turn) -> str:
    lines = ":" + "-".join(map(str, turn.lines)) if turn.lines else ""
    return f"(The user was looking at {turn.paths[0]}{lines}.)" if turn.paths else ""


def _why_unanswered(turn: Turn) -> str:
    return f"There was no answer: the task {'was cancelled' if turn.task.state == 'cancelled' else 'failed'}."
