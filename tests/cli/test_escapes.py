"""What a file's name, its code or a model says stays text, in every command and on both streams."""

import sys
import unicodedata

import pytest

from tests.support.api import Failure, call, submit, verdict
from tests.support.cli import run

# A title change, a cleared screen, a C1 control, a bell, reordered text, an entity, and the markup of the library.
HOSTILE = "\x1b]0;owned\x07\x1b[2J\x9b31m\u202e&#x202e;[bold]kept[/nothing]:smile:"
NAME = "a\x1b[2J[red]\u202e.py"

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="no file can have such a name")


def check(*arguments, terminal, expected="[bold]kept[/nothing]:smile:"):
    ran = run(*arguments, terminal=terminal)
    shown = ran.everything_shown if terminal else ran.out + ran.err
    assert [char for char in shown if unicodedata.category(char) in ("Cc", "Cf") and char not in "\n\t"] == []
    assert expected in shown
    return ran


@pytest.fixture(params=[False, True], ids=["pipe", "terminal"])
def terminal(request):
    return request.param


@pytest.fixture
def mark(shop):
    padding = "\n".join(f"value_{number} = {number}" for number in range(200))
    return shop.write(f"#- {NAME}\ndef owned():\n    return «1 / 0»  # {HOSTILE}\n{padding}\n").marks[-1]


def test_answers_progress_and_logs(mark, api, terminal):
    answer = submit(
        f"{HOSTILE}\n\n```\n{HOSTILE}\n```", references=[mark.claim(note=HOSTILE), mark.claim(path=HOSTILE, note="")]
    )
    api.script(lambda request: call("grep_search", pattern=HOSTILE) if request.turn == 1 else answer)
    assert "a␛[2J[red]" in check("explore", "x", "--verbose", "--label", HOSTILE, terminal=terminal).screen
    check("explore", "x", "--format", "markdown", terminal=terminal)
    check("explore", "x", "--format", "json", terminal=terminal)
    check("tasks", terminal=terminal, expected="␛]0;owned")
    check("search", "owned", terminal=terminal)


def test_findings(mark, api, terminal):
    found = submit(findings=[mark.finding(title=HOSTILE, message=HOSTILE, replacement=f"'{HOSTILE}'")])
    api.script(lambda request: verdict() if "submit_verdict" in request.tools else found)
    check("review", terminal=terminal)
    check("review", "--dry-run", terminal=terminal, expected="a␛[2J[red]")
    check("findings", terminal=terminal)
    [finding] = run("findings", "--format", "json").json["findings"]
    check("dismiss", finding["id"], terminal=terminal)
    check("dismissals", terminal=terminal, expected="␛]0;owned")


def test_diffs(shop, api, terminal):
    api.script(call("create_file", path="new.txt", content=HOSTILE), submit())
    check("run", "general", "x", terminal=terminal)


def test_errors(shop, api, terminal):
    api.script(Failure(400, HOSTILE))
    check("explore", "x", terminal=terminal, expected="owned")
    check("review", HOSTILE, terminal=terminal, expected="owned")
    check("review", f"--{HOSTILE}", terminal=terminal, expected="owned")
    check("agents", HOSTILE, terminal=terminal)


def test_arguments_that_are_not_utf8(shop, terminal):
    check("explore", "caf\udce9", "--label", "caf\udce9", terminal=terminal, expected="completed")
    check("review", "caf\udce9.py", terminal=terminal, expected="no such file")
    check("review", "--base", "caf\udce9", terminal=terminal, expected="caf")
    check("tasks", "show", "caf\udce9", terminal=terminal, expected="no task caf?")
