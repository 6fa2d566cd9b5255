# An hourly backup on a volume of the default storage class, and a pod from which to restore one.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - volume.yaml
  - cron-jobs.yaml
