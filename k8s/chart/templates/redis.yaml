{{- if .Values.redis.enabled }}
{{- $selector := dict "app.kubernetes.io/name" "redis" "app.kubernetes.io/instance" .Release.Name | toYaml }}
apiVersion: v1
kind: Service
metadata:
  {{- include "barricade.metadata" (list . "-redis") | nindent 2 }}
    app.kubernetes.io/component: redis
spec:
  selector:
    {{- $selector | nindent 4 }}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "barricade.metadata" (list . "-redis") | nindent 2 }}
    app.kubernetes.io/component: redis
spec:
  serviceName: {{ include "barricade.name" . }}-redis
  replicas: 1
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- $selector | nindent 8 }}
        barricade/role: store
    spec:
      {{- include "barricade.pod" . | nindent 6 }}
      securityContext:
        {{- include "barricade.user" 999 | nindent 8 }}
        fsGroup: 999
      containers:
        - name: redis
          image: {{ quote .Values.redis.image }}
          command: [redis-server]
          # No password: the NetworkPolicy keeps others out.
          args:
            - --dir
            - /data
            - --appendonly
            - "yes"
            - --protected-mode
            - "no"
            - --maxmemory
            - {{ quote .Values.redis.maxmemory }}
            - --maxmemory-policy
            - noeviction
          ports:
            - {name: redis, containerPort: 6379}
          # No liveness probe: it could only interrupt the loading of a long append-only file.
          readinessProbe:
            exec:
              command: [redis-cli, -e, ping]
            periodSeconds: 2
          resources:
            {{- toYaml .Values.redis.resources | nindent 12 }}
          {{- include "barricade.restricted" . | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.redis.storage.class }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.redis.storage.size }}}
{{- end }}
