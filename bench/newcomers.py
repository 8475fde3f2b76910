"""Scores what explore answers, with no model, to a newcomer's questions about real applications.

    python -m bench.newcomers CHECKOUTS --sidecar .venv/bin/sidecar

CHECKOUTS holds a clone of each application in newcomers.json, with its history, under its name and at its commit.
`--questions bench/newcomers_second.json` asks about four others. The questions and their answers are model-labelled.
Explore has been mended on both sets, so another held-out figure needs new questions.

An answer is *right first* if it meets all that its question lists:

  cites  Places that it must cite, in a reference or as `path:line` in the summary. Each is a list of ranges, of which
         any will do. The first reference must be one of these places, or one of the `leads`.
  leads  Other places where a sensible answer may start, such as the route's registration or the definition asked about.
  says   Patterns that the summary must hold, such as a command or a commit. Text among the search hits does not count.
  lacks  An HTTP method. The summary must say that the path does not take it.

Any other answer is wrong. It is *wrong and sure* unless its opening paragraph says that it is unsure, so search hits
below a false statement do not excuse it. A run that gives no Report is wrong and sure.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from bench.table import print_table, ratio

QUESTIONS = Path(__file__).with_suffix(".json")
TIMEOUT_SECONDS = 600
# A reference may be the function around the line that is wanted, but a longer one does not point at that line.
LONGEST_ENCLOSING_LINES = 40

# Every answer starts with this paragraph, so its own opening is the next.
PREAMBLE = "No model was used."
SEARCH_HITS = re.compile(r"These are search hits|The best matches in the index")
UNSURE = re.compile(
    r"search hits|No chain of (resolved )?calls|Nothing in the index matches|needs a model"
    r"|not (clear|sure|certain)|unsure|best guess",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Lines:
    path: str
    start: int
    end: int

    @classmethod
    def parse(cls, text: str) -> "Lines":
        path, _, numbers = text.rpartition(":")
        start, _, end = numbers.partition("-")
        return cls(path, int(start), int(end or start))

    def points_at(self, wanted: "Lines") -> bool:
        starts_inside = wanted.start <= self.start <= wanted.end
        encloses = self.start <= wanted.start <= self.end and self.end - self.start < LONGEST_ENCLOSING_LINES
        return self.path == wanted.path and (starts_inside or encloses)


@dataclass(frozen=True)
class Question:
    kind: str
    question: str
    cites: list[list[str]] = field(default_factory=list)
    leads: list[str] = field(default_factory=list)
    says: list[str] = field(default_factory=list)
    lacks: str = ""


@dataclass(frozen=True)
class Answer:
    summary: str
    references: list[Lines]

    @property
    def statement(self) -> str:
        """The summary without its search hits."""
        return SEARCH_HITS.split(self.summary)[0]

    @property
    def is_unsure(self) -> bool:
        paragraphs = [text for text in self.summary.strip().split("\n\n") if not text.startswith(PREAMBLE)]
        return any(UNSURE.search(opening) for opening in paragraphs[:1])

    def cites(self, wanted: Lines) -> bool:
        numbers = re.findall(rf"(?<![\w/.-]){re.escape(wanted.path)}:(\d+)", self.statement)
        mentions = [Lines(wanted.path, int(number), int(number)) for number in numbers]
        return any(place.points_at(wanted) for place in self.references + mentions)

    def denies(self, method: str) -> bool:
        negation = r"(?i:\b(?:no|not|none|nothing|lacks|without)\b|n't\b)"
        only_others = rf"(?i:\bonly\b)\W+(?:\w+\W+){{0,3}}(?!{method})(?:GET|POST|PUT|PATCH|DELETE)\b"
        pattern = rf"{negation}.{{0,80}}\b{method}\b|\b{method}\b.{{0,80}}{negation}|{only_others}"
        return bool(re.search(pattern, self.statement))


@dataclass(frozen=True)
class Result:
    application: str
    question: Question
    answer: Answer
    faults: list[str]


def faults_of(answer: Answer, question: Question) -> Iterator[str]:
    """Why the answer is not right first. A right one has no faults."""
    openings = [Lines.parse(text) for ranges in [*question.cites, question.leads] for text in ranges]
    opens_well = any(first.points_at(wanted) for first in answer.references[:1] for wanted in openings)
    if openings and not opens_well:
        yield "Its first reference is not an accepted place."
    for ranges in question.cites:
        if not any(answer.cites(Lines.parse(text)) for text in ranges):
            yield f"It does not cite {' or '.join(ranges)}."
    for pattern in question.says:
        if not re.search(pattern, answer.statement, re.IGNORECASE):
            yield f"It does not say /{pattern}/."
    if question.lacks and not answer.denies(question.lacks):
        yield f"It does not say that the path has no {question.lacks}."


def clean_environment(home: str) -> dict[str, str]:
    """It holds no key and no settings of the user's."""
    basics = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    folders = dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), home)
    return basics | folders | {"PYTHONUTF8": "1", "GIT_CONFIG_NOSYSTEM": "1"}


