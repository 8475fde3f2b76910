"""What the API's own web tools did within a reply, and the sources that follow from it."""

from collections.abc import Iterator, Sequence

from sidecar.agents.claims import SourceClaim
from sidecar.model.protocol import Reply
from sidecar.report import Omission, Source

MAX_UNCLAIMED_SOURCES = 10


def pages_in(reply: Reply) -> Iterator[Source]:
    for block in reply.content:
        content = block.get("content")
        if block["type"] == "web_search_tool_result" and isinstance(content, list):
            yield from (Source(url=hit["url"], title=hit.get("title") or "") for hit in content)
        elif block["type"] == "web_fetch_tool_result" and isinstance(content, dict) and "url" in content:
            yield Source(url=content["url"], title=content.get("content", {}).get("title") or "")


def awaits_server(reply: Reply) -> bool:
    """While one of the API's own calls is unanswered, the next message may hold nothing but tool results."""
    answered = {block.get("tool_use_id") for block in reply.content}
    return any(block["type"] == "server_tool_use" and block["id"] not in answered for block in reply.content)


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


def _address(url: str) -> str:
    return url.partition("#")[0].rstrip("/")
