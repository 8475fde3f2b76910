"""Counts the alarms that a review with no model raises on real history.

    python -m bench.structural CLONE... [--commits 100]

Each clone's newest commits that change source, merges aside, are reviewed against their parents. Nearly all of them
built, so nearly any alarm is false. The program cannot tell, and prints each one to be read. It also prints each review
that did not complete, and leaves it out of the count, since its silence proves nothing.
"""

import argparse
import asyncio
import time
from collections import Counter
from pathlib import Path

from bench.oracles.outline import git
from bench.table import print_table, ratio
from sidecar.engine.engine import Engine
from sidecar.request import Request
from tests.support.home import clean_home

SOURCES = ("py", "js", "jsx", "mjs", "cjs", "ts", "tsx", "go", "rs", "java", "c", "h", "cc", "cpp", "hpp", "cs")
SOURCES += ("php", "rb", "kt")
COUNTS = ("Commits", "Not completed", "With alarms", "Alarms", "With unjudged removals")


def history(root, size, suffixes=SOURCES):
    options = ("--no-merges", "--min-parents=1", "--full-history", f"--max-count={size}")
    return git(root, "rev-list", *options, "HEAD", "--", *(f"*.{suffix}" for suffix in suffixes)).split()


async def review_history(root, size, suffixes):
    counts = Counter()
    async with Engine(root) as engine:
        for commit in history(root, size, suffixes):
            start = time.perf_counter()
            report = await engine.run(Request(agent="review", scope="commit", ref=commit, no_model=True))
            if report.status != "completed":
                print(f"{report.status} {root.name} {commit[:10]}: {report.summary}", flush=True)
                counts["Not completed"] += 1
                continue
            counts.update({"Commits": 1, "With alarms": bool(report.findings), "Alarms": len(report.findings)})
            counts["With unjudged removals"] += bool(report.unjudged)
            counts["seconds"] += time.perf_counter() - start
            if counts["Commits"] % 10 == 0:
                print(f"so far {root.name}: {dict(counts)}", flush=True)
            for found in report.findings:
                print(f"{found.severity} {root.name} {commit[:10]} {found.path}:{found.start_line} {found.message}")
                print(f"  {(found.before + found.quote + found.after).strip()[:140]}", flush=True)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=100, help="how many of each clone's newest commits to review")
    parser.add_argument("--suffixes", nargs="+", default=SOURCES, help="only commits that change such files")
    options = parser.parse_args()
    results = {}
    for clone in options.clones:
        with clean_home():
            title = f"{clone.resolve().name} {git(clone, 'rev-parse', '--short', 'HEAD').strip()}"
            results[title] = asyncio.run(review_history(clone.resolve(), options.commits, options.suffixes))
            print(f"done {title}: {dict(results[title])}", flush=True)
    results["all"] = sum(results.values(), Counter())
    print_table(
        {
            title: {key: int(n[key]) for key in COUNTS} | {"Seconds a review": ratio(n["seconds"], n["Commits"])}
            for title, n in results.items()
        }
    )


if __name__ == "__main__":
    main()
