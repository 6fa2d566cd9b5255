apiVersion: 1
providers:
  - name: barricade
    type: file
    options: {path: /etc/grafana/dashboards}
