package facts

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/posture-operator/posture/internal/podsecurity/dryrun"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// admissionReader asks, with the user's own rights, what the operator would ask about each namespace.
type admissionReader struct {
	answers  *dryrun.Answers
	mutators *mutatorFeeds
}

func (r *clusterReader) admissionOf(namespace *plan.Namespace) plan.Admission {
	admission := r.admission.answers.About(namespace, r.admission.mutators.in(namespace))
	admission.HasBuilds = r.served.HasBuilds()
	return admission
}

// readAdmission asks twice, since the hooks that the first round finds have templates to try.
func (r *clusterReader) readAdmission(ctx context.Context) error {
	load(ctx, r.admission.mutators.group())
	r.admission.answers.CheckRights(ctx, r.scope.Namespace)
	if r.scope.Namespace == "" {
		r.admission.answers.FindReleases(ctx, r.inventory.Namespaces)
	}
	var asking errgroup.Group
	asking.SetLimit(askWorkers)
	for _, namespace := range r.inventory.Namespaces {
		asking.Go(func() error {
			for range 2 {
				question := plan.QuestionOf(r.inventory.Server, *namespace, r.inventory.Facts(namespace.Name), time.Now())
				if !question.Unanswered || question.IsEmpty() {
					break
				}
				r.admission.answers.Ask(ctx, namespace, r.admission.mutators.in(namespace), question)
			}
			return ctx.Err()
		})
	}
	return asking.Wait()
}
