apiVersion: v1
kind: Pod
metadata:
  name: {{ include "barricade.name" . }}-test
  namespace: {{ quote .Release.Namespace }}
  labels:
    app.kubernetes.io/name: barricade-test
    app.kubernetes.io/instance: {{ quote .Release.Name }}
    barricade/role: store-client
  annotations:
    helm.sh/hook: test
    # It stays until the next run, or `helm test --logs` would have nothing to read.
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "barricade.pod" . | nindent 2 }}
  restartPolicy: Never
  activeDeadlineSeconds: 240
  securityContext:
    {{- include "barricade.user" 65532 | nindent 4 }}
  containers:
    - {{ include "barricade.container" . | indent 6 | trim }}
      command:
        - bash
        - -euc
        - |
          host=$1 port=$2
          # A network plugin may need a moment to admit a new pod.
          retry() {
            for _ in 1 2 3 4; do
              "$@" && return
              # Sleeps, with builtins only.
              read -rt "${RETRY_SECS:-2}" <> <(:) || true
            done
            "$@"
          }
          read_the_ladder() (
            exec 3<>"/dev/tcp/$host/$port" || exit
            printf 'GET /api/v1/ladder?limit=1 HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n' "$host" >&3
            read -rt 10 _ status _ <&3
            echo "GET http://$host/api/v1/ladder answered ${status:-nothing}."
            [[ $status == 200 ]]
          )
          retry barricade check
          retry read_the_ladder
        - test
      args: [{{ include "barricade.name" . }}, "80"]
      {{- include "barricade.environment" (list . true) | nindent 6 }}
      resources:
        requests: {cpu: 50m, memory: 64Mi}
        limits: {cpu: "1", memory: 256Mi}
  {{- with include "barricade.authorities" . }}
      volumeMounts:
        {{- include "barricade.authorityMounts" $ | trim | nindent 8 }}
  volumes:
    {{- trim . | nindent 4 }}
  {{- end }}
