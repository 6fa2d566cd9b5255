# The defaults give two nodes and a small Redis, and fit a laptop's cluster. For a real service, start from
# values-production.yaml.

image:
  repository: barricade
  # Empty is the chart's appVersion.
  tag: ""
  # As sha256:..., and wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
# As [{name: registry}].
imagePullSecrets: []

# A Secret of yours, with the keys redis-url (read only without the small Redis) and, if you need them,
# sentinel-password, archive-url and ops-token. After changing it, restart the Deployment.
# Without one, the chart makes a Secret of redis.url, redis.sentinelPassword, archive.url and ops.token. Changing
# these rolls the pods, but an old pod that restarts meanwhile reads the new value too.
existingSecret: ""

redis:
  # One small Redis, with no password and no replica. Play pauses while it restarts.
  enabled: true
  image: redis:7.4-alpine
  maxmemory: 512mb
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    # Twice maxmemory, for the fork that rewrites the append-only file.
    limits: {cpu: "2", memory: 1Gi}
  # Kubernetes lets no upgrade change these: to grow the volume, edit its claim. The claim outlives the release.
  storage:
    size: 2Gi
    # Empty is the cluster's default class.
    class: ""

  # The rest is for a Redis of your own, with `enabled: false`.
  # As rediss://user:password@host:6380, redis+sentinel://... or redis+cluster://... Percent-encode the password.
  url: ""
  sentinelPassword: ""
  # A Secret whose ca.crt is a private authority for Redis's TLS.
  caSecret: ""

archive:
  # The PostgreSQL that finished matches move to, as postgres://user:password@host/database.
  url: ""
  # A Secret whose ca.crt is a private authority for its TLS. To trust it, end the URL with
  # ?sslmode=verify-full&sslrootcert=/etc/barricade/archive/ca.crt
  caSecret: ""

ops:
  # The bearer token for /admin. Without one, only staff get in.
  token: ""

# Any setting of config/default.toml but the secrets and the two listeners. Changing one rolls the pods. For example:
#   match: {abandon_secs: 60}
#   server: {public_url: "https://barricade.example"}
#   oidc:
#     google: {issuer: "https://accounts.google.com", client_id: "1234.apps.googleusercontent.com"}
settings:
  log:
    format: json
    banner: false
  drain:
    # Longer than the readiness probe takes to fail, with time for balancers to hear of it. The grace period follows.
    delay_secs: 10
  limits:
    # At under 20 KiB a socket, a full node leaves over half of 1Gi to kernel buffers and hashes.
    sockets_per_node: 20000

# More variables for every pod that reads the settings. One replaces the chart's of the same name. For example:
#   - name: BARRICADE_OIDC__GOOGLE__CLIENT_SECRET
#     valueFrom:
#       secretKeyRef: {name: google, key: client-secret}
extraEnv: []
# As [{secretRef: {name: providers}}]. The chart's own variables win over these.
extraEnvFrom: []

autoscaling:
  # Without metrics-server, it holds the minimum.
  enabled: true
  minReplicas: 2
  maxReplicas: 4
  # Of the request. Half leaves room for the players of a pod that dies.
  cpuPercent: 50
  # Also scales on the mean of barricade_sockets, which needs a custom metrics adapter. With half of
  # limits.sockets_per_node, even one of two pods could take everyone. 0 is off.
  socketsPerPod: 0
# Only with autoscaling off, where null is 2. Turning autoscaling on later drops to one pod for up to 15 s.
replicas: null

# A node is one event loop: add pods, not cores.
resources:
  requests: {cpu: 250m, memory: 128Mi}
  # The loop and two password hashes, so that sign-ins cannot get a match throttled.
  limits: {cpu: "3", memory: 1Gi}
# For the nodes' pods.
podAnnotations: {}
podLabels: {}
# For every pod, so changing one restarts the small Redis too.
nodeSelector: {}
tolerations: []
priorityClassName: ""

# Either way in trusts the forwarded addresses of every private network, until you narrow
# settings.server.trusted_proxies to the proxy's pods.
ingress:
  enabled: false
  host: ""
  # Empty is the cluster's default class.
  className: ""
  # The Secret with the host's certificate. Empty leaves TLS to something else.
  tlsSecret: barricade-tls
  # Beside, or in place of, the chart's for WebSocket timeouts and least connections.
  annotations: {}
gateway:
  # An HTTPRoute, which needs Gateway API 1.2.
  enabled: false
  host: ""
  # As [{name: public, namespace: gateway}].
  parentRefs: []

monitoring:
  # A ServiceMonitor and the alerts for the Prometheus Operator, and the dashboard for Grafana's sidecar.
  enabled: false
  # These two cover every release that Prometheus scrapes, by namespace, so only one release needs them.
  alerts: true
  dashboard: true
  # What your Prometheus selects by. kube-prometheus-stack wants {release: ITS_RELEASE}.
  labels: {}
  # The namespace that the NetworkPolicy admits to the operations port, even with `enabled: false`.
  namespace: monitoring
  # Where your copy of the runbook can be read. Each alert's runbook_url is this, and its own anchor.
  runbookUrl: https://git.example/barricade/blob/main/docs/runbook.md

backup:
  # A CronJob that exports to a volume, and a suspended one whose pod is for restoring.
  enabled: false
  schedule: "17 * * * *"
  keep: 48
  # Leaves the matches out, for a service whose archive holds them.
  accountsOnly: false
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {cpu: "2", memory: 2Gi}
  # The claim outlives the release. Helm 3 cannot roll back from a revision without it to one with it: upgrade instead.
  storage:
    size: 10Gi
    # Empty is the cluster's default class.
    class: ""
    # A claim of yours, in place of the chart's.
    existingClaim: ""

networkPolicy:
  # Keeps the operations port private, and pods labelled barricade/role=store, as the small Redis is.
  enabled: true
