"""Code review: a scope is cut into shards with context, a model finds problems, and another tries to refute them."""

from sidecar.review.dry_run import preview
from sidecar.review.examining.guest import GuestBrief, hand_out
from sidecar.review.guest_answers import GuestAnswers, GuestClaim
from sidecar.review.job import Preview, Reviewed, ReviewJob
from sidecar.review.pipeline import review

__all__ = [
    "GuestAnswers",
    "GuestBrief",
    "GuestClaim",
    "Preview",
    "ReviewJob",
    "Reviewed",
    "hand_out",
    "preview",
    "review",
]
