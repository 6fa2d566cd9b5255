# Three or more nodes on a Redis that you bring: Sentinel, Redis Cluster or a managed one.
# Its URL is the key `redis-url` of the Secret `barricade`. See docs/operations.md.
# With the key `archive-url`, finished matches move to a PostgreSQL that you bring. See docs/archive.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: barricade
resources:
  - namespace.yaml
  - ../../base
# Choose a way in, and whatever else your cluster supports.
components:
#  - ../../components/gateway
#  - ../../components/ingress
#  - ../../components/prometheus-operator
#  - ../../components/socket-autoscaling
#  - ../../components/backup
#  - ../../components/backup-accounts-only
#  - ../../components/redis-ca
#  - ../../components/archive-ca
images:
  - name: barricade
    newName: registry.example/barricade
    newTag: 0.2.0
# config/production.toml explains these, and the others that are worth a thought.
configMapGenerator:
  - name: barricade
    behavior: merge
    literals:
      - BARRICADE_MATCH__IDLE_FORFEIT_SECS=0
      - BARRICADE_STORE__RETENTION_DAYS=0
patches:
  - patch: |-
      apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata:
        name: barricade
      spec:
        minReplicas: 3
