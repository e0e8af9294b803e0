package gitops

import (
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/files/object"
)

const helmHook = "helm.sh/hook"

// HookOf returns the events for which Helm runs an object. It is empty for one that is no hook.
func HookOf(o object.Object) string { return metadataOf(o.JSON()).Annotations[helmHook] }

// Skips reports whether its controller renders an object and never applies it.
func (d *Deployment) Skips(o object.Object) bool {
	return d.skips != nil && d.skips(metadataOf(o.JSON()).Annotations)
}

// A skipRule decides by an object's annotations.
type skipRule func(annotations map[string]string) bool

func isHookOnlyFor(annotations map[string]string, events []string) bool {
	return !slices.ContainsFunc(strings.Split(annotations[helmHook], ","), func(event string) bool {
		return !slices.Contains(events, strings.ToLower(strings.TrimSpace(event)))
	})
}

func (s releaseSpec) skipRule() skipRule {
	var events []string
	for action, isSkipped := range map[string]bool{
		"install": s.Install.DisableHooks, "upgrade": s.Upgrade.DisableHooks,
		"rollback": s.Rollback.DisableHooks, "delete": s.Uninstall.DisableHooks,
	} {
		if isSkipped {
			events = append(events, "pre-"+action, "post-"+action)
		}
	}
	if !s.Test.Enable {
		events = append(events, "test", "test-success")
	}
	return func(annotations map[string]string) bool { return isHookOnlyFor(annotations, events) }
}

// argoCDSkips holds for any kind of source. Argo CD has no step for Helm's tests or rollbacks, and its own annotation
// takes the place of Helm's. A pre-delete hook counts as applied, as it is from Argo CD 3.3 on.
func argoCDSkips(annotations map[string]string) bool {
	if own, hasOwn := annotations["argocd.argoproj.io/hook"]; hasOwn {
		return strings.TrimSpace(own) == "Skip"
	}
	return isHookOnlyFor(annotations, []string{"test", "test-success", "test-failure", "pre-rollback", "post-rollback"})
}
