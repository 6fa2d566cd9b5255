# A whole cluster on one machine: `docker compose up --build`.
# The game is at http://localhost:8080, Grafana at :3000 and Prometheus at :9090, on loopback only.
name: barricade

x-node: &node
  build: .
  environment:
    BARRICADE_STORE__REDIS_URL: redis://redis:6379/0
    BARRICADE_ARCHIVE__URL: postgres://barricade:barricade@postgres:5432/barricade?sslmode=disable
    BARRICADE_SERVER__TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
    # Longer than the proxy's health check takes to fail.
    BARRICADE_DRAIN__DELAY_SECS: "2"
    # Taken from your shell. Unset, /admin is off.
    BARRICADE_OPS__TOKEN:
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 15s
  restart: unless-stopped
  # Not on their health: a node waits for Redis, and plays without PostgreSQL.
  depends_on: [redis, postgres]

services:
  node-a:
    <<: *node
    # For /admin.
    ports: ["127.0.0.1:9464:9464"]
  node-b: *node

  redis:
    image: redis:7.4-alpine
    command: [redis-server, --appendonly, "yes", --maxmemory, 1gb, --maxmemory-policy, noeviction]
    volumes: [redis:/data]
    restart: unless-stopped

  postgres:
    image: postgres:18-alpine
    # The password is no secret: the port is not published.
    environment:
      POSTGRES_USER: barricade
      POSTGRES_PASSWORD: barricade
      POSTGRES_DB: barricade
    # From 18 on, the image keeps its data in a folder for each version under this one.
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      # Over TCP, since the server that sets up a new volume answers on the Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=barricade, --dbname=barricade]
      interval: 5s
      timeout: 3s
      start_period: 30s
    restart: unless-stopped

  proxy:
    image: haproxy:3.0-alpine
    ports: ["127.0.0.1:8080:8080"]
    volumes: [./config/compose/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro]
    ulimits:
      nofile: 65536
    restart: unless-stopped
    depends_on: [node-a, node-b]

  prometheus:
    image: prom/prometheus:v3.5.0
    # The alerts are kept once, as a PrometheusRule, whose spec is a plain rule file.
    entrypoint: [/bin/sh, -c]
    command:
      - >-
        sed '1,/^spec:/d' /etc/prometheus/alerts.yaml > /tmp/rules.yaml &&
        exec prometheus --config.file=/etc/prometheus/prometheus.yml --storage.tsdb.path=/prometheus
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./config/compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./k8s/components/prometheus-operator/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/barricade.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./config/compose/grafana-datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ./config/compose/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/barricade.yaml:ro
      - ./k8s/components/prometheus-operator/dashboard.json:/etc/grafana/dashboards/barricade.json:ro
    restart: unless-stopped
    depends_on: [prometheus]

volumes:
  redis:
  postgres:
  prometheus:
