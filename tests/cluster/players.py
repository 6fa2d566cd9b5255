"""The load generator, playing through the Service for as long as a story needs."""

import json

from installation import Installation, total
from kubernetes import until
from terminal import expect

PLAYERS = 40
# The stories break connections on purpose. The checks for losses and forfeits have no threshold.
OPTIONS = (
    f"--players={PLAYERS} --think=400ms --duration=10m --rating-spread=40 --grace=60s --wait=30s"
    " --max-errors=1000000 --max-p99=1h --max-seat-p99=1h"
)


class Players:
    def __init__(self, installation: Installation) -> None:
        self.installation, self.terminal = installation, installation.terminal
        token = installation.token()
        accounts = f"--ops-url={installation.ops_url()} --admin-token={token}" if token else ""
        command = f"barricade-load run steady {OPTIONS} --url={installation.url()} {accounts}"
        self.process = self.terminal.serve("players", f"echo $$ > players.pid; exec {command}")
        self.until_playing()

    def until_playing(self) -> None:
        """Until everyone is connected, every match has an owner, and actions are being stored."""

        def all_are_back() -> bool:
            expect("the load generator's exit status", self.process.poll(), None)
            pages = self.installation.metrics()
            stalled = total(pages, "seats_away") + total(pages, "matches_ownerless")
            is_seated = total(pages, "matches_active") >= PLAYERS / 2 - 2
            return total(pages, "sockets") == PLAYERS and is_seated and not stalled

        until("every player to be back", all_are_back)
        goal = total(self.installation.metrics(), "actions_total") + PLAYERS
        until("play to go on", lambda: total(self.installation.metrics(), "actions_total") >= goal)

    def finish(self) -> int:
        """Ends every match, applies the generator's checks, and returns the number of matches."""
        self.terminal.run('kill -INT "$(cat players.pid)"')
        expect("the load generator's exit status", self.process.wait(), 130)
        report = json.loads(self.terminal.run("cat load-report/report.json"))
        expect("failed checks", [check for check in report["checks"] if not check["passed"]], [])
        counts = [report[kind]["count"] for kind in ("violations", "disagreements", "forfeits")]
        expect("lost actions, disagreements and forfeits", counts, [0, 0, 0])
        matches = report["matches"]
        expect("unfinished matches", matches["unfinished"], 0)
        expect("matches that both seats saw to the end", matches["compared"], matches["started"])
        self.terminal.passed(f"nothing was lost and nobody forfeited, in {matches['started']} matches")
        return int(matches["started"])
