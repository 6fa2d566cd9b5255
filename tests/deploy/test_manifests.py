"""What an API server would check, and what it would accept though it cannot work."""

import json
import sys
from pathlib import Path

import pytest
import yaml
from rendering import (
    COMPONENTS,
    CUSTOM_KINDS,
    FEATURES,
    OVERLAYS,
    RELEASES,
    ROOT,
    VARIANTS,
    VERSION,
    WORKLOADS,
    Json,
    Manifests,
    pod_of,
    ports,
    render,
    render_edited,
    run,
    selects,
    template,
)

OLDEST_KUBERNETES = "1.30"
NODE = {"app.kubernetes.io/name": "barricade"}
SECRETS = {"redis-url": "redis://redis.example", "ops-token": "token"}


@pytest.fixture(params=VARIANTS, ids="+".join)
def overlay(request: pytest.FixtureRequest) -> Manifests:
    return render(*request.param)


@pytest.fixture(params=[*VARIANTS, *RELEASES], ids=[*map("+".join, VARIANTS), *RELEASES])
def manifests(request: pytest.FixtureRequest) -> Manifests:
    """Each overlay, and each release of the chart."""
    return template(*RELEASES[request.param]) if request.param in RELEASES else render(*request.param)


def validate(resources: list[Json], folder: Path, *flags: str) -> str:
    file = folder / "rendered.yaml"
    file.write_text(yaml.safe_dump_all(resources))
    return run(sys.executable, "-m", "kubernetes_validate", "--strict", *flags, file)


@pytest.mark.parametrize("flags", [(), ("-k", OLDEST_KUBERNETES)], ids=["newest", "oldest"])
def test_every_resource_fits_the_schemas(flags: tuple[str, ...], tmp_path: Path) -> None:
    rendered = [render(*variant) for variant in VARIANTS] + [template(*each) for each in RELEASES.values()]
    distinct = {json.dumps(each): each for manifests in rendered for each in manifests}
    built_in = [each for each in distinct.values() if each["kind"] not in CUSTOM_KINDS]
    # A kind without a schema is only a warning there, so count the passes.
    assert validate(built_in, tmp_path, *flags).count(" passed ") == len(built_in)


def test_the_schemas_catch_a_misspelt_field(tmp_path: Path) -> None:
    budget = render("production").get("PodDisruptionBudget")
    with pytest.raises(AssertionError, match="maxUnavailible"):
        validate([budget | {"spec": {"maxUnavailible": 1}}], tmp_path)


def test_everything_lands_in_one_namespace_that_enforces_the_restricted_profile(overlay: Manifests) -> None:
    (namespace,) = overlay.of("Namespace")
    assert namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce"] == "restricted"
    homes = {each["metadata"].get("namespace") for each in overlay if each is not namespace}
    assert homes == {namespace["metadata"]["name"]}


def test_pods_meet_the_restricted_profile(manifests: Manifests) -> None:
    for pod in manifests.pods():
        spec = pod["spec"]
        assert not spec.keys() & {"hostNetwork", "hostPID", "hostIPC", "initContainers"}
        context = spec["securityContext"]
        ownership = {"runAsUser", "runAsGroup", "fsGroup", "fsGroupChangePolicy"}
        assert context.keys() <= {"runAsNonRoot", "seccompProfile", *ownership}
        assert context["runAsNonRoot"] is True
        assert context["runAsUser"] > 0
        assert context["seccompProfile"] == {"type": "RuntimeDefault"}
        for volume in spec.get("volumes", []):
            assert volume.keys() <= {"name", "configMap", "secret", "emptyDir", "persistentVolumeClaim"}
        for container in spec["containers"]:
            assert container["securityContext"] == {
                "allowPrivilegeEscalation": False,
                "readOnlyRootFilesystem": True,
                "capabilities": {"drop": ["ALL"]},
            }
            assert not any("hostPort" in port for port in container.get("ports", []))


