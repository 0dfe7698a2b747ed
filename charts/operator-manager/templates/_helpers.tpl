{{/*
Objects have fixed names. A cluster has one manager, and so Helm refuses a second release, which would fight the first.
*/}}

{{- define "operator-manager.labels" -}}
app.kubernetes.io/name: operator-manager
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "operator-manager.selector" -}}
app.kubernetes.io/name: operator-manager
app.kubernetes.io/component: manager
{{- end }}

{{/* What the pods of the manager and of the hook share. */}}
{{- define "operator-manager.pod" -}}
serviceAccountName: operator-manager
priorityClassName: {{ .Values.priorityClassName | default "operator-manager" | quote }}
enableServiceLinks: false
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $field := list "imagePullSecrets" "nodeSelector" "affinity" }}
{{- with get $.Values $field }}
{{ $field }}: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- if .Values.bootstrap }}
hostNetwork: true
dnsPolicy: Default
{{- end }}
{{- if or .Values.bootstrap .Values.tolerations }}
tolerations:
  {{- if .Values.bootstrap }}
  {{- /* NoSchedule alone, so that a replica still leaves a node that dies later. */}}
  {{- range list "node.kubernetes.io/not-ready" "node.kubernetes.io/network-unavailable" "node.cloudprovider.kubernetes.io/uninitialized" "node-role.kubernetes.io/control-plane" }}
  - {key: {{ . }}, operator: Exists, effect: NoSchedule}
  {{- end }}
  - {key: node.cilium.io/agent-not-ready, operator: Exists}
  - {key: CriticalAddonsOnly, operator: Exists}
  {{- end }}
  {{- with .Values.tolerations }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
{{- end }}

{{/* What their containers share. */}}
{{- define "operator-manager.container" -}}
{{- $image := .Values.image }}
{{- $name := list $image.registry $image.repository | compact | join "/" }}
{{- $version := empty $image.digest | ternary (print ":" ($image.tag | default .Chart.AppVersion)) (print "@" $image.digest) -}}
image: {{ print $name $version | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{ include "operator-manager.restricted" . }}
{{- with include "operator-manager.env" . | trim }}
env: {{- . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "operator-manager.restricted" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}

{{- define "operator-manager.env" -}}
{{- with .Values.apiServer.host }}
- {name: KUBERNETES_SERVICE_HOST, value: {{ quote . }}}
- {name: KUBERNETES_SERVICE_PORT, value: {{ quote $.Values.apiServer.port }}}
{{- end }}
{{- with .Values.proxy }}
{{- with .http }}
- {name: HTTP_PROXY, value: {{ quote . }}}
{{- end }}
{{- with .https }}
- {name: HTTPS_PROXY, value: {{ quote . }}}
{{- end }}
{{- if or .http .https }}
- {name: NO_PROXY, value: {{ prepend (.noProxy | default list) "$(KUBERNETES_SERVICE_HOST)" | join "," | quote }}}
{{- end }}
{{- end }}
{{- if or .Values.extraCAs.pem .Values.extraCAs.configMap }}
- {name: SSL_CERT_DIR, value: "/etc/ssl/certs:/etc/ssl/extra"}
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}
