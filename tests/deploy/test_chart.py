"""The chart gives what Kustomize gives, does what its values say, and refuses those that cannot work."""

import json
import re
import tarfile
import tomllib
from pathlib import Path
from typing import Any

import pytest
import yaml
from programs import BINARY
from rendering import (
    CHART,
    COMPONENTS,
    FEATURES,
    K8S,
    RELEASES,
    ROOT,
    VERSION,
    WORKLOADS,
    Json,
    Manifests,
    pod_of,
    render,
    run,
    selects,
    template,
)

SECRETS = {
    "sentinel-password": "password",
    "archive-url": "postgres://postgres.example",
    "ops-token": "token",
}
OWN_REDIS = {"enabled": False, "url": "redis://redis.example"}
SHARED = [name for name in COMPONENTS if name != "load-test"]


def test_the_chart_passes_helms_lint() -> None:
    run("helm", "lint", "--strict", CHART)
    run("helm", "lint", "--strict", CHART, "--values", CHART / "values-production.yaml")


def test_the_chart_carries_the_version_of_the_source() -> None:
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == VERSION


def test_the_package_holds_the_content_of_the_linked_files(tmp_path: Path) -> None:
    run("helm", "package", CHART, "--destination", tmp_path)
    with tarfile.open(tmp_path / f"barricade-{VERSION}.tgz") as package:
        for link, original in {
            "alerts.yaml": K8S / "components/prometheus-operator/alerts.yaml",
            "dashboard.json": K8S / "components/prometheus-operator/dashboard.json",
            "default.toml": ROOT / "config/default.toml",
        }.items():
            assert (CHART / "files" / link).resolve() == original
            packed = package.extractfile(f"barricade/files/{link}")
            assert packed
            assert packed.read() == original.read_bytes()


def without_instance(value: Any) -> Any:
    if isinstance(value, list):
        return [without_instance(each) for each in value]
    if isinstance(value, dict):
        return {key: without_instance(each) for key, each in value.items() if not key.endswith("/instance")}
    return value


def comparable(manifests: Manifests, secrets: dict[str, str]) -> Json:
    """Each object's content, by kind and name. Every difference that is meant is taken out here."""
    # The small Redis has the release's name, and selectors have its instance.
    text = json.dumps(without_instance(manifests)).replace("barricade-redis:", "redis:")
    manifests, found = Manifests(json.loads(text)), {}
    for each in manifests:
        kind, name = each["kind"], each["metadata"]["name"]
        if kind in {"Service", "StatefulSet"} and name == "barricade-redis":
            name = "redis"
        # Only Kustomize has a Namespace, and settings in a ConfigMap. Only the chart has a test, and a Job
        # that binds the backups' claim.
        if kind == "ConfigMap" and name != "barricade-dashboard":
            continue
        if kind == "Namespace" or re.fullmatch(r"barricade-(test|bind-\w+)", name):
            continue
        if kind == "StatefulSet":
            assert each["spec"].pop("serviceName") == each["metadata"]["name"]
        if kind in WORKLOADS:
            make_comparable(pod_of(each)["spec"], manifests, secrets)
        annotations = each["metadata"].get("annotations", {})
        # Only Helm would delete the claim.
        annotations.pop("helm.sh/resource-policy", None)
        found[f"{kind}/{name}"] = (each["apiVersion"], annotations, each.get("spec") or each["data"])
    return found


def make_comparable(pod: Json, manifests: Manifests, secrets: dict[str, str]) -> None:
    (container,) = pod["containers"]
    container["env"] = manifests.environment(container, secrets)
    container.pop("envFrom", None)
    # Kubernetes' default for a tagged image.
    container.setdefault("imagePullPolicy", "IfNotPresent")
    # The production overlay has a placeholder for a registry.
    container["image"] = container["image"].removeprefix("registry.example/")
    # Kustomize's backup pod cannot know which authorities the nodes have, so it asks for both as optional.
    used = {each["name"] for each in manifests.container().get("volumeMounts", [])}
    unused = {
        each["name"] for each in pod.get("volumes", []) if each.get("secret", {}).pop("optional", False)
    }
    for owner, key in [(pod, "volumes"), (container, "volumeMounts")]:
        kept = [each for each in owner.get(key, []) if each["name"] not in unused - used]
        owner[key] = sorted(kept, key=lambda each: each["name"])


