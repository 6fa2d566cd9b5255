# The Job makes its accounts through /admin/players.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: barricade-load
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: barricade
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: ops
      from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: barricade-load
---
# The leader hands out the players' tokens.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: barricade-load-leader
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: barricade-load
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: leader
      from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: barricade-load
