package facts

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	accessfacts "github.com/posture-operator/posture/internal/access/facts"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/words"
)

// ErrNothingToJudge means that the files hold no namespace and no workload.
var ErrNothingToJudge = errors.New("the files hold no namespace and no workload")

// Files gathers an inventory from manifests. What a manifest says of its own past, such as its status, counts for
// nothing: applying it starts afresh.
type Files struct {
	scope   Scope
	decoder files.Decoder
	// unseen are the objects whose pods a controller decides.
	unseen []files.NotJudged

	namespaces map[string]*plan.Namespace
	// declared holds the names of the namespaces that have a manifest.
	declared  map[string]bool
	policies  []v1alpha1.PodSecurityPolicySync
	access    fileAccess
	workloads map[string][]podsecurity.Workload
	// oldRevisions are ReplicaSets at zero, by namespace. They count unless their Deployment is there to speak for them.
	oldRevisions map[string][]podsecurity.Workload
}

// NewFiles returns an empty collection. As with kubectl apply, objects that name no namespace go in the scope's, or
// else in "default".
func NewFiles(scope Scope) *Files {
	return &Files{
		scope: scope, namespaces: map[string]*plan.Namespace{}, declared: map[string]bool{},
		access:    newFileAccess(scope.Namespace),
		workloads: map[string][]podsecurity.Workload{}, oldRevisions: map[string][]podsecurity.Workload{},
	}
}

// Add takes in an object, unless it has no bearing on Pod Security. Its errors are for files.Read.
func (f *Files) Add(object files.Object) error {
	if accessfacts.IsRBAC(object) {
		return f.access.addRBAC(object)
	}
	namespace := cmp.Or(object.Namespace, f.scope.Namespace, metav1.NamespaceDefault)
	switch object.Type() {
	case "namespace":
		return f.addNamespace(object)
	case "podsecuritypolicysync.posture-operator.io":
		return f.addPolicy(object)
	case "securitycontextconstraints.security.openshift.io":
		return f.addSCC(object)
	case "serviceaccount":
		f.access.accounts[namespace] = append(f.access.accounts[namespace], object.Name)
		return f.decoder.CheckRepeats(object, nil)
	default:
		return f.addWorkloads(object, namespace)
	}
}

// isDecoded reports whether DecodeWhatMatters has filled its value in spite of its error.
func isDecoded(err error) bool {
	_, isPartial := errors.AsType[files.NotJudged](err)
	return err == nil || isPartial
}

// outsideMetadata is for the kinds of which every field matters.
func outsideMetadata(field fieldpath.Path) bool {
	return !fieldpath.New("metadata").Holds(field) && !fieldpath.New("status").Holds(field) || isIdentity(field)
}

func isIdentity(field fieldpath.Path) bool {
	return field == fieldpath.New("metadata", "name") || field == fieldpath.New("metadata", "namespace")
}

func (f *Files) addNamespace(object files.Object) error {
	if object.Name == "" {
		return object.Errorf("metadata", "it has no name")
	}
	var decoded corev1.Namespace
	err := f.decoder.DecodeWhatMatters(object, &decoded, func(field fieldpath.Path) bool {
		return isIdentity(field) || strings.Contains(field.String(), "security") || strings.Contains(field.String(), "sa.scc")
	})
	if !isDecoded(err) {
		return err
	}
	enforce, _ := plan.LabelKeys(v1alpha1.ModeEnforce)
	level, isSet := decoded.Labels[enforce]
	if isSet && podsecurity.Looseness(podsecurity.Level(level)) < 0 {
		const message = "its enforce label is %q, which the API server would refuse: use restricted, baseline or privileged"
		err = object.NotJudged(fieldpath.New("metadata", "labels", enforce), fmt.Sprintf(message, level))
		delete(decoded.Labels, enforce)
	}
	// The API server adds this label, and selectors rely on it.
	metav1.SetMetaDataLabel(&decoded.ObjectMeta, corev1.LabelMetadataName, object.Name)
	decoded.DeletionTimestamp = nil
	namespace := new(plan.NewNamespace(&decoded))
	if f.declared[object.Name] {
		namespace = f.mergeNamespaces(object, f.namespaces[object.Name], namespace)
	}
	f.namespaces[object.Name], f.declared[object.Name] = namespace, true
	return err
}

