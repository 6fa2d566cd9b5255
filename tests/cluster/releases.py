"""The two releases that the stories deploy."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path

from manual import ROOT


@dataclass
class Release:
    source: Path
    binaries: Path

    @property
    def version(self) -> str:
        return str(tomllib.loads((self.source / "Cargo.toml").read_text())["workspace"]["package"]["version"])


TODAY = Release(ROOT, Path(os.environ["BARRICADE_BIN"]).parent)
FIRST = Release(*(Path(os.environ["BARRICADE_FIRST_RELEASE"], part) for part in ("source", "bin")))
