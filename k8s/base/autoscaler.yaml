apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: barricade
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: barricade}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    # Leaves room for the players of a pod that dies.
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 50}
  behavior:
    scaleUp:
      policies:
        - {type: Percent, value: 100, periodSeconds: 60}
    # Each pod removed makes its players reconnect, so remove them rarely and one at a time.
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - {type: Pods, value: 1, periodSeconds: 300}
