{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.enabled }}
{{- $metadata := include "barricade.metadata" (list . "") | fromYaml }}
{{- $_ := mergeOverwrite $metadata.labels $monitoring.labels }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  # The alerts and the dashboard expect job="barricade".
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "barricade.selector" . | nindent 6 }}
      app.kubernetes.io/component: ops
  endpoints:
    - {port: ops, path: /metrics, interval: 15s}

{{- if $monitoring.alerts }}
{{- $alerts := (.Files.Get "files/alerts.yaml" | fromYaml).spec }}
{{- range $alerts.groups }}
  {{- range .rules }}
    {{- $anchor := splitList "#" .annotations.runbook_url | last }}
    {{- $_ := set .annotations "runbook_url" (printf "%s#%s" $monitoring.runbookUrl $anchor) }}
  {{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  {{- toYaml $alerts | nindent 2 }}
{{- end }}

{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "barricade.metadata" (list . "-dashboard") | nindent 2 }}
    grafana_dashboard: "1"
data:
  barricade.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
{{- end }}
