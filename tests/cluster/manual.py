"""The shell blocks of a page of the manual, which the stories run as they are written."""

import re
from pathlib import Path

from sandbox import Failure

ROOT = Path(__file__).resolve().parents[2]


class Page:
    def __init__(self, name: str) -> None:
        self.name = name
        self.blocks: list[tuple[str, str]] = []
        self.used: set[tuple[str, str]] = set()
        heading = ""
        text = (ROOT / "docs" / name).read_text()
        for found in re.finditer(r"^```(\w*)\n((?s:.*?))^```|^#+ (.+)", text, re.MULTILINE):
            heading = found[3] or heading
            if found[1] == "sh":
                self.blocks.append((heading, found[2]))

    def block(self, heading: str, having: str) -> str:
        """The first block under `heading` that holds the words `having`."""
        for block in self.blocks:
            if block[0] == heading and having in block[1]:
                self.used.add(block)
                return block[1]
        raise Failure(f'docs/{self.name} has no block with "{having}" under "{heading}"')

    def never_run(self) -> list[str]:
        """The blocks for a cluster that no story has asked for."""
        unused = (block[1] for block in self.blocks if block not in self.used)
        return [script for script in unused if re.search(r"\b(kubectl|helm) ", script)]


OPERATIONS = Page("operations.md")
RUNBOOK = Page("runbook.md")
