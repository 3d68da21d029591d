{{- $name := include "nextok.name" . }}
{{- $auth := .Values.auth }}
{{- if ne 1 (list $auth.keys $auth.existingSecret $auth.disabled | compact | len) }}
{{- fail "set exactly one of auth.keys, auth.existingSecret and auth.disabled" }}
{{- end }}
{{- $resources := deepCopy (.Values.resources | default dict) }}
{{- if .Values.gpu }}
{{- $resources = merge $resources (dict "limits" (dict "nvidia.com/gpu" 1)) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "nextok.labels" . | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  progressDeadlineSeconds: {{ add .Values.startupSeconds 600 }}
  strategy:
    rollingUpdate: {{- toYaml .Values.rollingUpdate | nindent 6 }}
  selector:
    matchLabels: {{- include "nextok.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "nextok.labels" . | nindent 8 }}
      annotations:
        {{- /* Keys are read at start-up, so a change of keys must replace the pods. */}}
        checksum/secret: {{ include (print .Template.BasePath "/secret.yaml") . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- /* Otherwise a Service named nextok sets NEXTOK_PORT to its own address. */}}
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: {{ add .Values.preStopSeconds .Values.drainSeconds 10 }}
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        - name: nextok
          image: {{ required "set image to the one that you built and pushed" .Values.image | quote }}
          args:
            - serve
            - {{ .Values.model | quote }}
            - --device={{ ternary "cuda" "cpu" .Values.gpu }}
            - --metrics-port=9400
            - --drain-timeout={{ .Values.drainSeconds }}
            - {{ ternary "--no-auth" "--api-key-file=/keys/api-keys" $auth.disabled }}
            {{- range .Values.args }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- if or .Values.huggingFace.token .Values.huggingFace.existingSecret }}
            - name: HF_TOKEN
              valueFrom:
                secretKeyRef:
                  name: {{ .Values.huggingFace.existingSecret | default $name | quote }}
                  key: token
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8000}
            - {name: metrics, containerPort: 9400}
          startupProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: {{ div .Values.startupSeconds 5 | max 1 }}
          readinessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:
              exec:
                command: [sleep, {{ quote .Values.preStopSeconds }}]
          resources: {{- toYaml $resources | nindent 12 }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /cache}
            {{- if .Values.volumes.weightsClaim }}
            - {name: weights, mountPath: /weights, readOnly: true}
            {{- end }}
            {{- if not $auth.disabled }}
            - {name: keys, mountPath: /keys, readOnly: true}
            {{- end }}
      volumes:
        - name: cache
          {{- with .Values.volumes.cacheClaim }}
          persistentVolumeClaim: {claimName: {{ quote . }}}
          {{- else }}
          emptyDir: {}
          {{- end }}
        {{- with .Values.volumes.weightsClaim }}
        - name: weights
          persistentVolumeClaim: {claimName: {{ quote . }}, readOnly: true}
        {{- end }}
        {{- if not $auth.disabled }}
        - name: keys
          secret:
            secretName: {{ $auth.existingSecret | default $name | quote }}
            items: [{key: api-keys, path: api-keys}]
        {{- end }}