def test_pods_are_bounded_and_get_nothing_they_do_not_need(manifests: Manifests) -> None:
    for pod in manifests.pods():
        assert pod["spec"]["enableServiceLinks"] is False
        assert pod["spec"]["automountServiceAccountToken"] is False
        for container in pod["spec"]["containers"]:
            resources = container["resources"]
            assert resources["requests"].keys() == resources["limits"].keys() == {"cpu", "memory"}


def test_selectors_find_the_pods_they_are_meant_for(manifests: Manifests) -> None:
    for workload in manifests.of("Deployment", "StatefulSet"):
        selector = workload["spec"]["selector"]["matchLabels"]
        assert manifests.selected(selector) == [workload["spec"]["template"]]
    node = manifests.get("Deployment")["spec"]["template"]
    apart = node["spec"]["affinity"]["podAntiAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"]
    spreads = node["spec"]["topologySpreadConstraints"] + [each["podAffinityTerm"] for each in apart]
    assert {each["topologyKey"] for each in spreads} == {
        "topology.kubernetes.io/zone",
        "kubernetes.io/hostname",
    }
    for selector in [
        manifests.get("PodDisruptionBudget")["spec"]["selector"],
        manifests.get("NetworkPolicy")["spec"]["podSelector"],
        *(each["labelSelector"] for each in spreads),
    ]:
        assert manifests.selected(selector["matchLabels"]) == [node]
    target = manifests.get("HorizontalPodAutoscaler")["spec"]["scaleTargetRef"]
    assert "replicas" not in manifests.get(target["kind"], target["name"])["spec"]


def test_services_name_ports_that_their_pods_have(manifests: Manifests) -> None:
    for service in manifests.of("Service"):
        (pod,) = manifests.selected(service["spec"]["selector"])
        assert {port["targetPort"] for port in service["spec"]["ports"]} <= ports(pod).keys()
        assert service["spec"].get("type", "ClusterIP") == "ClusterIP"


def test_references_to_config_maps_and_volumes_resolve(manifests: Manifests) -> None:
    for workload in manifests.of(*WORKLOADS):
        spec = pod_of(workload)["spec"]
        for volume in spec.get("volumes", []):
            if "persistentVolumeClaim" in volume:
                assert manifests.get("PersistentVolumeClaim", volume["persistentVolumeClaim"]["claimName"])
        volumes = {each["name"] for each in spec.get("volumes", [])}
        volumes |= {each["metadata"]["name"] for each in workload["spec"].get("volumeClaimTemplates", [])}
        for container in spec["containers"]:
            assert {mount["name"] for mount in container.get("volumeMounts", [])} == volumes
            for source in container.get("envFrom", []):
                assert manifests.get("ConfigMap", source["configMapRef"]["name"])["data"]


def test_routes_lead_to_the_players_port_only() -> None:
    manifests = render("production", "gateway", "ingress")
    (port,) = manifests.get("Service")["spec"]["ports"]
    assert port["targetPort"] == "http"
    rules = manifests.get("HTTPRoute")["spec"]["rules"]
    assert all(rule["backendRefs"] == [{"name": "barricade", "port": port["port"]}] for rule in rules)
    assert {rule["matches"][0]["path"]["value"]: rule["timeouts"] for rule in rules}["/api/v1/ws"] == {
        "request": "0s"
    }
    (rule,) = manifests.get("Ingress")["spec"]["rules"]
    (path,) = rule["http"]["paths"]
    assert path["backend"]["service"] == {"name": "barricade", "port": {"name": port["name"]}}


def test_the_service_monitor_scrapes_each_node_once_as_the_job_that_the_alerts_expect() -> None:
    manifests = render("production", "prometheus-operator")
    monitor = manifests.get("ServiceMonitor")["spec"]
    (service,) = [s for s in manifests.of("Service") if selects(monitor["selector"]["matchLabels"], s)]
    assert [end["port"] for end in monitor["endpoints"]] == [p["name"] for p in service["spec"]["ports"]]
    assert service["metadata"]["labels"][monitor["jobLabel"]] == "barricade"


