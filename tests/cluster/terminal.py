"""An operator's shell: a folder with a copy of the manifests, and a context of its own."""

import json
import subprocess
import time
from pathlib import Path
from typing import Any

from manual import OPERATIONS
from sandbox import Failure, Sandbox

BEGAN = time.monotonic()


def report(who: str, text: str) -> None:
    print(f"{time.monotonic() - BEGAN:4.0f} s  {who:<12} {text}", flush=True)


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Failure(f"{what}: expected {wanted!r}, and found {found!r}")


class Terminal:
    def __init__(self, sandbox: Sandbox, name: str) -> None:
        self.sandbox, self.name, self.folder = sandbox, name, f"/var/lib/{name}"
        self.preamble = f"cd {self.folder}; export HOME=$PWD KUBECONFIG=$PWD/kubeconfig\n"
        sandbox.run(f"mkdir {self.folder} && cp /run/node/kubeconfig {self.folder}")

    def passed(self, step: str) -> None:
        report(self.name, step)

    def run(self, script: str, given: str = "") -> str:
        return self.sandbox.run(self.preamble + script, given.encode())

    def serve(self, name: str, script: str) -> subprocess.Popen[bytes]:
        return self.sandbox.serve(f"{self.name}-{name}", self.preamble + script)

    def succeeds(self, script: str) -> bool:
        return self.sandbox.succeeds(self.preamble + script)

    def follow(self, heading: str, *having: str) -> str:
        """Runs blocks of docs/operations.md, in one shell."""
        return self.run("".join(OPERATIONS.block(heading, words) for words in having))

    def get(self, what: str) -> Any:
        return json.loads(self.run(f"kubectl get {what} -o json"))

    def check_out(self, source: Path) -> None:
        for folder in ("config", "k8s"):
            self.run(f"rm -rf {folder}")
            self.sandbox.copy(source / folder, self.folder)

    def edit(self, path: str, old: str, new: str) -> None:
        text = self.run(f"cat {path}")
        expect(f"times that {path} has {old!r}", text.count(old), 1)
        self.run(f"cat > {path}", text.replace(old, new))

    def uncomment(self, overlay: str, *components: str) -> None:
        for component in components:
            line = f"  - ../../components/{component}\n"
            self.edit(f"k8s/overlays/{overlay}/kustomization.yaml", f"#{line}", line)
