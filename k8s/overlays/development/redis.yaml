apiVersion: v1
kind: Service
metadata:
  name: redis
spec:
  selector:
    app.kubernetes.io/name: redis
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: redis
spec:
  serviceName: redis
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: redis
  template:
    metadata:
      labels:
        app.kubernetes.io/name: redis
        barricade/role: store
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: redis
          image: redis:7.4-alpine
          command: [redis-server]
          # No password: the NetworkPolicy admits only the nodes.
          args:
            - --dir
            - /data
            - --appendonly
            - "yes"
            - --protected-mode
            - "no"
            - --maxmemory
            - 512mb
            - --maxmemory-policy
            - noeviction
          ports:
            - {name: redis, containerPort: 6379}
          # No liveness probe: it could only interrupt the loading of a long append-only file.
          readinessProbe:
            exec:
              command: [redis-cli, -e, ping]
            periodSeconds: 2
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            # Twice maxmemory, for the fork that rewrites the append-only file.
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 2Gi}
