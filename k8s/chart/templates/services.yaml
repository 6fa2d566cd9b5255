# For players. Any node serves any player, so there is no session affinity.
apiVersion: v1
kind: Service
metadata:
  {{- include "barricade.metadata" (list . "") | nindent 2 }}
    app.kubernetes.io/component: players
spec:
  selector:
    {{- include "barricade.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: http, appProtocol: http}
---
# For Prometheus and operators. Unready pods are listed too: their metrics say why.
apiVersion: v1
kind: Service
metadata:
  {{- include "barricade.metadata" (list . "-ops") | nindent 2 }}
    app.kubernetes.io/component: ops
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "barricade.selector" . | nindent 4 }}
  ports:
    - {name: ops, port: 9464, targetPort: ops}
