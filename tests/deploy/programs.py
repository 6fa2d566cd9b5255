"""The programs under test, and ways to reach them on loopback."""

import os
import socket
import urllib.request
from pathlib import Path

from rendering import ROOT

BINARY = Path(os.environ.get("BARRICADE_BIN", ROOT / "target/debug/barricade"))
BINARIES = BINARY.parent
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
