apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: barricade
  # WebSocket timeouts and least connections. Each controller ignores the others' annotations.
  annotations:
    # HAProxy Ingress
    haproxy-ingress.github.io/balance-algorithm: leastconn
    haproxy-ingress.github.io/timeout-tunnel: 1h
    # F5 NGINX
    nginx.org/lb-method: least_conn
    nginx.org/websocket-services: barricade
    nginx.org/proxy-read-timeout: 3600s
    nginx.org/proxy-send-timeout: 3600s
    # ingress-nginx, which cannot balance by connections
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"
spec:
  tls:
    - hosts: [barricade.example]
      secretName: barricade-tls
  rules:
    - host: barricade.example
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: barricade
                port: {name: http}
