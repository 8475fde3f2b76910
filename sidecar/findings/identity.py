"""Gives each finding an id that no other has.

Grounding names a finding after its category and the code of its line, so that the id is the same in the next review and
on another machine. Where that name is not enough, more is drawn from the quote, then the title, then a count.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from sidecar.grounding.quotes import squeeze
from sidecar.report import Finding


class PlainIds(NamedTuple):
    """The ids that a finding may get from its line alone, with its quote, and with its title too."""

    by_line: str
    by_quote: str
    by_title: str


def with_own_ids(
    findings: Sequence[Finding],
    recognised: Mapping[int, str],
    dismissed: Collection[str],
    stored: Sequence[Finding],
    standing: Sequence[Finding],
) -> list[Finding]:
    """The findings of one file, each with an id of its own.

    `recognised` has the id of each that was dismissed, by its index. No other takes a `dismissed` id, that of a
    `stored` finding of another origin, or that of one `standing` elsewhere.
    """
    origins = defaultdict(set)
    for finding in stored:
        origins[finding.id].add(finding.origin)
    by_id = {finding.id: finding for finding in standing}
    line_id_counts = Counter(finding.id for finding in findings)
    quote_id_counts = Counter(_by_quote(finding) for finding in findings)
    taken, counts = set(dismissed), Counter[str]()

    def candidates(finding: Finding) -> Iterator[str]:
        line_id, quote_id, title_id = plain_ids(finding)
        if line_id_counts[line_id] == 1 or by_id.get(line_id) == finding:
            yield line_id
        if quote_id_counts[quote_id] == 1:
            yield quote_id
        yield title_id
        while True:
            counts[title_id] += 1
            yield _derived(title_id, str(counts[title_id]))

    def is_free(id: str, finding: Finding) -> bool:
        stands_elsewhere = id in by_id and by_id[id].start_line != finding.start_line
        return id not in taken and not stands_elsewhere and (id not in origins or finding.origin in origins[id])

    identified = []
    for index, finding in enumerate(findings):
        id = recognised.get(index) or next(id for id in candidates(finding) if is_free(id, finding))
        taken.add(id)
        identified.append(finding.but(id=id))
    return identified


def plain_ids(finding: Finding) -> PlainIds:
    return PlainIds(finding.id, _by_quote(finding), _derived(_by_quote(finding), finding.title))


def _by_quote(finding: Finding) -> str:
    return _derived(finding.id, squeeze(finding.quote))


def _derived(id: str, *details: str) -> str:
    return hashlib.sha256(repr((id, details)).encode()).hexdigest()[: len(id)]