def admits(manifests: Manifests, pod: Json, port: str, labels: dict[str, str], namespace: str = "") -> bool:
    """Whether a pod with these labels reaches the port, from this namespace or from the named one."""

    def is_peer(peer: dict[str, dict[str, dict[str, str]]]) -> bool:
        assert len(peer) == 1
        if "podSelector" in peer:
            return not namespace and peer["podSelector"]["matchLabels"].items() <= labels.items()
        return peer["namespaceSelector"]["matchLabels"] == {"kubernetes.io/metadata.name": namespace}

    policies = [each["spec"] for each in manifests.of("NetworkPolicy")]
    policies = [each for each in policies if selects(each["podSelector"]["matchLabels"], pod)]
    return not policies or any(
        ("ports" not in rule or {"port": port} in rule["ports"])
        and ("from" not in rule or any(map(is_peer, rule["from"])))
        for policy in policies
        for rule in policy["ingress"]
    )


def test_the_operations_port_is_private(manifests: Manifests) -> None:
    (node,) = manifests.selected(NODE)
    assert admits(manifests, node, "http", {}, "gateway")
    assert admits(manifests, node, "ops", {}, "monitoring")
    assert not admits(manifests, node, "ops", {}, "gateway")
    assert not admits(manifests, node, "ops", {"app": "neighbour"})
    for pod in manifests.pods():
        labels = pod["metadata"]["labels"]
        is_load_test = labels["app.kubernetes.io/name"] == "barricade-load"
        assert admits(manifests, node, "ops", labels) == is_load_test


def test_only_the_load_tests_own_pods_reach_its_leader() -> None:
    manifests = render("development", "load-test")
    job = pod_of(manifests.get("CronJob", "barricade-load"))
    assert admits(manifests, job, "leader", job["metadata"]["labels"])
    assert not admits(manifests, job, "leader", NODE)


@pytest.mark.parametrize("tool", ["kustomize", "helm"])
def test_redis_admits_the_pods_that_have_its_url_and_no_others(tool: str) -> None:
    manifests = {"kustomize": render("development", *COMPONENTS), "helm": template(FEATURES)}[tool]
    (redis,) = manifests.selected({"app.kubernetes.io/name": "redis"})
    for pod in manifests.pods():
        (container,) = pod["spec"]["containers"]
        has_url = "BARRICADE_STORE__REDIS_URL" in manifests.environment(container, SECRETS)
        assert admits(manifests, redis, "redis", pod["metadata"]["labels"]) == (has_url or pod == redis)
    assert admits(manifests, redis, "redis", NODE)
    assert not admits(manifests, redis, "redis", NODE, "elsewhere")
    assert not admits(manifests, redis, "redis", {"app": "neighbour"})


def test_no_secret_is_committed(manifests: Manifests) -> None:
    assert not manifests.of("Secret")
    for settings in manifests.of("ConfigMap"):
        for key, value in settings["data"].items():
            assert not key.endswith(("PASSWORD", "TOKEN"))
            assert not (key.endswith("URL") and "@" in value)


def test_production_cannot_start_without_a_redis() -> None:
    manifests = render("production")
    with pytest.raises(KeyError, match="redis-url"):
        manifests.environment(manifests.container(), {})


def test_the_archive_is_set_only_by_its_key_of_the_secret(overlay: Manifests) -> None:
    container, url = overlay.container(), "postgres://barricade:password@postgres.example/barricade"
    without = overlay.environment(container, SECRETS)
    assert "BARRICADE_ARCHIVE__URL" not in without
    with_key = overlay.environment(container, SECRETS | {"archive-url": url})
    assert with_key == without | {"BARRICADE_ARCHIVE__URL": url}


