"""Findings as they are stored: with the text that they were made against."""

from sidecar.report import Finding, Record


class Version(Record):
    """A text of a file, the findings that were made against it, and the commit that the checks compared it with.

    `seals` has, by id, the seal of each finding on a masked line. It is None where the secrets were not seen.
    """

    text: str
    findings: tuple[Finding, ...]
    base: str | None = None
    seals: dict[str, str] | None = None

    def only(self, finding: Finding) -> "Version":
        seals = self.seals and {finding.id: self.seals.get(finding.id, "")}
        return self.but(findings=(finding,), seals=seals)


class Versions(Record):
    """What is stored for one file, oldest first."""

    versions: tuple[Version, ...] = ()
