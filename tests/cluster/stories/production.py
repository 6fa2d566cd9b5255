"""The production overlay, on an outside Redis: from the first release to today's, and back."""

import outside
from installation import Installation
from players import Players
from releases import FIRST, TODAY
from terminal import Terminal, expect


def tell(terminal: Terminal) -> None:
    installation = Installation(terminal)
    outside.start_redis(terminal)
    terminal.check_out(FIRST.source)
    terminal.uncomment("production", "redis-ca")
    terminal.follow("Kubernetes, for production", "redis-url", "ca.crt", "rollout status")
    # That release's `rollout status` may end with one pod.
    installation.until_only(3)
    installation.expect_serving(3, FIRST.version)
    players = Players(installation)
    terminal.passed(f"installed {FIRST.version}")

    terminal.check_out(TODAY.source)
    terminal.uncomment("production", "redis-ca", "backup")
    terminal.follow("Upgrading", "apply")
    installation.expect_serving(3, TODAY.version)
    players.until_playing()
    terminal.passed(f"upgraded to {TODAY.version}")

    printed = terminal.follow("On Kubernetes", "backup-now")
    expect(f"a full backup in {printed!r}", "-full.jsonl.gz" in printed, True)
    terminal.passed("backed up through TLS, as the ACL user")

    terminal.follow("Upgrading", "undo")
    installation.expect_serving(3, FIRST.version)
    installation.until_only(3)
    players.until_playing()
    terminal.passed(f"rolled back to {FIRST.version}")
    players.finish()
