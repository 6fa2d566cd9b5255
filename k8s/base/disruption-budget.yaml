apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: barricade
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: barricade
