"""Starts a Kubernetes in a sandbox, and runs the stories on it. Called by scripts/cluster-test."""

import argparse
import os
import re
import shutil
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import images
import kubernetes
from manual import OPERATIONS, ROOT
from releases import FIRST, TODAY
from sandbox import Failure, Sandbox
from stories import chart, development, production
from terminal import Terminal, report

STORIES = {"development": development.tell, "production": production.tell, "chart": chart.tell}
LIMIT_SECS = 540
LOGS = ROOT / "target/cluster-test"
POST_MORTEM = """
    kubectl get pods,jobs,pvc,hpa -o wide; kubectl events
    for pod in $(kubectl get pods -o name); do kubectl logs --prefix --tail=200 "$pod" 2>&1 || true; done
"""


def tell(sandbox: Sandbox, name: str) -> bool:
    terminal = Terminal(sandbox, name)
    try:
        STORIES[name](terminal)
    except Exception as error:
        sandbox.ensure_open()
        report(name, f"FAILED: {error if isinstance(error, Failure) else traceback.format_exc()}")
        terminal.serve("state", POST_MORTEM).wait()
        return False
    return True


def run(sandbox: Sandbox, names: list[str]) -> None:
    (redis,) = re.findall(r"image: (\S+)", (ROOT / "k8s/overlays/development/redis.yaml").read_text())
    ours = (images.barricade(release.version, release.binaries) for release in (FIRST, TODAY))
    kubernetes.start(sandbox, [images.pause(), images.redis(redis), *ours])
    sandbox.copy(TODAY.binaries / "barricade-load", "/run/bin")
    report("cluster", "ready")

    # Not a `with`, which after Ctrl-C would wait for the stories before the sandbox can end them.
    results = list(ThreadPoolExecutor(len(names)).map(lambda name: tell(sandbox, name), names))
    if not all(results):
        raise Failure(f"a story failed. The logs are in {LOGS}.")
    if set(names) == STORIES.keys() and (unused := OPERATIONS.never_run()):
        raise Failure("no story runs these commands of the manual:\n" + "\n".join(unused))


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/cluster-test")
    parser.add_argument("--story", action="append", choices=STORIES, help="run only this one")
    names = sorted(set(parser.parse_args().story or STORIES))
    shutil.rmtree(LOGS, ignore_errors=True)
    LOGS.mkdir(parents=True)
    try:
        with Sandbox(Path(os.environ["BARRICADE_TOOLS"]), LOGS, LIMIT_SECS) as sandbox:
            run(sandbox, names)
    except Failure as failure:
        print(f"cluster-test: {failure}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    report("cluster", "passed, and gone")
    return 0


if __name__ == "__main__":
    sys.exit(main())
