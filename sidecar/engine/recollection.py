"""What an agent is told of the earlier turns of its conversation, within a budget."""

from collections.abc import Sequence

from sidecar.agents.briefing import finding_text, section
from sidecar.tasks import Turn
from sidecar.tools.delegation import report_text
from sidecar.workspace.text import clip, counted

RECENT_TURNS = 12
RECENT_CHARS = 40_000
OLDER_CHARS = 8_000

_QUESTION_CHARS = 20_000
_REPORT_CHARS = 12_000
_DIGEST_CHARS = 300
_DIGEST_PLACES = 3


def recollect(turns: Sequence[Turn]) -> str:
    """The latest turns are whole. Each older one is a few lines, and the first is never left out."""
    older, recent, room = list(turns), list[str](), RECENT_CHARS
    while older and len(recent) < RECENT_TURNS and len(whole := _whole(older[-1])) <= room:
        older.pop()
        recent.insert(0, whole)
        room -= len(whole)
    return section("older_turns", _digests(older)) + "".join(recent)


def _whole(turn: Turn) -> str:
    finding = finding_text(turn.finding) if turn.finding else ""
    question = "\n".join(filter(None, [turn.question, _in_view(turn), finding]))
    report = report_text(turn.task.report) if turn.task.report and turn.is_answered else _ending(turn)
    return section("earlier_task", clip(question, _QUESTION_CHARS)) + section(
        "earlier_report", clip(report, _REPORT_CHARS)
    )


def _digests(turns: list[Turn]) -> str:
    if not turns:
        return ""
    first, later, room = _digest(turns[0]), list[str](), OLDER_CHARS
    for turn in reversed(turns[1:]):
        digest = _digest(turn)
        if (room := room - len(digest)) < 0:
            break
        later.insert(0, digest)
    left_out = len(turns) - 1 - len(later)
    return "\n".join([first, *([f"[{counted(left_out, 'turn')} left out.]"] if left_out else []), *later])


def _digest(turn: Turn) -> str:
    question, report = _in_brief(turn.question), turn.task.report
    if not (report and turn.is_answered):
        return f"Asked: {question}\n{_ending(turn)}"
    places = " ".join(f"{place.path}:{place.start_line}" for place in report.references[:_DIGEST_PLACES])
    return f"Asked: {question}\nAnswered: {_in_brief(report.summary)} {places}".rstrip()


def _in_brief(text: str) -> str:
    return clip(" ".join(text[: 2 * _DIGEST_CHARS].split()), _DIGEST_CHARS)


def _in_view(turn: Turn) -> str:
    lines = f":{turn.lines[0]}-{turn.lines[1]}" if turn.lines else ""
    return f"(The user was looking at {turn.paths[0]}{lines}.)" if turn.paths else ""


def _ending(turn: Turn) -> str:
    return f"There was no answer: the task {'was cancelled' if turn.task.state == 'cancelled' else 'failed'}."
