# One list, so that the second can share the first's pod.
apiVersion: v1
kind: List
items:
  - apiVersion: batch/v1
    kind: CronJob
    metadata:
      name: barricade-backup
    spec:
      schedule: "17 * * * *"
      concurrencyPolicy: Forbid
      jobTemplate:
        spec:
          backoffLimit: 2
          # A hung backup must not keep the later ones from starting.
          activeDeadlineSeconds: 21600
          template:
            metadata: &metadata
              labels:
                app.kubernetes.io/name: barricade-backup
                barricade/role: store-client
            spec:
              <<: &pod
                restartPolicy: Never
                automountServiceAccountToken: false
                enableServiceLinks: false
                # Neither command waits for a signal, and a killed export leaves the earlier backups whole.
                terminationGracePeriodSeconds: 1
                securityContext:
                  runAsNonRoot: true
                  runAsUser: 65532
                  runAsGroup: 65532
                  fsGroup: 65532
                  # Or each mount would let the group read the password hashes.
                  fsGroupChangePolicy: OnRootMismatch
                  seccompProfile:
                    type: RuntimeDefault
                volumes:
                  - name: backups
                    persistentVolumeClaim: {claimName: barricade-backups}
                  # Optional, so that it does not matter whether the components for these are listed.
                  - name: redis-ca
                    secret:
                      secretName: barricade-redis-ca
                      optional: true
                      items:
                        - {key: ca.crt, path: ca.crt}
                  - name: archive-ca
                    secret:
                      secretName: barricade-archive-ca
                      optional: true
                      items:
                        - {key: ca.crt, path: ca.crt}
              containers:
                - <<: &container
                    name: barricade
                    image: barricade:0.2.0
                    workingDir: /backups
                    envFrom:
                      - configMapRef:
                          name: barricade
                    env:
                      # Optional, since the development overlay has it in the ConfigMap.
                      - name: BARRICADE_STORE__REDIS_URL
                        valueFrom:
                          secretKeyRef: {name: barricade, key: redis-url, optional: true}
                      - name: BARRICADE_STORE__SENTINEL_PASSWORD
                        valueFrom:
                          secretKeyRef: {name: barricade, key: sentinel-password, optional: true}
                      - name: BARRICADE_ARCHIVE__URL
                        valueFrom:
                          secretKeyRef: {name: barricade, key: archive-url, optional: true}
                    resources:
                      requests: {cpu: 100m, memory: 128Mi}
                      limits: {cpu: "2", memory: 2Gi}
                    securityContext:
                      allowPrivilegeEscalation: false
                      readOnlyRootFilesystem: true
                      capabilities:
                        drop: [ALL]
                    volumeMounts:
                      - {name: backups, mountPath: /backups}
                      - {name: redis-ca, mountPath: /etc/barricade/redis, readOnly: true}
                      - {name: archive-ca, mountPath: /etc/barricade/archive, readOnly: true}
                    terminationMessagePolicy: FallbackToLogsOnError
                  args: [export, --into=/backups, --keep=48]

  # Never scheduled: `kubectl create job shell --from=cronjob/barricade-shell` starts a pod that has the backups and
  # the nodes' settings, and serves nothing.
  - apiVersion: batch/v1
    kind: CronJob
    metadata:
      name: barricade-shell
    spec:
      suspend: true
      schedule: "@yearly"
      jobTemplate:
        spec:
          backoffLimit: 0
          ttlSecondsAfterFinished: 0
          template:
            metadata: *metadata
            spec:
              <<: *pod
              containers:
                - <<: *container
                  command: [sleep, "21600"]
