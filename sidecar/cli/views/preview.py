"""What a review would do: its scope, its shards, and what it would cost."""

from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.text import Text

from sidecar.cli.console.streams import one_line
from sidecar.cli.console.terminal import paragraphs
from sidecar.cli.paths import shown_path
from sidecar.cli.views import figures
from sidecar.cli.views.listing import Listing
from sidecar.markdown import plain
from sidecar.workspace.text import counted

if TYPE_CHECKING:
    from sidecar.review.job import Preview


def preview_view(preview: "Preview", root: str) -> Group:
    running: list[RenderableType] = [Text(_running(preview)), _commands(preview)] if preview.commands else []
    return paragraphs(Text(_scope(preview)), _files(preview, root), *running, Text(_estimate(preview)))


def preview_markdown(preview: "Preview", root: str) -> str:
    running = [plain(_running(preview)), _commands(preview).markdown()] if preview.commands else []
    return "\n\n".join([plain(_scope(preview)), _files(preview, root).markdown(), *running, _estimate(preview)])


def _scope(preview: "Preview") -> str:
    return f"Scope: {one_line(preview.scope)}"


def _files(preview: "Preview", root: str) -> Listing:
    rows = []
    for number, shard in enumerate(preview.shards, 1):
        heading = [str(number), figures.amount(shard.input_tokens)]
        for path in shard.paths:
            rows.append([*heading, shown_path(root, path)])
            heading = ["", ""]
    rows += [["cached", "", shown_path(root, path)] for path in preview.cached]
    rows += [["skipped", "", f"{shown_path(root, file.path)} ({file.reason})"] for file in preview.skipped]
    return Listing(["shard", "tokens", "file"], rows, "No file would be sent.", numeric=["tokens"])


def _running(preview: "Preview") -> str:
    if preview.cannot_run:
        return f"These cannot be run: {one_line(preview.cannot_run)}"
    return "These would run:" if preview.runs else "With --run, these would run:"


def _commands(preview: "Preview") -> Listing:
    rows = [
        [planned.folder, planned.command + (f" ({planned.problem})" if planned.problem else "")]
        for planned in preview.commands
    ]
    return Listing(["folder", "command"], rows, "")


def _estimate(preview: "Preview") -> str:
    if not preview.shards:
        return "No model would be called."
    cost = preview.estimated_cost_usd
    price = "the model's price is unknown" if cost is None else f"about {figures.money(cost)}"
    if cost is not None and cost > preview.max_cost_usd:
        price += f", above limits.maxCostUsd ({figures.money(preview.max_cost_usd)}), so it may end partial"
    tokens = figures.amount(sum(shard.input_tokens for shard in preview.shards))
    return f"{counted(len(preview.shards), 'shard')} · {tokens} tokens to start with · {price} · nothing was spent"
