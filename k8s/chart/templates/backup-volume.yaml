{{- define "barricade.bindingJob" -}}
template:
  metadata:
    labels:
      app.kubernetes.io/name: barricade-bind
      app.kubernetes.io/instance: {{ quote .Release.Name }}
  spec:
    {{- include "barricade.pod" . | nindent 4 }}
    restartPolicy: Never
    securityContext:
      {{- include "barricade.user" 65532 | nindent 6 }}
    volumes:
      - name: backups
        persistentVolumeClaim: {claimName: {{ include "barricade.name" . }}-backups}
    containers:
      - {{ include "barricade.container" . | indent 8 | trim }}
        args: [--version]
        resources:
          {{- toYaml .Values.backup.resources | nindent 10 }}
        volumeMounts:
          - {name: backups, mountPath: /backups}
{{- end }}

{{- $storage := .Values.backup.storage }}
{{- if and .Values.backup.enabled (not $storage.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "barricade.metadata" (list . "-backups") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with $storage.class }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote $storage.size }}}
---
{{- $job := include "barricade.bindingJob" . }}
# Most storage classes bind a claim only when a pod uses it, and `--wait` would wait for the first backup.
# A Job cannot change, so its name follows its content.
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "barricade.metadata" (list . (printf "-bind-%s" (sha256sum $job | trunc 8))) | nindent 2 }}
spec:
  {{- $job | nindent 2 }}
{{- end }}
