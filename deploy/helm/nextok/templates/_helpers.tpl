{{/* Leaves room for a suffix within a name's 63 characters. */}}
{{- define "nextok.name" -}}
{{ ternary .Release.Name (printf "%s-nextok" .Release.Name) (contains "nextok" .Release.Name) | trunc 55 | trimSuffix "-" }}
{{- end }}

{{- define "nextok.selector" -}}
app.kubernetes.io/name: nextok
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "nextok.labels" -}}
{{ include "nextok.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
