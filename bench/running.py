"""Measures `review --run` with no model, on a checkout whose dependencies are installed and whose tests pass.

    python -m bench.running edits CHECKOUT LANGUAGE --suite COMMAND [--compiler COMMAND] [--count 20]
    python -m bench.running commits CHECKOUT [--count 50]
    python -m bench.running times CHECKOUT LANGUAGE --suite COMMAND [--count 5]

`edits` seeds slips, one at a time, and asks the project's compiler and then its whole suite about each. A slip that one
of them rejects is caught if the review has a finding. A suite that hangs is counted apart. Give the suite its option to
stop at the first failure.

`commits` reviews the newest commits that change source, merges aside, with the dependencies of today. It prints each
finding, to be read, since a real commit may well break something.

`times` puts a comment in one function at a time. It times the review against the whole suite, and then a second review
against the commands that the review ran, typed into a shell.

A timed review is a new process. The checkout is edited in place, and put back.
"""

import argparse
import asyncio
import ctypes
import json
import os
import random
import shlex
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from statistics import median
from unittest import mock

from bench.oracles.mutations import comment_in, functions_of, sample
from bench.oracles.outline import GRAMMARS, Outline
from bench.structural import history
from bench.table import print_table, ratio
from sidecar import Engine, Report, Request
from sidecar.folders import config_folder
from sidecar.runner.copies import Copy
from sidecar.runner.process import Result
from tests.support.home import clean_home

HUNG = "hung"
PR_SET_CHILD_SUBREAPER = 36
# A busy machine must not turn a verdict into a time-out.
SETTINGS = {"run": {"timeoutSeconds": 1500}, "limits": {"deadlineSeconds": 3000}}


def review(checkout, **fields):
    async def review_here():
        async with Engine(checkout) as engine:
            return await engine.run(Request(agent="review", no_model=True, **fields))

    return asyncio.run(review_here())


def review_as_command(checkout):
    options = ["--run", "--no-model", "--format=json", f"--root={checkout}"]
    done = subprocess.run([sys.executable, "-m", "sidecar", "review", *options], capture_output=True, input=b"")
    return Report.model_validate_json(done.stdout)


def by_hand(checkout, command, seconds=600):
    """The command's exit status, or `HUNG`."""
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(command, shell=True, cwd=checkout, start_new_session=True, **quiet) as process:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(seconds)
        os.killpg(process.pid, signal.SIGKILL)
        return HUNG


def processor_seconds():
    """Of all the processes that have ended. Bubblewrap leaves its last one as an orphan, which is collected here."""
    with suppress(ChildProcessError):
        while True:
            os.wait()
    spent = os.times()
    return spent.children_user + spent.children_system


def timed(clock, function, *arguments):
    start = clock()
    result = function(*arguments)
    return clock() - start, result


@contextmanager
def edited(checkout, mutation):
    file = checkout / mutation.path
    source = file.read_bytes()
    file.write_bytes(mutation.applied(source))
    try:
        yield
    finally:
        file.write_bytes(source)


def edits(options):
    checkout, judges = options.checkout, {"compiler": options.compiler, "suite": options.suite}
    judges = {name: command for name, command in judges.items() if command}
    for command in judges.values():
        if by_hand(checkout, command):
            sys.exit(f"{command} fails before any edit.")
    counts = defaultdict(Counter)
    for mutation in islice(sample(Outline(checkout, options.language, options.within), options.seed), options.count):
        with edited(checkout, mutation):
            statuses = ((name, by_hand(checkout, command, options.patience)) for name, command in judges.items())
            judge = next((HUNG if status == HUNG else name for name, status in statuses if status), "nothing")
            counts[judge]["Edits"] += 1
            if judge not in judges:
                print(f"{mutation}: {judge}", flush=True)
                continue
            plain, report = review(checkout), review(checkout, run=True)
        lines = [(finding.path, finding.start_line) for finding in report.findings]
        is_at_line = (mutation.path, mutation.line) in lines
        counts[judge].update({"Caught": bool(lines), "At its line": is_at_line, "Without --run": bool(plain.findings)})
        print(f"{mutation}: {judge}, {'caught' if lines else 'MISSED'}: {lines[:3]} {report.summary}", flush=True)
    columns = ("Edits", "Caught", "At its line", "Without --run")
    print_table({f"Rejected by: {judge}": {name: row[name] for name in columns} for judge, row in counts.items()})


