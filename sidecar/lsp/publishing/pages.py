"""Answers as Markdown files. Each is a new file, because Helix does not reload one that is open."""

import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from sidecar.findings.dismissals import Dismissal
from sidecar.lsp.state.roots import Root, answers_folder
from sidecar.markdown import Link, code, plain
from sidecar.markdown_documents import dollars, finding_markdown, graph_markdown, references_markdown, report_markdown
from sidecar.report import Finding, GraphAnswer, Reference, Report, Task
from sidecar.workspace.text import clip

MAX_KEPT = 200
# A link to code, as `markdown.place` writes it.
LINK = re.compile(
    r"\[`(?P<label>(?P<path>[^`\n]+):[0-9]{1,9}(?:-(?P<last>[0-9]{1,9}))?)`\]"
    r"\((?P<uri>file:[^\s()#]+)#L(?P<line>[0-9]{1,9})\)"
)


def write_page(name: str, markdown: str) -> Path:
    """Writes a page to a new file, and deletes all but the newest pages."""
    folder = answers_folder()
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    # Another editor's server may be deleting the same ones.
    with suppress(OSError):
        for old in sorted(folder.glob("*.md"), key=lambda file: file.stat().st_mtime_ns)[: 1 - MAX_KEPT]:
            with suppress(PermissionError):  # Windows does not delete a page that a program has open.
                old.unlink()
    prefix = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-") + "-"
    with tempfile.NamedTemporaryFile("wb", dir=folder, prefix=prefix, suffix=".md", delete=False) as page:
        page.write(markdown.encode(errors="replace"))
    return Path(page.name)


def task_page(question: str, task: Task, root: Root) -> str:
    """A task's answer under a title. A question that is too long for the title stands whole below it."""
    title = task.agent.capitalize() + (f": {clip(task.label, 200)}" if task.label not in ("", task.agent) else "")
    asked = f"> {plain(question)}\n\n" if len(question) > len(task.label) and task.label.endswith("…") else ""
    answer = report_markdown(task.report, linker(root)) if task.report else f"This task is {task.state}.\n"
    return f"# {plain(title)}\n\n{asked}{answer}"


def cited_in(report: Report) -> list[Reference]:
    """Every place in a report whose code it holds."""
    in_steps = (reference for step in report.steps or () for reference in step.references)
    related = (reference for finding in report.findings for reference in finding.related)
    return [*report.references, *in_steps, *map(_quoted_lines, report.findings), *related]


def proof_page(finding: Finding, root: Root) -> str:
    return f"# Proof\n\n{finding_markdown(finding, linker(root))}\n"


def search_page(query: str, references: Sequence[Reference], root: Root) -> str:
    return f"# Search: {plain(clip(query, 200))}\n\n{references_markdown(references, linker(root)) or 'No matches.'}\n"


def graph_page(answer: GraphAnswer, root: Root) -> str:
    return graph_markdown(answer, linker(root), "Ask with no limit for them all.")


def tasks_page(tasks: Sequence[Task]) -> str:
    def row(task: Task) -> list[str]:
        state = task.state if task.ended else f"{task.state} {task.progress}"
        agent = f"↳ {task.agent}" if task.parent_id else task.agent
        return [
            code(task.task_id),
            plain(agent),
            plain(clip(task.label, 60)),
            plain(state),
            dollars(task.usage.cost_usd),
        ]

    return _table("Tasks", ["Task", "Agent", "Label", "State", "Cost"], map(row, reversed(tasks)))


def agents_page(listing: Mapping[str, Any]) -> str:
    def item(agent: Mapping[str, Any]) -> str:
        name, model, description = (plain(clip(str(agent[key]), 200)) for key in ("name", "model", "description"))
        return f"- **{name}** ({model}): {description}\n"

    return "# Agents\n\n" + "".join(map(item, listing["agents"]))


def usage_page(listing: Mapping[str, Any]) -> str:
    def row(day: str, agent: str, used: Mapping[str, Any]) -> list[str]:
        counts = (f"{used[key]:,}" for key in ("turns", "inputTokens", "outputTokens"))
        return [day, f"{agent} (child)" if used.get("child") else agent, *counts, dollars(used["costUsd"])]

    rows = [row(used["day"], plain(used["agent"]), used) for used in listing["usage"]]
    total = [row("Total", "", listing["total"])] if rows else []
    return _table("Usage", ["Day", "Agent", "Turns", "Input", "Output", "Cost"], rows + total)


def dismissals_page(dismissals: Sequence[Dismissal]) -> str:
    rows = (
        [code(dismissal.id), plain(dismissal.path), dismissal.category, plain(dismissal.title)]
        for dismissal in dismissals
    )
    return _table("Dismissed findings", ["Id", "File", "Category", "Title"], rows)


def linker(root: Root) -> Link:
    return lambda path, line: f"{root.uri_of(path)}#L{line}"


def _quoted_lines(finding: Finding) -> Reference:
    excerpt = finding.before + finding.quote + finding.after
    return Reference(path=finding.path, start_line=finding.start_line, end_line=finding.end_line, excerpt=excerpt)


def _table(title: str, head: list[str], rows: Iterable[list[str]]) -> str:
    """A page with one table. Its columns are padded, since most editors show the Markdown as it is."""
    body = list(rows)
    widths = [max(map(len, column)) for column in zip(head, *body, strict=True)]
    lines = [map(str.ljust, row, widths) for row in (head, ["-" * width for width in widths], *body)]
    return f"# {title}\n\n" + ("".join(f"| {' | '.join(line)} |\n" for line in lines) if body else "None.\n")
