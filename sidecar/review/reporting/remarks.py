"""What the reviewers say of their own work, as paragraphs of the summary."""

from collections.abc import Iterable, Sequence

from sidecar.review.examining.passes import Examined
from sidecar.review.planning.cache import CachedReview
from sidecar.workspace.text import counted

_MAX_REMARKS = 8


def remarks(shards: Sequence[Examined], cached: Iterable[CachedReview]) -> list[str]:
    """The paragraphs, each marked as the reviewer's own, since no verifier has read it."""
    openings = {summary: _opening(examined, shards) for examined in shards for summary in examined.summaries}
    for summary in (summary for result in cached for summary in result.summaries):
        openings.setdefault(summary, "The reviewer said earlier")
    paragraphs = [f"{opening}: {summary}" for summary, opening in openings.items()]
    if len(paragraphs) <= _MAX_REMARKS:
        return paragraphs
    return [*paragraphs[:_MAX_REMARKS], f"Not shown: {counted(len(paragraphs) - _MAX_REMARKS, 'more remark')}."]


def _opening(examined: Examined, shards: Sequence[Examined]) -> str:
    if len(shards) == 1:
        return "The reviewer says"
    first, *others = dict.fromkeys(piece.path for piece in examined.shard)
    more = f" and {counted(len(others), 'more file')}" if others else ""
    return f"The reviewer of {first}{more} says"
