package tlsprofile

import (
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/posture-operator/posture/internal/words"
)

// LeftState is whether an object that is left behind does harm.
type LeftState string

// The states of such an object.
const (
	// LeftHarmless keeps nothing from its pool.
	LeftHarmless LeftState = "Harmless"
	// LeftStale keeps another KubeletConfig's settings, or its deletion, from its pool.
	LeftStale LeftState = "Stale"
)

// LeftBehind is a KubeletConfig of ours that no policy keeps up to date.
//
// We name it, and do not make it follow the object whose settings it carries. The two may differ because its policy was
// paused or stalled, and then the loss of the policy would reboot the pool after all.
type LeftBehind struct {
	Name  string    `json:"name"`
	Pool  string    `json:"pool"`
	State LeftState `json:"state"`
	// Outranks is the KubeletConfig that would be in force without it.
	Outranks string `json:"outranks,omitempty"`
	// StaleSettings are those in which it differs from that one, or which it still carries from one that is gone.
	StaleSettings []string `json:"staleSettings,omitempty"`
	Message       string   `json:"message"`
}

// LeftBehind returns those objects, by name.
func (c *Cluster) LeftBehind() []LeftBehind {
	var all []LeftBehind
	for _, k := range c.configs(func(k config) bool { return k.ours() && !k.deleting() }) {
		left := LeftBehind{Name: k.Name, Pool: c.poolOf(k), State: LeftHarmless}
		pool := c.pool(left.Pool)
		if pool == nil {
			left.Message = "Its pool does not exist. Delete it, unless the pool is to come back."
			all = append(all, left)
			continue
		}
		policy := c.ActingPolicy(pool)
		if policy == nil || policy.Spec.HandBack && k.handedBack() {
			p := poolPlanner{cluster: c, pool: pool}
			p.survey()
			all = append(all, p.judgeLeftBehind(k, left))
		}
	}
	return all
}

func (p *poolPlanner) judgeLeftBehind(k config, left LeftBehind) LeftBehind {
	if p.current == nil || p.current.Name != k.Name {
		left.Message = "It has been replaced, and is not in force."
		return left
	}
	if p.winner != nil && p.outranks(*p.winner) {
		left.Message = fmt.Sprintf("KubeletConfig %s outranks it, so its TLS settings are not in force.", p.winner.Name)
		return left
	}
	remedy := "Select the pool with a policy, which adopts it or, with handBack, undoes it."
	if k.handedBack() {
		remedy = "Make the same change in it, or fold the pool's KubeletConfigs into one."
	}
	left.StaleSettings = p.staleSettings(k)
	stale := words.Some(left.StaleSettings, 5)
	if stale != "" {
		left.State = LeftStale
	}
	switch {
	case p.winner == nil && stale == "":
		left.Message = "No policy keeps it, and it outranks no other KubeletConfig."
	case p.winner == nil:
		left.Message = fmt.Sprintf("It still carries %s from a KubeletConfig that is gone. %s", stale, remedy)
	case stale == "":
		left.Outranks = p.winner.Name
		left.Message = fmt.Sprintf("It outranks KubeletConfig %s, and will not follow its edits.", p.winner.Name)
	default:
		left.Outranks = p.winner.Name
		left.Message = fmt.Sprintf("KubeletConfig %s outranks KubeletConfig %s, and differs from it in %s. %s",
			k.Name, p.winner.Name, stale, remedy)
	}
	if !k.selects(p.pool) {
		left.Message += " Its selector no longer matches the pool, which loses it in the next upgrade of the cluster."
	}
	return left
}

// staleSettings names the settings in which one of our objects differs from the one that it outranks.
func (p *poolPlanner) staleSettings(k config) []string {
	var source mcfgv1.KubeletConfigSpec
	if p.winner != nil {
		if !p.winner.accepted() {
			return nil // Its spec would not reach the pool anyway.
		}
		source = p.winner.Spec
	}
	has, wanted := fieldsOf(k.Spec.KubeletConfig), fieldsOf(source.KubeletConfig)
	missing := wanted.where(func(f field) bool { return !has.where(f.overlaps).equal(fields{f}) })
	dropped := has.without(wanted).where(func(f field) bool { return p.carries(k, f) })
	var names []string
	for _, one := range slices.Concat(missing, dropped) {
		names = append(names, one.name())
	}
	_, carriesProfile := k.Labels[carriedProfileLabel]
	sameProfile := sameOnNodes(mcfgv1.KubeletConfigSpec{TLSSecurityProfile: source.TLSSecurityProfile},
		mcfgv1.KubeletConfigSpec{TLSSecurityProfile: k.Spec.TLSSecurityProfile})
	if (source.TLSSecurityProfile != nil || carriesProfile) && !sameProfile {
		names = append(names, "tlsSecurityProfile")
	}
	if overrules(k.Spec.LogLevel, source.LogLevel) {
		names = append(names, "logLevel")
	}
	if overrules(k.Spec.AutoSizingReserved, source.AutoSizingReserved) {
		names = append(names, "autoSizingReserved")
	}
	return names
}

// overrules is for the settings that go into files of their own, which collide only if both objects set them.
func overrules[T comparable](ours, theirs *T) bool {
	return ours != nil && theirs != nil && *ours != *theirs
}