@pytest.mark.parametrize(
    ("release", "overlay"),
    [
        ("chart", ["development"]),
        ("chart+everything", ["development", *(name for name in SHARED if name != "redis-ca")]),
        ("chart+production", ["production"]),
        ("chart+production+everything", ["production", *SHARED]),
    ],
    ids=list(RELEASES),
)
def test_the_chart_gives_what_kustomize_gives(release: str, overlay: list[str]) -> None:
    values, secrets = RELEASES[release], SECRETS | {"redis-url": "redis://redis.example"}
    if overlay[0] == "development":
        # That overlay logs as text and reads a Secret if there is one. Its Redis has no Sentinels.
        values = [*values, {"settings": {"log": {"format": "text"}}, "existingSecret": "barricade"}]
        secrets = {key: SECRETS[key] for key in ["archive-url", "ops-token"]}
    assert comparable(template(*values), secrets) == comparable(render(*overlay), secrets)


def test_prometheus_and_grafana_find_what_is_meant_for_them() -> None:
    monitoring = {
        "labels": {"release": "stack"},
        "namespace": "watch",
        "runbookUrl": "https://wiki.example/b",
    }
    manifests = template({"monitoring": {"enabled": True, **monitoring}})
    monitor, alerts = manifests.get("ServiceMonitor"), manifests.get("PrometheusRule")
    assert all(selects({"release": "stack"}, each) for each in [monitor, alerts])
    assert selects({"grafana_dashboard": "1"}, manifests.get("ConfigMap", "barricade-dashboard"))
    wanted = monitor["spec"]["selector"]["matchLabels"]
    (service,) = [each for each in manifests.of("Service") if selects(wanted, each)]
    assert service["metadata"]["name"] == "barricade-ops"
    assert service["metadata"]["labels"][monitor["spec"]["jobLabel"]] == "barricade"
    for rule in [rule for group in alerts["spec"]["groups"] for rule in group["rules"]]:
        assert rule["annotations"]["runbook_url"] == f"https://wiki.example/b#{rule['alert'].lower()}"
    (peer,) = manifests.get("NetworkPolicy")["spec"]["ingress"][1]["from"]
    assert peer["namespaceSelector"]["matchLabels"] == {"kubernetes.io/metadata.name": "watch"}


def test_releases_in_one_namespace_share_no_name_and_no_pod() -> None:
    names = ["barricade", "barricade-ops", "x" * 35, "x" * 52 + "a", "x" * 52 + "b"]
    releases = [template(FEATURES, release=name) for name in names]
    everything = Manifests(each for release in releases for each in release)
    assert len({(each["kind"], each["metadata"]["name"]) for each in everything}) == len(everything)
    assert max(len(each["metadata"]["name"]) for each in everything.of("CronJob", "StatefulSet")) == 52
    assert max(len(each["metadata"]["name"]) for each in everything) <= 63
    for each in everything.of("Service", "Deployment", "StatefulSet", "PodDisruptionBudget"):
        selector = each["spec"]["selector"]
        assert len(everything.selected(selector.get("matchLabels", selector))) == 1
    for release in releases[1:]:
        # No reference is left to the objects of the release `barricade`, but for those that FEATURES names.
        found = set(re.findall(r'[/"]barricade-(?:redis|backups)\b', json.dumps(release)))
        assert not found


def test_plain_values_reach_the_nodes_through_a_secret_and_roll_them() -> None:
    redis = OWN_REDIS | {"sentinelPassword": "hunter2"}
    values = {"redis": redis, "archive": {"url": "postgres://u:hunter3@db"}, "ops": {"token": "hunter4"}}
    manifests = template(values)
    assert manifests.environment(manifests.container(), {}).items() >= {
        ("BARRICADE_STORE__REDIS_URL", "redis://redis.example"),
        ("BARRICADE_STORE__SENTINEL_PASSWORD", "hunter2"),
        ("BARRICADE_ARCHIVE__URL", "postgres://u:hunter3@db"),
        ("BARRICADE_OPS__TOKEN", "hunter4"),
    }
    assert "hunter" not in json.dumps(manifests)
    changed = template(values, {"ops": {"token": "another"}})
    assert pod_of(changed.get("Deployment")) != pod_of(manifests.get("Deployment"))


