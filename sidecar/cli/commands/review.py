"""The review command and its dry run."""

import asyncio
import os
from typing import Any

import click

from sidecar.cli.arguments import fail_on_option, optional_text, run_options
from sidecar.cli.console.streams import write, write_json
from sidecar.cli.console.terminal import show
from sidecar.cli.exit_status import Exit
from sidecar.cli.formats.linter_files import read_diagnostics
from sidecar.cli.invocation import FORMATS, REVIEW_FORMATS, Invocation, open_engine, shared_options
from sidecar.cli.paths import given_paths, shown_path
from sidecar.cli.runs.request import run_request
from sidecar.cli.views.preview import preview_markdown, preview_view
from sidecar.errors import UsageError
from sidecar.request import Request, Scope


@click.command()
@click.argument("typed", metavar="[PATH]...", nargs=-1)
@click.option("--staged", is_flag=True, help="Review what is staged.")
@click.option("--branch", is_flag=True, help="Review this branch against the default branch.")
@click.option("--base", metavar="REF", help="Review this branch against its merge base with REF.")
@click.option("--uncommitted", is_flag=True, help="With --base or --branch, also review what is not committed yet.")
@click.option("--commit", metavar="REF", help="Review one commit.")
@click.option("--pr", "pull_request", metavar="N", help="Review a pull request on GitHub or GitLab, by number or URL.")
@click.option("--post", is_flag=True, help="Leave the review on that pull request.")
@click.option("--task", metavar="FOCUS", callback=optional_text, help="What to look for, such as security.")
@click.option("--diagnostics", metavar="FILE", multiple=True, help="A linter's SARIF or rdjson, as evidence.")
@click.option("--run", is_flag=True, help="Also run the project's own tools and tests, in a sandbox.")
@fail_on_option
@click.option("--fix", is_flag=True, help="Apply the fixes that are proposed.")
@click.option("--dry-run", is_flag=True, help="Show the scope, the commands and the likely cost. Spend nothing.")
@run_options
@shared_options(REVIEW_FORMATS)
@click.pass_obj
def review(
    invocation: Invocation,
    /,
    typed: tuple[str, ...],
    staged: bool,
    branch: bool,
    base: str | None,
    commit: str | None,
    diagnostics: tuple[str, ...],
    fail_on: str,
    fix: bool,
    dry_run: bool,
    background: bool,
    **fields: Any,
) -> Exit:
    """Review uncommitted changes, a branch, a commit, a pull request or files.

    PATH is a file, a folder, or lines of a file, as in app.py:10-40. With --staged, --branch, --base, --commit or
    --pr it narrows the review to the changes there.
    """
    asked: dict[Scope, bool] = {"staged": staged, "branch": branch or base is not None, "commit": commit is not None}
    scopes = [scope for scope, wanted in asked.items() if wanted]
    if len(scopes) > 1:
        raise click.UsageError("Choose one of --staged, --base (or --branch) and --commit.")
    if fields["pull_request"] is not None:
        if scopes:
            raise click.UsageError("--pr names its own commits, so it cannot go with --staged, --base or --commit.")
        scopes = ["branch"]
    if fields["post"] and (dry_run or not fields["pull_request"]):
        raise click.UsageError("--post goes with --pr, and not with --dry-run.")
    if fields["uncommitted"] and (staged or commit is not None or fields["pull_request"] is not None):
        raise click.UsageError("--uncommitted goes with --base or --branch, not with --staged, --commit or --pr.")
    if fields["uncommitted"] and not scopes:
        scopes = ["changes"]
    if "" in (base, commit):
        raise click.UsageError("REF is empty.")
    paths, lines = given_paths(typed)
    if not scopes and (missing := [path for path in paths if not os.path.lexists(path)]):
        name = shown_path(invocation.root, missing[0])
        raise UsageError(f"{name}: no such file or folder. For a branch or a commit, use --base or --commit.")
    implied: Scope = "files" if paths else "changes"
    scope = scopes[0] if scopes else implied
    fields["diagnostics"] = read_diagnostics(diagnostics, invocation.root)
    request = Request(agent="review", scope=scope, ref=base or commit, paths=paths, lines=lines, **fields)
    if not dry_run:
        return run_request(invocation, request, background, fix, fail_on)
    if fix or background or invocation.format not in FORMATS:
        raise click.UsageError("--dry-run finds nothing, so it cannot go with --fix, --background, sarif or rdjson.")
    asyncio.run(_dry_run(invocation, request))
    return Exit.COMPLETED


async def _dry_run(invocation: Invocation, request: Request) -> None:
    async with open_engine(invocation.root) as engine:
        preview = await engine.preview(request)
    if invocation.format == "json":
        write_json(preview.to_json())
    elif invocation.format == "markdown":
        write(preview_markdown(preview, str(engine.root)))
    else:
        show(preview_view(preview, str(engine.root)))
