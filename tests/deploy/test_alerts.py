"""Every alert has cases for promtool, and an entry in the runbook."""

import copy
import re
from pathlib import Path

import yaml
from rendering import ROOT, Json, render, render_edited, run

CASES = Path(__file__).with_name("alert-cases.yaml")
REPOSITORY = "https://git.example/barricade/blob/main"


def rule_file() -> Json:
    return dict(render("production", "prometheus-operator").get("PrometheusRule")["spec"])


def alerts() -> dict[str, Json]:
    return {rule["alert"]: rule for group in rule_file()["groups"] for rule in group["rules"]}


def test_alerts_fire_when_they_should_and_only_then(tmp_path: Path) -> None:
    rules = copy.deepcopy(rule_file())
    for rule in [rule for group in rules["groups"] for rule in group["rules"]]:
        # The cases leave this out. It is the same for every firing, and is checked below.
        del rule["annotations"]["runbook_url"]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rules))
    (tmp_path / "cases.yaml").write_text(CASES.read_text())
    run("promtool", "check", "rules", "rules.yaml", cwd=tmp_path)
    run("promtool", "test", "rules", "cases.yaml", cwd=tmp_path)


def test_every_alert_has_a_firing_case_and_a_quiet_one() -> None:
    covered = {
        (re.findall(r'alertname="(\w+)"', check["expr"])[0], bool(check["exp_samples"]))
        for case in yaml.safe_load(CASES.read_text())["tests"]
        for check in case["promql_expr_test"]
    }
    assert covered == {(name, fires) for name in alerts() for fires in (True, False)}


def test_every_alert_links_to_its_runbook_entry() -> None:
    entries = re.findall(r"^## (Barricade\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    assert entries == list(alerts())
    for name, rule in alerts().items():
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{name.lower()}"
        assert rule["annotations"]["runbook_url"] == f"{REPOSITORY}/docs/runbook.md#{name.lower()}"


def test_one_line_moves_the_runbook_of_every_alert(tmp_path: Path) -> None:
    elsewhere = "https://wiki.example/games"
    edit = ("components/prometheus-operator/kustomization.yaml", REPOSITORY, elsewhere)
    groups = render_edited(tmp_path, edit).get("PrometheusRule")["spec"]["groups"]
    urls = [rule["annotations"]["runbook_url"] for group in groups for rule in group["rules"]]
    assert urls == [f"{elsewhere}/docs/runbook.md#{name.lower()}" for name in alerts()]
