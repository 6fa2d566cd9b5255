apiVersion: apps/v1
kind: Deployment
metadata:
  name: barricade
  labels:
    app.kubernetes.io/name: barricade
spec:
  # No `replicas`: the autoscaler owns it, and an apply would reset it.
  selector:
    matchLabels:
      app.kubernetes.io/name: barricade
  # A new pod is known to the balancers before an old one sheds its sockets. This also outlasts the autoscaler's
  # 15 s period, or the first `rollout status` would succeed while the Deployment still has its default of one pod.
  minReadySeconds: 20
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: barricade
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # drain.delay_secs (10), the handover (at most 10), and a margin.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      # All are preferences, so that the pods of a lost zone or host can start on the others.
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: barricade
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: barricade
      # For hosts that have no zone, to which the scheduler applies neither constraint.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                matchLabelKeys: [pod-template-hash]
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: barricade
      containers:
        - name: barricade
          image: barricade:0.2.0
          args: [serve]
          envFrom:
            - configMapRef:
                name: barricade
          env:
            # Required: without it each pod would try to be a service of its own.
            - name: BARRICADE_STORE__REDIS_URL
              valueFrom:
                secretKeyRef: {name: barricade, key: redis-url}
            - name: BARRICADE_STORE__SENTINEL_PASSWORD
              valueFrom:
                secretKeyRef: {name: barricade, key: sentinel-password, optional: true}
            - name: BARRICADE_ARCHIVE__URL
              valueFrom:
                secretKeyRef: {name: barricade, key: archive-url, optional: true}
            - name: BARRICADE_OPS__TOKEN
              valueFrom:
                secretKeyRef: {name: barricade, key: ops-token, optional: true}
          ports:
            - {name: http, containerPort: 8080}
            - {name: ops, containerPort: 9464}
          # /healthz never depends on Redis, so an outage there restarts no pod.
          startupProbe:
            httpGet: {path: /healthz, port: ops}
            periodSeconds: 1
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: ops}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          readinessProbe:
            httpGet: {path: /readyz, port: ops}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 3
          resources:
            # A node is one event loop: add pods, not cores.
            requests: {cpu: "1", memory: 512Mi}
            # The loop and two password hashes, so that sign-ins cannot get a match throttled.
            limits: {cpu: "3", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
