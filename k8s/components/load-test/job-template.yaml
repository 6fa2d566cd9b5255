apiVersion: batch/v1
kind: Job
metadata:
  name: barricade-load
spec:
  # A failed run is a result, not something to try again.
  backoffLimit: 0
  activeDeadlineSeconds: 900
  template:
    metadata:
      labels:
        app.kubernetes.io/name: barricade-load
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: load
          image: barricade:0.1.0
          command: [barricade-load]
          # For more players than limits.sockets_per_ip (2000), give the nodes limits.per_ip=false.
          args:
            - run
            - steady
            - --url=http://barricade
            - --ops-url=http://barricade-ops:9464
            # The Job may be applied together with the nodes.
            - --wait=3m
            - --players=1000
            - --duration=5m
          env:
            - name: BARRICADE_OPS__TOKEN
              valueFrom:
                secretKeyRef: {name: barricade, key: ops-token}
          workingDir: /reports
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: reports, mountPath: /reports}
      volumes:
        - name: reports
          emptyDir: {sizeLimit: 64Mi}
