{{- $scaling := .Values.autoscaling }}
{{- if $scaling.enabled }}
{{- $name := include "nextok.name" . }}
{{- if lt (int $scaling.minReplicas) 1 }}
{{- fail "autoscaling.minReplicas must be at least 1: with no replica, nothing reports the queue" }}
{{- end }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $name }}
  labels: {{- include "nextok.labels" . | nindent 4 }}
spec:
  scaleTargetRef:
    name: {{ $name }}
  minReplicaCount: {{ $scaling.minReplicas }}
  maxReplicaCount: {{ $scaling.maxReplicas }}
  triggers:
    {{- range $state, $target := dict "waiting" $scaling.waitingPerReplica "running" $scaling.runningPerReplica }}
    - type: prometheus
      name: {{ $state }}
      metadata:
        serverAddress: {{ required "set autoscaling.prometheusUrl" $scaling.prometheusUrl | quote }}
        query: sum(avg_over_time(vllm:num_requests_{{ $state }}{namespace="{{ $.Release.Namespace }}",service="{{ $name }}-metrics"}[1m]))
        threshold: {{ quote $target }}
    {{- end }}
{{- end }}
