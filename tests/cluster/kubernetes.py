"""A Kubernetes of one node, in a sandbox."""

import json
import subprocess
import time
from collections.abc import Callable, Iterable

from sandbox import HERE, Failure, Sandbox

VOLUMES = 6
KUBECTL = "kubectl --kubeconfig=/run/node/kubeconfig"


def until(what: str, holds: Callable[[], bool], limit: float = 120) -> None:
    deadline = time.monotonic() + limit
    while not holds():
        if time.monotonic() > deadline:
            raise Failure(f"waited {limit} s for {what}")
        time.sleep(0.5)


def volume(number: int) -> dict[str, object]:
    anywhere = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": f"volume-{number}"},
        "spec": {
            "storageClassName": "local",
            "accessModes": ["ReadWriteOnce"],
            "capacity": {"storage": "10Gi"},
            "local": {"path": f"/var/lib/volumes/{number}"},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [anywhere]}},
        },
    }


def start(sandbox: Sandbox, images: Iterable[bytes]) -> None:
    parts: dict[str, subprocess.Popen[bytes]] = {}

    def launch(*names: str) -> None:
        parts.update({name: sandbox.serve(name, f"exec /run/node/start.sh {name}") for name in names})

    def wait(what: str, script: str) -> None:
        def holds() -> bool:
            for name, process in parts.items():
                if process.poll() is not None:
                    last_words = (sandbox.logs / f"{name}.log").read_text()[-1500:]
                    raise Failure(f"{name} cannot run here:\n{last_words}")
            return sandbox.succeeds(script)

        until(what, holds)

    sandbox.copy(HERE / "node", "/run")
    sandbox.run("/run/node/start.sh credentials")
    launch("etcd", "kube-apiserver", "containerd")
    wait("containerd", "ctr --connect-timeout=1s version")
    for image in images:
        sandbox.run("ctr --namespace=k8s.io images import -", image)
    wait("the API server", f"{KUBECTL} get --raw=/readyz")
    launch("kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy", "coredns")
    sandbox.run(f"mkdir -p /var/lib/volumes/{{1..{VOLUMES}}}")
    volumes = {"apiVersion": "v1", "kind": "List", "items": [volume(n + 1) for n in range(VOLUMES)]}
    sandbox.run(f"{KUBECTL} create -f /run/node/cluster.yaml -f -", json.dumps(volumes).encode())
    wait("the node", f"{KUBECTL} wait --for=condition=Ready node/node --timeout=1s")
    trial = f"{KUBECTL} run trial --image=pause:local"
    wait("the admission policy", f"{trial} --dry-run=server -o yaml | grep 'cpu: 10m'")
    sandbox.run(trial)
    if not sandbox.succeeds(f"{KUBECTL} wait --for=condition=Ready pod/trial --timeout=60s"):
        raise Failure("no pod can run here:\n" + sandbox.run(f"{KUBECTL} events --for=pod/trial"))
