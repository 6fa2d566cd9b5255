"""The Helm chart: its defaults, an upgrade to an archive and backups, a restore, and a failed upgrade."""

import json

import outside
from installation import Installation, total
from kubernetes import until
from players import Players
from releases import TODAY
from terminal import Terminal, expect

VALUES = {
    "existingSecret": "barricade",
    "settings": {"site": {"name": "Upgraded"}},
    "backup": {"enabled": True, "schedule": "* * * * *", "accountsOnly": True},
}


def tell(terminal: Terminal) -> None:
    installation = Installation(terminal)
    terminal.check_out(TODAY.source)
    outside.start_postgres(terminal)
    terminal.follow("Helm", "helm install")
    installation.expect_serving(2, TODAY.version)
    installation.expect_json_logs()
    terminal.passed("installed with the defaults, and passed `helm test`")
    matches = upgrade(installation)
    restore_over_a_store_in_use(installation, matches)
    roll_back(installation)


def upgrade(installation: Installation) -> int:
    """Returns the number of matches played."""
    terminal, players = installation.terminal, Players(installation)
    redis = terminal.get("pod/barricade-redis-0")["metadata"]["uid"]
    keys = (
        f"--from-literal=archive-url={outside.ARCHIVE_URL} --from-literal=ops-token=$(openssl rand -hex 32)"
    )
    terminal.run(f"kubectl create secret generic barricade {keys}")
    terminal.run("cat > my-values.yaml", json.dumps(VALUES))
    terminal.follow("Helm", "helm upgrade")
    installation.until_only(2)
    players.until_playing()
    expect("the new setting in force", "Upgraded" in terminal.run(f"curl -fsS {installation.url()}"), True)
    expect("Redis's pod", terminal.get("pod/barricade-redis-0")["metadata"]["uid"], redis)
    until("matches in the archive", lambda: total(installation.metrics(), "archive_copied_total") > 0)
    backups = "cronjob/barricade-backup"
    until("a scheduled backup", lambda: "lastSuccessfulTime" in terminal.get(backups)["status"])
    # So that the newest backup is one from the middle of play.
    installation.suspend_backups()
    terminal.passed("upgraded to an existing Secret, an archive and backups, of which one ran on schedule")
    return players.finish()


def restore_over_a_store_in_use(installation: Installation, matches: int) -> None:
    """The backup was taken during play, so the last results come from the archive."""
    terminal = installation.terminal
    before = installation.standings()
    until("the archive to catch up", lambda: outside.archived_matches(terminal) == matches)
    steps = ["job shell --from", "mktemp", "backup=copy", ">> nodes.log", "--replicas=0", "delete job shell"]
    terminal.follow("On Kubernetes", *steps)
    installation.until_only(2)
    installation.until_served()
    expect("the ladder and histories", installation.standings(), before)
    terminal.passed("restored a copy of that backup over the store in use, with every result since")


def roll_back(installation: Installation) -> None:
    terminal, players = installation.terminal, Players(installation)
    terminal.run("helm upgrade barricade k8s/chart --values my-values.yaml --set image.tag=mistyped")
    until("a pod that cannot start", lambda: len(installation.pods()) == 3)
    terminal.follow("Helm", "helm rollback")
    installation.until_only(2)
    players.until_playing()
    terminal.run("helm test barricade")
    terminal.passed("rolled a failed upgrade back, and passed `helm test` again")
    players.finish()
    terminal.run("helm uninstall barricade")
    claims = {each["metadata"]["name"] for each in terminal.get("pvc")["items"]}
    expect("the volumes after an uninstall", claims, {"barricade-backups", "data-barricade-redis-0"})
