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
