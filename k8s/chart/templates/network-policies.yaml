{{- if .Values.networkPolicy.enabled }}
# None limits egress, so nodes reach a Redis or a PostgreSQL anywhere.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "barricade.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "barricade.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: http
    - ports:
        - port: ops
      from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ quote .Values.monitoring.namespace }}
---
# Names no release, since your own Redis and PostgreSQL pods may have this label, and several releases may share them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "barricade.metadata" (list . "-redis") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      barricade/role: store
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: barricade
        - podSelector:
            matchLabels:
              barricade/role: store
        - podSelector:
            matchLabels:
              barricade/role: store-client
{{- end }}
