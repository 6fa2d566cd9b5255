"""The Dockerfile and compose.yaml, as far as they can be checked without a Docker engine."""

import json
import re
import shutil
import tomllib
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml
from rendering import ROOT, Json, render, run

DOCKERFILE = (ROOT / "Dockerfile").read_text()


@pytest.fixture(scope="module")
def services() -> Json:
    return dict(json.loads(run("docker-compose", "config", "--format", "json", cwd=ROOT))["services"])


def test_the_image_runs_as_the_user_that_pods_ask_for() -> None:
    context = render("production").get("Deployment")["spec"]["template"]["spec"]["securityContext"]
    assert f"\nUSER {context['runAsUser']}:{context['runAsGroup']}\n" in DOCKERFILE


def test_the_image_is_built_with_a_rust_that_is_new_enough() -> None:
    needed = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["rust-version"]
    (used,) = re.findall(r"FROM docker\.io/library/rust:1\.(\d+)", DOCKERFILE)
    assert int(used) >= int(needed.split(".")[1])


def test_the_base_images_name_their_registry() -> None:
    assert set(re.findall(r"^FROM ([^/\s]+)", DOCKERFILE, re.MULTILINE)) == {"docker.io"}


def test_builds_for_two_architectures_share_no_cache() -> None:
    before, *caches = DOCKERFILE.split("--mount=type=cache,")
    assert "\nARG TARGETARCH\n" in before
    assert all(re.match(r"id=[\w-]+\$TARGETARCH,", cache) for cache in caches)


def test_the_build_context_holds_the_workspace_and_all_that_the_packages_ship(tmp_path: Path) -> None:
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    kept = [line[1:] for line in lines if line.startswith("!")]
    for path in kept:
        if (ROOT / path).is_dir():
            ignore = shutil.ignore_patterns("node_modules", "target")
            shutil.copytree(ROOT / path, tmp_path / path, ignore=ignore)
        else:
            shutil.copy(ROOT / path, tmp_path / path)
    packages = json.loads(run("cargo", "metadata", "--no-deps", "--format-version=1", cwd=tmp_path))
    targets = [target for package in packages["packages"] for target in package["targets"]]
    assert set(re.findall(r"--bin (\S+)", DOCKERFILE)) <= {t["name"] for t in targets if "bin" in t["kind"]}
    shipped = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]["include"]
    assert {path.strip("/") for path in shipped} <= set(kept)


def test_compose_mounts_files_that_exist_and_publishes_on_loopback_only(services: Json) -> None:
    assert services.keys() == {"node-a", "node-b", "redis", "postgres", "proxy", "prometheus", "grafana"}
    for service in services.values():
        for volume in service.get("volumes", []):
            assert volume["type"] == "volume" or (ROOT / volume["source"]).is_file()
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))


def test_compose_gives_every_node_the_database_that_postgres_makes(services: Json) -> None:
    (text,) = {services[node]["environment"]["BARRICADE_ARCHIVE__URL"] for node in ("node-a", "node-b")}
    url = urlsplit(text)
    assert services[str(url.hostname)]["environment"] == {
        "POSTGRES_USER": url.username,
        "POSTGRES_PASSWORD": url.password,
        "POSTGRES_DB": url.path.removeprefix("/"),
    }


def test_compose_keeps_postgres_private_and_its_data_where_that_version_writes(services: Json) -> None:
    postgres = services["postgres"]
    assert "ports" not in postgres
    (major,) = re.findall(r"^postgres:(\d+)-alpine$", postgres["image"])
    (volume,) = postgres["volumes"]
    assert volume["target"] == ("/var/lib/postgresql" if int(major) >= 18 else "/var/lib/postgresql/data")


def test_compose_checks_postgres_but_starts_nodes_without_it(services: Json) -> None:
    assert "pg_isready" in services["postgres"]["healthcheck"]["test"]
    for node in ("node-a", "node-b"):
        assert services[node]["depends_on"]["postgres"]["condition"] == "service_started"


def test_every_redis_has_a_limit_for_the_memory_alerts_and_evicts_nothing(services: Json) -> None:
    development = render("development").container("StatefulSet", "redis")
    for words in (services["redis"]["command"], development["args"]):
        assert re.fullmatch(r"[1-9]\d*[mg]b", words[words.index("--maxmemory") + 1])
        assert words[words.index("--maxmemory-policy") + 1] == "noeviction"


def test_compose_makes_a_prometheus_configuration_that_loads_every_alert(
    services: Json, tmp_path: Path
) -> None:
    prometheus = services["prometheus"]

    def here(text: str) -> str:
        return re.sub(r"/etc/prometheus|/tmp", str(tmp_path), text)

    for volume in prometheus["volumes"]:
        if volume["type"] == "bind":
            (tmp_path / here(volume["target"])).write_text(here((ROOT / volume["source"]).read_text()))
    make_rules, _ = prometheus["command"][0].split("&&")
    run(*prometheus["entrypoint"], here(make_rules))
    run("promtool", "check", "config", tmp_path / "prometheus.yml")
    configuration = yaml.safe_load((tmp_path / "prometheus.yml").read_text())
    (rules,) = configuration["rule_files"]
    operators = render("production", "prometheus-operator").get("PrometheusRule")["spec"]
    assert yaml.safe_load((tmp_path / rules).read_text()) == operators
    (scrape,) = configuration["scrape_configs"]
    assert scrape["static_configs"][0]["targets"] == [f"{n}:9464" for n in services if n.startswith("node")]
