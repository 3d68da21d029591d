{{- if or .Values.auth.keys .Values.huggingFace.token }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "nextok.name" . }}
  labels: {{- include "nextok.labels" . | nindent 4 }}
data:
  {{- with .Values.auth.keys }}
  api-keys: {{ join "\n" . | b64enc | quote }}
  {{- end }}
  {{- with .Values.huggingFace.token }}
  token: {{ b64enc . | quote }}
  {{- end }}
{{- end }}
