"""The GitHub workflows, as far as they can be checked without GitHub."""

import re
import subprocess
from pathlib import Path

import pytest
import yaml
from rendering import ROOT, Json, run

FILES = sorted((ROOT / ".github/workflows").iterdir())
WORKFLOWS: dict[str, Json] = {path.stem: yaml.safe_load(path.read_text()) for path in FILES}
JOBS: dict[str, Json] = {
    f"{workflow}/{name}": job for workflow, each in WORKFLOWS.items() for name, job in each["jobs"].items()
}


def test_actionlint_accepts_the_workflows() -> None:
    run("actionlint", *FILES, cwd=ROOT)


@pytest.mark.parametrize(
    ("right", "wrong", "rule"),
    [
        ("fetch-depth:", "fetch-deep:", "[action]"),
        # Without shellcheck on PATH, actionlint would pass over the scripts in silence.
        ('"$GITHUB_WORKSPACE"', "$GITHUB_WORKSPACE", "[shellcheck]"),
    ],
)
def test_actionlint_would_find_a_mistake(right: str, wrong: str, rule: str, tmp_path: Path) -> None:
    broken = tmp_path / "test.yaml"
    broken.write_text((ROOT / ".github/workflows/test.yaml").read_text().replace(right, wrong))
    done = subprocess.run(["actionlint", broken], capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 1
    assert rule in done.stdout


def test_only_the_publishing_job_can_write_and_it_comes_after_all_others() -> None:
    assert all(each["permissions"] == {"contents": "read"} for each in WORKFLOWS.values())
    assert [name for name, job in JOBS.items() if "permissions" in job] == ["release/publish"]
    jobs = WORKFLOWS["release"]["jobs"]

    def up_to(name: str) -> set[str]:
        needs = jobs[name].get("needs", [])
        return {name}.union(*map(up_to, [needs] if isinstance(needs, str) else needs))

    assert up_to("publish") == jobs.keys()
    assert jobs["test"]["uses"] == "./.github/workflows/test.yaml"


def test_every_job_has_a_timeout_only_githubs_own_actions_and_no_expression_in_a_script() -> None:
    for name, job in JOBS.items():
        assert "timeout-minutes" in job or "uses" in job, name
        for step in job.get("steps", []):
            assert step["uses"].startswith("actions/") if "uses" in step else "${{" not in step["run"], name


def test_the_tests_and_the_macos_binaries_use_the_images_compiler() -> None:
    (rust,) = re.findall(r"/rust:([\d.]+)-", (ROOT / "Dockerfile").read_text())
    assert JOBS["test/test"]["container"]["image"].startswith(f"rust:{rust}-")
    assert JOBS["release/macos"]["env"]["RUSTUP_TOOLCHAIN"] == rust
