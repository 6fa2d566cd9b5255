{{- if .Values.gateway.enabled }}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  {{- include "barricade.metadata" (list . "") | nindent 2 }}
spec:
  parentRefs:
    {{- toYaml .Values.gateway.parentRefs | nindent 4 }}
  hostnames: [{{ quote .Values.gateway.host }}]
  rules:
    # A socket is one request that lasts for hours. Nodes ping a quiet one, so it is never idle.
    - matches:
        - path: {type: Exact, value: /api/v1/ws}
      timeouts:
        request: 0s
      backendRefs:
        - {name: {{ include "barricade.name" . }}, port: 80}
    - matches:
        - path: {type: PathPrefix, value: /}
      timeouts:
        request: 30s
      backendRefs:
        - {name: {{ include "barricade.name" . }}, port: 80}
{{- end }}
