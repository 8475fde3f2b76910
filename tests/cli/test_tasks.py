"""Tasks across processes: the background, waiting, cancelling, watching, Ctrl-C and a closed pipe."""

import json
import os
import signal
import sys
import threading
from pathlib import Path

import pytest

from tests.support.api import Turn, call, hang, submit
from tests.support.cli import run, start

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and pipes")


def test_a_background_run_is_listed_at_once_and_picked_up_later(shop, api):
    shop.write("#- sidecar/__init__.py\nraise SystemExit('a repository was imported')\n")
    gate = threading.Event()
    api.script(Turn([submit("Found it.")], gate=gate))
    task_id = run("explore", "where?", "--background").out.strip()
    [task] = run("tasks", "--format", "json").json["tasks"]
    assert task["taskId"] == task_id
    assert task["state"] in ("queued", "running")
    api.wait_for_request()
    assert "where?" in run("tasks", "show", task_id).out
    assert run("tasks", "wait", task_id, "--timeout", "0.1").status == 3
    threading.Timer(0.3, gate.set).start()
    followed = run("tasks", "show", task_id, "--follow")
    assert followed.status == 0
    assert followed.out.startswith("Found it.")
    assert run("tasks", "--format", "json", "wait", task_id).json["tasks"][0]["report"]["summary"] == "Found it."


def test_a_background_run_is_cancelled(shop, api):
    api.script(hang())
    task_id = run("explore", "where?", "--background", "--format", "json").json["taskId"]
    request = api.wait_for_request()
    assert "cancelled" in run("tasks", "cancel", task_id).out
    assert request.dropped.wait(60)
    assert run("tasks", "wait", task_id).status == 3


@pytest.mark.parametrize("arguments", [["run", "nobody", "x"], ["review", "--commit", "nobody"]])
def test_bad_usage_in_the_background_still_exits_2(shop, arguments):
    ran = run(*arguments, "--background")
    assert (ran.status, ran.out) == (2, "")
    assert "nobody" in ran.err
    assert run("tasks").out == "No tasks in this workspace yet.\n"


@pytest.mark.parametrize("action", ["show", "wait", "cancel", "apply"])
def test_an_unknown_task_exits_2(shop, action):
    assert run("tasks", action, "nothing").status == 2


def test_children_show_under_their_parent_and_apart_in_usage(shop, api):
    api.script(call("subagent_delegate", type="explore", task="find the sum"), submit("There."), submit("It is there."))
    ran = run("ask", "where is it?")
    parent, child = run("tasks", "--format", "json").json["tasks"]
    assert f"explore {child['taskId']}: turn 1" in ran.err
    rows = run("tasks").out.splitlines()
    assert rows[1].startswith(parent["taskId"]) and rows[2].startswith(f"└ {child['taskId']}")
    assert "find the sum" in run("tasks", "show", parent["taskId"]).out
    assert "explore (child)" in run("usage").out
    assert "find the sum" in run("tasks", terminal=True, columns=70).screen
    assert run("usage", terminal=True, columns=80).screen.splitlines()[0].endswith("COST")
    assert run("usage", "--format", "json").json["total"]["turns"] == 3


@posix
def test_ctrl_c_drops_the_model_call_and_exits_130(shop, api):
    api.script(hang())
    with start("explore", "where?") as process:
        request = api.wait_for_request()
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert (process.returncode, out) == (130, "")
    assert "explore cancelled" in err and "Traceback" not in err
    assert request.dropped.wait(60)
    assert run("tasks", "--format", "json").json["tasks"][0]["state"] == "cancelled"


@posix
def test_watching_in_a_pipe_prints_a_line_for_each_change(shop, api):
    gate = threading.Event()
    api.script(Turn([submit()], gate=gate))
    run("explore", "where?", "--background")
    with start("tasks", "--watch", "--format", "json") as process:
        states = (json.loads(line)["tasks"][0]["state"] for line in process.stdout)
        assert "running" in states
        gate.set()
        assert "completed" in states
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130


@posix
@pytest.mark.parametrize("format", ["text", "json"])
def test_a_closed_pipe_ends_quietly_and_not_as_findings_do(shop, format):
    reading, writing = os.pipe()
    os.close(reading)
    with start("search", "total", "--format", format, stdout=writing) as process:
        os.close(writing)
        assert process.stderr.read() == ""
    assert process.returncode == 141


@posix
def test_a_closed_pipe_for_progress_changes_neither_the_result_nor_the_status(shop):
    reading, writing = os.pipe()
    os.close(reading)
    with start("review", "--no-model", "--format", "json", stderr=writing) as process:
        os.close(writing)
        assert json.load(process.stdout)["status"] == "completed"
    assert process.returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_result_that_cannot_be_written_is_a_failure(shop):
    with Path("/dev/full").open("w") as full, start("index", stdout=full) as process:
        assert process.stderr.read() == "error: [Errno 28] No space left on device\n"
    assert process.returncode == 3
