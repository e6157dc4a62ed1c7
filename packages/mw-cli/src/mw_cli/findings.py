"""Something that `doctor` or `setup` has to tell the operator."""

from typing import NamedTuple

from mw_herdr_client import scrub
from mw_herdr_client.text import printable


class Finding(NamedTuple):
    code: str
    message: str
    fix: str = ""

    def lines(self) -> list[str]:
        fix = [f"  fix: {self.fix}"] if self.fix else []
        return [printable(line) for line in (f"warning [{self.code}]: {self.message}", *fix)]

    def as_json(self) -> dict[str, str]:
        """JSON gets stored and passed around, so its texts are scrubbed, unlike those on the screen."""
        return {"code": self.code, "message": scrub(self.message), "fix": scrub(self.fix)}


def print_section(heading: str, lines: list[str], findings: list[Finding]) -> None:
    print(heading)
    for line in lines + [line for finding in findings for line in finding.lines()]:
        print(f"  {printable(line)}")
