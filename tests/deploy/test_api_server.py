"""Gives the overlays and the chart to a real API server and scheduler. With no kubelet, no pod runs."""

import copy
import functools
import json
import secrets
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest
from programs import free_port
from rendering import CHART, COMPONENTS, CUSTOM_KINDS, K8S, OVERLAYS, Json, render, run, template, until

Kubectl = Callable[..., str]
HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"


@pytest.fixture(scope="module")
def kubeconfig(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """Names this server alone, so a command that is given it is blind to the user's own clusters."""
    folder, token, port = tmp_path_factory.mktemp("kubernetes"), secrets.token_hex(), free_port()
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(folder / "apiserver.crt")}
    config = {
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    file = folder / "kubeconfig"
    file.touch(0o600)
    file.write_text(json.dumps({"apiVersion": "v1", "kind": "Config", **config}))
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
        # No controller runs that would make each namespace's account, or lift a new host's not-ready taint.
        "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
    ]
    command = ["kubectl", f"--kubeconfig={file}", f"--cache-dir={folder}"]
    with ExitStack() as stack:
        processes = [stack.enter_context(subprocess.Popen(each, cwd=folder)) for each in (etcd, server)]
        for process in processes:
            stack.callback(process.kill)

        def is_ready() -> bool:
            assert all(process.poll() is None for process in processes)
            probe = subprocess.run([*command, "get", "--raw=/readyz"], capture_output=True, check=False)
            return probe.returncode == 0

        until(is_ready, pause=0.5)
        yield file


@pytest.fixture(scope="module")
def kubectl(kubeconfig: Path) -> Kubectl:
    flags = [f"--kubeconfig={kubeconfig}", f"--cache-dir={kubeconfig.parent}", "--warnings-as-errors"]
    return lambda *arguments, **options: run("kubectl", *flags, *arguments, **options)


def listed(items: list[Json]) -> str:
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": items})


def restricted_namespace(name: str) -> Json:
    (namespace,) = render("production").of("Namespace")
    return namespace | {"metadata": namespace["metadata"] | {"name": name}}


def bare_pod(pod: Json, namespace: str, name: str = "pod") -> Json:
    """What a workload's controller would ask for. A StatefulSet's would add its claims as volumes."""
    spec = pod["spec"]
    mounts = [mount["name"] for each in spec["containers"] for mount in each.get("volumeMounts", [])]
    claims = [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in mounts]
    metadata = pod["metadata"] | {"name": name, "namespace": namespace}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"volumes": claims} | spec}


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_an_overlay_applies_and_pod_security_admits_its_pods_and_no_looser_one(
    kubectl: Kubectl, overlay: str
) -> None:
    kubectl("apply", "-k", K8S / "overlays" / overlay)
    manifests = render(overlay, *COMPONENTS)
    items = [each for each in manifests if each["kind"] not in CUSTOM_KINDS]
    kubectl("apply", "-f-", given=listed(items))

    (namespace,) = manifests.of("Namespace")
    pods = [bare_pod(pod, namespace["metadata"]["name"]) for pod in manifests.pods()]
    kubectl("create", "--dry-run=server", "-f-", given=listed(pods))
    loose = pods[0] | {"spec": pods[0]["spec"] | {"securityContext": {}}}
    with pytest.raises(AssertionError, match='violates PodSecurity "restricted'):
        kubectl("create", "--dry-run=server", "-f-", given=json.dumps(loose))


def run_helm(kubeconfig: Path, namespace: str, *arguments: str | Path) -> None:
    cache = f"KUBECACHEDIR={kubeconfig.parent}"
    run("env", cache, "helm", f"--kubeconfig={kubeconfig}", f"--namespace={namespace}", *arguments)


def test_an_upgrade_that_forgets_the_outside_redis_is_refused(kubectl: Kubectl, kubeconfig: Path) -> None:
    helm = functools.partial(run_helm, kubeconfig, "outside")
    helm("install", "barricade", CHART, "--create-namespace", f"--values={CHART}/values-production.yaml")
    with pytest.raises(AssertionError, match="to a new, empty one"):
        helm("upgrade", "barricade", CHART, "--set=backup.enabled=true")
    kubectl("delete", "--namespace=outside", "deployment/barricade")
    helm("upgrade", "barricade", CHART, "--set=backup.enabled=true")


