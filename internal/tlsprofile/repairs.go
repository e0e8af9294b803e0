package tlsprofile

import (
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/words"
)

// Every repair can reboot a pool, so a fight with another writer is given up after a few rounds.
const (
	maxRepairs   = 3
	repairWindow = 24 * time.Hour
)

// loadRecord takes the pool's record from the policy's status, without the repairs that have aged out.
func (p *poolPlanner) loadRecord() {
	p.Record = v1alpha1.PoolRecord{Pool: p.pool.Name}
	for _, record := range p.policy.Status.Records {
		if record.Pool == p.pool.Name {
			p.Record = *record.DeepCopy()
		}
	}
	p.Record.Repairs = slices.DeleteFunc(p.Record.Repairs, func(r v1alpha1.PoolRepair) bool {
		return p.now.Sub(r.Time.Time) >= repairWindow
	})
	if len(p.Record.Repairs) == 0 {
		p.Record.Repairs = nil
	}
	p.Record.Repairing = p.Record.Repairing && len(p.Record.Repairs) > 0
}

// forgetLastWrite is for while the policy does not act on the pool. What others change meanwhile must not count as
// a repair when it acts again.
func (p *poolPlanner) forgetLastWrite() {
	p.Record = v1alpha1.PoolRecord{
		Pool: p.pool.Name, Repairs: p.Record.Repairs, Kept: p.Record.Kept, Yielded: p.Record.Yielded,
	}
}

func (p *poolPlanner) repairsUsedUp() bool {
	return len(p.Record.Repairs) >= maxRepairs && !p.Record.Repairing
}

// repair plans a write that undoes another writer's, unless the day's repairs are used up. The record counts it ahead
// of the write, so that a crash between the two cannot lose the count.
func (p *poolPlanner) repair(action Action, object *mcfgv1.KubeletConfig, wanted content, cause string) {
	if p.repairsUsedUp() {
		var earlier []string
		for _, repair := range p.Record.Repairs {
			earlier = words.AppendNew(earlier, repair.Cause)
		}
		resumes := p.Record.Repairs[0].Time.Add(repairWindow)
		p.Recheck = resumes.Sub(p.now)
		p.setState(v1alpha1.PoolContested,
			"Now %s, after %d repairs in a day (%s). Each can reboot the pool, so there is none until %s. "+
				"Stop the other writer. To go on sooner, run: kubectl patch tlsprofilepolicy %s --subresource=status --type=merge "+
				`-p '{"status":{"records":null}}'`,
			cause, maxRepairs, strings.Join(earlier, "; "), resumes.UTC().Format(time.RFC3339), p.policy.Name)
		return
	}
	if !p.Record.Repairing && !p.policy.Spec.DryRun {
		repair := v1alpha1.PoolRepair{Time: metav1.NewTime(p.now.Truncate(time.Second)), Cause: cause}
		p.Record.Repairs = append(p.Record.Repairs, repair)
		p.Record.Repairing = true
	}
	p.write(action, object, wanted)
}
