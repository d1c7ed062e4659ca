"""What a reader understood of a recording, and what it had to mend or leave out."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from gazeslam.slam.base.estimates import Finding


@dataclass
class Account:
    understood: dict[str, str] = field(default_factory=dict)  # by subject, for the report
    findings: list[Finding] = field(default_factory=list)

    def note(self, text: str, trust: Literal["good", "doubtful"] = "good") -> None:
        finding = Finding(None, trust, text)
        if finding not in self.findings:
            self.findings.append(finding)

    def count(self, what: str, count: int, total: int) -> None:
        """Of things mended or left out. A large share casts doubt on the run."""
        if count:
            self.note(f"{what}: {count} of {total}.", "doubtful" if count > max(2, total / 5) else "good")


def listed(values: Iterable[float], digits: int = 3) -> str:
    return ", ".join(f"{round(value, digits) + 0.0:g}" for value in values)
