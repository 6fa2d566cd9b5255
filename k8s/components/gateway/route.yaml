apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: barricade
spec:
  parentRefs:
    - {name: public, namespace: gateway}
  hostnames: [barricade.example]
  rules:
    # A socket is one request that lasts for hours. Nodes ping a quiet one every 15 s, so it is never idle.
    - matches:
        - path: {type: Exact, value: /api/v1/ws}
      timeouts:
        request: 0s
      backendRefs:
        - {name: barricade, port: 80}
    - matches:
        - path: {type: PathPrefix, value: /}
      timeouts:
        request: 30s
      backendRefs:
        - {name: barricade, port: 80}
