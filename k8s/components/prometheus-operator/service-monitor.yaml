apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: barricade
  labels:
    app.kubernetes.io/name: barricade
spec:
  # The alerts and the dashboard expect job="barricade".
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: barricade
      app.kubernetes.io/component: ops
  endpoints:
    - {port: ops, path: /metrics, interval: 15s}
