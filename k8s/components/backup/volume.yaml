apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: barricade-backups
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
