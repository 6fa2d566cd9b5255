"""Renders the manifests with kustomize, and finds things in the result."""

import functools
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[2]
K8S = ROOT / "k8s"
OVERLAYS = sorted(path.name for path in (K8S / "overlays").iterdir())
COMPONENTS = sorted(path.name for path in (K8S / "components").iterdir())
# Kubernetes' own schemas do not cover these.
CUSTOM_KINDS = {"HTTPRoute", "PrometheusRule", "ServiceMonitor"}

# Each overlay alone and with everything, and each component alone.
VARIANTS = [
    *((overlay,) for overlay in OVERLAYS),
    *((overlay, *COMPONENTS) for overlay in OVERLAYS),
    *(("production", component) for component in COMPONENTS),
]


def run(*command: str | Path, cwd: Path | None = None, given: str = "") -> str:
    done = subprocess.run(
        command, cwd=cwd, input=given, capture_output=True, text=True, timeout=120, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def until(holds: Callable[[], bool], pause: float = 0.02) -> None:
    deadline = time.monotonic() + 90
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(pause)


@functools.cache
def render(overlay: str, *components: str) -> "Manifests":
    """What an overlay of the user's own gives: one of ours, and components."""
    with tempfile.TemporaryDirectory() as folder:
        base = K8S / "overlays" / overlay
        real = Path(folder).resolve()
        kustomization = {
            "namespace": yaml.safe_load((base / "kustomization.yaml").read_text())["namespace"],
            "resources": [os.path.relpath(base, real)],
            "components": [os.path.relpath(K8S / "components" / name, real) for name in components],
        }
        (real / "kustomization.yaml").write_text(yaml.safe_dump(kustomization))
        return Manifests(yaml.safe_load_all(run("kustomize", "build", real)))


class Manifests(list[Json]):
    def of(self, *kinds: str) -> list[Json]:
        return [each for each in self if each["kind"] in kinds]

    def get(self, kind: str, name: str = "barricade") -> Json:
        (found,) = [each for each in self.of(kind) if each["metadata"]["name"] == name]
        return found

    def pods(self) -> list[Json]:
        return [each["spec"]["template"] for each in self.of("Deployment", "StatefulSet", "Job")]

    def selected(self, labels: dict[str, str]) -> list[Json]:
        return [pod for pod in self.pods() if selects(labels, pod)]

    def container(self, kind: str = "Deployment", name: str = "barricade") -> Json:
        (container,) = self.get(kind, name)["spec"]["template"]["spec"]["containers"]
        return dict(container)

    def environment(self, container: Json, secrets: dict[str, str]) -> dict[str, str]:
        """The variables that the kubelet would set, given the keys of the Secret `barricade`."""
        variables: dict[str, str] = {}
        for source in container.get("envFrom", []):
            variables |= self.get("ConfigMap", source["configMapRef"]["name"])["data"]
        for entry in container.get("env", []):
            if "value" in entry:
                variables[entry["name"]] = entry["value"]
                continue
            reference = entry["valueFrom"]["secretKeyRef"]
            assert reference["name"] == "barricade"
            if reference["key"] in secrets or not reference.get("optional"):
                variables[entry["name"]] = secrets[reference["key"]]
        return variables


def selects(labels: dict[str, str], resource: Json) -> bool:
    own: dict[str, str] = resource["metadata"].get("labels", {})
    return labels.items() <= own.items()


def ports(pod: Json) -> dict[str, int]:
    containers = pod["spec"]["containers"]
    return {port["name"]: port["containerPort"] for each in containers for port in each.get("ports", [])}
