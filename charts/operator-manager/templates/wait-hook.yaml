{{- $names := list }}
{{- range $name, $spec := .Values.operators }}
{{- if $spec }}{{ if not $spec.suspend }}{{ $names = append $names $name }}{{ end }}{{ end }}
{{- end }}
{{- if and $names .Values.waitForOperators .Values.replicas (hasPrefix "v3" .Capabilities.HelmVersion.Version) -}}
apiVersion: batch/v1
kind: Job
metadata:
  name: operator-manager-wait
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "operator-manager.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: post-install,post-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  # Helm's --timeout ends the wait. These two clear the Job away after that, and leave time to read its log.
  activeDeadlineSeconds: 7200
  ttlSecondsAfterFinished: 3600
  template:
    metadata:
      labels: {{- merge (include "operator-manager.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "operator-manager.pod" . | nindent 6 }}
      restartPolicy: OnFailure
      containers:
        - name: wait
          {{- include "operator-manager.container" . | nindent 10 }}
          args: {{ prepend $names "wait" | toJson }}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 256Mi}
{{- end }}
