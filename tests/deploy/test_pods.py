"""Runs the real programs as the manifests would: their arguments, environment and user.

A loopback address of its own stands in for each pod's network, so the ports are the real ones.
"""

import gzip
import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import urllib.error
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml
from programs import BINARIES, DIRECT
from rendering import ROOT, Json, Manifests, expand, pod_of, render, template, until

Process = subprocess.Popen[str]
TOKEN = "the-operators-token-for-tests"


@pytest.fixture(scope="module")
def image() -> Iterator[Path]:
    """A folder that any user may read, and none may write to."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for program in [
            BINARIES / "barricade",
            BINARIES / "barricade-load",
            Path(str(shutil.which("redis-server"))),
            Path(str(shutil.which("bash"))),
        ]:
            shutil.copy(program, folder)
        shutil.copy(ROOT / "config/production.toml", folder)
        folder.chmod(0o555)
        yield folder


class Host:
    def __init__(self, image: Path, scratch: Path) -> None:
        self.image, self.scratch = image, scratch
        self.address = "127." + ".".join(str(random.randrange(1, 255)) for _ in range(3))
        self.processes: list[Process] = []

    @classmethod
    @contextmanager
    def of(cls, image: Path) -> Iterator["Host"]:
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch).chmod(0o777)
            host = cls(image, Path(scratch))
            try:
                yield host
            finally:
                for process in host.processes:
                    process.kill()
                    process.wait()

    def spawn(
        self, command: list[str], variables: dict[str, str], user: int = 65532, cwd: Path | None = None
    ) -> Process:
        variables = {name: self.localised(value) for name, value in variables.items()}
        identity: Json = {"user": user, "group": user, "extra_groups": []} if os.geteuid() == 0 else {}
        program, *arguments = map(self.localised, command)
        process = subprocess.Popen(
            [self.image / program, *arguments], env=variables, cwd=cwd or self.image, text=True, **identity
        )
        self.processes.append(process)
        return process

    def localised(self, text: str) -> str:
        if text.startswith("postgres://"):
            # Nothing listens there, and a node must serve all the same.
            return text.replace("@postgres:", f"@{self.address}:")
        text = text.replace("//barricade-redis:", "//redis:")
        for name, port in [("redis:6379", 6379), ("barricade-ops:9464", 9464), ("barricade", 8080)]:
            text = text.replace(f"//{name}", f"//{self.address}:{port}")
        for volume in ["/data", "/backups"]:
            text = text.replace(volume, str(self.scratch))
        return text.replace("0.0.0.0:", f"{self.address}:")

    def run(
        self,
        manifests: Manifests,
        kind: str = "Deployment",
        name: str = "barricade",
        secrets: dict[str, str] | None = None,
        extra: Sequence[str] = (),
        changed: dict[str, str] | None = None,
    ) -> Process:
        container = manifests.container(kind, name)
        variables = manifests.environment(container, secrets or {}) | (changed or {})
        command = [*container.get("command", ["barricade"]), *container["args"], *extra]
        return self.spawn(
            [expand(word, variables) for word in command],
            variables,
            pod_of(manifests.get(kind, name))["spec"]["securityContext"]["runAsUser"],
            self.scratch if "workingDir" in container else None,
        )

    def run_redis(self) -> Process:
        return self.run(render("development"), "StatefulSet", "redis", extra=["--bind", self.address])

    def call(self, port: int, path: str, body: Json | None = None) -> int | None:
        """The status, or None while nothing listens."""
        request = urllib.request.Request(
            f"http://{self.address}:{port}{path}",
            json.dumps(body).encode() if body else None,
            {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {TOKEN}"} if body else {}),
        )
        try:
            with DIRECT.open(request, timeout=30) as response:
                return int(response.status)
        except urllib.error.HTTPError as refusal:
            return refusal.code
        except OSError:
            return None

    def probe(self, manifests: Manifests, kind: str) -> int | None:
        container = manifests.container()
        get = container[f"{kind}Probe"]["httpGet"]
        (port,) = [each["containerPort"] for each in container["ports"] if each["name"] == get["port"]]
        return self.call(port, get["path"])


@pytest.fixture
def host(image: Path) -> Iterator[Host]:
    with Host.of(image) as host:
        yield host


def test_a_production_pod_passes_its_probes_from_start_to_drain(host: Host) -> None:
    manifests = render("production", "gateway")
    secrets = {
        "redis-url": "redis://redis:6379/0",
        "archive-url": "postgres://barricade:password@postgres:5432/barricade",
        "ops-token": TOKEN,
    }
    node = host.run(manifests, secrets=secrets)
    until(lambda: host.probe(manifests, "startup") == 200)
    assert Path(f"/proc/{node.pid}").stat().st_uid != 0
    assert (host.probe(manifests, "liveness"), host.probe(manifests, "readiness")) == (200, 503)

    host.run_redis()
    until(lambda: host.probe(manifests, "readiness") == 200)
    assert host.call(8080, "/") == 200
    assert host.call(9464, "/admin/players", {"name": "ada", "rating": 1200}) == 201

    node.send_signal(signal.SIGTERM)
    until(lambda: host.probe(manifests, "readiness") == 503)
    assert (host.probe(manifests, "liveness"), host.call(8080, "/api/v1/players/ada")) == (200, 200)
    pod = manifests.get("Deployment")["spec"]["template"]["spec"]
    assert node.wait(pod["terminationGracePeriodSeconds"]) == 0


def test_the_development_overlay_needs_no_secret_and_its_redis_outlives_a_restart(host: Host) -> None:
    manifests = render("development")
    redis = host.run_redis()
    host.run(manifests)
    until(lambda: host.probe(manifests, "readiness") == 200)
    assert host.call(9464, "/admin/players", {"name": "bob", "rating": 1200}) == 404
    assert host.call(8080, "/api/v1/sign-up", {"name": "ada", "password": "a long password"}) == 201

    redis.terminate()
    redis.wait()
    assert (host.probe(manifests, "liveness"), host.probe(manifests, "readiness")) == (200, 200)
    host.run_redis()
    until(lambda: host.call(8080, "/api/v1/players/ada") == 200)


def test_the_load_job_waits_for_the_deployment_and_plays_against_it(host: Host) -> None:
    manifests = render("development", "load-test")
    secrets = {"ops-token": TOKEN}
    # The same run, but small, and with a threshold that a busy test machine cannot miss.
    small = {"PLAYERS": "4", "DURATION": "3s", "MAX_P99": "30s"}
    container = manifests.container("CronJob", "barricade-load")
    assert small.keys() <= manifests.environment(container, secrets).keys()
    job = host.run(manifests, "CronJob", "barricade-load", secrets, changed=small)
    host.run(manifests, secrets=secrets)
    until(lambda: host.probe(manifests, "readiness") == 503)
    host.run_redis()
    assert job.wait(120) == 0


def test_the_backup_job_saves_the_accounts_of_the_nodes_store(host: Host) -> None:
    manifests = render("development", "backup", "backup-accounts-only")
    host.run_redis()
    host.run(manifests, secrets={"ops-token": TOKEN})
    until(lambda: host.probe(manifests, "readiness") == 200)
    assert host.call(9464, "/admin/players", {"name": "lovelace", "rating": 1200}) == 201
    assert host.run(manifests, "CronJob", "barricade-backup").wait(60) == 0
    (backup,) = host.scratch.glob("*-accounts.jsonl.gz")
    assert b"lovelace" in gzip.decompress(backup.read_bytes())


def test_helm_test_passes_only_if_both_its_settings_and_the_service_reach_the_store(host: Host) -> None:
    manifests = template()
    container = manifests.container("Pod", "barricade-test")
    (port,) = manifests.get("Service")["spec"]["ports"]
    assert container["args"] == ["barricade", str(port["port"])]

    def passes(**changed: str) -> bool:
        # This PATH has no coreutils.
        variables = manifests.environment(container, {}) | {"PATH": str(host.image), "RETRY_SECS": "0.001"}
        command = [expand(word, variables) for word in container["command"]]
        return host.spawn([*command, host.address, "8080"], variables | changed).wait(60) == 0

    # Stands in for a store that the test can reach while the nodes cannot.
    with Host.of(host.image) as other:
        other.run_redis()
        working = other.localised("redis://redis:6379/0")
        until(lambda: other.spawn(["barricade", "check", f"--redis-url={working}"], {}).wait(60) == 0)
        assert not passes(BARRICADE_STORE__REDIS_URL=working)
        host.run(manifests)
        until(lambda: host.probe(manifests, "readiness") == 503)
        assert not passes(BARRICADE_STORE__REDIS_URL=working)

    host.run(manifests, "StatefulSet", "barricade-redis", extra=["--bind", host.address])
    until(lambda: host.probe(manifests, "readiness") == 200)
    assert passes()
    assert not passes(BARRICADE_MATCH__ABANDON_SECS="0")


def test_a_node_accepts_the_settings_of_compose(host: Host) -> None:
    variables = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["node-a"]["environment"]
    image = dict(word.split("=") for word in (ROOT / "Dockerfile").read_text().split() if "__" in word)
    host.run_redis()
    host.spawn(["barricade", "serve"], image | {name: value for name, value in variables.items() if value})
    until(lambda: host.call(9464, "/readyz") == 200)
    assert host.call(8080, "/") == 200


def test_a_node_accepts_the_production_example(host: Host) -> None:
    host.run_redis()
    flags = ["--config=production.toml", "--listen=0.0.0.0:8080", "--ops-listen=0.0.0.0:9464"]
    host.spawn(["barricade", "serve", *flags], {"BARRICADE_STORE__REDIS_URL": "redis://redis:6379/0"})
    until(lambda: host.call(9464, "/readyz") == 200)
