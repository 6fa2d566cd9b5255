# Also scales on sockets per pod, since idle sockets cost memory and no CPU. The larger answer wins.
# Needs `barricade_sockets` in the custom metrics API: see docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: HorizontalPodAutoscaler, name: barricade}
    # Half of limits.sockets_per_node, so that even one of two pods could take everyone.
    patch: |-
      - op: add
        path: /spec/metrics/-
        value:
          type: Pods
          pods:
            metric: {name: barricade_sockets}
            target: {type: AverageValue, averageValue: "10000"}