def test_an_old_pod_keeps_its_settings_through_an_upgrade() -> None:
    old = template()
    new = template({"settings": {"drain": {"delay_secs": 25}}, "archive": {"url": "postgres://mistake"}})
    assert new.environment(old.container(), {}) == old.environment(old.container(), {})
    assert new.environment(new.container(), {})["BARRICADE_DRAIN__DELAY_SECS"] == "25"
    assert pod_of(new.get("Deployment"))["spec"]["terminationGracePeriodSeconds"] == 45


def test_values_reach_the_objects_that_they_are_for() -> None:
    digest, small = "sha256:" + "0" * 64, {"requests": {"cpu": "7m"}}
    everywhere = {
        "imagePullSecrets": [{"name": "registry"}],
        "nodeSelector": {"pool": "games"},
        "tolerations": [{"key": "games", "operator": "Exists"}],
        "priorityClassName": "high",
    }
    token = {"name": "BARRICADE_OPS__TOKEN", "valueFrom": {"secretKeyRef": {"name": "mine", "key": "token"}}}
    sources = [{"secretRef": {"name": "providers"}}]
    manifests = template(
        FEATURES,
        everywhere,
        {
            "global": {"anything": 1},
            "image": {"repository": "registry.example/b", "digest": digest, "pullPolicy": "Never"},
            "existingSecret": "theirs",
            "extraEnv": [token],
            "extraEnvFrom": sources,
            "podLabels": {"team": "games"},
            "podAnnotations": {"note": "1"},
            "autoscaling": {"enabled": False, "socketsPerPod": 0},
            "replicas": 0,
            "redis": {"maxmemory": "1gb", "resources": small, "storage": {"size": "3Gi", "class": "fast"}},
            "backup": {"schedule": "@daily", "keep": 7, "storage": {"existingClaim": "mine"}},
            "ingress": {"className": "f5", "tlsSecret": "", "annotations": {"nginx.org/lb-method": "random"}},
            "settings": {"server": {"trusted_proxies": ["10.1.0.0/16"]}},
            "monitoring": {"alerts": False, "dashboard": False},
            "networkPolicy": {"enabled": False},
        },
    )
    absent = ["HorizontalPodAutoscaler", "NetworkPolicy", "PersistentVolumeClaim", "Job", "PrometheusRule"]
    assert not manifests.of(*absent, "ConfigMap", "Secret")
    assert all(pod["spec"].items() >= everywhere.items() for pod in manifests.pods())
    for kind, name in [("Deployment", ""), ("CronJob", "-backup"), ("CronJob", "-shell"), ("Pod", "-test")]:
        container = manifests.container(kind, f"barricade{name}")
        assert (container["image"], container["imagePullPolicy"]) == (f"registry.example/b@{digest}", "Never")
        assert container["envFrom"] == sources
        env = {each["name"]: each for each in container["env"]}
        assert len(env) == len(container["env"])
        assert env["BARRICADE_OPS__TOKEN"] == token
        assert env["BARRICADE_ARCHIVE__URL"]["valueFrom"]["secretKeyRef"]["name"] == "theirs"
        assert env["BARRICADE_SERVER__TRUSTED_PROXIES"]["value"] == "10.1.0.0/16"

    nodes = manifests.get("Deployment")["spec"]
    assert (nodes["replicas"], nodes["template"]["metadata"]["annotations"]) == (0, {"note": "1"})
    assert selects({"team": "games"}, nodes["template"])
    redis = manifests.container("StatefulSet", "barricade-redis")
    assert ("1gb" in redis["args"], redis["resources"]["requests"]["cpu"]) == (True, "7m")
    (claim,) = manifests.get("StatefulSet", "barricade-redis")["spec"]["volumeClaimTemplates"]
    assert claim["spec"]["storageClassName"] == "fast"
    assert claim["spec"]["resources"]["requests"]["storage"] == "3Gi"
    backup = manifests.get("CronJob", "barricade-backup")
    assert backup["spec"]["schedule"] == "@daily"
    assert "--keep=7" in manifests.container("CronJob", "barricade-backup")["args"]
    assert pod_of(backup)["spec"]["volumes"][0]["persistentVolumeClaim"] == {"claimName": "mine"}
    ingress = manifests.get("Ingress")
    assert (ingress["spec"]["ingressClassName"], ingress["spec"].get("tls")) == ("f5", None)
    assert ingress["metadata"]["annotations"]["nginx.org/lb-method"] == "random"


def test_there_are_two_nodes_without_the_autoscaler() -> None:
    assert template({"autoscaling": {"enabled": False}}).get("Deployment")["spec"]["replicas"] == 2


