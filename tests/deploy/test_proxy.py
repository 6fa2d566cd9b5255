"""Runs config/haproxy.cfg in front of two nodes. Each client has a loopback address of its own."""

import re
import resource
import signal
import ssl
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from proxying import CONFIG, HOST, PASSWORD, Answer, Client, Node, Proxy, Site, ask, receive, send
from rendering import until
from websockets.sync.client import ClientConnection

SESSION = "/api/v1/session"
SIGN_UPS_PER_IP = 2
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture(scope="module")
def shared(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Site]:
    with Site(tmp_path_factory.mktemp("shared")) as site:
        yield site


@pytest.fixture(scope="module")
def redis(shared: Site) -> str:
    return shared.redis()


@pytest.fixture(scope="module")
def nodes(shared: Site, redis: str) -> list[Node]:
    return [shared.node(redis, limits__sign_ups_per_ip=SIGN_UPS_PER_IP) for _ in range(2)]


@pytest.fixture(scope="module")
def proxy(shared: Site, nodes: list[Node]) -> Proxy:
    return shared.proxy(nodes)


@pytest.fixture
def site(tmp_path: Path) -> Iterator[Site]:
    with Site(tmp_path) as site:
        yield site


@pytest.fixture
def client(site: Site, proxy: Proxy) -> Client:
    return site.client(proxy)


def assert_alive(player: ClientConnection) -> None:
    send(player, "ping")
    receive(player, "pong")


def assert_refusal(answer: Answer, status: int, code: str, words: str) -> None:
    assert (answer.status, answer.headers["Content-Type"]) == (status, "application/json")
    body = answer.json()
    assert (body["code"], body["retry_in_ms"]) == (code, 1000 * int(answer.headers["Retry-After"]))
    assert words in body["message"]


def is_closed_before_tls(client: Client) -> bool:
    try:
        client.secure()
    except (ConnectionError, ssl.SSLEOFError):
        return True
    return False


def test_haproxy_accepts_the_file_without_a_warning(site: Site) -> None:
    # -dW fails on any warning.
    process = site.spawn(["haproxy", "-c", "-dW", "-f", str(CONFIG)], site.required())
    assert process.wait(30) == 0


def test_a_sign_up_gets_secure_cookies_whatever_scheme_the_client_claims(client: Client) -> None:
    answer = client.sign_up({"X-Forwarded-Proto": "http"})
    cookies = answer.headers.get_all("Set-Cookie", [])
    assert answer.status == 201
    assert any(cookie.startswith("barricade_token=") for cookie in cookies)
    assert all("; Secure" in cookie for cookie in cookies)
    assert "Strict-Transport-Security" in answer.headers


def test_two_players_play_a_move_over_wss(site: Site, proxy: Proxy) -> None:
    clients = [site.client(proxy) for _ in range(2)]
    players = [client.socket(client.sign_up().json()["token"]) for client in clients]
    send(players[0], "invite")
    send(players[1], "accept", invite=receive(players[0], "invited")["invite"])
    states = [receive(player, "state") for player in players]
    first = players[[state["seat"] for state in states].index(0)]
    send(first, "act", match=states[0]["match"], version=0, action="e2")
    assert [receive(player, "acted")["action"] for player in players] == ["e2", "e2"]


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
@pytest.mark.parametrize("protocol", ["h2", "http/1.1"])
def test_tls_offers_both_versions_of_http(
    shared: Site, client: Client, version: ssl.TLSVersion, protocol: str
) -> None:
    tls = ssl.create_default_context(cafile=shared.certificate)
    tls.minimum_version = tls.maximum_version = version
    tls.set_alpn_protocols([protocol])
    assert client.secure(tls).selected_alpn_protocol() == protocol
    if protocol == "http/1.1":
        assert ask(client.secure(tls), "/api/v1/ws", headers=UPGRADE).status == 101


def test_tls_older_than_1_2_is_refused(proxy: Proxy) -> None:
    old = ["-tls1_1", "-cipher", "ALL:@SECLEVEL=0"]
    command = ["openssl", "s_client", "-connect", f"{HOST}:{proxy.https_port}", *old]
    done = subprocess.run(command, input="", capture_output=True, text=True, timeout=30, check=False)
    assert "alert protocol version" in done.stderr


def test_plain_http_is_redirected_to_the_same_page(client: Client, proxy: Proxy) -> None:
    answer = ask(client.plain(proxy.http_port), "/ladder?by=trophies")
    assert (answer.status, answer.headers["Location"]) == (308, "https://barricade.test/ladder?by=trophies")


