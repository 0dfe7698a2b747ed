# Teaches Argo CD the health of an Operator, so that a later sync wave waits for it:
#
#   kubectl patch configmap argocd-cm --namespace argocd --type merge --patch-file examples/gitops/argocd-cm.patch.yaml
#
# Give instances these annotations, since their kinds exist only once the Operator is ready:
#
#   argocd.argoproj.io/sync-wave: "1"
#   argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true
data:
  resource.customizations.health.operatorcontroller.kubeplus_Operator: |
    if obj.status == nil or obj.status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "The manager has yet to see this spec."}
    end
    local ready, stalled = {}, {}
    for _, condition in ipairs(obj.status.conditions or {}) do
      if condition.type == "Ready" then ready = condition end
      if condition.type == "Stalled" then stalled = condition end
    end
    local status = "Progressing"
    if ready.status == "True" then
      status = "Healthy"
    elseif ready.reason == "Suspended" or ready.reason == "AwaitingApproval" then
      status = "Suspended"
    elseif stalled.status == "True" or obj.status.status == "DEGRADED" then
      status = "Degraded"
    end
    return {status = status, message = ready.message}
