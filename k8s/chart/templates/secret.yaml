{{- with include "barricade.secretData" . }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "barricade.metadata" (list $ "") | nindent 2 }}
data:
  {{- trim . | nindent 2 }}
{{- end }}
