{{- if .Values.autoscaling.enabled }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "barricade.metadata" (list . "") | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "barricade.name" . }}}
  minReplicas: {{ int .Values.autoscaling.minReplicas }}
  maxReplicas: {{ int .Values.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ int .Values.autoscaling.cpuPercent }}}
    {{- with .Values.autoscaling.socketsPerPod }}
    - type: Pods
      pods:
        metric: {name: barricade_sockets}
        target: {type: AverageValue, averageValue: {{ int . | quote }}}
    {{- end }}
  behavior:
    scaleUp:
      policies:
        - {type: Percent, value: 100, periodSeconds: 60}
    # Each pod removed makes its players reconnect, so remove them rarely and one at a time.
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - {type: Pods, value: 1, periodSeconds: 300}
{{- end }}
