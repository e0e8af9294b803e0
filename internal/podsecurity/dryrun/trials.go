package dryrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

const (
	// podsPerSecond bounds the dry runs of pods over all namespaces, since other people's webhooks answer them.
	podsPerSecond = 50
	// cacheDelay is how long the API server is given to hear of a change to a namespace or a mutator.
	cacheDelay = time.Second
	// A template that could not be tried is tried again after firstRetry, and then ever more seldom.
	firstRetry = 5 * time.Second
	lastRetry  = 10 * time.Minute
)

// trials are the dry runs of one namespace. The map is replaced, never changed, since plans read it.
type trials struct {
	// circumstances stands for the namespace and the mutators as they were.
	circumstances uint64
	byDigest      map[podsecurity.Digest]*plan.Trial
	// pause is how long the last templates that could not be tried were left.
	pause time.Duration
}

var circumstancesSeed = maphash.MakeSeed()

func circumstancesOf(namespace *plan.Namespace, mutators []Mutator) uint64 {
	sum := namespace.Fingerprint
	for _, mutator := range mutators {
		sum += maphash.String(circumstancesSeed, mutator.Name+mutator.Version)
	}
	return sum
}

// askTemplates tries each distinct template once, and forgets those that are no longer in use.
func (a *Answers) askTemplates(ctx context.Context, namespace *plan.Namespace, mutators []Mutator, q plan.Question) {
	own := a.of(namespace.Name)
	old := own.trials
	next := trials{circumstances: circumstancesOf(namespace, mutators), byDigest: map[podsecurity.Digest]*plan.Trial{}}
	if old.circumstances != next.circumstances {
		old = trials{}
		time.Sleep(time.Until(q.ChangedAt.Add(cacheDelay)))
	}
	wasUnderOtherLabels := func(w podsecurity.Workload) bool {
		trial := old.byDigest[w.Digest]
		return trial != nil && trial.Labels != "" && trial.Labels != namespace.Judging()
	}
	if slices.ContainsFunc(q.Templates, wasUnderOtherLabels) {
		time.Sleep(cacheDelay)
	}
	for _, digest := range q.InUse {
		if trial := old.byDigest[digest]; trial != nil {
			next.byDigest[digest] = trial
		}
	}
	pause := min(max(2*old.pause, firstRetry), lastRetry)
	tried := map[podsecurity.Digest]bool{}
	// forbidden is the answer for all templates once the first has had it.
	var forbidden *plan.Trial
	for _, w := range q.Templates {
		if tried[w.Digest] {
			continue
		}
		tried[w.Digest] = true
		trial := forbidden
		if trial == nil {
			trial = a.try(ctx, namespace, mutators, w, own.hooks)
			trial.Passing = trial.Passing && old.byDigest[w.Digest] == nil
		}
		if trial.Unknown != "" {
			trial.RetryAt, next.pause = time.Now().Add(pause), pause
		}
		if trial.Unknown == mayNotCreate {
			forbidden = trial
		}
		next.byDigest[w.Digest] = trial
	}
	a.update(namespace.Name, func(own *namespaceAnswers) { own.trials = next })
}

func (a *Answers) try(
	ctx context.Context, namespace *plan.Namespace, mutators []Mutator, w podsecurity.Workload, hooks *releaseHooks,
) *plan.Trial {
	var template *corev1.PodTemplateSpec
	err := a.server.limiter.Wait(ctx)
	switch {
	case err != nil:
	case w.Kind != plan.KindHook:
		template, err = a.server.fetchTemplate(ctx, w)
	case hooks != nil:
		template = hooks.templates[w.Digest]
	}
	if template == nil {
		return &plan.Trial{Unknown: fmt.Sprint(cmp.Or(err, errors.New("its template is no valid pod"))), Passing: true}
	}
	return new(a.server.tryTemplate(ctx, namespace, w.Name, template, mutators))
}
