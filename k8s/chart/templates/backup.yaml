{{- /* The pod of both CronJobs. It ends in its container, so that a command can follow. */}}
{{- define "barricade.backupPod" -}}
metadata:
  labels:
    app.kubernetes.io/name: barricade-backup
    app.kubernetes.io/instance: {{ quote .Release.Name }}
    barricade/role: store-client
spec:
  {{- include "barricade.pod" . | nindent 2 }}
  restartPolicy: Never
  # Neither command waits for a signal, and a killed export leaves the earlier backups whole.
  terminationGracePeriodSeconds: 1
  securityContext:
    {{- include "barricade.user" 65532 | nindent 4 }}
    fsGroup: 65532
    # Or each mount would let the group read the password hashes.
    fsGroupChangePolicy: OnRootMismatch
  volumes:
    - name: backups
      persistentVolumeClaim:
        claimName: {{ .Values.backup.storage.existingClaim | default (printf "%s-backups" (include "barricade.name" .)) | quote }}
    {{- include "barricade.authorities" . | replace "\n" "\n    " }}
  containers:
    - {{ include "barricade.container" . | indent 6 | trim }}
      workingDir: /backups
      {{- include "barricade.environment" (list . false) | nindent 6 }}
      resources:
        {{- toYaml .Values.backup.resources | nindent 8 }}
      volumeMounts:
        - {name: backups, mountPath: /backups}
        {{- include "barricade.authorityMounts" . | replace "\n" "\n        " }}
{{- end }}

{{- if .Values.backup.enabled }}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "barricade.metadata" (list . "-backup") | nindent 2 }}
spec:
  schedule: {{ quote .Values.backup.schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      # A hung backup must not keep the later ones from starting.
      activeDeadlineSeconds: 21600
      template:
        {{- include "barricade.backupPod" . | nindent 8 }}
              args:
                - export
                - --into=/backups
                - --keep={{ int .Values.backup.keep }}
                {{- if .Values.backup.accountsOnly }}
                - --accounts-only
                {{- end }}
---
# Never scheduled: a Job made from it has the backups and the nodes' settings, and serves nothing.
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "barricade.metadata" (list . "-shell") | nindent 2 }}
spec:
  suspend: true
  schedule: "@yearly"
  jobTemplate:
    spec:
      backoffLimit: 0
      ttlSecondsAfterFinished: 0
      template:
        {{- include "barricade.backupPod" . | nindent 8 }}
              command: [sleep, "21600"]
{{- end }}