def commits(options):
    counts = Counter()
    for commit in history(options.checkout, options.count):
        report = review(options.checkout, run=True, scope="commit", ref=commit)
        counts.update({"Commits": 1, "Completed": report.status == "completed", "With findings": bool(report.findings)})
        print(f"{commit[:10]} {report.status}: {report.summary}", flush=True)
        for finding in report.findings:
            print(f"  ALARM {finding.origin} {finding.path}:{finding.start_line} {finding.title}", flush=True)
    print_table({options.checkout.name: counts})


def times(options):
    checkout, clock = options.checkout, time.perf_counter
    if options.processor:
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        clock = processor_seconds
    functions = list(functions_of(Outline(checkout, options.language, options.within)))
    warm_up, *chosen = random.Random(options.seed).sample(functions, options.count + 1)
    with edited(checkout, comment_in(warm_up, options.language)):
        review(checkout, run=True)
        whole, _ = timed(clock, by_hand, checkout, options.suite)
    rows = {}
    for function in chosen:
        with edited(checkout, comment_in(function, options.language)):
            first, report = timed(clock, review_as_command, checkout)
            if report.findings or report.status != "completed":
                print(f"Left out {function.title}: {report.summary}", flush=True)
                continue
            row = {"First": first, "Of the suite": first / whole}
            if len(rows) < options.second:
                script = typed_out(checkout)
                by_hand(checkout, script)
                second, _ = timed(clock, review_as_command, checkout)
                typed, status = timed(clock, by_hand, checkout, script)
                print(f"Exit status {status}: {script}")
                row |= {"Second": second, "By hand": typed, "Of by hand": second / typed}
        rows[function.title] = row
        print(function.title, {name: round(value, 2) for name, value in row.items()}, report.summary, flush=True)
    columns = next(iter(rows.values()))
    medians = {name: ratio(median(row[name] for row in rows.values() if name in row), 1) for name in columns}
    print_table({f"Median of {len(rows)}; the suite takes {whole:.1f} s": medians})


def typed_out(checkout):
    """The commands that a review runs, as one line for a shell outside the sandbox."""
    lines = []

    def record(copy, command, folder, caps, environment, **_):
        program, *arguments = map(str, command)
        variables = [f"{name}={value}" for name, value in (environment or {}).items()]
        line = shlex.join(["env", "-C", folder, *variables, str(copy.find(program, folder)), *arguments])
        lines.append(line.replace(str(copy.scratch), os.environ["HOME"]).replace(str(copy.cache), os.environ["HOME"]))
        return Result(0, "", "", 0, "it was only written down")

    with mock.patch.object(Copy, "run", record):
        review(checkout, run=True)
    return "; ".join(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=("edits", "commits", "times"))
    parser.add_argument("checkout", type=lambda name: Path(name).resolve())
    parser.add_argument("language", nargs="?", choices=GRAMMARS)
    parser.add_argument("--suite", help="the shell command that runs every test")
    parser.add_argument("--compiler", help="the shell command that compiles the project, or checks its types")
    parser.add_argument("--within", nargs="+", default=(), metavar="PATHSPEC", help="edit only these files")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--second", type=int, default=3, help="how many of the timed changes are reviewed again")
    parser.add_argument("--processor", action="store_true", help="count processor time, as on a busy machine")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--patience", type=int, default=600, help="the seconds after which a suite counts as hung")
    parser.add_argument("--cache", type=Path, help="keep the build caches here, from one measurement to the next")
    options = parser.parse_args()
    if options.measure != "commits" and not (options.language and options.suite):
        parser.error("Give the language and --suite.")
    rustup = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    with clean_home():
        os.environ["RUSTUP_HOME"] = rustup
        config_folder().mkdir(parents=True)
        (config_folder() / "config.json").write_text(json.dumps(SETTINGS))
        if options.cache:
            os.environ["XDG_CACHE_HOME"] = str(options.cache.resolve())
        {"edits": edits, "commits": commits, "times": times}[options.measure](options)


if __name__ == "__main__":
    main()
