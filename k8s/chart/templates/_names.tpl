{{/*
Starts every object's name. It ends in "barricade", so that no release's name is another's with a suffix.
45 characters leave a CronJob's 52 room for "-backup". A Service's name starts with a letter and has no dot.
*/}}
{{- define "barricade.name" -}}
{{- $release := .Release.Name -}}
{{- if eq $release "barricade" -}}
barricade
{{- else if regexMatch "^[a-z][a-z0-9-]{0,34}$" $release -}}
{{ $release }}-barricade
{{- else -}}
{{ regexReplaceAll "^[^a-z]" $release "r${0}" | replace "." "-" | trunc 26 }}-{{ sha256sum $release | trunc 8 }}-barricade
{{- end -}}
{{- end }}

{{/* Selects the nodes. */}}
{{- define "barricade.selector" -}}
app.kubernetes.io/name: barricade
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* For objects, never for pods or selectors: these change with each version. */}}
{{- define "barricade.labels" -}}
{{ include "barricade.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Takes the root and the name's suffix. Ends in the labels, so that more can follow. */}}
{{- define "barricade.metadata" -}}
{{- $root := first . -}}
name: {{ include "barricade.name" $root }}{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "barricade.labels" $root | nindent 2 }}
{{- end }}
