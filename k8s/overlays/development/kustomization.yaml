# Two small nodes and one persistent Redis. Needs no Secret, except for the load test.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: barricade-dev
resources:
  - namespace.yaml
  - ../../base
  - redis.yaml
components:
#  - ../../components/prometheus-operator
#  - ../../components/backup
#  - ../../components/load-test
configMapGenerator:
  - name: barricade
    behavior: merge
    literals:
      - BARRICADE_STORE__REDIS_URL=redis://redis:6379/0
      - BARRICADE_LOG__FORMAT=text
patches:
  - patch: |-
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: barricade
      spec:
        template:
          spec:
            containers:
              - name: barricade
                env:
                  - {name: BARRICADE_STORE__REDIS_URL, $patch: delete}
                resources:
                  requests: {cpu: 250m, memory: 128Mi}
  - patch: |-
      apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata:
        name: barricade
      spec:
        maxReplicas: 4
