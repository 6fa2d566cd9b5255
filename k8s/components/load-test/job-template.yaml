# Never scheduled: `kubectl create job NAME --from=cronjob/barricade-load` starts a run.
# A plain Job would start with the apply, and since a Job cannot change, fail every apply that changes the image.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: barricade-load
spec:
  suspend: true
  schedule: "@yearly"
  failedJobsHistoryLimit: 10
  successfulJobsHistoryLimit: 10
  jobTemplate:
    spec:
      completionMode: Indexed
      # Both are set from PODS, in kustomization.yaml.
      completions: 1
      parallelism: 1
      # A failed run is a result, not something to try again. A limit for the whole Job would delete
      # the leader, and its log, when another pod fails.
      backoffLimitPerIndex: 0
      activeDeadlineSeconds: 7200
      template:
        metadata:
          labels:
            app.kubernetes.io/name: barricade-load
        spec:
          subdomain: barricade-load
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
              image: barricade:0.2.0
              command: [barricade-load]
              args:
                - run
                - $(SCENARIO)
                - --url=http://barricade
                - --ops-url=http://barricade-ops:9464
                - --wait=3m
                - --players=$(PLAYERS)
                - --duration=$(DURATION)
                - --max-p99=$(MAX_P99)
                - --print-reports
                - --hosts=$(PODS)
                - --host-index=$(POD_INDEX)
                - --leader=$(JOB_NAME)-0.barricade-load:7070
                - --leader-listen=0.0.0.0:7070
              ports:
                - {name: leader, containerPort: 7070}
              envFrom:
                - configMapRef:
                    name: barricade-load
              env:
                - name: BARRICADE_OPS__TOKEN
                  valueFrom:
                    secretKeyRef: {name: barricade, key: ops-token}
                - name: BARRICADE_LOAD_SECRET
                  valueFrom:
                    secretKeyRef: {name: barricade, key: ops-token}
                - name: JOB_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.labels['batch.kubernetes.io/job-name']
                - name: POD_INDEX
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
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
