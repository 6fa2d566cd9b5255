{{- /* Renders nothing. Refuses values that fit the schema and contradict each other. */}}
{{- with .Values }}

{{- $extra := list }}
{{- range .extraEnv }}
  {{- $extra = append $extra .name }}
{{- end }}
{{- $redisUrl := or .redis.url (has "BARRICADE_STORE__REDIS_URL" $extra) }}

{{- if and .existingSecret (include "barricade.secretData" $) }}
  {{- fail "existingSecret replaces redis.url, redis.sentinelPassword, archive.url and ops.token: move them into that Secret, or unset existingSecret" }}
{{- end }}
{{- if and .redis.enabled (or $redisUrl .redis.sentinelPassword .redis.caSecret) }}
  {{- fail "redis.url, redis.sentinelPassword and redis.caSecret are for a Redis of your own: set redis.enabled=false, or unset them" }}
{{- end }}
{{- if not (or .redis.enabled $redisUrl .existingSecret) }}
  {{- fail "there is no Redis: set redis.url, existingSecret or redis.enabled=true" }}
{{- end }}
{{- $name := include "barricade.name" $ }}
{{- if and .redis.enabled $.Release.IsUpgrade (lookup "apps/v1" "Deployment" $.Release.Namespace $name) }}
  {{- if not (lookup "apps/v1" "StatefulSet" $.Release.Namespace (printf "%s-redis" $name)) }}
    {{- fail "this would move the nodes from your Redis to a new, empty one: pass all of your values again, or delete the Deployment first if you mean it" }}
  {{- end }}
{{- end }}
{{- $archive := or .archive.url .existingSecret .extraEnvFrom (has "BARRICADE_ARCHIVE__URL" $extra) }}
{{- if and (or .archive.caSecret .backup.accountsOnly) (not $archive) }}
  {{- fail "archive.caSecret and backup.accountsOnly need an archive: set archive.url or existingSecret" }}
{{- end }}

{{- if .autoscaling.enabled }}
  {{- if not (kindIs "invalid" .replicas) }}
    {{- fail "the autoscaler owns replicas: set autoscaling.minReplicas instead, or autoscaling.enabled=false" }}
  {{- end }}
  {{- if gt (int .autoscaling.minReplicas) (int .autoscaling.maxReplicas) }}
    {{- fail "autoscaling.minReplicas is above the maximum: raise autoscaling.maxReplicas" }}
  {{- end }}
  {{- if not (or (dig "requests" "cpu" "" .resources) (dig "limits" "cpu" "" .resources)) }}
    {{- fail "the autoscaler measures CPU against the request: set resources.requests.cpu" }}
  {{- end }}
{{- else if .autoscaling.socketsPerPod }}
  {{- fail "autoscaling.socketsPerPod needs the autoscaler: set autoscaling.enabled=true" }}
{{- end }}

{{- if and .ingress.enabled (not .ingress.host) }}
  {{- fail "an Ingress needs a host name: set ingress.host" }}
{{- end }}
{{- if and .gateway.enabled (not .gateway.host) }}
  {{- fail "a route needs a host name: set gateway.host" }}
{{- end }}
{{- if and .gateway.enabled (not .gateway.parentRefs) }}
  {{- fail "a route needs a Gateway: set gateway.parentRefs, as in [{name: public, namespace: gateway}]" }}
{{- end }}

{{- if and .backup.storage.existingClaim .backup.storage.class }}
  {{- fail "backup.storage.existingClaim has its class already: unset backup.storage.class" }}
{{- end }}
{{- range $label, $_ := include "barricade.selector" $ | fromYaml }}
  {{- if hasKey $.Values.podLabels $label }}
    {{- fail (printf "the chart selects its pods by %s: remove it from podLabels" $label) }}
  {{- end }}
{{- end }}

{{- end }}
