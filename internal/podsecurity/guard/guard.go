// Package guard holds a namespace to a Pod Security level that its enforce label no longer states, so that single
// workloads can be excepted.
//
// One ValidatingAdmissionPolicy does that for all namespaces, and takes its parameters from each namespace's own
// labels. Whoever may only annotate a namespace, or write in it, cannot reach those. They are stored, backed up and
// restored in one object with the label that they make up for, and no namespace pays for another's exceptions.
//
//	posture-operator.io/guard: restricted.v1.34
//	exporter.guard.posture-operator.io/hostPorts: any
//	exporter.guard.posture-operator.io/hostNamespaces: xexample.com_sexporter_c_wx
package guard

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// Name is that of the ValidatingAdmissionPolicy, and of its binding.
const Name = "posture-workload-exceptions"

// Label puts a namespace under the guard. Its value is the level and the version.
const Label = "posture-operator.io/guard"

const (
	// domain ends the prefix of every other label of a guard.
	domain            = "guard.posture-operator.io/"
	usersKey          = domain + "exempt-users"
	runtimeClassesKey = domain + "exempt-runtime-classes"
	// anyImage is the value of a check's label if every image may fail it.
	anyImage = "any"
)

// newestMinor stands for the newest version of every check.
const newestMinor = 999

// Guard is what the admission policy holds one namespace to.
type Guard struct {
	// Level is restricted or baseline.
	Level podsecurity.Level
	// Version is never latest, since the admission policy cannot tell the server's.
	Version    string
	Allowances podsecurity.Allowances
	// ExemptUsers and ExemptClasses are those that the API server exempts from Pod Security, sorted.
	ExemptUsers, ExemptClasses []string
}

// VersionOf is the Version that judges as a judge does.
func VersionOf(judge podsecurity.Judge) string {
	if judge.Version() == podsecurity.Latest {
		return "v1." + strconv.Itoa(newestMinor)
	}
	return judge.Version()
}

// EnforceLabel is how far the enforce label must be loosened for the allowances to have effect.
func (g *Guard) EnforceLabel() podsecurity.Level { return g.Allowances.Label(g.Level) }

// String is the value of Label. It is empty for nil.
func (g *Guard) String() string {
	if g == nil {
		return ""
	}
	return string(g.Level) + "." + g.Version
}

// Labels returns the labels that state a guard. nil has none.
func (g *Guard) Labels() map[string]string {
	labels := map[string]string{}
	if g == nil {
		return labels
	}
	labels[Label] = g.String()
	putList(labels, usersKey, g.ExemptUsers)
	putList(labels, runtimeClassesKey, g.ExemptClasses)
	for account, allowance := range g.Allowances {
		for check, images := range allowance {
			key := account + "." + domain + string(check)
			if slices.Contains(images, podsecurity.AnyImage) {
				labels[key] = anyImage
			} else {
				putList(labels, key, images)
			}
		}
	}
	return labels
}

// IsLabel reports whether a label's key is one of a guard's.
func IsLabel(key string) bool {
	return key == Label || strings.HasPrefix(key, domain) || strings.Contains(key, "."+domain)
}

// Patch returns the labels to set, and with nil those to remove, for a namespace to have a guard and nothing else of
// the kind. It is empty if the namespace has just that. The guard may be nil.
func (g *Guard) Patch(present map[string]string) map[string]*string {
	wanted, patch := g.Labels(), map[string]*string{}
	for key := range present {
		if IsLabel(key) && wanted[key] == "" {
			patch[key] = nil
		}
	}
	for key, value := range wanted {
		if present[key] != value {
			patch[key] = &value
		}
	}
	return patch
}

var standardPattern = regexp.MustCompile(`^(restricted|baseline)\.(v1\.(?:0|[1-9][0-9]{0,2}))$`)

// Of returns the guard that a namespace's labels state, or nil. The admission policy takes a Label that it cannot read
// for the strictest, and so does this.
func Of(labels map[string]string) *Guard {
	value, found := labels[Label]
	if !found {
		return nil
	}
	g := &Guard{
		Level: podsecurity.Restricted, Version: "v1." + strconv.Itoa(newestMinor), Allowances: podsecurity.Allowances{},
		ExemptUsers: getList(labels, usersKey), ExemptClasses: getList(labels, runtimeClassesKey),
	}
	if match := standardPattern.FindStringSubmatch(value); match != nil {
		g.Level, g.Version = podsecurity.Level(match[1]), match[2]
	}
	for key, value := range labels {
		account, name, _ := strings.Cut(key, "."+domain)
		check := podsecurity.CheckID(name)
		switch {
		case podsecurity.LevelOfCheck(check) == "":
		case value == anyImage:
			g.Allowances.Add(account, check, podsecurity.Images{podsecurity.AnyImage})
		case len(value) > len(frame+frame):
			g.Allowances.Add(account, check, getList(labels, key))
		}
	}
	return g
}

// CheckSize returns an error if some allowances have more images than the admission policy reads.
func CheckSize(allowances podsecurity.Allowances) error {
	for _, account := range slices.Sorted(maps.Keys(allowances)) {
		for _, check := range slices.Sorted(maps.Keys(allowances[account])) {
			if images := allowances[account][check]; !Fits(images) {
				return fmt.Errorf("account %s has %d images for %s, which are too long together; use * to shorten the list",
					account, len(images), check)
			}
		}
	}
	return nil
}