# A node would look past the proxy's own address, so that client shows that the header is not appended to.
@pytest.mark.parametrize("address", [None, HOST])
def test_a_forged_address_is_not_believed(site: Site, proxy: Proxy, address: str | None) -> None:
    forger, victim = site.client(proxy, address), site.client(proxy)
    answers = [forger.sign_up({"X-Forwarded-For": victim.address}) for _ in range(SIGN_UPS_PER_IP + 1)]
    assert [answer.status for answer in answers] == [201] * SIGN_UPS_PER_IP + [429]
    assert victim.sign_up().status == 201


def test_the_operations_routes_are_out_of_reach(client: Client, nodes: list[Node]) -> None:
    for path in ["/readyz", "/healthz", "/metrics", "/admin/nodes"]:
        answer = client.ask(path, headers={"Host": f"{HOST}:{nodes[0].ops_port}"})
        assert (answer.status, answer.headers.get_content_type()) == (404, "text/html")


def test_60_kib_of_cookies_pass(client: Client) -> None:
    others = "; ".join(f"other{number}={'x' * 4086}" for number in range(15))
    cookie = {"Cookie": f"{others}; barricade_token={client.sign_up().json()['token']}"}
    assert client.ask("/api/v1/me", headers=cookie).status == 200
    assert client.ask("/api/v1/ws", headers=cookie | UPGRADE).status == 101


def test_connections_past_an_addresss_limit_get_429_and_spare_all_others(
    site: Site, nodes: list[Node]
) -> None:
    proxy = site.proxy(nodes, connections_per_ip=3)
    client = site.client(proxy)
    player, earlier, last = client.socket(), client.secure(), client.secure()
    assert ask(last, SESSION).status == 200

    excess = client.secure()
    assert ask(earlier, SESSION).status == 200
    assert_refusal(ask(excess, SESSION), 429, "rate_limited", "connections")
    assert site.client(proxy).ask(SESSION).status == 200
    assert_alive(player)

    last.close()
    excess.close()
    until(lambda: client.ask(SESSION).status == 200)


def test_connections_far_past_an_addresss_limit_are_closed_before_tls(site: Site, nodes: list[Node]) -> None:
    proxy = site.proxy(nodes, connections_per_ip=1)
    client = site.client(proxy)
    player = client.socket()
    assert [is_closed_before_tls(client) for _ in range(101)] == [False] * 100 + [True]
    assert site.client(proxy).ask(SESSION).status == 200
    assert_alive(player)


# A rate is an estimate that fades after 10 s, so the next tests let a stalled machine pass a few more.


def test_an_address_that_connects_too_fast_is_closed_before_tls(site: Site, nodes: list[Node]) -> None:
    proxy = site.proxy(nodes, new_connections_per_ip=5)
    client = site.client(proxy)
    player, earlier = client.socket(), client.secure()
    closed = [is_closed_before_tls(client) for _ in range(10)]
    assert 3 <= closed.index(True) <= 6
    assert ask(earlier, SESSION).status == 200
    assert site.client(proxy).ask(SESSION).status == 200
    assert_alive(player)


def test_requests_past_an_addresss_rate_get_429_and_spare_all_others(site: Site, nodes: list[Node]) -> None:
    proxy = site.proxy(nodes, requests_per_ip=5)
    client = site.client(proxy)
    player = client.socket()
    answers = [client.ask(SESSION) for _ in range(10)]
    served = [answer.status for answer in answers].index(429)
    assert 4 <= served <= 7
    assert_refusal(answers[served], 429, "rate_limited", "requests")
    assert site.client(proxy).ask(SESSION).status == 200
    assert_alive(player)


def test_ipv6_addresses_share_the_limits_of_their_64(site: Site, nodes: list[Node]) -> None:
    # Loopback has one IPv6 address, so a copy of the file first gives three clients others.
    aliases = {
        "127.6.0.1": "2001:db8:0:2::1",
        "127.6.0.2": "2001:db8:0:2:ffff::2",
        "127.6.0.3": "2001:db8:0:3::1",
    }
    rules = [f"tcp-request connection set-src ipv6({v6}) if {{ src {v4} }}" for v4, v6 in aliases.items()]
    config = site.folder / "aliased.cfg"
    config.write_text(CONFIG.read_text().replace("frontend players", "\n".join(["frontend players", *rules])))
    proxy = site.proxy(nodes, config, connections_per_ip=1)
    first, neighbour, stranger = (site.client(proxy, address) for address in aliases)
    first.socket()
    assert (neighbour.ask(SESSION).status, stranger.ask(SESSION).status) == (429, 200)
    proxy.logged("client=2001:db8:0:2:ffff::2 status=429")


