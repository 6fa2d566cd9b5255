"""Redis, nodes and config/haproxy.cfg as processes on loopback, and clients that reach them."""

import contextlib
import grp
import http.client
import itertools
import json
import os
import pwd
import signal
import socket
import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path

from programs import BINARY
from rendering import ROOT, Json, run, until
from websockets.sync.client import ClientConnection, connect

CONFIG = ROOT / "config/haproxy.cfg"
# Where every server listens, and so the address that nodes see the proxy at.
HOST = "127.0.0.1"
PASSWORD = "a-password-for-tests"
PATIENCE = 30
NUMBERS = itertools.count(2)

Process = subprocess.Popen[str]


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Json:
        return dict(json.loads(self.body))


def ask(
    stream: socket.socket, path: str, body: Json | None = None, headers: dict[str, str] | None = None
) -> Answer:
    """One request on a connection, which stays open."""
    content = json.dumps(body) if body else ""
    fields = {"Host": "barricade.test"} | (headers or {})
    if body:
        fields |= {"Content-Type": "application/json", "Content-Length": str(len(content))}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    stream.sendall(f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\n{head}\r\n{content}".encode())
    with http.client.HTTPResponse(stream) as response:
        response.begin()
        return Answer(response.status, response.headers, response.read())


def receive(player: ClientConnection, kind: str) -> Json:
    while (message := json.loads(player.recv(PATIENCE)))["type"] != kind:
        assert message["type"] != "refused", message
    return dict(message)


def send(player: ClientConnection, kind: str, **fields: object) -> None:
    player.send(json.dumps({"type": kind, **fields}))


@dataclass
class Node:
    process: Process
    port: int
    ops_port: int

    def ops(self, path: str) -> Answer:
        with socket.create_connection((HOST, self.ops_port), PATIENCE) as stream:
            return ask(stream, path)

    def sockets(self) -> int:
        lines = self.ops("/metrics").body.decode().splitlines()
        (count,) = [line.split()[1] for line in lines if line.startswith("barricade_sockets ")]
        return int(float(count))


@dataclass
class Proxy:
    process: Process
    http_port: int
    https_port: int
    log: Path
    tls: ssl.SSLContext

    def logged(self, text: str) -> str:
        """Waits for a line with this text."""
        until(lambda: text in self.log.read_text().rpartition("\n")[0])
        return next(line for line in self.log.read_text().splitlines() if text in line)


class Site(contextlib.ExitStack):
    """Ends all that it started."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self.certificate = folder / "certificate.pem"
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        name = ["-subj", "/CN=barricade.test", "-addext", "subjectAltName=DNS:barricade.test"]
        self.certificate.write_text(run("openssl", "req", "-x509", *key, *name, "-keyout", "/dev/stdout"))

    def spawn(self, command: list[str], variables: dict[str, str], log: Path | None = None) -> Process:
        output = self.enter_context(log.open("a")) if log else None
        process = subprocess.Popen(
            command,
            env={"PATH": os.environ["PATH"]} | variables,
            cwd=self.folder,
            stdout=output or subprocess.PIPE,
            stderr=output,
            text=True,
            process_group=0,
        )
        self.enter_context(process)

        @self.callback
        def end() -> None:
            # The group, for HAProxy's workers.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        return process

    def free_port(self) -> int:
        """Stays bound, but not listening, so that the kernel gives the port to nobody else."""
        holder = self.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, 0))
        return int(holder.getsockname()[1])

    def redis(self) -> str:
        port = self.free_port()
        command = ["redis-server", "--bind", HOST, "--port", str(port), "--save", ""]
        self.spawn(command, {}, self.folder / "redis.log")
        until(lambda: accepts(port))
        return f"redis://{HOST}:{port}"

    def node(self, redis: str, **settings: object) -> Node:
        # The bare sockets of the capacity test answer no ping.
        settings = {"server__trusted_proxies": HOST, "socket__timeout_secs": 300} | settings
        process = self.spawn(
            [str(BINARY), "serve", f"--listen={HOST}:0", f"--ops-listen={HOST}:0", f"--redis-url={redis}"],
            {f"BARRICADE_{name.upper()}": str(value) for name, value in settings.items()},
        )
        assert process.stdout
        port, ops_port = (int(process.stdout.readline().rpartition(":")[2]) for _ in range(2))
        node = Node(process, port, ops_port)
        until(lambda: node.ops("/readyz").status == 200)
        return node

    def required(self) -> dict[str, str]:
        """The variables without which the file cannot be loaded here."""
        return {
            "PROXY_CERTIFICATE": str(self.certificate),
            "PROXY_USER": pwd.getpwuid(os.geteuid()).pw_name,
            "PROXY_GROUP": grp.getgrgid(os.getegid()).gr_name,
        }

    def proxy(self, nodes: list[Node], config: Path = CONFIG, **settings: object) -> Proxy:
        http_port, https_port = self.free_port(), self.free_port()
        # Clients arrive IPv4-mapped, as on the default [::], but only from loopback.
        listen = f"[::ffff:{HOST}]"
        defaults = {"http": f"{listen}:{http_port}", "https": f"{listen}:{https_port}", "connections": 400}
        for name, node in zip("ab", nodes, strict=True):
            defaults |= {f"node_{name}": f"{HOST}:{node.port}", f"ops_port_{name}": node.ops_port}
        variables = {f"PROXY_{name.upper()}": str(value) for name, value in (defaults | settings).items()}
        log = self.folder / f"haproxy-{https_port}.log"
        process = self.spawn(["haproxy", "-W", "-f", str(config)], self.required() | variables, log)
        until(lambda: process.poll() is not None or "Loading success" in log.read_text())
        assert process.poll() is None, log.read_text()
        tls = ssl.create_default_context(cafile=self.certificate)
        # The WebSocket client reads and writes on two threads, which race over TLS 1.3 tickets.
        tls.maximum_version = ssl.TLSVersion.TLSv1_2
        return Proxy(process, http_port, https_port, log, tls)

    def client(self, proxy: Proxy, address: str | None = None) -> "Client":
        number = next(NUMBERS)
        return Client(self, proxy, address or f"127.0.{number // 250}.{number % 250 + 2}")


@dataclass
class Client:
    """One address. Its connections stay open until the test ends."""

    site: Site
    proxy: Proxy
    address: str

    def plain(self, port: int) -> socket.socket:
        stream = socket.create_connection((HOST, port), PATIENCE, (self.address, 0))
        # Or a request would wait 40 ms for the end of the handshake to be acknowledged.
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self.site.enter_context(stream)

    def secure(
        self, tls: ssl.SSLContext | None = None, session: ssl.SSLSession | None = None
    ) -> ssl.SSLSocket:
        stream = self.plain(self.proxy.https_port)
        secured = (tls or self.proxy.tls).wrap_socket(
            stream, server_hostname="barricade.test", session=session
        )
        return self.site.enter_context(secured)

    def ask(self, path: str, body: Json | None = None, headers: dict[str, str] | None = None) -> Answer:
        with self.secure() as stream:
            return ask(stream, path, body, headers)

    def sign_up(self, headers: dict[str, str] | None = None) -> Answer:
        return self.ask("/api/v1/sign-up", {"name": f"player{next(NUMBERS)}", "password": PASSWORD}, headers)

    def socket(self, token: str | None = None) -> ClientConnection:
        """As a browser opens it, with a cookie and an origin."""
        cookie = {"Cookie": f"barricade_token={token}"} if token else {}
        opening = connect(
            "wss://barricade.test/api/v1/ws",
            sock=self.plain(self.proxy.https_port),
            ssl=self.proxy.tls,
            additional_headers={"Origin": "https://barricade.test"} | cookie,
            open_timeout=PATIENCE,
        )
        player = self.site.enter_context(opening)
        receive(player, "hello")
        return player
