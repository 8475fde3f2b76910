"""Code review: a scope is cut into shards with context, a model finds problems, and another tries to refute them."""

from sidecar.review.estimate import preview
from sidecar.review.job import Preview, Reviewed, ReviewJob
from sidecar.review.pipeline import review

__all__ = ["Preview", "ReviewJob", "Reviewed", "preview", "review"]
