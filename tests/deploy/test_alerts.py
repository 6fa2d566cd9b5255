"""Every alert has cases for promtool, and an entry in the runbook."""

import re
from pathlib import Path

import yaml
from rendering import ROOT, Json, render, run

CASES = Path(__file__).with_name("alert-cases.yaml")


def rule_file() -> Json:
    return dict(render("production", "prometheus-operator").get("PrometheusRule")["spec"])


def alerts() -> dict[str, Json]:
    return {rule["alert"]: rule for group in rule_file()["groups"] for rule in group["rules"]}


def test_alerts_fire_when_they_should_and_only_then(tmp_path: Path) -> None:
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rule_file()))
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
