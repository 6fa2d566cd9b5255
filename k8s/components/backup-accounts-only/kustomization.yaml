# Leaves the matches out of each backup, for a service whose archive holds them. List it after `backup`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: CronJob, name: barricade-backup}
    patch: |-
      - op: add
        path: /spec/jobTemplate/spec/template/spec/containers/0/args/-
        value: --accounts-only
