"""A Barricade bot. Usage: BOT_PASSWORD=... python bot.py URL NAME MATCHES [invite]"""

import itertools
import json
import os
import random
import sys
import time
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import connect

if len(sys.argv) < 4 or sys.argv[4:] not in ([], ["invite"]) or "BOT_PASSWORD" not in os.environ:
    sys.exit(__doc__)
API, NAME, MATCHES = sys.argv[1].rstrip("/") + "/api/v1/", sys.argv[2], int(sys.argv[3])
WAY_IN = "invite" if sys.argv[4:] else "queue"


def back_off(failures: int, at_least: float) -> None:
    half = min(4, 0.2 * 2 ** min(failures, 5))
    time.sleep(max(at_least, half) + random.uniform(0, half))


def call(path: str, body: object = None, **headers: str) -> Any:
    data = None if body is None else json.dumps(body).encode()
    request = Request(API + path, data, {"Content-Type": "application/json", **headers})
    for failures in itertools.count():
        try:
            return json.loads(urlopen(request, timeout=10).read() or "null")
        except HTTPError as error:
            if error.code < 500 and error.code != 429:
                return json.load(error)
            print("waiting:", error, file=sys.stderr)
            back_off(failures, float(error.headers.get("Retry-After", 1)))


def choose(legal: list[str], seat: int) -> str:
    forward = 1 if seat == 0 else -1
    pawn_moves = [address for address in legal if len(address) == 2]
    return max(pawn_moves or legal, key=lambda address: forward * int(address[1]) + random.gauss(0, 0.5))


account = {"name": NAME, "password": os.environ["BOT_PASSWORD"]}
refusals = []
for route in ("sign-in", "sign-up", "sign-in"):
    if "token" in (session := call(route, account)):
        break
    refusals.append(session["message"])
else:
    sys.exit(f"Cannot sign in with that password, nor sign up: {refusals[1]}")
bearer = {"Authorization": f"Bearer {session['token']}"}
call("me/bot", {}, **bearer)

match, seat, answered, failures, finished = None, 0, None, 0, set[str]()
while len(finished) < MATCHES:
    try:
        with connect("ws" + API.removeprefix("http") + "ws", additional_headers=bearer) as socket:
            while len(finished) < MATCHES:
                message = json.loads(socket.recv())
                if message["type"] == "state" and message["match"] not in finished:
                    match, seat = message["match"], message["seat"]
                if message["type"] == "refused":
                    back_off(failures, message.get("retry_in_ms", 1000) / 1000)
                    failures += 1
                elif message["type"] in ("queued", "invited", "acted"):
                    failures = 0
                if message["type"] == "invited":
                    print("Play me at", API.replace("/api/v1/", "/invite/") + message["invite"], flush=True)
                if message["type"] in ("hello", "refused"):
                    answered = None
                game = call(f"matches/{match}") if match else None
                if game and (result := game["result"]):
                    outcome = "won" if result["winner"] == seat else "lost"
                    remark = " (uncounted)" if result.get("uncounted") else ""
                    print(match, outcome, "by", result["reason"] + remark)
                    finished.add(game["match"])
                    match, answered = None, None
                elif game and game["turn"] == seat and game["version"] != answered:
                    answered = game["version"]
                    act = {"type": "act", "match": match, "version": answered}
                    socket.send(json.dumps({**act, "action": choose(game["legal"], seat)}))
                if not match and len(finished) < MATCHES and message["type"] not in ("queued", "invited"):
                    socket.send(json.dumps({"type": WAY_IN}))
    except (OSError, WebSocketException) as error:
        response = error.response if isinstance(error, InvalidStatus) else None
        if response and response.status_code == 401:
            sys.exit("The token has ended. Start the bot again.")
        print("reconnecting:", error, file=sys.stderr)
        back_off(failures, float(response.headers.get("Retry-After", 1)) if response else 0)
        failures += 1
