{{- with .Values.disruptionBudget }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "nextok.name" $ }}
  labels: {{- include "nextok.labels" $ | nindent 4 }}
spec:
  {{- toYaml . | nindent 2 }}
  selector:
    matchLabels: {{- include "nextok.selector" $ | nindent 6 }}
{{- end }}
