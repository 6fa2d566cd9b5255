# For players. Any node serves any player, so there is no session affinity.
apiVersion: v1
kind: Service
metadata:
  name: barricade
  labels:
    app.kubernetes.io/name: barricade
    app.kubernetes.io/component: players
spec:
  selector:
    app.kubernetes.io/name: barricade
  ports:
    - {name: http, port: 80, targetPort: http, appProtocol: http}
---
# For Prometheus and operators. Unready pods are listed too: their metrics say why.
apiVersion: v1
kind: Service
metadata:
  name: barricade-ops
  labels:
    app.kubernetes.io/name: barricade
    app.kubernetes.io/component: ops
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: barricade
  ports:
    - {name: ops, port: 9464, targetPort: ops}
