"""A Barricade bot. Usage: BOT_PASSWORD=... python bot.py URL NAME MATCHES"""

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

if len(sys.argv) != 4 or "BOT_PASSWORD" not in os.environ:
    sys.exit(__doc__)
API, NAME, MATCHES = sys.argv[1].rstrip("/") + "/api/v1/", sys.argv[2], int(sys.argv[3])


def call(path: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    try:
        return json.load(urlopen(Request(API + path, data, {"Content-Type": "application/json"}), timeout=10))
    except HTTPError as error:
        if error.code >= 500:
            raise
        return json.load(error)


def choose(legal: list[str], seat: int) -> str:
    forward = 1 if seat == 0 else -1
    pawn_moves = [address for address in legal if len(address) == 2]
    return max(pawn_moves or legal, key=lambda address: forward * int(address[1]) + random.gauss(0, 0.5))


account = {"name": NAME, "password": os.environ["BOT_PASSWORD"]}
session = call("sign-in", account)
if "token" not in session and "token" not in (session := call("sign-up", account)):
    sys.exit(f"Cannot sign in with that password, nor sign up: {session['message']}")
bearer = {"Authorization": f"Bearer {session['token']}"}

match, seat, answered, finished = None, 0, None, set[str]()
while len(finished) < MATCHES:
    try:
        with connect("ws" + API.removeprefix("http") + "ws", additional_headers=bearer) as socket:
            while len(finished) < MATCHES:
                message = json.loads(socket.recv())
                if message["type"] == "state" and message["match"] not in finished:
                    match, seat = message["match"], message["seat"]
                if message["type"] == "refused":
                    time.sleep(0.5)
                if message["type"] in ("hello", "refused"):
                    answered = None
                game = call(f"matches/{match}") if match else None
                if game and (result := game["result"]):
                    print(match, "won" if result["winner"] == seat else "lost", "by", result["reason"])
                    finished.add(game["match"])
                    match, answered = None, None
                elif game and game["turn"] == seat and game["version"] != answered:
                    answered = game["version"]
                    act = {"type": "act", "match": match, "version": answered}
                    socket.send(json.dumps({**act, "action": choose(game["legal"], seat)}))
                if not match and len(finished) < MATCHES and message["type"] != "queued":
                    socket.send(json.dumps({"type": "queue"}))
    except (OSError, WebSocketException) as error:
        if isinstance(error, InvalidStatus) and error.response.status_code == 401:
            sys.exit("The token has ended. Start the bot again.")
        print("reconnecting:", error, file=sys.stderr)
        time.sleep(random.uniform(0.5, 1.5))
