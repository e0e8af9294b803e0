{{- /* Templates, not crds/, so that an upgrade updates them. Their annotations keep them through a removal. */}}
{{- range $path, $_ := .Files.Glob "generated/crds/*.yaml" }}
---
{{ $.Files.Get $path }}
{{- end }}
