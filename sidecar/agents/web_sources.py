"""Grounds an answer's sources on the web. Only a page that a search, a fetch or a server returned is one."""

import re
from collections.abc import Sequence

from sidecar.grounding.claims import SourceClaim
from sidecar.report import Omission, Source

MAX_UNCLAIMED_SOURCES = 10


def ground_sources(claims: Sequence[SourceClaim], pages: Sequence[Source]) -> tuple[list[Source], list[Omission]]:
    """Returns the claimed sources that are among `pages`, and those that are not. With no claims, the pages count."""
    seen = {_page_key(page.url): page for page in pages if page.url.lower().startswith(("https://", "http://"))}
    if not claims:
        return list(seen.values())[:MAX_UNCLAIMED_SOURCES], []
    sources = {_page_key(claim.url): seen[_page_key(claim.url)] for claim in claims if _page_key(claim.url) in seen}
    unseen = [claim.url for claim in claims if _page_key(claim.url) not in seen]
    rejected = [Omission(path=url, reason="no search or fetch returned this page") for url in unseen]
    return list(sources.values()), rejected


def links_in(text: str) -> list[Source]:
    """Finds the addresses in a text. Punctuation at the end of one may be the sentence's, so both forms are given."""
    found = re.findall(r"""https?://[^\s<>"'`\\\]]+""", text)
    return [Source(url=url, title="") for address in found for url in (address, address.rstrip(".,;:!?)"))]


def _page_key(url: str) -> str:
    return url.partition("#")[0].rstrip("/")
