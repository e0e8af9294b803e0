// Package guards keeps in force the admission policies that bound who may write posture's policies, and what the
// operator may do with its right to create pods.
package guards

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/config/admission"
	"github.com/posture-operator/posture/controllers"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
)

// The guards. Each is created by an apply (patch), for which RBAC can limit create by name. Setting an owner needs
// delete:
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingadmissionpolicies;validatingadmissionpolicybindings,resourceNames=posture-dry-runs-only;posture-policy-authors,verbs=get;list;watch;create;patch;update;delete
// Their owners:
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=podsecuritypolicysyncs.posture-operator.io;tlsprofilepolicies.posture-operator.io;usergroupresolutions.posture-operator.io,verbs=get

// repairInterval is the least time between two passes that wrote, so that a fight with another writer stays slow.
const repairInterval = 2 * time.Second

// guard is a ValidatingAdmissionPolicy with its binding. Both have the same name.
type guard struct {
	policy  admissionv1.ValidatingAdmissionPolicy
	binding admissionv1.ValidatingAdmissionPolicyBinding
}

// reconciler creates each guard, and puts it back when it is edited or deleted.
//
// The guards belong to posture's CRDs, and not to the operator. OLM v0 leaves the CRDs and their rules in `edit`
// behind, and a policy that someone wrote then would be acted on by the next install.
type reconciler struct {
	live      client.Client
	guards    []guard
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
	return builder.Complete(&reconciler{live: env.Live, guards: guards})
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
	return guards, nil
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
	if len(owners) == 0 {
		return loop.Result(kube.ErrAPIMissing) // posture is being removed, and a guard made now would be left behind.
	}
	var failures []error
	for _, guard := range r.guards {
		policy, binding := guard.policy.DeepCopy(), guard.binding.DeepCopy()
		var (
			storedPolicy  admissionv1.ValidatingAdmissionPolicy
			storedBinding admissionv1.ValidatingAdmissionPolicyBinding
		)
		failures = append(failures,
			r.keep(ctx, policy, &storedPolicy, owners, func() { storedPolicy.Spec = policy.Spec }),
			r.keep(ctx, binding, &storedBinding, owners, func() { storedBinding.Spec = binding.Spec }))
	}
	return loop.Result(errors.Join(failures...))
}

// keep creates wanted, or reads it into stored and updates that if setSpec or the owners change it.
func (r *reconciler) keep(
	ctx context.Context,
	wanted, stored client.Object,
	owners []metav1.OwnerReference,
	setSpec func(),
) error {
	kind := wanted.GetObjectKind().GroupVersionKind().Kind
	err := r.live.Get(ctx, client.ObjectKeyFromObject(wanted), stored)
	switch {
	case apierrors.IsNotFound(err):
		wanted.SetLabels(loop.RuntimeLabels())
		wanted.SetOwnerReferences(owners)
		err = loop.CreateByName(ctx, r.live, wanted)
	case err == nil:
		before := stored.DeepCopyObject()
		setSpec()
		stored.SetOwnerReferences(owners)
		if equality.Semantic.DeepEqual(before, stored) {
			return nil
		}
		err = r.live.Update(ctx, stored)
	}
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
