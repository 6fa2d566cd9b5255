# The nodes, without a Redis or a way in. Start from one of ../overlays.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - services.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
  - network-policies.yaml
# The name carries a hash of the content, so a changed setting rolls the pods.
configMapGenerator:
  - name: barricade
    envs: [settings.env]
