-- Argo CD's health of any of posture's kinds. Their conditions follow kstatus: exactly one is True.
local health = { Ready = "Healthy", Reconciling = "Progressing", Stalled = "Degraded" }

local status = obj.status or {}
if status.observedGeneration == obj.metadata.generation then
  for _, condition in ipairs(status.conditions or {}) do
    if condition.status == "True" and health[condition.type] then
      -- A dry run that found something to change has done what was asked.
      local previewed = condition.reason == "DryRun"
      return { status = previewed and "Healthy" or health[condition.type], message = condition.message }
    end
  end
end
return { status = "Progressing", message = "Waiting for the posture operator to read this spec" }
