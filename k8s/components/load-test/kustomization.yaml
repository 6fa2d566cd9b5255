# Plays matches against this installation when you ask. Its accounts and results stay in
# the store, so keep it away from real players. Needs the key `ops-token` in the Secret `barricade`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - job-template.yaml
  - leader-service.yaml
  - network-policy.yaml
configMapGenerator:
  - name: barricade-load
    literals:
      - SCENARIO=steady
      # For more than limits.sockets_per_ip (2000), give the nodes limits.per_ip=false.
      - PLAYERS=1000
      # They share the players, and must all run at once.
      - PODS=1
      # A run is ended after two hours.
      - DURATION=5m
      - MAX_P99=250ms
replacements:
  - source: {kind: ConfigMap, name: barricade-load, fieldPath: data.PODS}
    targets:
      - select: {kind: CronJob, name: barricade-load}
        fieldPaths: [spec.jobTemplate.spec.completions, spec.jobTemplate.spec.parallelism]