def test_the_log_has_each_request_and_no_secret(site: Site, nodes: list[Node]) -> None:
    proxy = site.proxy(nodes)
    client = site.client(proxy)
    token = client.sign_up().json()["token"]
    line = proxy.logged('method=POST path="/api/v1/sign-up"')
    assert f" client={client.address} status=201 " in line
    assert re.search(r" server=[ab] .* connect_ms=\d+ answer_ms=\d+ total_ms=\d+ ", line)

    with client.socket(token) as player:
        send(player, "invite")
        invite = receive(player, "invited")["invite"]
    proxy.logged('path="/api/v1/ws"')
    headers = {"Authorization": f"Bearer {token}", "Referer": f"https://barricade.test/invite/{invite}"}
    for path, shown in [
        (f"/invite/{invite}", "/invite/-"),
        (f"/api/v1/invites/{invite}", "/api/v1/invites/-"),
        (f"/sign-in?next=%2Finvite%2F{invite}", "/sign-in"),
    ]:
        assert client.ask(path, headers=headers).status == 200
        proxy.logged(f'path="{shown}"')
    assert ask(client.plain(proxy.http_port), f"/invite/{invite}").status == 308
    proxy.logged("status=308")
    assert client.ask(f"/invite/{invite}", headers={"Not a name": token}).status == 400
    proxy.logged("status=400")
    assert [secret for secret in (token, PASSWORD, invite) if secret in proxy.log.read_text()] == []


def test_a_draining_node_is_taken_out_and_keeps_its_sockets(site: Site, redis: str) -> None:
    nodes = [site.node(redis, drain__delay_secs=300) for _ in range(2)]
    proxy = site.proxy(nodes)
    client = site.client(proxy)
    players = [client.socket() for _ in range(2)]
    assert [node.sockets() for node in nodes] == [1, 1]

    nodes[0].process.terminate()
    proxy.logged("Server nodes/a is DOWN")
    players += [client.socket() for _ in range(4)]
    assert [node.sockets() for node in nodes] == [1, 5]
    assert client.ask("/ladder").status == 200
    assert " server=b retries=0 " in proxy.logged('path="/ladder"')

    nodes[1].process.terminate()
    proxy.logged("has no server available")
    assert_refusal(client.ask(SESSION), 503, "unavailable", "not ready")
    assert client.ask("/").headers["Refresh"] == "3"
    for player in players:
        assert_alive(player)


def test_a_socket_that_a_full_node_refuses_goes_to_another(site: Site, redis: str) -> None:
    nodes = [site.node(redis, limits__sockets_per_node=1), site.node(redis)]
    proxy = site.proxy(nodes)
    client = site.client(proxy)
    players = [client.socket() for _ in range(5)]
    assert [node.sockets() for node in nodes] == [1, 4]
    players[-1].close()
    assert " server=b retries=+1 " in proxy.logged("status=101")


def test_a_reload_keeps_sockets_open(site: Site, nodes: list[Node]) -> None:
    proxy = site.proxy(nodes)
    client = site.client(proxy)
    player = client.socket()
    # The master may not yet be listening for signals when it says that it has loaded.
    assert client.ask(SESSION).status == 200
    proxy.process.send_signal(signal.SIGUSR2)
    proxy.logged("Proxy players stopped")
    assert_alive(player)
    assert_alive(client.socket())


def test_three_schools_hold_more_than_8000_sockets_at_once(site: Site, redis: str) -> None:
    schools, each = 3, 2700
    connections = schools * each + 100
    needed = 2 * connections + 500
    allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    assert allowed >= needed, f"This test needs `ulimit -n {needed}`, and the limit is {allowed}."
    nodes = [site.node(redis) for _ in range(2)]
    proxy = site.proxy(nodes, connections=connections)

    def fill(school: Client) -> None:
        # A resumed session needs no key exchange, which would be most of this test's time.
        session = None
        for _ in range(each):
            stream = school.secure(session=session)
            session = session or stream.session
            assert ask(stream, "/api/v1/ws", headers=UPGRADE).status == 101

    with ThreadPoolExecutor(schools) as pool:
        list(pool.map(fill, [site.client(proxy) for _ in range(schools)]))
    assert_alive(site.client(proxy).socket())
    assert sum(node.sockets() for node in nodes) == schools * each + 1
