# Plays matches against this installation for five minutes, once. Its accounts and results stay in
# the store, so keep it away from real players. Needs the key `ops-token` in the Secret `barricade`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - job.yaml
  - network-policy.yaml
