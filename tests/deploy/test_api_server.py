"""Applies the overlays to a real Kubernetes API server, which has no kubelet and so runs no pod."""

import json
import secrets
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack

import pytest
from rendering import COMPONENTS, CUSTOM_KINDS, K8S, OVERLAYS, Json, render, run, until

Kubectl = Callable[..., str]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Kubectl]:
    """The command, bound to this server and blind to the user's own clusters."""
    folder, token, port = tmp_path_factory.mktemp("kubernetes"), secrets.token_hex(), free_port()
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    (folder / "kubeconfig").touch()
    run("openssl", "ecparam", "-genkey", "-noout", "-name", "prime256v1", "-out", folder / "key.pem")
    store = f"http://127.0.0.1:{free_port()}"
    etcd = [
        "etcd",
        f"--listen-client-urls={store}",
        f"--advertise-client-urls={store}",
        "--listen-peer-urls=http://127.0.0.1:0",
    ]
    server = [
        "kube-apiserver",
        f"--etcd-servers={store}",
        f"--secure-port={port}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--cert-dir=.",
        "--token-auth-file=tokens.csv",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--service-account-issuer=https://kubernetes.invalid",
        "--service-account-key-file=key.pem",
        "--service-account-signing-key-file=key.pem",
        # No controller runs that would make each namespace's account.
        "--disable-admission-plugins=ServiceAccount",
    ]
    command = [
        "kubectl",
        f"--kubeconfig={folder / 'kubeconfig'}",
        f"--cache-dir={folder}",
        f"--server=https://127.0.0.1:{port}",
        f"--certificate-authority={folder / 'apiserver.crt'}",
        f"--token={token}",
    ]
    with ExitStack() as stack:
        processes = [stack.enter_context(subprocess.Popen(each, cwd=folder)) for each in (etcd, server)]
        for process in processes:
            stack.callback(process.kill)

        def is_ready() -> bool:
            assert all(process.poll() is None for process in processes)
            probe = subprocess.run([*command, "get", "--raw=/readyz"], capture_output=True, check=False)
            return probe.returncode == 0

        until(is_ready, pause=0.5)
        yield lambda *arguments, **options: run(*command, "--warnings-as-errors", *arguments, **options)


def bare_pod(template: Json, namespace: str) -> Json:
    """What a workload's controller would ask for. A StatefulSet's would add its claims as volumes."""
    spec = template["spec"]
    mounts = [mount["name"] for each in spec["containers"] for mount in each.get("volumeMounts", [])]
    claims = [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in mounts]
    metadata = template["metadata"] | {"name": "pod", "namespace": namespace}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"volumes": claims} | spec}


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_an_overlay_applies_and_pod_security_admits_its_pods_and_no_looser_one(
    kubectl: Kubectl, overlay: str
) -> None:
    kubectl("apply", "-k", K8S / "overlays" / overlay)
    manifests = render(overlay, *COMPONENTS)
    items = [each for each in manifests if each["kind"] not in CUSTOM_KINDS]
    kubectl("apply", "-f-", given=json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))

    (namespace,) = manifests.of("Namespace")
    pods = [bare_pod(template, namespace["metadata"]["name"]) for template in manifests.pods()]
    for pod in pods:
        kubectl("create", "--dry-run=server", "-f-", given=json.dumps(pod))
    loose = pods[0] | {"spec": pods[0]["spec"] | {"securityContext": {}}}
    with pytest.raises(AssertionError, match='violates PodSecurity "restricted'):
        kubectl("create", "--dry-run=server", "-f-", given=json.dumps(loose))
