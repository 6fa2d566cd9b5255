{{- /* WebSocket timeouts and least connections. Each controller ignores the others' annotations. */}}
{{- define "barricade.ingressAnnotations" -}}
haproxy-ingress.github.io/balance-algorithm: leastconn
haproxy-ingress.github.io/timeout-tunnel: 1h
nginx.org/lb-method: least_conn
nginx.org/websocket-services: {{ include "barricade.name" . }}
nginx.org/proxy-read-timeout: 3600s
nginx.org/proxy-send-timeout: 3600s
nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"
{{- end }}

{{- $ingress := .Values.ingress }}
{{- if $ingress.enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "barricade.metadata" (list . "") | nindent 2 }}
  annotations:
    {{- mergeOverwrite (include "barricade.ingressAnnotations" . | fromYaml) $ingress.annotations | toYaml | nindent 4 }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - hosts: [{{ quote $ingress.host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "barricade.name" . }}
                port: {name: http}
{{- end }}