def test_both_authorities_are_mounted_where_the_settings_and_the_runbook_say() -> None:
    manifests = render("production", "redis-ca", "archive-ca")
    container = manifests.container()
    folders = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
    files = {
        volume["secret"]["secretName"]: f"{folders[volume['name']]}/{item['path']}"
        for volume in manifests.get("Deployment")["spec"]["template"]["spec"]["volumes"]
        for item in volume["secret"]["items"]
    }
    settings = manifests.environment(container, SECRETS)
    assert files["barricade-redis-ca"] == settings["BARRICADE_STORE__CA_FILE"]
    assert f"`sslrootcert={files['barricade-archive-ca']}`" in (ROOT / "docs/runbook.md").read_text()


def test_nodes_reach_postgres_wherever_it_runs(manifests: Manifests) -> None:
    assert all(each["spec"]["policyTypes"] == ["Ingress"] for each in manifests.of("NetworkPolicy"))
    postgres = {"metadata": {"labels": {"barricade/role": "store"}}}
    assert admits(manifests, postgres, "postgres", NODE)
    assert not admits(manifests, postgres, "postgres", {"app": "neighbour"})


def test_probes_drain_and_grace_period_fit_together(manifests: Manifests) -> None:
    deployment = manifests.get("Deployment")["spec"]
    container = manifests.container()
    delay = int(manifests.environment(container, SECRETS)["BARRICADE_DRAIN__DELAY_SECS"])
    readiness = container["readinessProbe"]
    assert readiness["periodSeconds"] * readiness["failureThreshold"] < delay
    longest_handover = 10
    assert delay + longest_handover < deployment["template"]["spec"]["terminationGracePeriodSeconds"]
    assert deployment["strategy"]["rollingUpdate"]["maxUnavailable"] == 0
    assert manifests.get("HorizontalPodAutoscaler")["spec"]["minReplicas"] >= 2


def test_scaling_on_sockets_starts_well_before_a_node_is_full() -> None:
    manifests = render("production", "socket-autoscaling")
    cpu, sockets = manifests.get("HorizontalPodAutoscaler")["spec"]["metrics"]
    assert cpu["resource"]["name"] == "cpu"
    limit = manifests.environment(manifests.container(), SECRETS)["BARRICADE_LIMITS__SOCKETS_PER_NODE"]
    assert 2 * int(sockets["pods"]["target"]["averageValue"]) <= int(limit)


def test_images_carry_the_version_of_the_source(manifests: Manifests) -> None:
    for pod in manifests.pods():
        for container in pod["spec"]["containers"]:
            if container["name"] != "redis":
                assert container["image"].endswith(f"barricade:{VERSION}")


def test_the_production_overlay_names_the_image_of_its_components_too(tmp_path: Path) -> None:
    pods = render_edited(tmp_path).pods()
    assert len(pods) > 1
    images = {container["image"] for pod in pods for container in pod["spec"]["containers"]}
    assert images == {f"registry.example/barricade:{VERSION}"}


@pytest.mark.parametrize("name", ["barricade-backup", "barricade-shell"])
@pytest.mark.parametrize("base", OVERLAYS)
def test_a_backup_pod_has_the_nodes_settings_and_authorities_but_no_token(base: str, name: str) -> None:
    manifests = render(base, *COMPONENTS)
    node, backup = manifests.container(), manifests.container("CronJob", name)
    secrets = {"sentinel-password": "password", "archive-url": "postgres://postgres.example"}
    if base == "production":
        secrets["redis-url"] = "redis://redis.example"
    with_token = manifests.environment(backup, secrets | {"ops-token": "token"})
    assert with_token == manifests.environment(node, secrets)
    assert len(node["volumeMounts"]) == 2
    assert all(mount in backup["volumeMounts"] for mount in node["volumeMounts"])


def test_only_the_backup_starts_by_itself() -> None:
    manifests = render("production", *COMPONENTS)
    started = [each for each in manifests.of("Job", "CronJob") if not each["spec"].get("suspend")]
    assert [each["metadata"]["name"] for each in started] == ["barricade-backup"]