// mergeNamespaces keeps the stricter of two manifests of one namespace, so that neither hides what the other refuses.
func (f *Files) mergeNamespaces(object files.Object, earlier, later *plan.Namespace) *plan.Namespace {
	before, after := earlier.Level(v1alpha1.ModeEnforce), later.Level(v1alpha1.ModeEnforce)
	kept, other := later, earlier
	if before != "" && (after == "" || podsecurity.Looser(after, before)) {
		kept, other = earlier, later
	}
	if before != after && before != "" && after != "" {
		const message = "namespace %s is given with enforce at %s and at %s: the stricter counts"
		f.decoder.Warn(object, "", fmt.Sprintf(message, object.Name, before, after))
	}
	for key, value := range other.Labels {
		if _, isSet := kept.Labels[key]; !isSet && !strings.HasPrefix(key, "pod-security.kubernetes.io/") {
			kept.Labels[key] = value
		}
	}
	return kept
}

// ensure makes up a namespace that the files use but do not hold.
func (f *Files) ensure(name string) {
	if f.namespaces[name] == nil {
		labels := map[string]string{corev1.LabelMetadataName: name}
		f.namespaces[name] = new(plan.NewNamespace(&metav1.ObjectMeta{Name: name, Labels: labels}))
	}
}

func (f *Files) inScope(namespace string) bool {
	return f.scope.Namespace == "" || f.scope.Namespace == namespace
}

// Inventory returns what was added, and adds to the coverage what turned out to have no answer. With ErrNothingToJudge,
// the inventory is empty.
func (f *Files) Inventory(coverage *files.Coverage) (*assess.Inventory, error) {
	f.addOrphanedRevisions()
	grants, err := f.access.resolve()
	if err != nil {
		return nil, err
	}
	access := grants.cluster()
	inventory := &assess.Inventory{Warnings: f.decoder.Warnings(), Source: f.scope.Source}
	inventory.Facts = func(namespace string) plan.Facts {
		return plan.Facts{
			Access: access, Local: grants.local(namespace),
			Workloads: f.workloads[namespace], WorkloadsRead: true,
		}
	}
	inventory.SetPolicies(f.policies)
	f.listUnseen(coverage)
	if access != nil {
		for _, namespace := range grants.namespaces() {
			f.ensure(namespace)
		}
	} else if f.scope.Source == v1alpha1.SourceSCC {
		return nil, errNoSCCs
	}
	if f.scope.Source != v1alpha1.SourceWorkloads {
		for _, unknown := range grants.unknown(f.inScope) {
			coverage.Add(unknown)
		}
		if access != nil {
			inventory.Warnings = slices.Concat(inventory.Warnings, grants.warnings)
		}
	}
	var leftOut []string
	for _, name := range slices.Sorted(maps.Keys(f.namespaces)) {
		if f.inScope(name) {
			inventory.Namespaces = append(inventory.Namespaces, f.namespaces[name])
		} else if len(f.workloads[name]) > 0 {
			leftOut = append(leftOut, name)
		}
	}
	if len(leftOut) > 0 {
		inventory.Warnings = append(inventory.Warnings, "-n leaves out the workloads in "+words.Some(leftOut, 5))
	}
	switch {
	case len(inventory.Namespaces) > 0:
		return inventory, nil
	case f.scope.Namespace != "":
		return inventory, fmt.Errorf("%w of namespace %s", ErrNothingToJudge, f.scope.Namespace)
	default:
		return inventory, ErrNothingToJudge
	}
}
