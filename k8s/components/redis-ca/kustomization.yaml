# Trusts a private authority for Redis's TLS: the key `ca.crt` of the Secret `barricade-redis-ca`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: barricade
    behavior: merge
    literals:
      - BARRICADE_STORE__CA_FILE=/etc/barricade/redis/ca.crt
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
                volumeMounts:
                  - {name: redis-ca, mountPath: /etc/barricade/redis, readOnly: true}
            volumes:
              - name: redis-ca
                secret:
                  secretName: barricade-redis-ca
                  items:
                    - {key: ca.crt, path: ca.crt}
