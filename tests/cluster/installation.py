"""What can be seen of the nodes in a terminal's namespace."""

import json
import re
from typing import Any

from kubernetes import until
from sandbox import Failure
from terminal import Terminal, expect

NODES = "-l app.kubernetes.io/name=barricade"


def is_ready(pod: Any) -> bool:
    return any(each["ready"] for each in pod["status"].get("containerStatuses", []))


class Installation:
    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal

    def pods(self) -> list[Any]:
        """By name, and those that are leaving too."""
        return list(self.terminal.get(f"pods {NODES}")["items"])

    def serving(self) -> list[Any]:
        return [pod for pod in self.pods() if is_ready(pod) and "deletionTimestamp" not in pod["metadata"]]

    def url(self) -> str:
        return f"http://{self.terminal.get('service/barricade')['spec']['clusterIP']}"

    def token(self) -> str:
        """Empty if there is none."""
        secret = "kubectl get secret barricade --ignore-not-found -o 'jsonpath={.data.ops-token}'"
        return self.terminal.run(f"{secret} | base64 -d")

    def ops_url(self) -> str:
        return f"http://{self.serving()[0]['status']['podIP']}:9464"

    def fetch(self, path: str) -> Any:
        return json.loads(self.terminal.run(f"curl -fsS --max-time 10 '{self.url()}/api/v1/{path}'"))

    def standings(self) -> list[Any]:
        """The ladder and its leaders' histories, once every result has been counted."""
        until("the last results", lambda: not total(self.metrics(), "results_unsettled"))
        ladder = self.fetch("ladder?limit=100")["players"]
        histories = [self.fetch(f"players/{each['name']}/matches")["matches"] for each in ladder[:5]]
        expect("five leaders with matches", [bool(each) for each in histories], [True] * 5)
        return [ladder, histories]

    def metrics(self) -> list[str]:
        """The page of each serving pod. That of one that does not answer is empty."""
        addresses = (pod["status"]["podIP"] for pod in self.serving())
        return [self.terminal.run(f"curl -s --max-time 5 {ip}:9464/metrics || true") for ip in addresses]

    def expect_serving(self, count: int, version: str) -> None:
        versions = [
            re.findall(r'^barricade_build_info.*version="(.*?)"', page, re.M) for page in self.metrics()
        ]
        expect("the serving pods' versions", versions, [[version]] * count)

    def until_only(self, count: int) -> None:
        until(f"{count} pods, all ready", lambda: len(self.pods()) == len(self.serving()) == count)

    def until_served(self) -> None:
        def is_served() -> bool:
            pages = self.metrics()
            is_up = all(total([page], "store_up") == 1 for page in pages)
            return bool(pages) and is_up and not total(pages, "store_lost") and answers()

        def answers() -> bool:
            return self.terminal.succeeds(f"curl -fs --max-time 5 {self.url()}/api/v1/ladder")

        until("every pod to serve the store", is_served)

    def suspend_backups(self) -> None:
        """Ends the scheduled ones. Those that are asked for still run."""
        self.terminal.run("""kubectl patch cronjob barricade-backup --patch '{"spec": {"suspend": true}}'""")
        until(
            "the last backup",
            lambda: not self.terminal.get("cronjob/barricade-backup")["status"].get("active"),
        )

    def expect_json_logs(self) -> None:
        lines = self.terminal.run(f"kubectl logs {NODES} --tail=-1").splitlines()
        if plain := [line for line in lines if not line.startswith("{")]:
            raise Failure(f"the log has lines that are not JSON: {plain[:3]}")
        expect("a `listening` line", any(json.loads(line)["message"] == "listening" for line in lines), True)


def total(pages: list[str], metric: str) -> float:
    return sum(
        float(value) for page in pages for value in re.findall(rf"^barricade_{metric} (\S+)", page, re.M)
    )
