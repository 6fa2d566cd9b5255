apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "barricade.metadata" (list . "") | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ kindIs "invalid" .Values.replicas | ternary 2 .Values.replicas | int }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "barricade.selector" . | nindent 6 }}
  # A new pod is known to the balancers before an old one sheds its sockets.
  minReadySeconds: 20
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 0
  template:
    metadata:
      labels:
        {{- include "barricade.selector" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- $annotations := deepCopy .Values.podAnnotations }}
      {{- with include "barricade.secretData" . }}
      {{- $_ := set $annotations "barricade/secret-checksum" (sha256sum .) }}
      {{- end }}
      {{- with $annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "barricade.pod" . | nindent 6 }}
      # drain.delay_secs, the handover (at most 10), and a margin.
      terminationGracePeriodSeconds: {{ include "barricade.settings" . | fromJson | dig "drain.delay_secs" 0 | add 20 }}
      securityContext:
        {{- include "barricade.user" 65532 | nindent 8 }}
      # All are preferences, so that the pods of a lost zone or host can start on the others.
      topologySpreadConstraints:
        {{- range list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "barricade.selector" $ | nindent 14 }}
        {{- end }}
      # For hosts that have no zone, to which the scheduler applies neither constraint.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                matchLabelKeys: [pod-template-hash]
                labelSelector:
                  matchLabels:
                    {{- include "barricade.selector" . | nindent 20 }}
      containers:
        - {{ include "barricade.container" . | indent 10 | trim }}
          args: [serve]
          {{- include "barricade.environment" (list . true) | nindent 10 }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: ops, containerPort: 9464}
          # /healthz never depends on Redis, so an outage there restarts no pod.
          startupProbe:
            httpGet: {path: /healthz, port: ops}
            periodSeconds: 1
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: ops}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          readinessProbe:
            httpGet: {path: /readyz, port: ops}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 3
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
      {{- with include "barricade.authorities" . }}
          volumeMounts:
            {{- include "barricade.authorityMounts" $ | trim | nindent 12 }}
      volumes:
        {{- trim . | nindent 8 }}
      {{- end }}
