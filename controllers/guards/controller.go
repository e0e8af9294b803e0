// Package guards keeps posture's admission policies in force: those that bound who may write posture's policies and
// what the operator may do with its right to create pods, and those of the workload exceptions.
package guards

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	psa "k8s.io/pod-security-admission/api"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/config/admission"
	"github.com/posture-operator/posture/controllers"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
	podguard "github.com/posture-operator/posture/internal/podsecurity/guard"
	"github.com/posture-operator/posture/internal/words"
)

// The guards. Each is created by an apply (patch), for which RBAC can limit create by name. Setting an owner needs
// delete:
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingadmissionpolicies;validatingadmissionpolicybindings,resourceNames=posture-dry-runs-only;posture-policy-authors;posture-workload-exceptions;posture-workload-exceptions-labels,verbs=get;list;watch;create;patch;update;delete
// Their owners:
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=podsecuritypolicysyncs.posture-operator.io;tlsprofilepolicies.posture-operator.io;usergroupresolutions.posture-operator.io,verbs=get
// The namespaces that have workload exceptions:
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch

// repairInterval is the least time between two passes that wrote, so that a fight with another writer stays slow.
const repairInterval = 2 * time.Second

// guard is a ValidatingAdmissionPolicy with its binding. Both have the same name.
type guard struct {
	policy  admissionv1.ValidatingAdmissionPolicy
	binding admissionv1.ValidatingAdmissionPolicyBinding
}

func (g guard) isForExceptions() bool { return strings.HasPrefix(g.policy.Name, podguard.Name) }

// reconciler creates each guard, and puts it back when it is edited or deleted.
//
// The guards belong to posture's CRDs, and not to the operator. OLM v0 leaves the CRDs and their rules in `edit`
// behind, and a policy that someone wrote then would be acted on by the next install. While a namespace has workload
// exceptions, their guards belong to nothing: OLM v1 deletes the CRDs, and the loosened label would stay.
type reconciler struct {
	live   client.Client
	guards []guard
	// excepted has, for each namespace with workload exceptions, whether its enforce label is loosened for them.
	excepted  *feed.Feed[bool]
	lastWrite time.Time
}

// Setup adds the loop.
func Setup(env controllers.Env) error {
	guards, err := readGuards(env.Namespace)
	if err != nil {
		return err
	}
	builder := ctrl.NewControllerManagedBy(env.Manager).Named("guards").WithOptions(loop.Options())
	for _, guard := range guards {
		for resource, list := range map[string]client.ObjectList{
			"validatingadmissionpolicies":       &admissionv1.ValidatingAdmissionPolicyList{},
			"validatingadmissionpolicybindings": &admissionv1.ValidatingAdmissionPolicyBindingList{},
		} {
			source := feed.Source{
				Client: env.Live, Resource: resource + "." + admissionv1.GroupName, List: list,
				Options: []client.ListOption{client.MatchingFields{"metadata.name": guard.policy.Name}},
			}
			versions := feed.New(source, func(object client.Object) (string, bool) { return object.GetResourceVersion(), true })
			versions.Enable(true)
			env.Feeds.Add(versions)
			builder = builder.WatchesRawSource(loop.WhenChanged(versions, loop.Request("guards")))
		}
	}
	excepted := feed.New(feed.Source{
		Client: env.Live, Resource: "namespaces", List: &corev1.NamespaceList{},
		Options: []client.ListOption{client.HasLabels{podguard.Label}},
	}, isLoosened)
	excepted.Enable(true)
	env.Feeds.Add(excepted)
	return builder.WatchesRawSource(loop.WhenChanged(excepted, loop.Request("guards"))).
		Complete(&reconciler{live: env.Live, guards: guards, excepted: excepted})
}

func isLoosened(namespace client.Object) (loosened, guarded bool) {
	labels := namespace.GetLabels()
	held := podguard.Of(labels)
	return held != nil && podsecurity.Looser(podsecurity.Level(labels[psa.EnforceLevelLabel]), held.Level), held != nil
}

func readGuards(namespace string) ([]guard, error) {
	files, err := fs.Glob(admission.Manifests, "*.yaml")
	if err != nil {
		return nil, err
	}
	guards := make([]guard, len(files))
	for i, file := range files {
		text, err := admission.Manifests.ReadFile(file)
		if err != nil {
			return nil, err
		}
		text = bytes.ReplaceAll(text, []byte(":posture-system:"), []byte(":"+namespace+":"))
		documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(text))
		if err := errors.Join(documents.Decode(&guards[i].policy), documents.Decode(&guards[i].binding)); err != nil {
			return nil, fmt.Errorf("reading %s: %w", file, err)
		}
	}
	name := metav1.ObjectMeta{Name: podguard.Name}
	guards = append(guards, guard{
		admissionv1.ValidatingAdmissionPolicy{ObjectMeta: name, Spec: podguard.PolicySpec()},
		admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name, Spec: podguard.BindingSpec()},
	})
	for i := range guards {
		policy, binding := &guards[i].policy, &guards[i].binding
		annotate(policy, podguard.DigestAnnotation, podguard.Digest(policy.Spec))
		annotate(binding, podguard.DigestAnnotation, podguard.Digest(binding.Spec))
	}
	return guards, nil
}

