# Gives each pod of a run a name in DNS, by which the others find pod 0, their leader.
apiVersion: v1
kind: Service
metadata:
  name: barricade-load
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: barricade-load
  ports:
    - {name: leader, port: 7070, targetPort: leader}