def test_every_setting_reaches_a_real_node_as_it_was_written(tmp_path: Path) -> None:
    settings = tomllib.loads((ROOT / "config/default.toml").read_text())
    del settings["server"]["listen"], settings["ops"]["listen"]
    settings["server"] |= {"public_url": "https://b.example", "trusted_proxies": ["10.0.0.0/8", "fc00::/7"]}
    settings["accounts"] |= {"guests": False, "rename_secs": 1000000}
    settings["site"]["name"] = "$(HOME) & $$: 'a' #1"
    # Nothing listens there, which is only a warning.
    provider = {"issuer": "http://127.0.0.1:0", "client_id": "12345678901234567890"}
    manifests = template({"settings": settings | {"oidc": {"my-club": provider}}})
    variables = manifests.environment(manifests.container(), {})
    del variables["BARRICADE_STORE__REDIS_URL"]

    assignments = [f"{name}={value}" for name, value in variables.items()]
    printed = run("env", "-i", *assignments, BINARY, "check", cwd=tmp_path)
    found = dict(re.findall(r'^(\S+) = "?(.*?)"? +# BARRICADE_', printed, re.MULTILINE))
    for section, keys in (settings | {"oidc.my-club": provider}).items():
        for key, value in keys.items():
            text = ",".join(value) if isinstance(value, list) else json.dumps(value).strip('"')
            assert found[f"{section}.{key}"] == text


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ("replicaCount: 3", "replicaCount"),
        ("backup: {storage: {sise: 1Gi}}", "sise"),
        ("ingress: {enabled: 'yes'}", "enabled.*boolean"),
        ("image: {digest: latest}", "digest"),
        ("redis: {enabled: false}", "there is no Redis: set redis.url, existingSecret or"),
        ("redis: {url: 'redis://r'}", "set redis.enabled=false"),
        ("redis: {caSecret: ca}", "set redis.enabled=false"),
        ("{existingSecret: mine, ops: {token: t}}", "move them into that Secret, or unset existingSecret"),
        ("archive: {caSecret: ca}", "set archive.url"),
        ("backup: {enabled: true, accountsOnly: true}", "set archive.url"),
        ("replicas: 3", "set autoscaling.minReplicas instead"),
        ("autoscaling: {minReplicas: 5}", "raise autoscaling.maxReplicas"),
        ("autoscaling: {enabled: false, socketsPerPod: 9}", "set autoscaling.enabled=true"),
        ("resources: {requests: null, limits: null}", "set resources.requests.cpu"),
        ("ingress: {enabled: true}", "set ingress.host"),
        ("gateway: {enabled: true}", "set gateway.host"),
        ("gateway: {enabled: true, host: b.example}", "set gateway.parentRefs"),
        ("backup: {storage: {existingClaim: mine, class: fast}}", "unset backup.storage.class"),
        ("podLabels: {app.kubernetes.io/name: other}", "remove it from podLabels"),
        ("settings: {match: {abandon_sec: 60}}", "settings.match.abandon_sec is not a setting"),
        ("settings: {match: {abandon_secs: 1m}}", "abandon_secs must be a whole number"),
        ("settings: {limits: {per_ip: 1}}", "per_ip must be true or false"),
        ("settings: {site: {name: false}}", "site.name must be text"),
        ("settings: {server: {listen: ':80'}}", "server.listen is fixed"),
        (
            "settings: {oidc: {work: {issuer: i, client_id: c, client_secret: s}}}",
            "is a secret: set BARRICADE_OIDC__WORK__CLIENT_SECRET from a Secret, in extraEnv",
        ),
    ],
)
def test_a_bad_value_is_refused_with_what_to_do(values: str, message: str) -> None:
    with pytest.raises(AssertionError, match=message):
        template(yaml.safe_load(values))


def test_no_setting_that_a_node_hides_is_taken_in_the_clear() -> None:
    (listed,) = re.findall(r"const SECRETS.*?;", (ROOT / "src/settings/values.rs").read_text(), re.DOTALL)
    hidden = re.findall(r'"(\w+)\.(\w+)"', listed)
    assert ("ops", "token") in hidden
    for section, key in hidden:
        with pytest.raises(AssertionError, match=f"settings.{section}.{key} is a secret: set "):
            template({"settings": {section: {key: "hunter2"}}})
