"""What scripts/package-release makes for the release workflow."""

import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
import yaml
from programs import BINARIES
from rendering import ROOT, VERSION, run

SCRIPT = ROOT / "scripts/package-release"
IMAGE = "ghcr.io/some-club/quoridor"
FILES = f"https://github.com/Some-Club/Quoridor/blob/v{VERSION}"


@pytest.fixture(autouse=True)
def repository(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("GITHUB_REPOSITORY", "Some-Club/Quoridor")
    monkeypatch.delenv("GITHUB_SERVER_URL", raising=False)


@pytest.fixture
def copy(tmp_path: Path) -> Path:
    """The script and what it reads, to be edited."""
    for name in ["scripts/package-release", "Cargo.toml", "CHANGELOG.md", "k8s/chart/Chart.yaml"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    return tmp_path


def refusal(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    return done.stderr


def write_program(path: Path, line: str) -> None:
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


def test_the_tag_of_this_version_gives_every_name_that_the_workflow_reads() -> None:
    names = dict(line.split("=") for line in run(SCRIPT, "check", f"v{VERSION}").splitlines())
    assert names == {"version": VERSION, "prerelease": str("-" in VERSION).lower(), "image": IMAGE}
    workflow = (ROOT / ".github/workflows/release.yaml").read_text()
    assert set(re.findall(r"steps\.check\.outputs\.(\w+)", workflow)) == names.keys()


def test_another_tag_is_refused() -> None:
    assert f"Cargo.toml has {VERSION}" in refusal(SCRIPT, "check", f"v{VERSION}1")


@pytest.mark.parametrize(
    ("name", "cause"), [("k8s/chart/Chart.yaml", "chart"), ("CHANGELOG.md", "CHANGELOG")]
)
def test_a_tag_is_refused_while_a_file_lacks_its_version(copy: Path, name: str, cause: str) -> None:
    (copy / name).write_text((copy / name).read_text().replace(VERSION, "0.0.1"))
    assert cause in refusal(copy / "scripts/package-release", "check", f"v{VERSION}")


def test_the_notes_are_this_versions_alone_with_links_that_work_from_anywhere(copy: Path) -> None:
    ours = "### New\n[a](docs/a.md#b), [c](https://c.example)\n"
    (copy / "CHANGELOG.md").write_text(
        f"# Changes\n## {VERSION}-rc.1\nNo\n## {VERSION}\n{ours}## 0.0.1\nNo\n"
    )
    assert run(copy / "scripts/package-release", "notes") == ours.replace("docs/", f"{FILES}/docs/")


def test_an_archive_holds_all_that_a_host_needs(tmp_path: Path) -> None:
    programs = ["barricade", "barricade-load"]
    # These only call the real ones, which would take seconds to compress.
    for program in programs:
        write_program(tmp_path / program, f'exec "{BINARIES / program}" "$@"')
    run(SCRIPT, "binaries", ".", "linux-amd64", "out", cwd=tmp_path)
    name = f"barricade-{VERSION}-linux-amd64"
    run("tar", "-xzf", f"out/{name}.tar.gz", cwd=tmp_path)
    folder = tmp_path / name
    for program in programs:
        for shell, file in {
            "bash": f"{program}.bash",
            "fish": f"{program}.fish",
            "zsh": f"_{program}",
        }.items():
            script = run(folder / "bin" / program, "completions", shell)
            assert (folder / "completions" / file).read_text() == script
    units = ["barricade.service", "barricade-backup.service", "barricade-backup.timer"]
    for file in ["LICENSE", "config/production.toml", *(f"systemd/{unit}" for unit in units)]:
        assert (folder / file).is_file()


def test_binaries_of_another_version_are_not_packed(tmp_path: Path) -> None:
    write_program(tmp_path / "barricade", "echo barricade 0.0.1")
    assert f"is not version {VERSION}" in refusal(SCRIPT, "binaries", tmp_path, "linux-amd64", tmp_path)


def test_the_packed_chart_names_the_published_image_and_manual(tmp_path: Path) -> None:
    run(SCRIPT, "chart", tmp_path)
    chart = tmp_path / f"barricade-{VERSION}.tgz"
    assert yaml.safe_load(run("helm", "show", "values", chart))["image"]["repository"] == IMAGE
    with tarfile.open(chart) as archive:
        text = "".join(file.read().decode() for file in map(archive.extractfile, archive) if file)
    assert "git.example" not in text
    assert f"{FILES}/docs/runbook.md#barricadedown" in text


def test_the_checksums_cover_every_asset_however_often_they_are_made(tmp_path: Path) -> None:
    for name in ["a.tar.gz", "b.tgz"]:
        (tmp_path / name).write_text(name)
        run(SCRIPT, "checksums", tmp_path)
    assert run("sha256sum", "--check", "SHA256SUMS", cwd=tmp_path) == "a.tar.gz: OK\nb.tgz: OK\n"
