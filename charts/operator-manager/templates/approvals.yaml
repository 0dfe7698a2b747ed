{{- if (.Values.approvals).enforce -}}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version -}}
{{- fail "approvals.enforce needs the admission policies of Kubernetes 1.30. Upgrade the cluster, or leave it off." -}}
{{- end -}}
{{- $exempt := prepend (.Values.approvals.trustedAppliers | default list) (printf "system:serviceaccount:%s:operator-manager" .Release.Namespace) -}}
# RBAC cannot limit "patch" to some fields. The policy below does that, so this role must never exist without it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: operator-manager-approver
  labels: {{- include "operator-manager.labels" . | nindent 4 }}
rules:
  - apiGroups: [operatorcontroller.kubeplus]
    resources: [operators, operatorrollouts]
    verbs: [get, list, watch, patch, approve]
{{- range $resource, $name := dict "operators" "operator-manager-approvals" "operatorrollouts" "operator-manager-rollout-approvals" }}
{{- $isRollout := eq $resource "operatorrollouts" }}
{{- $further := ternary "skip" "waive-window, accept-regression" $isRollout }}
{{- $field := ternary "stages" "approval" $isRollout }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "operator-manager.labels" $ | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [operatorcontroller.kubeplus]
        apiVersions: ["*"]
        resources: [{{ $resource }}]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: not-exempt
      expression: {{ printf "!(request.userInfo.username in %s)" (toJson $exempt) | quote }}
  variables:
    - name: approvedBy
      expression: "'operatorcontroller.kubeplus/approved-by'"
    - name: decisions
      expression: "['approve', {{ ternary "'skip'" "'waive-window', 'accept-regression'" $isRollout }}, 'rollback'].map(name, 'operatorcontroller.kubeplus/' + name)"
    - name: approvalKeys
      expression: variables.decisions + [variables.approvedBy]
    - name: annotations
      expression: object.metadata.?annotations.orValue({})
    - name: oldAnnotations
      expression: "oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})"
    {{- if $isRollout }}
    - name: stages
      expression: object.spec.?stages.orValue([])
    - name: oldStages
      expression: "oldObject == null ? [] : oldObject.spec.?stages.orValue([])"
    # Moving members out of a Manual stage turns it off for them.
    - name: turnsManualOff
      expression: >-
        variables.oldStages.exists(old, old.approval == 'Manual' && (
          !variables.stages.exists(stage, stage.name == old.name && stage.approval == 'Manual') ||
          variables.stages.map(stage, stage.name) != variables.oldStages.map(stage, stage.name) ||
          variables.stages.map(stage, stage.?clusterSelector) != variables.oldStages.map(stage, stage.?clusterSelector)))
    - name: onlyTurnsManualOff
      expression: >-
        variables.turnsManualOff && variables.stages.map(stage, stage.name) == variables.oldStages.map(stage, stage.name) &&
        ['clusterSelector', 'maxConcurrent', 'maxFailures', 'soak'].all(key,
          variables.stages.map(stage, dyn(stage)[?key]) == variables.oldStages.map(stage, dyn(stage)[?key]))
    {{- else }}
    - name: turnsManualOff
      expression: oldObject != null && oldObject.spec.approval == 'Manual' && object.spec.approval != 'Manual'
    {{- end }}
    # Removing an annotation releases nothing, so only a new value counts.
    - name: decides
      expression: >-
        variables.turnsManualOff ||
        variables.approvalKeys.exists(key, key in variables.annotations && variables.annotations[?key] != variables.oldAnnotations[?key])
    - name: isApprover
      expression: authorizer.requestResource.check('approve').allowed()
    - name: isEditor
      expression: authorizer.requestResource.check('update').allowed()
    - name: keepsRest
      expression: >-
        [[dyn(object), dyn(oldObject)], [dyn(oldObject), dyn(object)]].all(pair,
          pair[0].spec.all(key, pair[0].spec[?key] == pair[1].spec[?key] || (key == '{{ $field }}' && variables.{{ ternary "onlyTurnsManualOff" "turnsManualOff" $isRollout }})) &&
          pair[0].metadata.all(key, key in ['annotations', 'generation', 'managedFields'] || pair[0].metadata[?key] == pair[1].metadata[?key]) &&
          pair[0].metadata.?annotations.orValue({}).all(key,
            key in variables.approvalKeys || variables.annotations[?key] == variables.oldAnnotations[?key]))
    # Every write changes managedFields. Who owns the spec must stay, since that decides what a later apply removes.
    - name: keepsSpecOwners
      expression: >-
        [[dyn(object), dyn(oldObject)], [dyn(oldObject), dyn(object)]].all(pair,
          pair[0].metadata.?managedFields.orValue([]).all(entry,
            entry.?fieldsV1[?'f:spec'].orValue({}).all(key,
              key in ['.', 'f:{{ $field }}'] ||
              pair[1].metadata.?managedFields.orValue([]).exists(other,
                other.?manager == entry.?manager && other.operation == entry.operation &&
                other.?fieldsV1[?'f:spec'][?key] == entry.?fieldsV1[?'f:spec'][?key]))))
  validations:
    - expression: "!variables.decides || variables.isApprover"
      reason: Forbidden
      message: >-
        {{ ternary "Approving a stage, skipping a member" "Approving a plan, waiving a window, accepting a regression" $isRollout }}, rolling back, setting approved-by and turning
        "approval: Manual" off need the ClusterRole operator-manager-approver.
    - expression: "!variables.decides || variables.annotations[?variables.approvedBy] == optional.of(request.userInfo.username)"
      reason: Forbidden
      messageExpression: "'Set the annotation ' + variables.approvedBy + ' to your own name, ' + request.userInfo.username + ', in the same request.'"
    - expression: >-
        variables.approvedBy in variables.annotations || !(variables.approvedBy in variables.oldAnnotations) ||
        !variables.decisions.exists(key, key in variables.annotations)
      reason: Forbidden
      message: The annotation approved-by can be removed only together with approve, {{ $further }} and rollback.
    - expression: oldObject == null || !variables.isApprover || variables.isEditor || (variables.keepsRest && variables.keepsSpecOwners)
      reason: Forbidden
      message: >-
        The ClusterRole operator-manager-approver may only set the annotations approve, {{ $further }},
        rollback and approved-by, and turn "approval: Manual" off. Any other change needs operator-manager-{{ ternary "fleet-" "" $isRollout }}editor.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "operator-manager.labels" $ | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
{{- end }}