def test_a_release_upgrades_and_rolls_back_beside_another_and_leaves_its_backups(
    kubectl: Kubectl, kubeconfig: Path, tmp_path: Path
) -> None:
    helm = functools.partial(run_helm, kubeconfig, "games")

    def state() -> list[Json]:
        names = ["deployment/barricade", "secret/barricade", "statefulset/barricade-redis"]
        items = json.loads(kubectl("get", "--namespace=games", "-ojson", *names))["items"]
        return [each.get("data") or each["spec"] for each in items]

    kubectl("create", "-f-", given=json.dumps(restricted_namespace("games")))
    pods = [bare_pod(pod, "games") for pod in template({"backup": {"enabled": True}}).pods()]
    kubectl("create", "--dry-run=server", "-f-", given=listed(pods))

    backups = "--set=backup.enabled=true"
    helm("install", "barricade", CHART, backups, "--set=ops.token=first")
    # The longest name that Helm allows, and of a kind that no Service may have.
    helm("install", "1." + "x" * 51, CHART, backups, "--set=ops.token=other")
    nodes, secret, redis = state()

    helm("package", CHART, "--version=99.0.0", "--app-version=99.0.0", f"--destination={tmp_path}")
    helm("upgrade", "barricade", tmp_path / "barricade-99.0.0.tgz", backups, "--set=ops.token=second")
    new_nodes, new_secret, new_redis = state()
    assert new_nodes["template"]["spec"]["containers"][0]["image"] == "barricade:99.0.0"
    assert new_secret != secret
    assert new_redis == redis

    helm("rollback", "barricade")
    assert state() == [nodes, secret, redis]

    helm("uninstall", "barricade")
    claim = json.loads(kubectl("get", "--namespace=games", "-ojson", "pvc/barricade-backups"))
    assert "deletionTimestamp" not in claim["metadata"]


def host(pool: str, name: str, cores: int, zone: str = "") -> Json:
    labels = {"pool": pool, HOST: f"{pool}-{name}"} | ({ZONE: zone} if zone else {})
    size = {"cpu": str(cores), "memory": f"{4 * cores}Gi", "pods": "110"}
    metadata = {"name": labels[HOST], "labels": labels}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": {"capacity": size}}


def replicas(pool: str, pod: Json, count: int) -> list[Json]:
    """What a ReplicaSet would ask for, in a namespace and on hosts of their own."""
    pod = copy.deepcopy(pod)
    pod["metadata"]["labels"]["pod-template-hash"] = "same"
    pod["spec"]["nodeSelector"] = {"pool": pool}
    return [restricted_namespace(pool), *(bare_pod(pod, pool, f"pod-{index}") for index in range(count))]


@pytest.fixture(scope="module")
def placed(kubectl: Kubectl, kubeconfig: Path) -> dict[str, Counter[str]]:
    """For each pool of hosts, how many pods the scheduler puts on each."""
    pod = render("production").get("Deployment")["spec"]["template"]
    items = [
        *replicas("plain", pod, 6),
        *replicas("constrained", pod | {"spec": pod["spec"] | {"affinity": {}}}, 6),
        *replicas("zoned", pod, 6),
    ]
    for pool in ["plain", "constrained"]:
        items += [host(pool, "large", 256), host(pool, "small-1", 8), host(pool, "small-2", 8)]
    # Zone a has room for every pod on a large host of its own.
    items += [host("zoned", f"a{index}", 256, "a") for index in range(6)]
    items += [host("zoned", f"{zone}{index}", 8, zone) for zone in "bc" for index in range(2)]
    kubectl("create", "-f-", given=listed(items))

    # Started last, so that it knows every host before it places a pod.
    command = ["kube-scheduler", f"--kubeconfig={kubeconfig}", "--leader-elect=false", "--secure-port=0"]
    with subprocess.Popen(command) as scheduler, ExitStack() as stack:
        stack.callback(scheduler.kill)

        def is_done() -> bool:
            assert scheduler.poll() is None
            return not kubectl("get", "pods", "-A", "-oname", "--field-selector=spec.nodeName=")

        until(is_done, pause=0.1)
    found: dict[str, Counter[str]] = {}
    for each in json.loads(kubectl("get", "pods", "-A", "-ojson"))["items"]:
        pool, name = each["spec"]["nodeName"].split("-", 1)
        found.setdefault(pool, Counter())[name] += 1
    return found


def test_pods_spread_over_hosts_that_have_no_zone(placed: dict[str, Counter[str]]) -> None:
    # Shows that these hosts tempt the scheduler, and that the spread constraints alone would not stop it.
    assert placed["constrained"] == {"large": 6}
    assert placed["plain"] == {"large": 2, "small-1": 2, "small-2": 2}


def test_pods_spread_over_zones_as_well_as_hosts(placed: dict[str, Counter[str]]) -> None:
    assert len(placed["zoned"]) == 6
    assert Counter(name[0] for name in placed["zoned"]) == {"a": 2, "b": 2, "c": 2}
