package gitops

import (
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/files/object"
)

// HookOf returns the events for which Helm runs an object. It is empty for one that is no hook.
func HookOf(o object.Object) string { return metadataOf(o.JSON()).Annotations["helm.sh/hook"] }

// Skips reports whether its controller renders an object and never applies it.
func (d *Deployment) Skips(o object.Object) bool { return d.skips != nil && d.skips(o) }

func isHookOnlyFor(o object.Object, events []string) bool {
	return !slices.ContainsFunc(strings.Split(HookOf(o), ","), func(event string) bool {
		return !slices.Contains(events, strings.ToLower(strings.TrimSpace(event)))
	})
}

func (s releaseSpec) skips(o object.Object) bool {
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
	return isHookOnlyFor(o, events)
}

// argoCDSkips holds for any kind of source. Argo CD has no step for Helm's tests or rollbacks, and its own annotation
// takes the place of Helm's. A pre-delete hook counts as applied, as it is from Argo CD 3.3 on.
func argoCDSkips(o object.Object) bool {
	if own, hasOwn := metadataOf(o.JSON()).Annotations["argocd.argoproj.io/hook"]; hasOwn {
		return strings.TrimSpace(own) == "Skip"
	}
	return isHookOnlyFor(o, []string{"test", "test-success", "test-failure", "pre-rollback", "post-rollback"})
}
