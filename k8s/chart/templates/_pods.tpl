{{/* What every pod has. */}}
{{- define "barricade.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
{{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{/* A pod's securityContext, for the given user. */}}
{{- define "barricade.user" -}}
runAsNonRoot: true
runAsUser: {{ . }}
runAsGroup: {{ . }}
seccompProfile:
  type: RuntimeDefault
{{- end }}

{{- define "barricade.restricted" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}

{{/* What every container of the barricade image has. */}}
{{- define "barricade.container" -}}
{{- $image := .Values.image -}}
name: barricade
{{- if $image.digest }}
image: {{ printf "%s@%s" $image.repository $image.digest | quote }}
{{- else }}
image: {{ printf "%s:%s" $image.repository ($image.tag | default .Chart.AppVersion) | quote }}
{{- end }}
imagePullPolicy: {{ $image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{ include "barricade.restricted" . }}
{{- end }}

{{/* The volumes of the private authorities, and their mounts. Either may be empty. */}}
{{- define "barricade.authorities" -}}
{{- range $store := list "redis" "archive" }}
{{- with (get $.Values $store).caSecret }}
- name: {{ $store }}-ca
  secret:
    secretName: {{ quote . }}
    items:
      - {key: ca.crt, path: ca.crt}
{{- end }}
{{- end }}
{{- end }}

{{- define "barricade.authorityMounts" -}}
{{- range $store := list "redis" "archive" }}
{{- if (get $.Values $store).caSecret }}
- {name: {{ $store }}-ca, mountPath: /etc/barricade/{{ $store }}, readOnly: true}
{{- end }}
{{- end }}
{{- end }}
