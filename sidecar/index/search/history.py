"""Which files the latest commits changed with messages that match a query."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from sidecar.errors import GitError
from sidecar.index.terms import count_terms
from sidecar.workspace.git import Commit, GitTree, Repository
from sidecar.workspace.roots import enclosing_repository
from sidecar.workspace.snapshot import Snapshot

COMMITS = 500

_MOST_FILES = 30  # A larger commit says nothing of any one file.
_MESSAGE_CHARS = 1000
_USUAL_TERMS = 40  # A match in a message with many more terms than this counts less.


class CommitMessages:
    """An index of commits' messages. A commit is known by its place among them."""

    def __init__(self, commits: Sequence[Commit] = ()) -> None:
        self._commits = [commit for commit in commits if 0 < len(commit.paths) <= _MOST_FILES]
        self._with_term: dict[str, list[int]] = defaultdict(list)
        self._with_path: dict[str, set[int]] = defaultdict(set)
        self._length_penalties = []
        for number, commit in enumerate(self._commits):
            terms = count_terms(commit.message[:_MESSAGE_CHARS])
            for term in terms:
                self._with_term[term].append(number)
            for path in commit.paths:
                self._with_path[path].add(number)
            self._length_penalties.append(math.sqrt(1 + len(terms) / _USUAL_TERMS))

    def scores(self, terms: Mapping[str, float], paths: Sequence[str]) -> dict[str, float]:
        """Says for each path how well the messages of its commits match the terms. The best commit counts up to 1."""
        matches: dict[int, float] = defaultdict(float)
        for term, weight in terms.items():
            numbers = self._with_term.get(term, ())
            worth = weight * math.log(1 + len(self._commits) / (len(numbers) + 0.5))
            for number in numbers:
                matches[number] += worth / self._length_penalties[number]
        best = max(matches.values(), default=1)
        # The fourth power keeps many weak matches from outweighing a strong one. A commit's files share its credit.
        credits = {
            number: (match / best) ** 4 / math.sqrt(len(self._commits[number].paths))
            for number, match in matches.items()
        }
        return {
            path: sum(credits[number] for number in sorted(credits.keys() & self._with_path.get(path, ())))
            for path in paths
        }


def history_of(snapshot: Snapshot) -> CommitMessages:
    """Indexes the latest commits of a snapshot. The index is empty where git has none to give."""
    tree = snapshot.tree
    with suppress(GitError):
        if isinstance(tree, GitTree) and tree.commit:
            return CommitMessages(tree.repository.commits(None, tree.commit, COMMITS))
        if enclosing_repository(snapshot.root) and (head := Repository(snapshot.root).find("HEAD")):
            return _history_at(snapshot.root, head)
    return CommitMessages()


@lru_cache(maxsize=4)
def _history_at(root: Path, head: str) -> CommitMessages:
    """A failure is cached too, so that a git that times out delays only one search."""
    with suppress(GitError):
        return CommitMessages(Repository(root).commits(None, head, COMMITS))
    return CommitMessages()
