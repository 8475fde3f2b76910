"""Measures Sidecar's own time in a model turn, beside the bare SDK's for the same requests.

    python -m bench.turns REPOSITORY

A scripted API answers at once, so the time from one request to the next is all the client's. In each turn the agent
reads a file, greps for one of its names and looks that name up. The peer sends the same requests, and runs no tool.
"""

import argparse
import asyncio
import os
import random
import time
from itertools import pairwise
from pathlib import Path
from statistics import median, quantiles

import anthropic

from sidecar import Engine, Request
from tests.support.api import ScriptedApi, call, submit
from tests.support.home import clean_home

TASKS = 20
TURNS = 10


async def measure(root, api):
    chance, arrivals = random.Random(1), []
    times = {"to the first request": [], "turn": [], "from the last request to the report": [], "peer": []}

    def answer(request):
        arrivals.append(time.perf_counter())
        if request.turn > TURNS:
            return submit()
        path, name = chance.choice(symbols)
        return [call("file_read", path=path), call("grep_search", pattern=name), call("find_symbol", name=name)]

    api.script(answer)
    async with Engine(root) as engine, anthropic.AsyncAnthropic() as peer:
        snapshot = await engine.snapshot()
        view = engine.index.view(snapshot)
        symbols = [(path, d.name) for path in snapshot.paths if (f := view.facts(path)) for d in f.definitions[:3]]
        symbols = [(path, name) for path, name in symbols if name.isidentifier()]
        for number in range(TASKS + 1):
            del arrivals[:], api.requests[:]
            task = f"Where is {chance.choice(symbols)[1]} used?"
            began = time.perf_counter()
            report = await engine.run(Request(agent="explore", task=task, thoroughness="very_thorough"))
            ours = [began, *arrivals, time.perf_counter()]
            assert (report.status, report.usage.turns) == ("completed", TURNS + 1), report.summary
            del arrivals[:]
            for request in list(api.requests):
                async with peer.messages.stream(**{k: v for k, v in request.body.items() if k != "stream"}) as stream:
                    await stream.get_final_message()
            if number:  # the first task warms both up
                first, *turns, last = gaps(ours)
                for kept, new in zip(times.values(), ([first], turns, [last], gaps(arrivals)), strict=True):
                    kept += new
    return times


def gaps(moments):
    return [(later - earlier) * 1000 for earlier, later in pairwise(moments)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", type=Path)
    root = parser.parse_args().repository.resolve()
    with clean_home():
        api = ScriptedApi()
        os.environ |= api.env
        times = asyncio.run(measure(root, api))
        api.close()
    print("| Time | Median | 95th percentile | Median over the peer's |\n|---|---|---|---|")
    for name, taken in times.items():
        ratio = median(taken) / median(times["peer"])
        print(f"| {name} | {median(taken):.0f} ms | {quantiles(taken, n=20)[-1]:.0f} ms | {ratio:.1f} |")


if __name__ == "__main__":
    main()
