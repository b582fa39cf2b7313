# Gives every Stayput kind its health in Argo CD, which otherwise counts an object as done once it is applied.
#
#   kubectl -n argocd patch configmap argocd-cm --patch-file argocd-cm.yaml
#
# Wildcards work under this one key only. If your argocd-cm has it already, add the entry to it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
  labels:
    app.kubernetes.io/name: argocd-cm
    app.kubernetes.io/part-of: argocd
data:
  resource.customizations: |
    "aws.stayput.dev/*":
      health.lua: |
        local status = obj.status or {}
        if status.observedGeneration ~= obj.metadata.generation then
          return {status = "Progressing", message = "Waiting for Stayput to see this version"}
        end
        for _, condition in ipairs(status.conditions or {}) do
          local message = condition.reason .. ": " .. condition.message
          -- Stalled comes first in the list.
          if condition.type == "Stalled" and condition.status == "True" then
            return {status = "Degraded", message = message}
          elseif condition.type == "Ready" and condition.reason == "Suspended" then
            return {status = "Suspended", message = message}
          elseif condition.type == "Ready" then
            return {status = condition.status == "True" and "Healthy" or "Progressing", message = message}
          end
        end
        return {status = "Progressing", message = "Waiting for Stayput"}
