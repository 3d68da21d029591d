apiVersion: v1
kind: Service
metadata:
  name: {{ include "nextok.name" . }}
  labels: {{- include "nextok.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "nextok.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
---
{{- /* The metrics port needs no key, so it has a Service of its own, which never gets a load balancer. */}}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "nextok.name" . }}-metrics
  labels: {{- include "nextok.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  selector: {{- include "nextok.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9400, targetPort: metrics}
