package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/controllers"
	"github.com/posture-operator/posture/internal/identity"
	identityfacts "github.com/posture-operator/posture/internal/identity/facts"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/words"
)

// Whether another webhook sees new pods, and what it does to a stamp. An admission policy allows only dry runs:
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=pods,verbs=create

const (
	// yuniKornInterval is how long a good answer is trusted. No event says that YuniKorn's settings have changed.
	yuniKornInterval = time.Minute
	// yuniKornRetry takes its place after a bad answer, and for mutatorsSettleTime after another webhook has changed.
	yuniKornRetry      = 2 * time.Second
	mutatorsSettleTime = 15 * time.Second
	// trialNamespaces is how many of a policy's namespaces are tried, since one may refuse any pod.
	trialNamespaces = 3
	// operatorAccount is the service account that the operator runs as on every install route.
	operatorAccount = "posture-operator"
)

var errYuniKornChecksStamps = errors.New("YuniKorn's admission controller checks the stamp itself")

// yuniKornCheck asks the API server what other webhooks make of a stamped pod.
type yuniKornCheck struct {
	env   controllers.Env
	facts *identityfacts.Facts
	// mutators has a version of each other webhook configuration that is called for new pods.
	mutators *feed.Feed[string]

	versions  string
	changedAt time.Time
	last      map[types.UID]yuniKornFinding
}

type yuniKornFinding struct {
	// err keeps a new webhook on trial. It is errYuniKornChecksStamps, or why the question could not be put.
	err error
	// refusal is why no pod came back, if every namespace that was tried refused it for another reason.
	refusal            string
	sharesApplications bool

	generation int64
	at         time.Time
}

func newYuniKornCheck(env controllers.Env, facts *identityfacts.Facts) *yuniKornCheck {
	source := feed.Source{
		Client: env.Live, Resource: "mutatingwebhookconfigurations." + admissionregistrationv1.GroupName,
		List: &admissionregistrationv1.MutatingWebhookConfigurationList{},
	}
	mutators := feed.New(source, func(configuration *webhookConfiguration) (string, bool) {
		return fmt.Sprint(configuration.UID, configuration.Generation), identity.MutatesNewPods(configuration)
	})
	env.Feeds.Add(mutators)
	return &yuniKornCheck{env: env, facts: facts, mutators: mutators}
}

// checkAll sets each plan's finding. It sends nothing on a cluster where no other webhook sees new pods.
func (c *yuniKornCheck) checkAll(ctx context.Context, plans []*plan) {
	c.mutators.Enable(len(plans) > 0)
	versions := strings.Join(c.mutators.In(""), " ")
	if versions != c.versions {
		c.versions, c.changedAt, c.last = versions, time.Now(), nil
	}
	unread := cmp.Or(c.mutators.Err(), c.facts.Namespaces.Err())
	found := map[types.UID]yuniKornFinding{}
	for _, plan := range plans {
		if unread != nil || versions == "" {
			plan.yuniKorn = yuniKornFinding{err: unread}
			continue
		}
		plan.yuniKorn = c.last[plan.object.UID]
		if c.isDue(plan.yuniKorn, plan.object.Generation) {
			plan.yuniKorn = c.check(ctx, plan.policy)
			plan.yuniKorn.generation, plan.yuniKorn.at = plan.object.Generation, time.Now()
		}
		found[plan.object.UID] = plan.yuniKorn
	}
	c.last = found
}

func (c *yuniKornCheck) isDue(last yuniKornFinding, generation int64) bool {
	interval := yuniKornInterval
	if last.err != nil || time.Since(c.changedAt) < mutatorsSettleTime {
		interval = yuniKornRetry
	}
	return last.generation != generation || time.Since(last.at) >= interval
}

// check tries the policy's first namespaces, and then the operator's own, until one gives an answer.
func (c *yuniKornCheck) check(ctx context.Context, policy *identity.Policy) yuniKornFinding {
	ctx, cancel := context.WithTimeout(ctx, 2*probeTimeout)
	defer cancel()
	tried := 0
	for _, namespace := range c.facts.Namespaces.In("") {
		if tried == trialNamespaces || !policy.Selects(namespace.Labels) {
			continue
		}
		tried++
		finding := c.checkIn(ctx, namespace.Name, "default")
		if finding.refusal == "" {
			return finding
		}
	}
	return c.checkIn(ctx, c.env.Namespace, operatorAccount)
}

// checkIn sends a pod with a stamp, which YuniKorn refuses, and one without, which it stamps. The second shows it even
// where YuniKorn takes the operator for one of the system's own users.
func (c *yuniKornCheck) checkIn(ctx context.Context, namespace, account string) yuniKornFinding {
	stamp, err := identity.AccountStamp(c.env.Namespace, operatorAccount).Encode()
	if err != nil {
		return yuniKornFinding{err: err}
	}
	stamped, plain := identity.TrialPod(namespace, account, stamp), identity.TrialPod(namespace, account, "")
	for _, pod := range []*corev1.Pod{stamped, plain} {
		if err := c.env.Live.Create(ctx, pod, client.DryRunAll); err != nil {
			return findingOf(err)
		}
	}
	if identity.StampedByAnother(plain) {
		return yuniKornFinding{err: errYuniKornChecksStamps}
	}
	return yuniKornFinding{sharesApplications: identity.InSharedApplication(plain)}
}

// findingOf sorts the errors of a dry run.
func findingOf(err error) yuniKornFinding {
	var answer *apierrors.StatusError
	switch {
	case identity.IsYuniKornRefusal(err.Error()):
		return yuniKornFinding{err: errYuniKornChecksStamps}
	case !errors.As(err, &answer), apierrors.IsTooManyRequests(err), isRBACDenial(answer):
		return yuniKornFinding{
			err: fmt.Errorf("creating a pod in a dry run, to see what other webhooks do to a stamp: %w", err),
		}
	default:
		return yuniKornFinding{refusal: identity.HidePathSecret(err.Error())}
	}
}

// isRBACDenial reports whether the operator may create no pod. Admission answers Forbidden too, but names the pod,
// which the authorizer has not read.
func isRBACDenial(answer *apierrors.StatusError) bool {
	details := answer.Status().Details
	return apierrors.IsForbidden(answer) && details != nil && details.Kind == "pods" && details.Name == ""
}

func yuniKornConflictMessage(onTrial bool) string {
	consequence := "so it refuses every pod that a user creates directly"
	if onTrial {
		consequence = "and would refuse every pod that a user creates directly. So stamping has not begun"
	}
	return fmt.Sprintf("%v, %s. In the ConfigMap yunikorn-configs, set admissionController.accessControl.bypassAuth and "+
		`admissionController.filtering.generateUniqueAppId to "true".`, errYuniKornChecksStamps, consequence)
}

// advice is what a policy that works adds to its message.
func (f yuniKornFinding) advice() string {
	switch {
	case f.sharesApplications:
		return " YuniKorn charges all pods of a namespace to the user of the first. In the ConfigMap yunikorn-configs, " +
			`set admissionController.filtering.generateUniqueAppId to "true".`
	case f.refusal != "":
		return " What other webhooks do to a stamp was not seen, since a dry run of a pod was refused: " +
			words.Shorten(f.refusal, 300)
	default:
		return ""
	}
}
