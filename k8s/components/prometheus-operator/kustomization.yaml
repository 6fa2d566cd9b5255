# Scraping and alerts for the Prometheus Operator, and the dashboard for Grafana's sidecar.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - service-monitor.yaml
  - alerts.yaml
configMapGenerator:
  - name: barricade-dashboard
    files: [barricade.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: "1"
  - name: barricade-runbook
    literals:
      # Where your copy of the runbook can be read. Each alert's `runbook_url` is this, and its own anchor.
      - url=https://git.example/barricade/blob/main/docs/runbook.md
    options:
      annotations:
        config.kubernetes.io/local-config: "true"
replacements:
  - source: {kind: ConfigMap, name: barricade-runbook, fieldPath: data.url}
    targets:
      - select: {kind: PrometheusRule, name: barricade}
        fieldPaths: [spec.groups.*.rules.*.annotations.runbook_url]
        options: {delimiter: "#", index: 0}
