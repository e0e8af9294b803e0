package files

import (
	"bytes"
	"slices"

	"github.com/posture-operator/posture/internal/files/gitops"
	"github.com/posture-operator/posture/internal/files/object"
)

// dropOverridden takes out each object that a later source of the same Application has too, as Argo CD does.
func dropOverridden(all []*deployed) {
	type key struct {
		by *object.Deployer
		identity
	}
	lastSource := map[key]*gitops.Deployment{}
	for _, d := range slices.Backward(all) {
		u := d.unit
		if u.DeployedBy.Kind != "Application" || u.plan.Made != nil {
			continue
		}
		d.results = slices.DeleteFunc(d.results, func(r result) bool {
			if r.fault != nil || bytes.Contains(r.object.JSON(), []byte(`"generateName"`)) {
				return false
			}
			k := key{u.DeployedBy, identityOf(r.object)}
			if lastSource[k] == nil {
				lastSource[k] = u.plan
			}
			if lastSource[k] != u.plan {
				u.overridden = append(u.overridden, k.identity)
			}
			return lastSource[k] != u.plan
		})
	}
}
