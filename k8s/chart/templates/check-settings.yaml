{{- /* Renders nothing. Refuses the settings that a node would refuse by name or type, and those that belong elsewhere. */}}

{{- /* Each setting with its default, or with its example if it is commented out. */}}
{{- $known := dict }}
{{- $section := "" }}
{{- range .Files.Lines "files/default.toml" }}
  {{- $line := trimPrefix "# " . | trim }}
  {{- if regexMatch `^\[[a-z_.]+\]$` $line }}
    {{- $section = regexReplaceAll `^oidc\..*` (trimAll "[]" $line) "oidc.ID" }}
  {{- else if regexMatch `^[a-z_0-9]+ = ` $line }}
    {{- $parts := splitn " = " 2 $line }}
    {{- $_ := set $known (printf "%s.%s" $section $parts._0) $parts._1 }}
  {{- end }}
{{- end }}

{{- $homes := dict
  "store.redis_url" "redis.url, or the key redis-url of existingSecret"
  "store.sentinel_password" "redis.sentinelPassword, or the key sentinel-password of existingSecret"
  "archive.url" "archive.url, or the key archive-url of existingSecret"
  "ops.token" "ops.token, or the key ops-token of existingSecret"
}}
{{- range $setting, $value := include "barricade.settings" . | fromJson }}
  {{- $key := regexReplaceAll `^oidc\.[^.]+\.` $setting "oidc.ID." }}
  {{- $default := get $known $key }}
  {{- $text := include "barricade.text" $value }}
  {{- if hasKey $homes $key }}
    {{- fail (printf "settings.%s is a secret: set %s" $setting (get $homes $key)) }}
  {{- else if has $key (list "accounts.network_key" "oidc.ID.client_secret") }}
    {{- fail (printf "settings.%s is a secret: set %s from a Secret, in extraEnv or extraEnvFrom" $setting (include "barricade.variable" $setting)) }}
  {{- else if has $key (list "server.listen" "ops.listen") }}
    {{- fail (printf "settings.%s is fixed, since the Services and the probes rely on it: remove it" $setting) }}
  {{- else if not $default }}
    {{- fail (printf "settings.%s is not a setting: config/default.toml lists them" $setting) }}
  {{- else if and (regexMatch `^\d+$` $default) (not (regexMatch `^\d+$` $text)) }}
    {{- fail (printf "settings.%s must be a whole number" $setting) }}
  {{- else if and (has $default (list "true" "false")) (not (has $text (list "true" "false"))) }}
    {{- fail (printf "settings.%s must be true or false" $setting) }}
  {{- else if and (hasPrefix `"` $default) (not (kindIs "string" $value)) }}
    {{- fail (printf "settings.%s must be text: quote it, or use --set-string" $setting) }}
  {{- end }}
{{- end }}
