apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "barricade.metadata" (list . "") | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "barricade.selector" . | nindent 6 }}