func annotate(object client.Object, key, value string) {
	metadata := metav1.ObjectMeta{Annotations: object.GetAnnotations()}
	metav1.SetMetaDataAnnotation(&metadata, key, value)
	object.SetAnnotations(metadata.Annotations)
}

func (r *reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	wait := time.Until(r.lastWrite.Add(repairInterval))
	if wait > 0 {
		return ctrl.Result{RequeueAfter: wait}, nil
	}
	owners, err := r.owners(ctx)
	if err != nil {
		return loop.Result(err)
	}
	excepted, unknown := r.excepted.In(""), r.excepted.Err()
	var failures []error
	for _, guard := range r.guards {
		switch {
		case guard.isForExceptions() && unknown != nil:
			failures = append(failures, unknown)
		case guard.isForExceptions() && len(excepted) > 0:
			failures = append(failures, r.keepGuard(ctx, guard, terms{reliedOn: slices.Contains(excepted, true)}))
		case len(owners) == 0:
			// posture is being removed, and a guard made now would be left behind.
			failures = append(failures, kube.ErrAPIMissing)
		default:
			failures = append(failures, r.keepGuard(ctx, guard, terms{owners: owners}))
		}
	}
	return loop.Result(errors.Join(failures...))
}

// terms are those on which a guard is kept.
type terms struct {
	owners []metav1.OwnerReference
	// reliedOn says that an enforce label is loosened, so that a repair is noted for status to tell of.
	reliedOn bool
}

func (r *reconciler) keepGuard(ctx context.Context, guard guard, terms terms) error {
	policy, binding := guard.policy.DeepCopy(), guard.binding.DeepCopy()
	var (
		storedPolicy  admissionv1.ValidatingAdmissionPolicy
		storedBinding admissionv1.ValidatingAdmissionPolicyBinding
	)
	return errors.Join(
		keep(ctx, r, terms, policy, policy.Spec, &storedPolicy, &storedPolicy.Spec),
		keep(ctx, r, terms, binding, binding.Spec, &storedBinding, &storedBinding.Spec))
}

// keep creates wanted, or reads it into stored and updates that if its spec or its owners differ.
func keep[Spec any](
	ctx context.Context, r *reconciler, terms terms,
	wanted client.Object, wantedSpec Spec, stored client.Object, storedSpec *Spec,
) error {
	err := r.live.Get(ctx, client.ObjectKeyFromObject(wanted), stored)
	if terms.reliedOn && !podguard.StoredAs(stored, *storedSpec).Intact {
		annotate(wanted, podguard.RestoredAnnotation, words.Time(time.Now()))
	}
	switch {
	case apierrors.IsNotFound(err):
		wanted.SetLabels(loop.RuntimeLabels())
		wanted.SetOwnerReferences(terms.owners)
		err = loop.CreateByName(ctx, r.live, wanted)
	case err == nil:
		before := stored.DeepCopyObject()
		*storedSpec = wantedSpec
		stored.SetOwnerReferences(terms.owners)
		for key, value := range wanted.GetAnnotations() {
			annotate(stored, key, value)
		}
		if equality.Semantic.DeepEqual(before, stored) {
			return nil
		}
		err = r.live.Update(ctx, stored)
	}
	kind := reflect.TypeOf(wanted).Elem().Name()
	if err != nil {
		return fmt.Errorf("keeping the %s %s in force: %w", kind, wanted.GetName(), err)
	}
	r.lastWrite = time.Now()
	ctrl.LoggerFrom(ctx).Info("Wrote an admission policy", "kind", kind, "policy", wanted.GetName())
	return nil
}

// owners returns posture's CRDs, but for those that are being deleted.
func (r *reconciler) owners(ctx context.Context) ([]metav1.OwnerReference, error) {
	crdType := metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}
	var owners []metav1.OwnerReference
	for _, resource := range []string{"podsecuritypolicysyncs", "tlsprofilepolicies", "usergroupresolutions"} {
		name := resource + "." + v1alpha1.GroupVersion.Group
		crd := &metav1.PartialObjectMetadata{TypeMeta: crdType}
		err := r.live.Get(ctx, client.ObjectKey{Name: name}, crd)
		if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading the CRD %s: %w", name, err)
		}
		if err == nil && crd.DeletionTimestamp == nil {
			owners = append(owners, metav1.OwnerReference{
				APIVersion: crdType.APIVersion, Kind: crdType.Kind, Name: name, UID: crd.UID,
			})
		}
	}
	return owners, nil
}
