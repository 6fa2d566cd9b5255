{{/* `settings` as one map of "section.key" to value. */}}
{{- define "barricade.settings" -}}
{{- $flat := dict }}
{{- range $section, $keys := .Values.settings }}
  {{- range $key, $value := $keys }}
    {{- if kindIs "map" $value }}
      {{- range $field, $inner := $value }}
        {{- $_ := set $flat (printf "%s.%s.%s" $section $key $field) $inner }}
      {{- end }}
    {{- else if not (kindIs "invalid" $value) }}
      {{- $_ := set $flat (printf "%s.%s" $section $key) $value }}
    {{- end }}
  {{- end }}
{{- end }}
{{- toJson $flat }}
{{- end }}

{{- define "barricade.variable" -}}
BARRICADE_{{ . | replace "." "__" | upper }}
{{- end }}

{{/* A value as a variable's text. JSON, unlike toString, writes a million with all its digits. */}}
{{- define "barricade.text" -}}
{{- if kindIs "slice" . }}{{ join "," . }}{{ else if kindIs "string" . }}{{ . }}{{ else }}{{ toJson . }}{{ end }}
{{- end }}

{{/* The data of the chart's own Secret. Empty if it makes none. */}}
{{- define "barricade.secretData" -}}
{{- $redis := .Values.redis }}
{{- range $key, $value := dict "redis-url" $redis.url "sentinel-password" $redis.sentinelPassword "archive-url" .Values.archive.url "ops-token" .Values.ops.token }}
{{- if $value }}
{{ $key }}: {{ b64enc $value | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/*
A container's env and envFrom. Takes the root, and whether the container serves, and so needs the token.

Settings are in the pod and not in a ConfigMap, which an upgrade would overwrite or delete. So an old pod that restarts
during a failed rollout still has the settings that worked, and `kubectl rollout undo` brings them back.
*/}}
{{- define "barricade.environment" -}}
{{- $root := first . }}
{{- $values := $root.Values }}
{{- $name := include "barricade.name" $root }}

{{- $settings := dict "server.listen" "0.0.0.0:8080" "ops.listen" "0.0.0.0:9464" }}
{{- if or $values.ingress.enabled $values.gateway.enabled }}
  {{- $_ := set $settings "server.trusted_proxies" "10.0.0.0/8,100.64.0.0/10,172.16.0.0/12,192.168.0.0/16,fc00::/7" }}
{{- end }}
{{- if $values.redis.caSecret }}
  {{- $_ := set $settings "store.ca_file" "/etc/barricade/redis/ca.crt" }}
{{- end }}
{{- range $setting, $value := include "barricade.settings" $root | fromJson }}
  {{- $_ := set $settings $setting $value }}
{{- end }}

{{- $secrets := dict "archive.url" "archive-url" }}
{{- if last . }}
  {{- $_ := set $secrets "ops.token" "ops-token" }}
{{- end }}
{{- if $values.redis.enabled }}
  {{- $_ := set $settings "store.redis_url" (printf "redis://%s-redis:6379/0" $name) }}
{{- else }}
  {{- $_ := set $secrets "store.redis_url" "redis-url" }}
  {{- $_ := set $secrets "store.sentinel_password" "sentinel-password" }}
{{- end }}

{{- $env := dict }}
{{- range $setting, $value := $settings }}
  {{- /* The kubelet expands $(NAME), and reads $$ as $. */}}
  {{- $text := include "barricade.text" $value | replace "$" "$$" }}
  {{- $_ := set $env (include "barricade.variable" $setting) (dict "value" $text) }}
{{- end }}
{{- $own := include "barricade.secretData" $root | fromYaml }}
{{- range $setting, $key := $secrets }}
  {{- if or $values.existingSecret (hasKey $own $key) }}
    {{- $reference := dict "name" ($values.existingSecret | default $name) "key" $key }}
    {{- /* Without a Redis each pod would try to be a service of its own. */}}
    {{- if ne $key "redis-url" }}
      {{- $_ := set $reference "optional" true }}
    {{- end }}
    {{- $_ := set $env (include "barricade.variable" $setting) (dict "valueFrom" (dict "secretKeyRef" $reference)) }}
  {{- end }}
{{- end }}
{{- range $values.extraEnv }}
  {{- $_ := unset $env .name }}
{{- end -}}

env:
  {{- range $variable, $source := $env }}
  - name: {{ $variable }}
    {{- toYaml $source | nindent 4 }}
  {{- end }}
  {{- with $values.extraEnv }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- with $values.extraEnvFrom }}
envFrom:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