@dataclass(frozen=True)
class Checkout:
    folder: Path
    sidecar: list[str]
    environment: dict[str, str]

    def is_at(self, commit: str) -> bool:
        if not self.folder.is_dir():
            return False
        is_changed = self.run("git", "status", "--porcelain", "--untracked-files=no").stdout
        return self.run("git", "rev-parse", "HEAD").stdout.strip() == commit and not is_changed

    def index(self) -> None:
        done = self.run(*self.sidecar, "index")
        if done.returncode:
            sys.exit(f"Sidecar could not index {self.folder}:\n{done.stderr}")

    def ask(self, question: str) -> Answer:
        try:
            report = json.loads(self.run(*self.sidecar, "explore", question, "--no-model", "--format", "json").stdout)
            places = [Lines(place["path"], place["startLine"], place["endLine"]) for place in report["references"]]
            return Answer(report["summary"], places)
        except (subprocess.TimeoutExpired, json.JSONDecodeError, KeyError) as error:
            print(f"A question about {self.folder.name} got no Report: {type(error).__name__}.", file=sys.stderr)
            return Answer("", [])

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
        )


def measure(applications: list[dict], folder: Path, sidecar: list[str]) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as home:
        for application in applications:
            name, commit = application["name"], application["commit"]
            checkout = Checkout(folder / name, sidecar, clean_environment(home))
            if not checkout.is_at(commit):
                sys.exit(f"{checkout.folder} must be an unchanged clone of {application['repository']} at {commit}.")
            checkout.index()
            for fields in application["questions"]:
                question = Question(**fields)
                answer = checkout.ask(question.question)
                yield Result(name, question, answer, list(faults_of(answer, question)))
            print(f"{name} is done.", file=sys.stderr)


def figures(results: list[Result]) -> dict[str, object]:
    wrong = [result for result in results if result.faults]
    right = len(results) - len(wrong)
    sure = sum(not result.answer.is_unsure for result in wrong)
    return {
        "Questions": len(results),
        "Right first": f"{right} ({ratio(right, len(results))})",
        "Wrong, and says it is unsure": len(wrong) - sure,
        "Wrong and sure": f"{sure} ({ratio(sure, len(results))})",
    }


def print_figures(results: list[Result]) -> None:
    by_application: dict[str, list[Result]] = {}
    by_kind: dict[str, list[Result]] = {}
    for result in results:
        by_application.setdefault(result.application, []).append(result)
        by_kind.setdefault(result.question.kind, []).append(result)
    for groups in (by_application, by_kind):
        print_table({title: figures(group) for title, group in (groups | {"All": results}).items()})
        print()


def print_wrong(result: Result) -> None:
    confidence = "unsure" if result.answer.is_unsure else "sure"
    print(f"## {result.application}, {result.question.kind}, {confidence}: {result.question.question}")
    print(*result.faults, f"First references: {result.answer.references[:3]}", result.answer.summary, "", sep="\n")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkouts", type=Path, help="the folder that holds the clones")
    parser.add_argument("--sidecar", type=shlex.split, default="sidecar", help="the command to run, with any arguments")
    parser.add_argument("--questions", type=Path, default=QUESTIONS, help="another file of questions")
    parser.add_argument("--show-wrong", action="store_true", help="print each wrong answer, and what it lacks")
    options = parser.parse_args(arguments)
    program = shutil.which(options.sidecar[0]) if options.sidecar else None
    if not program:
        parser.error("--sidecar names no program that can be run")
    sidecar = [str(Path(program).absolute()), *options.sidecar[1:]]
    results = []
    for result in measure(json.loads(options.questions.read_text("utf-8")), options.checkouts, sidecar):
        results.append(result)
        if options.show_wrong and result.faults:
            print_wrong(result)
    print_figures(results)


if __name__ == "__main__":
    main()
