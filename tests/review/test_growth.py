"""Work grows in line with the job. It is counted in calls of functions, which no load on the machine changes."""

import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from sidecar import threads
from sidecar.findings.follow import follow
from sidecar.workspace.splice import splice
from tests.support.findings import finding_in
from tests.support.review import review


def is_linear(small, medium, large):
    """The three jobs are equal steps apart, so the second step may cost hardly more than the first."""
    return large - medium < 1.05 * (medium - small)


def counting(calls):
    return lambda *_: next(calls)


def break_calls(project, line, times):
    callers = "".join(line.format(number) for number in range(times))
    project.commit(f"#- lib.py\ndef f(a): pass\n#- use.py\nimport lib\n{callers}")
    project.write("#- lib.py\ndef f(a, b): pass\n")


@pytest.mark.parametrize("line", ["lib.f(1)\n", "def g{}():\n    lib.f(1)\n"])
async def test_broken_calls_in_one_file(engine, project, monkeypatch, line):
    async def work_for(times):
        break_calls(project, line, times)
        calls = count()
        with ThreadPoolExecutor(8, initializer=sys.setprofile, initargs=[counting(calls)]) as pool:
            monkeypatch.setattr(threads, "_POOL", pool)
            assert len((await review(engine, no_model=True)).findings) == times
            assert not await engine.recheck()
        monkeypatch.setattr(threads, "_POOL", usual_pool)
        engine.board.clear()
        return next(calls)

    usual_pool = threads._POOL
    await work_for(1)  # The first review also loads modules.
    assert is_linear(*[await work_for(times) for times in (50, 200, 350)])


@pytest.mark.parametrize("line", ["x{} = 1\n", "x = 1\n"])
def test_a_file_in_which_every_second_line_changed(line):
    def work_for(length):
        lines = [line.format(number) for number in range(length)]
        old = "".join(lines) + "end()\n"
        new = "".join("y" + text if number % 2 else text for number, text in enumerate(lines)) + "end()\n"
        finding, calls = finding_in(old.replace("end()", "«end()»")), count()
        sys.setprofile(counting(calls))
        try:
            followed, spliced = follow([finding], old, "top\n" + new), splice(old.encode(), "utf-8", new)
        finally:
            sys.setprofile(None)
        assert ([moved.start_line for moved in followed], spliced) == ([length + 2], new.encode())
        return next(calls)

    assert is_linear(*map(work_for, (2000, 4000, 6000)))
