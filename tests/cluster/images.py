"""Images of one layer, made of this machine's programs and the libraries that they load."""

import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

from sandbox import Failure

# What the manual's commands and the chart's test use of Debian's image.
SHELL_PROGRAMS = ["bash", "cat", "ls", "rm", "sh", "sleep"]
AUTHORITIES = "etc/ssl/certs/ca-certificates.crt"


def found(*names: str) -> list[Path]:
    paths = {name: shutil.which(name) for name in names}
    if missing := [name for name, path in paths.items() if not path]:
        raise Failure(f"not on PATH: {', '.join(missing)}")
    return [Path(path) for path in paths.values() if path]


def add(archive: tarfile.TarFile, name: str, content: bytes | None = None, mode: int = 0o755) -> None:
    entry = tarfile.TarInfo(name)
    entry.mode, entry.size = mode, len(content or b"")
    entry.type = tarfile.DIRTYPE if content is None else tarfile.REGTYPE
    archive.addfile(entry, io.BytesIO(content or b""))


def layer(programs: list[Path]) -> bytes:
    files = {f"bin/{program.name}": program for program in programs}
    listing = subprocess.check_output(["ldd", *programs], text=True)
    files |= {f"lib/{name}": Path(path) for name, path in re.findall(r"(\S+) => (/\S+)", listing)}
    files |= {loader[1:]: Path(loader) for loader in re.findall(r"^\s+(/\S+) \(", listing, re.MULTILINE)}
    files[AUTHORITIES] = Path("/", AUTHORITIES)
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for folder in sorted({folder for name in files for folder in Path(name).parents[:-1]}):
            add(archive, str(folder))
        for name, source in files.items():
            add(archive, name, source.read_bytes())
    return packed.getvalue()


def image(names: list[str], programs: list[Path], entrypoint: list[str]) -> bytes:
    """An archive as `docker save` writes it."""
    content = layer(programs)
    configuration = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine],
        "os": "linux",
        "config": {"Entrypoint": entrypoint, "Env": ["PATH=/bin"], "User": "65535:65535"},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(content).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": names, "Layers": ["layer.tar"]}]
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        add(archive, "layer.tar", content)
        add(archive, "config.json", json.dumps(configuration).encode())
        add(archive, "manifest.json", json.dumps(manifest).encode())
    return packed.getvalue()


def barricade(version: str, binaries: Path) -> bytes:
    programs = [binaries / "barricade", binaries / "barricade-load", *found(*SHELL_PROGRAMS)]
    return image([f"barricade:{version}", f"registry.example/barricade:{version}"], programs, ["barricade"])


def redis(name: str) -> bytes:
    return image([name], found("redis-server", "redis-cli"), ["redis-server"])


def pause() -> bytes:
    return image(["pause:local"], found("sleep"), ["sleep", "infinity"])
