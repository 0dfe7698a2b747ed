{{/* The manager's flags for the discovery API and the journal. */}}
{{- define "operator-manager.discoveryArgs" -}}
{{- if .Values.api.enabled }}
- --api-bind-address=:{{ .Values.ports.api }}
- --api-service={{ .Release.Namespace }}/operator-manager-api
{{- if .Values.api.certificateSecret }}
- --api-cert-dir=/secrets/api-certificate
{{- end }}
{{- else }}
- --api-bind-address=0
{{- end }}
{{- $journal := .Values.journal }}
{{- $endpoints := $journal.external.endpoints }}
{{- if $journal.bundled.enabled }}
{{- $endpoints = list (printf "http://operator-manager-etcd.%s.svc:2379" .Release.Namespace) }}
{{- end }}
{{- if $endpoints }}
- {{ print "--etcd-endpoints=" (join "," $endpoints) | quote }}
- {{ print "--etcd-prefix=" $journal.prefix | quote }}
- --etcd-retention={{ int $journal.retention }}
{{- end }}
{{- if $journal.external.caSecret }}
- --etcd-ca-file=/secrets/etcd-ca/ca.crt
{{- end }}
{{- if $journal.external.clientCertificateSecret }}
- --etcd-cert-file=/secrets/etcd-client/tls.crt
- --etcd-key-file=/secrets/etcd-client/tls.key
{{- end }}
{{- with $journal.external.username }}
- {{ print "--etcd-username=" . | quote }}
- --etcd-password-file=/secrets/etcd-password/password
{{- end }}
{{- end }}
