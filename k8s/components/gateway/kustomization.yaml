# A Gateway API route. Set the host name and the Gateway in route.yaml.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - route.yaml
configMapGenerator:
  - name: barricade
    behavior: merge
    literals:
      # Narrow this to the addresses of the proxy's pods.
      - BARRICADE_SERVER__TRUSTED_PROXIES=10.0.0.0/8,100.64.0.0/10,172.16.0.0/12,192.168.0.0/16,fc00::/7
