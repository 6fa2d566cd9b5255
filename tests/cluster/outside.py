"""The Redis and the PostgreSQL that an operator brings, under the names of the manual's examples."""

import re
from pathlib import Path

from images import found
from kubernetes import until
from manual import ROOT
from terminal import Terminal

ARCHIVE_URL = "postgres://barricade@postgres.example/barricade"


def start_redis(terminal: Terminal) -> None:
    """With the manual's redis.conf, and TLS by the authority that it leaves in `ca.crt`."""
    manual = (ROOT / "docs/operations.md").read_text()
    (settings,) = re.findall(r"In `redis.conf`:\n\n```\n(.*?)```", manual, re.DOTALL)
    tls = "port 0\ntls-port 6380\ntls-cert-file redis.crt\ntls-key-file redis.key\ntls-auth-clients no\n"
    terminal.run("cat > redis.conf", f"{settings}{tls}user default off\nprotected-mode no\n")
    terminal.run("""
        new="openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc"
        $new -keyout ca.key -out ca.crt -subj /CN=authority
        $new -keyout redis.key -out redis.crt -subj /CN=redis -CA ca.crt -CAkey ca.key \\
          -addext subjectAltName=DNS:redis.example -addext basicConstraints=CA:FALSE
    """)
    terminal.serve("redis", "exec redis-server redis.conf")


def postgres_programs(terminal: Terminal) -> Path:
    return terminal.sandbox.inside(found("postgres")[0].resolve().parent)


def start_postgres(terminal: Terminal) -> None:
    # It refuses to run as root, even a namespace's.
    as_its_user = "setpriv --reuid=nobody --regid=65534 --clear-groups"
    programs = postgres_programs(terminal)
    terminal.run(f"""
        install -d -o nobody -m 700 postgres
        {as_its_user} {programs}/initdb --no-sync --auth=trust --username=barricade postgres
        echo 'host all all 10.0.0.0/8 trust' >> postgres/pg_hba.conf
    """)
    server = (
        f"exec {as_its_user} {programs}/postgres -D postgres -h '*' -k '' -c dynamic_shared_memory_type=sysv"
    )
    terminal.serve("postgres", server)
    create = f"{programs}/createdb --host=127.0.0.1 --username=barricade barricade"
    until("PostgreSQL", lambda: terminal.succeeds(create))


def archived_matches(terminal: Terminal) -> int:
    psql = f"{postgres_programs(terminal)}/psql --host=127.0.0.1 --username=barricade --tuples-only"
    return int(terminal.run(f"{psql} --command='SELECT count(*) FROM matches'"))
