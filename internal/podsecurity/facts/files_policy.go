package facts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

func (f *Files) addPolicy(object files.Object) error {
	var policy v1alpha1.PodSecurityPolicySync
	repeated := f.decoder.DecodeWhatMatters(object, &policy, outsideMetadata)
	if !isDecoded(repeated) {
		return repeated
	}
	if field, reason := checkPolicy(policy.Spec); reason != "" {
		return object.Invalid(field, reason)
	}
	if _, err := plan.NewPolicy(&policy); err != nil {
		return object.Errorf("spec", "%v", err)
	}
	f.policies = append(f.policies, policy)
	return repeated
}

// checkPolicy refuses the words that the API server would. It returns the first field at fault, and all of the faults.
func checkPolicy(spec v1alpha1.PodSecurityPolicySyncSpec) (first fieldpath.Path, reason string) {
	var faults []string
	at := fieldpath.New("spec")
	oneOf := func(field fieldpath.Path, word string, allowed ...string) {
		if word != "" && !slices.Contains(allowed, word) {
			faults = append(faults, fmt.Sprintf("%s is %q: use %s", field, word, strings.Join(allowed, ", ")))
			first = cmp.Or(first, field)
		}
	}
	oneOf(at.Child("source"), string(spec.Source), "SCC", "Workloads")
	level := func(field fieldpath.Path, level podsecurity.Level) {
		oneOf(field, string(level), "restricted", "baseline", "privileged")
	}
	level(at.Child("loosest"), spec.Loosest)
	level(at.Child("strictest"), spec.Strictest)
	level(at.Child("warnLevel"), spec.WarnLevel)
	level(at.Child("emptyNamespaces"), spec.EmptyNamespaces)
	for i, exception := range spec.Exceptions {
		level(at.Child("exceptions").Index(i).Child("level"), exception.Level)
	}
	for i, mode := range spec.Modes {
		oneOf(at.Child("modes").Index(i), string(mode), "enforce", "audit", "warn")
	}
	oneOf(at.Child("tighten"), string(spec.Tighten), "WhenPodsPass", "Always", "Stepwise")
	oneOf(at.Child("conflicts"), string(spec.Conflicts), "Yield", "Overwrite")
	return first, strings.Join(faults, "; ")
}
