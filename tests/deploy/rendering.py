"""Renders the manifests with kustomize or Helm, and finds things in the result."""

import base64
import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[2]
K8S = ROOT / "k8s"
CHART = K8S / "chart"
VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
OVERLAYS = sorted(path.name for path in (K8S / "overlays").iterdir())
COMPONENTS = sorted(path.name for path in (K8S / "components").iterdir())
# Kubernetes' own schemas do not cover these.
CUSTOM_KINDS = {"HTTPRoute", "PrometheusRule", "ServiceMonitor"}
# Those of the first pod of a Job.
POD_FIELDS = {
    "metadata.labels['batch.kubernetes.io/job-name']": "load",
    "metadata.annotations['batch.kubernetes.io/job-completion-index']": "0",
}
WORKLOADS = ("Deployment", "StatefulSet", "Job", "CronJob", "Pod")

NEEDS = {"backup-accounts-only": ("backup",)}
# Each overlay alone and with everything, and each component alone.
VARIANTS = [
    *((overlay,) for overlay in OVERLAYS),
    *((overlay, *COMPONENTS) for overlay in OVERLAYS),
    *(("production", *NEEDS.get(component, ()), component) for component in COMPONENTS),
]

# The chart's values that stand for the components, but for load-test, which it lacks, and redis-ca.
FEATURES: Json = {
    "archive": {"caSecret": "barricade-archive-ca"},
    "autoscaling": {"socketsPerPod": 10000},
    "backup": {"enabled": True, "accountsOnly": True},
    "existingSecret": "barricade",
    "gateway": {
        "enabled": True,
        "host": "barricade.example",
        "parentRefs": [{"name": "public", "namespace": "gateway"}],
    },
    "ingress": {"enabled": True, "host": "barricade.example"},
    "monitoring": {"enabled": True},
}
PRODUCTION: Json = yaml.safe_load((CHART / "values-production.yaml").read_text())
# Each is a list of values files.
RELEASES: dict[str, list[Json]] = {
    "chart": [],
    "chart+everything": [FEATURES],
    "chart+production": [PRODUCTION],
    "chart+production+everything": [PRODUCTION, FEATURES, {"redis": {"caSecret": "barricade-redis-ca"}}],
}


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
        return parse(run("kustomize", "build", real))


def render_edited(folder: Path, *edits: tuple[str, str, str]) -> "Manifests":
    """The production overlay with all of its components uncommented, and a text replaced in some files."""
    shutil.copytree(K8S, folder / "k8s", ignore=shutil.ignore_patterns("chart"))
    for name, old, new in [("overlays/production/kustomization.yaml", "#  - ", "  - "), *edits]:
        file = folder / "k8s" / name
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))
    return parse(run("kustomize", "build", folder / "k8s/overlays/production"))


def template(*values: Json, release: str = "barricade", chart: Path = CHART) -> "Manifests":
    """What the chart gives for these values files, its test's pod included."""
    return cached_template(tuple(map(json.dumps, values)), release, chart)


@functools.cache
def cached_template(values: tuple[str, ...], release: str, chart: Path) -> "Manifests":
    with tempfile.TemporaryDirectory() as folder:
        flags = []
        for index, text in enumerate(values):
            Path(folder, str(index)).write_text(text)
            flags.append(f"--values={folder}/{index}")
        return parse(run("helm", "template", release, chart, "--namespace=games", *flags))


def parse(text: str) -> "Manifests":
    return Manifests(filter(None, yaml.load_all(text, yaml.CSafeLoader)))


class Manifests(list[Json]):
    def of(self, *kinds: str) -> list[Json]:
        return [each for each in self if each["kind"] in kinds]

    def get(self, kind: str, name: str = "barricade") -> Json:
        (found,) = [each for each in self.of(kind) if each["metadata"]["name"] == name]
        return found

    def pods(self) -> list[Json]:
        return [pod_of(each) for each in self.of(*WORKLOADS)]

    def selected(self, labels: dict[str, str]) -> list[Json]:
        return [pod for pod in self.pods() if selects(labels, pod)]

    def container(self, kind: str = "Deployment", name: str = "barricade") -> Json:
        (container,) = pod_of(self.get(kind, name))["spec"]["containers"]
        return dict(container)

    def environment(self, container: Json, secrets: dict[str, str]) -> dict[str, str]:
        """The variables that the kubelet would set, given the keys of the Secret `barricade`."""
        for own in self.of("Secret"):
            secrets = {key: base64.b64decode(value).decode() for key, value in own["data"].items()}
        variables: dict[str, str] = {}
        for source in container.get("envFrom", []):
            variables |= self.get("ConfigMap", source["configMapRef"]["name"])["data"]
        for entry in container.get("env", []):
            if "value" in entry:
                variables[entry["name"]] = expand(entry["value"], variables)
                continue
            if "fieldRef" in entry["valueFrom"]:
                variables[entry["name"]] = POD_FIELDS[entry["valueFrom"]["fieldRef"]["fieldPath"]]
                continue
            reference = entry["valueFrom"]["secretKeyRef"]
            assert reference["name"] == "barricade"
            if reference["key"] in secrets or not reference.get("optional"):
                variables[entry["name"]] = secrets[reference["key"]]
        return variables


def pod_of(workload: Json) -> Json:
    if workload["kind"] == "Pod":
        return workload
    return dict(workload["spec"].get("jobTemplate", workload)["spec"]["template"])


def expand(text: str, variables: dict[str, str]) -> str:
    """As the kubelet does, except that it would leave an unknown $(NAME) as it is."""
    return re.sub(r"\$\$|\$\((\w+)\)", lambda found: variables[found[1]] if found[1] else "$", text)


def selects(labels: dict[str, str], resource: Json) -> bool:
    own: dict[str, str] = resource["metadata"].get("labels", {})
    return labels.items() <= own.items()


def ports(pod: Json) -> dict[str, int]:
    containers = pod["spec"]["containers"]
    return {port["name"]: port["containerPort"] for each in containers for port in each.get("ports", [])}
