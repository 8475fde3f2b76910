"""What a guest hands in. A guest is the user's own coding agent, which reviews in place of Sidecar's model."""

from typing import NamedTuple

from sidecar.grounding.claims import FindingClaim, ReproductionClaim


class GuestClaim(FindingClaim):
    reproduction: ReproductionClaim | None = None


class GuestAnswers(NamedTuple):
    """All that a guest has said.

    `answered` holds the keys of the pieces that it has reviewed, and `shown` the briefs that it was given.
    """

    claims: tuple[GuestClaim, ...]
    summaries: tuple[str, ...]
    answered: frozenset[str]
    shown: tuple[str, ...]
