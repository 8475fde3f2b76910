"""All that is decided before a model is called: what is skipped, what is cached, and the shards that remain."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from sidecar.agents.spec import AgentSpec
from sidecar.findings.board import Board
from sidecar.findings.suppress import ignored
from sidecar.report import Finding, Omission, at_least
from sidecar.request import Thoroughness
from sidecar.review.job import ReviewJob
from sidecar.review.planning.briefs import LENSES, finder_brief
from sidecar.review.planning.cache import CachedReview, ReviewCache
from sidecar.review.planning.cache_units import CacheUnit, FileUnits
from sidecar.review.planning.generated import generated
from sidecar.review.planning.neighbours import Neighbours, Surroundings
from sidecar.review.planning.reproducing import able_to_prove
from sidecar.review.planning.rules import Rulebook
from sidecar.review.planning.shards import CacheSlot, CharacterBudget, Piece, Shard, pack
from sidecar.review.running.session import RunSession
from sidecar.review.scoping.changes import Change
from sidecar.review.scoping.evidence import label
from sidecar.review.scoping.excerpts import Excerpt, excerpts
from sidecar.review.scoping.inventory import opening
from sidecar.review.scoping.scope import EXCLUDED, Scope
from sidecar.tools import names
from sidecar.tools.replay import Replay, digest
from sidecar.tools.tool import ToolContext
from sidecar.version import VERSION
from sidecar.workspace.globs import matcher
from sidecar.workspace.text import counted, split_lines

MAX_DIFF_LINES = 20_000

_MAX_DISPLACED = 10


@dataclass
class Plan:
    """The `shards` that a model is to review, and the pieces whose reviews are `cached`.

    `skipped` is left out by design. `too_large` should have been reviewed, and makes the Report partial. The `session`
    runs the project's commands, but only if the request says `run`.
    """

    job: ReviewJob
    scope: Scope
    shards: list[Shard] = field(default_factory=list)
    cached: dict[Piece, CachedReview] = field(default_factory=dict)
    skipped: list[Omission] = field(default_factory=list)
    too_large: list[Omission] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    session: RunSession | None = None

    @cached_property
    def finder(self) -> AgentSpec:
        return self._agent(self.job.request.agent)

    @cached_property
    def verifier(self) -> AgentSpec | None:
        return None if self.thoroughness == "quick" else able_to_prove(self._agent("verify"), self.job.request)

    @property
    def thoroughness(self) -> Thoroughness:
        return self.job.request.thoroughness or self.finder.default_thoroughness

    @property
    def pieces(self) -> list[Piece]:
        return [*self.cached, *(piece for shard in self.shards for piece in shard)]

    @cached_property
    def neighbours(self) -> Neighbours:
        changed = [] if self.scope.whole else [change.path for change in self.scope.changes]
        return Neighbours(self.scope.new, self.job.index.view(self.scope.new), changed)

    @cached_property
    def cache(self) -> ReviewCache:
        agents = [replace(spec, source="", notes=()) for spec in (self.finder, self.verifier) if spec]
        floor = self.scope.config.settings.review.min_severity
        reviewer = digest(VERSION, agents, self.thoroughness, self.job.request.task.strip(), floor)
        return ReviewCache(
            self.job.store.table("review", CachedReview, str(self.scope.new.root)),
            self.scope.new,
            reviewer,
            Replay(ToolContext(self.scope.new, self.job.index, self.job.notes)),
            changed={change.path for change in self.scope.changes},
            dismissed={dismissal.id: dismissal.path for dismissal in self.job.dismissed},
        )

    def briefs(self, shard: Shard) -> list[str]:
        """The first message to each finder of a shard."""
        lenses = LENSES.values() if self.thoroughness == "very_thorough" else ()
        focus = self.job.request.task.strip()
        return [finder_brief(self.scope, shard, focus, self.job.dismissed, lens) for lens in ("", *lenses)]

    def identified(self, findings: Sequence[Finding]) -> list[Finding]:
        """The findings with the ids that the user sees."""
        return Board(self.job.store, self.scope.new.root).identify(findings, self.scope.new)

    def silenced(self, findings: Sequence[Finding]) -> list[str | None]:
        """For each finding, why the user is not to see it."""
        settings = self.scope.config.settings.review
        dismissed = {dismissal.id for dismissal in self.job.dismissed}
        excluded = matcher(settings.exclude, among=self.scope.new.paths) if settings.exclude else lambda _: False

        def reason(finding: Finding) -> str | None:
            if finding.id in dismissed:
                return "dismissed"
            if ignored(finding, self.scope.new.text_or_none(finding.path) or ""):
                return "marked `sidecar: ignore`"
            if said := self.scope.evidence.repeated_by(finding):
                return f"already reported by {said.source or 'a linter'}"
            if excluded(finding.path):
                return "under review.exclude"
            return None if at_least(finding.severity, settings.min_severity) else "below review.minSeverity"

        return [reason(finding) for finding in self.identified(findings)]

    def _agent(self, name: str) -> AgentSpec:
        """The agent of that name. A brief is full of code, so even one with no other tool is kept from the web."""
        spec = self.job.prepare(self.scope.config.agent(name))
        withheld = () if self.scope.config.settings.allow_web_with_workspace else names.WEB
        return replace(spec, tools=tuple(tool for tool in spec.tools if tool not in withheld))


def make_plan(job: ReviewJob, scope: Scope, stopped: threading.Event | None = None) -> Plan:
    """Plans the review of a scope. It blocks until it is done or `stopped` is set."""
    plan = Plan(job, scope)
    budget = CharacterBudget.within(scope.config.settings.limits.context_tokens)
    rulebook = Rulebook(scope.trusted, budget.rules)
    rules = rulebook.for_path if scope.config.settings.review.rules else lambda _: ()
    pending: list[Piece] = []
    if changes := _worth_reading(plan):
        view = job.index.view(scope.new)
        for change in changes:
            if stopped and stopped.is_set():
                break
            definitions = facts.definitions if (facts := view.facts(change.path)) else []
            file_units = FileUnits(definitions, split_lines(change.new_text or ""))
            parts = excerpts(change, definitions, scope.whole, scope.selection, budget.excerpt)
            for part in _admitted(plan, change, parts):
                whole = Piece(part, plan.neighbours.of(part, budget.neighbours), rules(change.path))
                pending += _uncached(plan, whole, file_units, budget)
    for part in _displaced(plan, {piece.path for piece in (*plan.cached, *pending)}):
        piece = Piece(part, Surroundings((), ()), rules(part.path))
        basis = part.rows, [file for file in scope.files if file.displaced], scope.claims.about(part.path)
        piece = replace(piece, slots=(plan.cache.slot(piece, part.lines, *basis),))
        if result := _recalled(plan, piece.slots[0]):
            plan.cached[piece] = result
        else:
            pending.append(piece)
    plan.shards = pack(pending, budget)
    plan.notes = list(rulebook.problems.values())
    return plan


def _uncached(plan: Plan, whole: Piece, file_units: FileUnits, budget: CharacterBudget) -> list[Piece]:
    """What is left of a piece to review, if anything. The rest joins `plan.cached`."""
    scope, neighbours, units = plan.scope, plan.neighbours, file_units.units(whole.excerpt)
    listed = [file for file in scope.files if file.path == whole.path]
    slots, results = {}, {}
    for unit in units:
        alone = file_units.narrowed(whole.excerpt, [unit])
        callees = (whole.surroundings if alone is whole.excerpt else neighbours.of(alone, 0)).callees
        diagnostics = [
            (label(diagnostic), diagnostic.message) for diagnostic in scope.evidence.on(whole.path, alone.lines)
        ]
        basis = unit.text, sorted(callees), diagnostics, listed, scope.claims.about(whole.path)
        slots[unit] = plan.cache.slot(whole, alone.lines, *basis)
        if result := _recalled(plan, slots[unit]):
            results[unit] = result

    def piece_of(chosen: list[CacheUnit]) -> Piece:
        excerpt = file_units.narrowed(whole.excerpt, chosen)
        return replace(whole, excerpt=excerpt, slots=tuple(slots[unit] for unit in chosen))

    if results:
        findings = dict.fromkeys(finding for result in results.values() for finding in result.findings)
        rejected = dict.fromkeys(omission for result in results.values() for omission in result.rejected)
        summaries = dict.fromkeys(summary for result in results.values() for summary in result.summaries)
        together = CachedReview(findings=tuple(findings), rejected=tuple(rejected), summaries=tuple(summaries))
        plan.cached[piece_of(list(results))] = together
    if not (left := [unit for unit in units if unit not in results]):
        return []
    piece = piece_of(left)
    return [replace(piece, surroundings=neighbours.of(piece.excerpt, budget.neighbours)) if results else piece]


def _recalled(plan: Plan, slot: CacheSlot) -> CachedReview | None:
    """The cached review of a slot, if it can be used.

    A finding that was silenced was not verified, and has to be once it is restored.
    """
    if plan.job.request.fresh or not (result := plan.cache.get(slot)):
        return None
    pairs = zip(result.findings, plan.silenced(result.findings), strict=True)
    is_judged = all(finding.verified or finding.doubt or silenced for finding, silenced in pairs)
    return result if is_judged or not plan.verifier else None


def _displaced(plan: Plan, reviewed: set[str]) -> Iterator[Excerpt]:
    """The files whose move, deletion or mode no other piece brings before a reviewer. The rest are only listed."""
    scope, how_made = plan.scope, generated(plan.scope.trusted)
    changes = {change.path: change for change in scope.changes}
    excluded = {path for path, reason in scope.left_out.items() if reason == EXCLUDED}
    files = [file for file in scope.files if file.displaced and file.path not in reviewed and file.path not in excluded]
    for file in files:
        if file.path not in changes and file.path not in scope.left_out:
            plan.skipped.append(Omission(path=file.path, reason=f"{file.what}, with the same content"))
    for file in files[:_MAX_DISPLACED]:
        text = scope.new.text_or_none(file.path)
        change = changes.get(file.path) or Change(file.path, file.path, text or "", text)
        last_text = change.old_text if text is None else text
        yield opening(file, "" if how_made(change) else last_text, deleted=text is None)


def _worth_reading(plan: Plan) -> list[Change]:
    """The changes that a model should read. The plan is told why each of the others is left out."""
    how_made = generated(plan.scope.trusted)

    def reason_to_skip(change: Change) -> str | None:
        if change.new_text is None:
            return "deleted: only what still uses it was checked"
        if change.old_path == change.path and change.old_text == change.new_text:
            return "only a masked secret changed"
        if change.old_path and change.old_text == change.new_text:
            return f"renamed from {change.old_path}, with the same content"
        return None if plan.scope.selection else how_made(change)

    changes = []
    for change in plan.scope.changes:
        if reason := reason_to_skip(change):
            plan.skipped.append(Omission(path=change.path, reason=reason))
        elif _within_limit(plan, change, _least_lines(plan.scope, change)):
            changes.append(change)
    return changes


def _least_lines(scope: Scope, change: Change) -> int:
    """No fewer lines than these will be shown. Counting them takes no diff, so a huge file is refused at once."""
    new = split_lines(change.new_text or "")
    if scope.whole:
        return len(scope.selection or new)
    return len(set(new).symmetric_difference(split_lines(change.old_text)))


def _within_limit(plan: Plan, change: Change, lines: int) -> bool:
    """Whether a file has few enough lines to review. If not, the plan is told."""
    if lines > MAX_DIFF_LINES:
        reason = f"at least {lines:,} lines to review, over the limit of {MAX_DIFF_LINES:,} for one file"
        plan.too_large.append(Omission(path=change.path, reason=reason))
    return lines <= MAX_DIFF_LINES


def _admitted(plan: Plan, change: Change, parts: list[Excerpt]) -> list[Excerpt]:
    """A file's excerpts, unless they are too many. The plan is told of whatever they leave out."""
    if not _within_limit(plan, change, sum(len(part.rows) for part in parts)):
        return []
    if not parts:
        plan.skipped.append(Omission(path=change.path, reason="nothing to review but white space or line ends"))
    if cut := sorted(line for part in parts for line in part.cut):
        reason = f"only the start of {counted(len(cut), 'very long line')} was reviewed, the first at line {cut[0]}"
        plan.skipped.append(Omission(path=change.path, reason=reason))
    return parts
