"""The sources of an answer from the web: only the pages that a search, a fetch or a server returned."""

import re
from collections.abc import Sequence

from sidecar.grounding.claims import SourceClaim
from sidecar.report import Omission, Source

MAX_UNCLAIMED_SOURCES = 10


def ground_sources(claims: Sequence[SourceClaim], pages: Sequence[Source]) -> tuple[list[Source], list[Omission]]:
    """Only a page that a search or a fetch returned is a source. With no claims, those pages stand for them."""
    seen = {_address(page.url): page for page in pages if page.url.lower().startswith(("https://", "http://"))}
    if not claims:
        return list(seen.values())[:MAX_UNCLAIMED_SOURCES], []
    sources = {_address(claim.url): seen[_address(claim.url)] for claim in claims if _address(claim.url) in seen}
    unseen = [claim.url for claim in claims if _address(claim.url) not in seen]
    return list(sources.values()), [
        Omission(path=url, reason="no search or fetch returned this page") for url in unseen
    ]


def links_in(text: str) -> list[Source]:
    """Punctuation may belong to an address or to the sentence around it, so both readings are given."""
    found = re.findall(r"""https?://[^\s<>"'`\\\]]+""", text)
    return [Source(url=url, title="") for each in found for url in (each, each.rstrip(".,;:!?)"))]


def _address(url: str) -> str:
    return url.partition("#")[0].rstrip("/")
