# Mounts a private authority for PostgreSQL's TLS: the key `ca.crt` of the Secret `barricade-archive-ca`.
# To trust it, end `archive-url` with `?sslmode=verify-full&sslrootcert=/etc/barricade/archive/ca.crt`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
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
                  - {name: archive-ca, mountPath: /etc/barricade/archive, readOnly: true}
            volumes:
              - name: archive-ca
                secret:
                  secretName: barricade-archive-ca
                  items:
                    - {key: ca.crt, path: ca.crt}
