"""The development overlay: scaling, faults, a lost store, and the load test."""

import json

from installation import Installation, total
from kubernetes import until
from manual import OPERATIONS, RUNBOOK
from players import Players
from releases import TODAY
from terminal import Terminal, expect

LOAD_TEST = "k8s/components/load-test/kustomization.yaml"


def tell(terminal: Terminal) -> None:
    installation = Installation(terminal)
    install(installation)
    players = Players(installation)
    for step in (scale_out, kill_a_node, scale_in, delete_a_pod_by_force, lose_the_redis_pod, back_up):
        step(installation)
        players.until_playing()
        terminal.passed(f"played on after: {step.__name__.replace('_', ' ')}")
    players.finish()
    restore_a_lost_store(installation)
    run_the_load_test(installation)
    find_why_a_pod_cannot_start(installation)


def install(installation: Installation) -> None:
    terminal = installation.terminal
    terminal.check_out(TODAY.source)
    terminal.uncomment("development", "backup", "load-test")
    terminal.follow("Kubernetes, for development", "rollout status")
    installation.expect_serving(2, TODAY.version)
    installation.suspend_backups()

    terminal.serve("port-forward", OPERATIONS.block("Kubernetes, for development", "port-forward"))
    until("the page", lambda: terminal.succeeds("curl -fs http://localhost:8080/ | grep -i '<title>'"))
    terminal.passed("installed, with two pods ready when `rollout status` ended")


def scale_out(installation: Installation) -> None:
    installation.terminal.follow("Scaling", '"minReplicas": 4')
    installation.until_only(4)


def scale_in(installation: Installation) -> None:
    installation.terminal.follow("Scaling", "--replicas=2")
    installation.until_only(2)


def busiest(installation: Installation) -> str:
    pods = zip(installation.serving(), installation.metrics(), strict=True)
    pod, _ = max(pods, key=lambda each: total([each[1]], "matches_active"))
    return str(pod["metadata"]["name"])


def kill_a_node(installation: Installation) -> None:
    """As the kernel does when memory runs out: with no drain."""
    terminal, pod = installation.terminal, f"pod/{busiest(installation)}"
    container = terminal.get(pod)["status"]["containerStatuses"][0]["containerID"].partition("//")[2]
    terminal.run(f"ctr --namespace=k8s.io tasks kill --signal=KILL {container}")
    terminal.run(f"kubectl wait {pod} --for=jsonpath='{{.status.containerStatuses[0].restartCount}}'=1")
    installation.until_only(4)


def delete_a_pod_by_force(installation: Installation) -> None:
    installation.terminal.run(f"kubectl delete pod {busiest(installation)} --grace-period=0 --force")
    installation.until_only(2)


def lose_the_redis_pod(installation: Installation) -> None:
    terminal = installation.terminal
    repairs = total(installation.metrics(), "full_repairs_total")
    terminal.run("kubectl delete pod redis-0")
    until(
        "both nodes to meet the new Redis",
        lambda: total(installation.metrics(), "full_repairs_total") >= repairs + 2,
    )
    installation.until_served()


def back_up(installation: Installation) -> None:
    installation.terminal.follow("On Kubernetes", "backup-now")


def ban(installation: Installation, name: str) -> None:
    url = f"{installation.ops_url()}/admin/players/{name}/ban"
    installation.terminal.run(f"curl -fsS -X POST -H 'Authorization: Bearer {installation.token()}' {url}")


def restore_a_lost_store(installation: Installation) -> None:
    terminal = installation.terminal
    leader = installation.standings()[0][0]["name"]
    back_up(installation)
    ban(installation, leader)
    before = installation.standings()
    expect("the banned leader on the ladder", leader in [each["name"] for each in before[0]], False)
    files = "kubectl exec job/shell -- ls -l | grep barricade-"
    terminal.follow("On Kubernetes", "job shell --from")
    listed = terminal.run(files).splitlines()
    expect("the backups' modes", {line.split()[0] for line in listed}, {"-rw-------"})

    terminal.run("kubectl delete pvc data-redis-0 --wait=false && kubectl delete pod redis-0")
    until("both nodes to miss the data", lambda: total(installation.metrics(), "store_lost") == 2)
    terminal.run("""
        kubectl create job doomed --from=cronjob/barricade-backup
        kubectl wait job/doomed --for=jsonpath='{.status.failed}'=1 --timeout=60s
        kubectl delete job doomed shell --cascade=foreground
    """)

    terminal.follow("On Kubernetes", "job shell --from", "mktemp", ">> nodes.log", "import --replace")
    expect("the backups after one that failed", terminal.run(files).splitlines(), listed)
    expect("the copy's mode", terminal.run("stat -c %a barricade-*.jsonl.gz"), "600\n")
    terminal.follow("On Kubernetes", "delete job shell")
    installation.until_served()
    expect("the ladder and histories", installation.standings(), before)
    terminal.passed("lost Redis's volume, and restored the ladder and histories, with a ban since the backup")


def run_the_load_test(installation: Installation) -> None:
    terminal = installation.terminal
    for old, new in [("PLAYERS=1000", "PLAYERS=10"), ("DURATION=5m", "DURATION=3s"), ("P99=250ms", "P99=1m")]:
        terminal.edit(LOAD_TEST, old, new)
    terminal.edit(LOAD_TEST, "PODS=1", "PODS=2")
    terminal.run("kubectl apply -k k8s/overlays/development")
    terminal.follow("A load test in the cluster", "create job")
    expect("the load test's pods that succeeded", terminal.get("job/load")["status"].get("succeeded"), 2)
    # Beside a Job that has ended, and with its pod's template changed.
    terminal.edit(LOAD_TEST, "PLAYERS=10", "PLAYERS=12")
    terminal.run("kubectl apply -k k8s/overlays/development")
    summary = terminal.follow("A load test in the cluster", "report.html")
    expect(f"a pass in {summary}", "\nPassed.\n" in summary, True)
    report = json.loads(terminal.run("cat report.json"))
    expect("the report's players and workers", (report["players"], report["workers"]), (10, 2))
    expect("the page's end", terminal.run("cat report.html").rstrip()[-7:], "</html>")
    terminal.passed("ran the load test in two pods, and fetched its reports after it had ended")


def find_why_a_pod_cannot_start(installation: Installation) -> None:
    terminal = installation.terminal
    terminal.run("kubectl set env deployment/barricade BARRICADE_MATCH__ABANDON_SECS=0")
    lines = RUNBOOK.block("Runbook", "logs()").splitlines()
    (logs,) = [line for line in lines if line.startswith("logs()")]
    # One reading for both checks, since the pod keeps restarting.
    script = f"{logs}\nlogs --previous > previous.log 2>&1; grep 'match.abandon_secs must be' previous.log"
    until("the cause", lambda: terminal.succeeds(script))
    expect("healthy pods that it passed over", terminal.run("cat previous.log").count("not found"), 2)
    installation.expect_serving(2, TODAY.version)
    terminal.passed("found a bad setting with the runbook's `logs --previous`, while the old pods served")
