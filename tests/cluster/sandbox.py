"""User, mount, pid and network namespaces of our own, with no link to the outside.

All that runs inside is unprivileged, and writes only to memory. It ends when this process does, in any way.
"""

import os
import pwd
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import IO

HERE = Path(__file__).parent
# Pods run as 999, 65532 and 65535.
IDS = 65536
# Whose ids root borrows. No account has them.
SPARE_ID = 200000
COMMAND_LIMIT_SECS = 180
TOOLS = "/run/tools"
DEBIAN = f"{TOOLS}/kubernetes/debian/usr"
# Nothing of the caller's, and so no KUBECONFIG and no proxy.
ENVIRONMENT = {
    "PATH": f"/run/bin:{TOOLS}/kubernetes/bin:{DEBIAN}/bin:{DEBIAN}/sbin"
    f":/usr/local/bin:/usr/sbin:/usr/bin:{TOOLS}/bin",
    "LD_LIBRARY_PATH": f"{DEBIAN}/lib/{os.uname().machine}-linux-gnu",
    "HOME": "/var/lib/home",
    "TMPDIR": "/var/lib/tmp",
}


class Failure(Exception):
    """Ends a story, or the whole test, with a message."""


def subordinate_ids(file: Path) -> str:
    """The first id of the range that this user may map."""
    names = (pwd.getpwuid(os.getuid()).pw_name, str(os.getuid()))
    lines = file.read_text().split() if file.exists() else []
    for owner, first, count in (line.split(":") for line in lines if line.count(":") == 2):
        if owner in names and int(count) >= IDS - 1:
            return first
    raise Failure(f"{file} gives {names[0]} no range of {IDS} ids. Add one, or run this as root.")


def map_ids(pid: int) -> None:
    for kind, own in (("uid", os.getuid()), ("gid", os.getgid())):
        if os.getuid() == 0:
            Path(f"/proc/{pid}/{kind}_map").write_text(f"0 {SPARE_ID} {IDS}")
            continue
        ranges = f"0 {own} 1 1 {subordinate_ids(Path(f'/etc/sub{kind}'))} {IDS - 1}"
        if subprocess.run([f"new{kind}map", str(pid), *ranges.split()], check=False).returncode:
            raise Failure(f"new{kind}map could not map {ranges}")


class Sandbox:
    def __init__(self, tools: Path, logs: Path, limit_secs: int) -> None:
        self.tools, self.logs, self.why_ended = tools.resolve(), logs, "the cluster has ended"
        spare = [f"--reuid={SPARE_ID}", f"--regid={SPARE_ID}", "--clear-groups"] if os.getuid() == 0 else []
        once_mapped = 'echo && read _ && exec unshare -mnpuif --kill-child --mount-proc bash -c "$0"'
        self.holder = subprocess.Popen(
            [
                *("setpriv", *spare, "--no-new-privs", "unshare", "--user", "--keep-caps"),
                *("sh", "-c", once_mapped, (HERE / "node/init.sh").read_text()),
            ],
            cwd=tools,
            env=ENVIRONMENT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        assert self.holder.stdin
        assert self.holder.stdout
        self.lifeline = self.holder.stdin
        if not self.holder.stdout.readline():
            raise Failure("this kernel or container gives unprivileged users no user namespace")
        map_ids(self.holder.pid)
        self.lifeline.write(b"\n")
        if not self.holder.stdout.readline():
            raise Failure("a user namespace may not mount or make a network here. AppArmor can forbid that.")
        timer = threading.Timer(
            limit_secs, self.close, [f"the cluster was ended at its limit of {limit_secs} s"]
        )
        timer.daemon = True
        timer.start()

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *_: object) -> None:
        self.close("the cluster has ended")

    def close(self, why: str) -> None:
        """Ends the namespace's first process, and with it all others."""
        self.why_ended = why
        self.lifeline.close()
        self.holder.wait()

    def ensure_open(self) -> None:
        if self.lifeline.closed:
            raise Failure(self.why_ended)

    def start(
        self, script: str, stdout: IO[bytes], stderr: IO[bytes], stdin: IO[bytes] | None = None
    ) -> subprocess.Popen[bytes]:
        self.ensure_open()
        pid = self.holder.pid
        enter = ["nsenter", f"--target={pid}", "-U", "-m", "-n", "-u", "-i"]
        enter.append(f"--pid=/proc/{pid}/ns/pid_for_children")
        if os.getuid() != 0:
            enter.append("--preserve-credentials")
        return subprocess.Popen(
            ["setpriv", "--no-new-privs", *enter, "bash", "-euo", "pipefail", "-c", script],
            env=ENVIRONMENT,
            stdin=stdin or subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            # Ctrl-C is for this process alone, which then ends the rest.
            start_new_session=True,
        )

    def serve(self, name: str, script: str) -> subprocess.Popen[bytes]:
        with (self.logs / f"{name}.log").open("wb") as log:
            return self.start(script, log, log)

    def run(self, script: str, given: bytes = b"") -> str:
        """Its standard output. Files take the place of pipes, which a background job would hold open."""
        with (
            tempfile.TemporaryFile() as stdin,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
        ):
            stdin.write(given)
            stdin.seek(0)
            try:
                status = self.start(script, out, err, stdin).wait(COMMAND_LIMIT_SECS)
                ending = f"exited with {status}" if status else None
            except subprocess.TimeoutExpired:
                ending = f"took over {COMMAND_LIMIT_SECS} s"
            out.seek(0)
            err.seek(0)
            if ending:
                said = (out.read() + err.read()).decode(errors="replace")
                raise Failure(f"this {ending}:\n{script}\n{said}")
            return out.read().decode()

    def succeeds(self, script: str) -> bool:
        try:
            self.run(script)
        except Failure:
            self.ensure_open()
            return False
        return True

    def inside(self, path: Path) -> Path:
        return TOOLS / path.relative_to(self.tools) if path.is_relative_to(self.tools) else path

    def copy(self, source: Path, folder: str) -> None:
        """Through a pipe, since the sandbox's user may be unable to read `source`."""
        archive = subprocess.check_output(["tar", "-c", "-C", source.parent, source.name])
        self.run(f"mkdir -p {folder} && tar -x --no-same-owner -C {folder}", archive)
