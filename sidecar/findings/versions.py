"""Findings as they are stored: with the text that they were made against."""

from pydantic import Field

from sidecar.report import Finding, Record


class Version(Record):
    """A text of a file, the findings that were made against it, and the commit that the checks compared it with.

    `seals` has, by id, the seal of each finding on a masked line. It is None where the secrets were not seen.
    `change` has a fingerprint of each changed file's text before the change, and `undone` the ids of the findings
    whose cause is taken back for now.
    """

    text: str
    findings: tuple[Finding, ...]
    base: str | None = None
    seals: dict[str, str] | None = None
    change: dict[str, str] = Field(default_factory=dict)
    undone: frozenset[str] = frozenset()

    def only(self, finding: Finding) -> "Version":
        """This version with one of its findings, and nothing that concerns the others."""
        seals = self.seals and {finding.id: self.seals.get(finding.id, "")}
        return self.but(findings=(finding,), seals=seals, change={}, undone=frozenset())


class FileFindings(Record):
    """What is stored for one file: its versions, oldest first."""

    versions: tuple[Version, ...] = ()
