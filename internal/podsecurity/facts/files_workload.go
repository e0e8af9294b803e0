package facts

import (
	"cmp"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/podspecs"
)

// maxUnknown is how many parts of one object are listed as not judged.
const maxUnknown = 10

// addWorkloads takes in the pod specs of an object of any kind.
func (f *Files) addWorkloads(object files.Object, namespace string) error {
	kind := object.GroupVersionKind()
	if !podspecs.MayMakePods(kind.GroupKind()) {
		return f.decoder.CheckRepeats(object, nil)
	}
	content, err := object.Content()
	if err != nil {
		return err
	}
	found, unknown := podspecs.Search(content)
	errs := f.notJudged(object, unknown)
	for _, one := range found {
		f.addWorkload(object, content, one, cmp.Or(one.Namespace, namespace))
	}
	whole := slices.DeleteFunc(found, func(one podspecs.Found) bool { return one.Partial })
	if len(whole) == 0 {
		return errors.Join(append(errs, f.decoder.CheckRepeats(object, nil))...)
	}
	f.checkFields(object, content, whole)
	matters := func(field fieldpath.Path) bool {
		dependsOnIt := func(one podspecs.Found) bool { return one.DependsOn(field) }
		return field == fieldpath.New("metadata", "namespace") || slices.ContainsFunc(whole, dependsOnIt)
	}
	return errors.Join(append(errs, f.decoder.CheckRepeats(object, matters))...)
}

// notJudged returns an error for each part of an object that has no answer, but keeps those for listUnseen.
func (f *Files) notJudged(object files.Object, unknown []podspecs.Unknown) []error {
	var errs []error
	for _, u := range unknown[:min(len(unknown), maxUnknown)] {
		switch {
		case u.Invalid:
			errs = append(errs, object.Invalid(u.Path, u.Reason))
		case u.Unseen:
			f.unseen = append(f.unseen, object.NotJudged(u.Path, u.Reason))
		default:
			errs = append(errs, object.NotJudged(u.Path, u.Reason))
		}
	}
	return errs
}

// listUnseen adds an entry for each object whose pods cannot be seen, so that each can be accepted on its own.
func (f *Files) listUnseen(coverage *files.Coverage) {
	for _, entry := range f.unseen {
		entry.IsUnseen = true
		entry.Cause = "the pods of these kinds, if they have any, show only in a cluster"
		coverage.Add(entry)
	}
	f.unseen = nil
	slices.SortStableFunc(coverage.NotJudged, byPlace)
}

func byPlace(a, b files.NotJudged) int {
	return cmp.Or(
		cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
		cmp.Compare(a.Name, b.Name), cmp.Compare(a.Reason, b.Reason),
	)
}

// addWorkload takes in one pod spec, for the namespace that its pods go to.
func (f *Files) addWorkload(
	object files.Object, content *unstructured.Unstructured, found podspecs.Found, namespace string,
) {
	f.ensure(namespace)
	kind := object.GroupVersionKind()
	named := podsecurity.ObjectOf(kind, content)
	named.Namespace, named.Name, named.Source = namespace, object.Name, object.Locator()
	list := f.workloads
	if builtIn, ok := podspecs.BuiltIn(kind.GroupKind()); ok {
		named.Kind = builtIn.Kind
		if builtIn.GroupKind == kinds.ReplicaSet && isAtZero(content) {
			list = f.oldRevisions
		}
	}
	workload := podsecurity.NewWorkloadAt(named, found.Path, found.Template)
	workload.Part, workload.Partial = found.Part, found.Partial
	list[namespace] = append(list[namespace], workload)
	if account := found.Template.Spec.ServiceAccountName; account != "" {
		f.access.accounts[namespace] = append(f.access.accounts[namespace], account)
	}
}

// checkFields warns of blemishes. The fields that matter have been read already.
func (f *Files) checkFields(object files.Object, content *unstructured.Unstructured, found []podspecs.Found) {
	if builtIn, ok := podspecs.BuiltIn(object.GroupVersionKind().GroupKind()); ok {
		f.decoder.WarnOfFields(object, content, "", emptyObject[client.Object](builtIn.GroupVersionKind()))
		return
	}
	// Another kind may add fields of its own to a pod spec, but hardly to a container.
	for _, one := range found {
		for _, list := range []string{"initContainers", "containers"} {
			f.decoder.WarnOfFields(object, content, one.Path.Child(list), &[]corev1.Container{})
		}
	}
}

func isAtZero(set *unstructured.Unstructured) bool {
	replicas, isSet, _ := unstructured.NestedInt64(set.Object, "spec", "replicas")
	return isSet && replicas == 0 && metav1.GetControllerOfNoCopy(set) != nil
}

func (f *Files) addOrphanedRevisions() {
	for namespace, revisions := range f.oldRevisions {
		deployments := map[podsecurity.Ref]bool{}
		for _, workload := range f.workloads[namespace] {
			deployments[workload.Ref()] = workload.Ref().GroupKind == kinds.Deployment
		}
		hasDeployment := func(revision podsecurity.Workload) bool { return deployments[revision.Owner] }
		f.workloads[namespace] = append(f.workloads[namespace], slices.DeleteFunc(revisions, hasDeployment)...)
	}
	clear(f.oldRevisions)
}
