"""The systemd units, checked by systemd's own tools, and their commands run without systemd."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import tomllib
import urllib.request
from collections.abc import Iterator
from pathlib import Path

import pytest
from programs import BINARY, DIRECT, free_port
from rendering import ROOT, Json, run, until

NODE, BACKUP, TIMER = "barricade.service", "barricade-backup.service", "barricade-backup.timer"


class Host:
    """The units and settings as installed, with their paths moved into a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.processes: list[subprocess.Popen[str]] = []
        for unit in (NODE, BACKUP, TIMER):
            text = (ROOT / "config" / unit).read_text().replace("/usr/local/bin/barricade", str(BINARY))
            (folder / unit).write_text(re.sub("/etc/barricade|/var/lib", str(folder), text))
        shutil.copy(ROOT / "config/production.toml", folder / "barricade.toml")

    def values(self, unit: str, key: str) -> list[str]:
        return re.findall(rf"^{key}=(.*)$", (self.folder / unit).read_text(), re.MULTILINE)

    def spawn(self, command: list[str], variables: dict[str, str]) -> subprocess.Popen[str]:
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, env=variables, cwd="/", stdout=pipe, stderr=pipe, text=True)
        self.processes.append(process)
        return process

    def execute(self, unit: str, key: str, more: dict[str, str]) -> subprocess.Popen[str]:
        """Runs a unit's command line. `more` stands for secrets.env, and for systemd's own variables."""
        words = shlex.split(" ".join(self.values(unit, "Environment")))
        variables = dict(word.split("=", 1) for word in words) | more
        (line,) = self.values(unit, key)
        return self.spawn(shlex.split(re.sub(r"\$(\w+)", lambda name: variables[name[1]], line)), variables)

    def start_node(self, secrets: dict[str, str]) -> subprocess.Popen[str]:
        quick = {"SERVER__LISTEN": "127.0.0.1:0", "OPS__LISTEN": "127.0.0.1:0", "DRAIN__DELAY_SECS": "0"}
        return self.execute(NODE, "ExecStart", {f"BARRICADE_{k}": v for k, v in quick.items()} | secrets)

    def start_redis(self) -> str:
        address = ("127.0.0.1", free_port())
        flags = ["--bind", address[0], "--port", str(address[1]), "--dir", str(self.folder)]
        self.spawn(["redis-server", *flags], {"PATH": os.environ["PATH"]})

        def listens() -> bool:
            with socket.socket() as client:
                return client.connect_ex(address) == 0

        until(listens)
        return f"redis://{address[0]}:{address[1]}"

    def verify(self) -> str:
        """All that systemd objects to. A mere warning would not change its exit status."""
        command = ["systemd-analyze", "verify", *(str(self.folder / unit) for unit in (NODE, BACKUP, TIMER))]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
        return done.stdout + done.stderr + (f"exit {done.returncode}" if done.returncode else "")


@pytest.fixture
def host(tmp_path: Path) -> Iterator[Host]:
    host = Host(tmp_path)
    yield host
    for process in host.processes:
        process.kill()
        process.communicate()


def logged(node: subprocess.Popen[str], message: str) -> Json:
    assert node.stderr
    line = ""
    for line in node.stderr:
        if (entry := json.loads(line))["message"].startswith(message):
            return dict(entry)
    raise AssertionError(f"the node ended without logging {message}: {line}")


def sign_up(node: subprocess.Popen[str]) -> None:
    address = logged(node, "listening")["address"]
    logged(node, "ready")
    body = json.dumps({"name": "ada", "password": "a long password"}).encode()
    url = f"http://{address}/api/v1/sign-up"
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    DIRECT.open(request, timeout=30).close()


def test_systemd_has_nothing_to_say_about_the_units(host: Host) -> None:
    assert host.verify() == ""


def test_systemd_would_name_a_misspelt_directive(host: Host) -> None:
    unit = host.folder / NODE
    unit.write_text(unit.read_text().replace("ProtectHome=", "ProtectHouse="))
    assert "ProtectHouse" in host.verify()


@pytest.mark.parametrize("unit", [NODE, BACKUP])
def test_a_service_is_exposed_no_more_than_1_5_out_of_10(unit: str) -> None:
    run("systemd-analyze", "security", "--offline=true", "--threshold=15", ROOT / "config" / unit)


@pytest.mark.parametrize("example", ["default.toml", "production.toml"])
def test_the_unit_has_room_for_the_sockets_and_the_drain(host: Host, example: str) -> None:
    settings = tomllib.loads((ROOT / "config" / example).read_text())
    ((descriptors,), (stop,)) = host.values(NODE, "LimitNOFILE"), host.values(NODE, "TimeoutStopSec")
    assert int(descriptors) >= 2 * settings["limits"]["sockets_per_node"]
    assert int(stop) >= settings["drain"]["delay_secs"] + 10


def test_a_node_stores_in_its_state_folder_and_reloads_and_stops_as_the_unit_asks(host: Host) -> None:
    node = host.start_node({})
    sign_up(node)
    (state,) = host.values(NODE, "StateDirectory")
    assert any((host.folder / state).iterdir())

    with (host.folder / "barricade.toml").open("a") as settings:
        settings.write("page_size = 7\n")
    assert host.execute(NODE, "ExecReload", {"MAINPID": str(node.pid)}).wait(30) == 0
    assert "page_size" in logged(node, "reloaded")["changed"]

    node.terminate()
    banner, _ = node.communicate(timeout=30)
    assert (node.returncode, banner) == (0, "")


def test_the_backup_service_saves_a_running_service_in_its_state_folder(host: Host) -> None:
    secrets = {"BARRICADE_STORE__REDIS_URL": host.start_redis()}
    sign_up(host.start_node(secrets))
    backup = host.execute(BACKUP, "ExecStart", secrets)
    _, log = backup.communicate(timeout=60)
    assert backup.returncode == 0, log
    assert "Exported 1 account" in log
    (state,) = host.values(BACKUP, "StateDirectory")
    assert len(list((host.folder / state).glob("*-full.jsonl.gz"))) == 1


def test_the_backup_service_fails_without_a_redis_rather_than_save_nothing(host: Host) -> None:
    backup = host.execute(BACKUP, "ExecStart", {})
    _, log = backup.communicate(timeout=60)
    assert backup.returncode == 1
    assert "there is no store" in log
