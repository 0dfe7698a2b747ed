{{- if .Values.journal.bundled.enabled }}
{{- $etcd := .Values.journal.bundled }}
{{- $selector := dict "app.kubernetes.io/name" "operator-manager" "app.kubernetes.io/component" "etcd" | toYaml -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: operator-manager-etcd
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "operator-manager.labels" . | nindent 4 }}
spec:
  replicas: 1
  serviceName: operator-manager-etcd
  # Otherwise a pod that cannot start would block the upgrade that repairs it.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- $selector | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        - name: etcd
          image: {{ quote $etcd.image }}
          command: [etcd]
          args:
            - --data-dir=/data/etcd
            - --listen-client-urls=http://0.0.0.0:2379
            - --advertise-client-urls=http://operator-manager-etcd.{{ .Release.Namespace }}.svc:2379
            - --auto-compaction-retention=1h
          ports:
            - {name: client, containerPort: 2379, protocol: TCP}
          readinessProbe:
            httpGet: {path: /health, port: client}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{- toYaml $etcd.resources | nindent 12 }}
          {{- include "operator-manager.restricted" . | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $etcd.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ quote $etcd.storage }}
---
apiVersion: v1
kind: Service
metadata:
  name: operator-manager-etcd
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "operator-manager.labels" . | nindent 4 }}
spec:
  selector: {{- $selector | nindent 4 }}
  ports:
    - {name: client, port: 2379, targetPort: client, protocol: TCP}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: operator-manager-etcd
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "operator-manager.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- $selector | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {{- include "operator-manager.selector" . | nindent 14 }}
      ports:
        - {port: 2379, protocol: TCP}
{{- end }}
