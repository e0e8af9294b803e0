package podsecurity

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/kube/kinds"
)

// KindPod is the Kind of a Workload that is a pod, not a template.
const KindPod = "Pod"

// DefaultAccount is the service account of a pod that names none.
const DefaultAccount = "default"

// Workload is what the standards need to know of a pod or a pod template.
type Workload struct {
	Object `json:",inline"`

	// SpecPath is where the pod spec is in the object.
	SpecPath fieldpath.Path `json:"-"`
	// Part is set if SpecPath leads to one field of a pod, outside any pod spec. See podspecs.Found.
	Part fieldpath.Path `json:"-"`
	// Partial says that a controller decides the rest of the pod, its account included.
	Partial bool `json:"-"`

	// Ended is when a pod or Job finished or was deleted, in Unix seconds. It is 0 for one that has not.
	Ended int64 `json:"-"`
	// Digest is set for a whole template on a cluster, which admission can be asked about. See DigestOf.
	Digest Digest `json:"-"`
	// Revision is its number among its owner's revisions, or 0. Idle says that it makes no pod unless its owner goes
	// back to it.
	Revision int32 `json:"-"`
	Idle     bool  `json:"-"`
	// FromHelm says that a Helm release made it, and IsBuild that it has the label of an OpenShift build's pod.
	FromHelm bool `json:"-"`
	IsBuild  bool `json:"-"`

	created               int64
	account, runtimeClass string
	shape                 *Shape
	// allowance is nil unless it is excused.
	allowance *Allowance
	images    PodImages
	// remembered is set in the place of a shape, for work that is known only from a record.
	remembered *RecentWork
	admitted   *Admitted
}

// Admitted is what is known of a template's pods beyond the template itself.
type Admitted struct {
	// Shape is that of a pod after admission. It is nil if none could be seen.
	Shape  *Shape
	Images PodImages
	// Remark says what admission has changed. Written is the level that the template passes without that.
	Remark  string
	Written Level
	// SkipsSCCs says that the pod came through with no SCC, so that none fills in or refuses the real ones.
	SkipsSCCs bool
	// Refusal is what its pods are known to fail, though no shape shows that. It is nil if Pod Security found nothing.
	Refusal *Refusal
}

// Refusal is what Pod Security has said of a pod that could not be seen.
type Refusal struct {
	// Failures are those of the level that it was judged at, and AtBaseline what baseline would make of them.
	Failures, AtBaseline []Failure
}

// Level is the loosest that refuses the pod.
func (r *Refusal) Level() Level {
	if len(r.AtBaseline) > 0 {
		return Baseline
	}
	return Restricted
}

// NewWorkloadAt takes one pod template of an object of any kind. specPath is where its spec is.
func NewWorkloadAt(object Object, specPath fieldpath.Path, template *corev1.PodTemplateSpec) Workload {
	spec := &template.Spec
	return Workload{
		Object:       object,
		SpecPath:     specPath,
		shape:        ShapeOf(template),
		images:       ImagesOf(spec),
		account:      Intern(cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount, DefaultAccount)),
		runtimeClass: Intern(ptr.Deref(spec.RuntimeClassName, "")),
	}
}

// NewUnseen stands for an object whose pods cannot be told from it. By itself it fails nothing.
func NewUnseen(object Object, created time.Time) Workload {
	w := NewWorkloadAt(object, "", PassingPod())
	w.created = created.Unix()
	return w
}

// IsUnseen reports whether it comes from NewUnseen, so that its pod and its account are made up.
func (w Workload) IsUnseen() bool { return w.SpecPath == "" && w.shape != nil }

// Created is when it was created, in Unix seconds. For an idle revision it is when that was last written.
func (w Workload) Created() int64 { return w.created }

// Account is the name of its service account.
func (w Workload) Account() string { return w.account }

// RuntimeClass is the name of its runtime class, or empty.
func (w Workload) RuntimeClass() string { return w.runtimeClass }

// Shape is what the checks read of it. Remembered work has none.
func (w Workload) Shape() *Shape { return w.shape }

// WithShape returns the workload as it would be with other fields.
func (w Workload) WithShape(shape *Shape) Workload {
	w.shape = shape
	return w
}

// As returns the workload as its pods are known to be.
func (w Workload) As(admitted *Admitted) Workload {
	w.admitted, w.shape = admitted, cmp.Or(admitted.Shape, w.shape)
	w.images = cmp.Or(admitted.Images, w.images)
	return w
}

// IsAltered reports whether admission is known to change its pods.
func (w Workload) IsAltered() bool { return w.admitted != nil && w.admitted.Remark != "" }

// IsRefusedUnseen reports whether a dry run of its pod was refused, so that its fields and images are unknown.
func (w Workload) IsRefusedUnseen() bool { return w.admitted != nil && w.admitted.Refusal != nil }

// SkipsSCCs reports whether its pods are known not to go through SCC admission.
func (w Workload) SkipsSCCs() bool { return w.admitted != nil && w.admitted.SkipsSCCs }

// Remembered is nil unless the workload is known only from a record.
func (w Workload) Remembered() *RecentWork { return w.remembered }

// IsRun reports whether a workload is one run of something, as a pod or a Job is, and not a template for many.
func (w Workload) IsRun() bool {
	kind := w.Ref().GroupKind
	return kind == kinds.Pod || kind == kinds.Job
}

// Gone returns a deleted pod or Job as one that has ended.
func (w Workload) Gone(now time.Time) Workload {
	w.Ended = cmp.Or(w.Ended, now.Unix())
	return w
}

// withoutDebugging asks a shape what it is without its ephemeral containers.
type withoutDebugging struct{}

// NextShape is the shape of the next pod like it, which has none of the containers that kubectl debug has added.
func (w Workload) NextShape() *Shape {
	other := Once(w.shape, withoutDebugging{}, func() *Shape {
		pod := w.shape.Template()
		if len(pod.Spec.EphemeralContainers) == 0 {
			return nil
		}
		pod.Spec.EphemeralContainers = nil
		return ShapeOf(pod)
	})
	return cmp.Or(other, w.shape)
}
