"""Counts how often a small local model ends in a grounded report: ten explores and ten reviews.

    python -m bench.local http://127.0.0.1:8080/v1 [--model NAME] [--only explore] [--reports FILE]

The workspace is a copy of ten modules of this Python's standard library. Each review is of one line, changed so that it
is wrong. A run is grounded if it completes and cites something, and all that it cites is in the files. So is a review
that completes and claims nothing. A reply may take 300 tokens, since a slow model can run on for half an hour.
"""

import argparse
import itertools
import json
import sys
import sysconfig
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from bench.answers import Sandpit
from bench.table import print_table

AGENTS = ("explore", "review")
# Each module has a question, a line and that line made wrong.
CASES = {
    "bisect.py": ("How does insort_right keep a list sorted?", "a.insert(lo, x)", "a.insert(lo + 1, x)"),
    "colorsys.py": ("How is RGB turned into HSV?", "    v = maxc\n", "    v = minc\n"),
    "fnmatch.py": ("Where is a shell pattern compiled?", "re.compile(res).match", "re.compile(res).search"),
    "genericpath.py": ("How does samefile tell two files apart?", "s2 = os.stat(f2)", "s2 = os.stat(f1)"),
    "getopt.py": ("What happens when a long option is ambiguous?", "len(possibilities) > 1", "len(possibilities) < 1"),
    "linecache.py": ("When is a cached file thrown away?", "return lines[lineno - 1]", "return lines[lineno]"),
    "queue.py": ("When is Full raised?", "return 0 < self.maxsize <= self._qsize()", "return 0 < self.maxsize"),
    "sched.py": ("How is a scheduled event cancelled?", "self.timefunc() + delay", "self.timefunc() - delay"),
    "shlex.py": ("How does quote escape a string?", "quote(arg) for arg in split", "arg for arg in split"),
    "textwrap.py": ("How does dedent find the margin?", "yield (prefix + line if", "yield (line + prefix if"),
}  # fmt: skip


def invented(report, root):
    """How many references and findings do not quote their lines, by a reading of the files of its own."""

    def lines(place):
        return "\n".join((root / place["path"]).read_text().split("\n")[place["startLine"] - 1 : place["endLine"]])

    quoted = [(each, each["excerpt"].partition("\n")[0]) for each in report["references"]]
    quoted += [(each, each["quote"]) for each in report["findings"]]
    return sum(quote not in lines(place) for place, quote in quoted)


def score(report, root, path):
    cited = report["findings" if report["agent"] == "review" else "references"]
    wrong, completed = invented(report, root), report["status"] == "completed"
    return {
        "Runs": 1,
        "Completed": completed,
        "Grounded": completed and not wrong and bool(cited or (report["agent"] == "review" and not report["rejected"])),
        "Citing the right file": completed and any(each["path"] == path for each in cited),
        "Claims rejected": len(report["rejected"]),
        "Invented claims shown": wrong,
    }


def run_case(sandpit, files, agent, path):
    question, right, wrong = CASES[path]
    if agent == "review":
        return sandpit.review(files, files | {path: files[path].replace(right.encode(), wrong.encode(), 1)})
    sandpit.fill(files)
    return sandpit.sidecar("explore", question)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url", help="an OpenAI-compatible endpoint that needs no key")
    parser.add_argument("--model", default="local")
    parser.add_argument("--only", choices=AGENTS)
    parser.add_argument("--reports", type=Path, help="add each Report to this file, and skip the runs that it holds")
    options = parser.parse_args()
    files = {path: Path(sysconfig.get_path("stdlib"), path).read_bytes() for path in CASES}
    if stale := [path for path, (_, right, _) in CASES.items() if right.encode() not in files[path]]:
        sys.exit(f"The cases were written for Python 3.11, and these differ here: {', '.join(stale)}")
    settings = {
        "provider": "local",
        "providers": {"local": {"baseUrl": options.url, "model": options.model}},
        "limits": {"concurrency": 1, "idleSeconds": 1800, "deadlineSeconds": 3600, "maxOutputTokens": 300},
    }
    kept = options.reports.read_text().splitlines() if options.reports and options.reports.exists() else []
    runs = {(run["agent"], run["path"]): run["scores"] for run in map(json.loads, kept)}
    with tempfile.TemporaryDirectory() as scratch:
        sandpit = Sandpit(Path(scratch), {}, settings=settings)
        for path, agent in itertools.product(CASES, [options.only] if options.only else AGENTS):
            if (agent, path) in runs:
                continue
            report = run_case(sandpit, files, agent, path)
            scores = runs[agent, path] = score(report, sandpit.root, path)
            print(agent, path, report["stopReason"], scores, file=sys.stderr)
            if options.reports:
                with options.reports.open("a") as file:
                    print(json.dumps({"agent": agent, "path": path, "scores": scores, "report": report}), file=file)
    rows = defaultdict(Counter)
    for (agent, _), scores in runs.items():
        rows[agent].update({name: int(value) for name, value in scores.items()})
    print_table(rows)


if __name__ == "__main__":
    main()
