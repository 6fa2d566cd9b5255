# The kubelet's probes and `kubectl port-forward` are not subject to these.
# None limits egress, so nodes reach a Redis or a PostgreSQL anywhere.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: barricade
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: barricade
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: http
    - ports:
        - port: ops
      from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
---
# Give your own Redis, Sentinel and PostgreSQL pods this label, and only nodes and their peers can reach them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: barricade-redis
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
