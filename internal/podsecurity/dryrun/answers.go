package dryrun

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

const (
	// answerLifetime is how long an answer about the API server's configuration is used. That changes only with a
	// restart.
	answerLifetime = 10 * time.Minute
	// guessLifetime is how long it is before a default that could not be told is asked for again.
	guessLifetime = 5 * time.Second
)

// Answers asks the API server a plan's questions, and keeps what it says. It is safe for concurrent use.
type Answers struct {
	server server
	// askingDefault lets one caller ask for the default, while the others wait for that answer.
	askingDefault sync.Mutex

	mu           sync.Mutex
	level        podsecurity.Level
	known        bool
	levelExpires time.Time
	// exemptClasses has when each runtime class was last seen to be exempt.
	exemptClasses map[string]time.Time
	namespaces    map[string]namespaceAnswers
	// readsReleases says that Secrets may be listed wherever they are needed.
	readsReleases bool
}

type namespaceAnswers struct {
	// exemptions is the last question about them, which was asked at askedAt.
	exemptions *plan.Exemptions
	askedAt    time.Time
	exempt     bool
	guard      guardAnswers
	trials     trials
	hooks      *releaseHooks
}

// New returns Answers that know nothing yet.
func New(core corev1client.CoreV1Interface, live client.Client) *Answers {
	return &Answers{
		server:        server{core, live, rate.NewLimiter(podsPerSecond, podsPerSecond)},
		exemptClasses: map[string]time.Time{},
		namespaces:    map[string]namespaceAnswers{},
	}
}

// CheckRights finds out whether the Helm releases of one namespace, or with "" of all, may be read. It reports whether
// that is news.
func (a *Answers) CheckRights(ctx context.Context, namespace string) (changed bool) {
	allowed := a.server.mayReadReleases(ctx, namespace)
	a.mu.Lock()
	defer a.mu.Unlock()
	changed, a.readsReleases = allowed != a.readsReleases, allowed
	return changed
}

// About returns what is known of a namespace's admission under the mutators that apply there. It sends no request.
func (a *Answers) About(namespace *plan.Namespace, mutators []Mutator) plan.Admission {
	a.mu.Lock()
	defer a.mu.Unlock()
	own := a.namespaces[namespace.Name]
	admission := plan.Admission{
		ExemptNamespace: own.exempt,
		ExemptClasses:   slices.Collect(maps.Keys(a.exemptClasses)),
		Exemptions:      own.exemptions,
		Outdated:        time.Since(own.askedAt) > answerLifetime,
		Mutated:         len(mutators) > 0,
		ReadsReleases:   a.readsReleases,
	}
	if own.trials.circumstances == circumstancesOf(namespace, mutators) {
		admission.Trials = own.trials.byDigest
	}
	if own.hooks != nil && (!own.hooks.Forbidden || own.hooks.wasAllowed == a.readsReleases) {
		admission.Hooks = &own.hooks.Hooks
	}
	if time.Now().Before(a.levelExpires) {
		admission.Default, admission.DefaultKnown = a.level, a.known
	}
	own.guard.addTo(&admission)
	return admission
}

// Ask answers a question about a namespace. What the API server does not tell is noted as that. One namespace must not
// be asked about twice at the same time.
func (a *Answers) Ask(ctx context.Context, namespace *plan.Namespace, mutators []Mutator, question plan.Question) {
	if question.Exemptions != nil {
		a.askExemptions(ctx, namespace.Name, question.Exemptions)
	}
	if question.Default {
		a.askDefault(ctx, namespace)
	}
	if len(question.Templates) > 0 {
		a.askTemplates(ctx, namespace, mutators, question)
	}
	if question.Hooks {
		hooks := a.server.readHooks(ctx, namespace.Name, a.About(namespace, nil).ReadsReleases)
		a.update(namespace.Name, func(own *namespaceAnswers) { own.hooks = hooks })
	}
}

func (a *Answers) of(namespace string) namespaceAnswers {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.namespaces[namespace]
}

func (a *Answers) update(namespace string, change func(*namespaceAnswers)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	own := a.namespaces[namespace]
	change(&own)
	a.namespaces[namespace] = own
}

// Forget is for a namespace that is gone.
func (a *Answers) Forget(namespace string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.namespaces, namespace)
}

func (a *Answers) askExemptions(ctx context.Context, namespace string, question *plan.Exemptions) {
	exempt, classes := a.server.exemptions(ctx, namespace, question)
	now := time.Now()
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, class := range classes {
		a.exemptClasses[class] = now
	}
	// A class stays exempt until a namespace that has it is asked again, and no longer shows that.
	for _, class := range question.Classes {
		if now.Sub(a.exemptClasses[class]) > answerLifetime {
			delete(a.exemptClasses, class)
		}
	}
	own := a.namespaces[namespace]
	own.exemptions, own.askedAt, own.exempt = &plan.Exemptions{Classes: question.Classes}, now, exempt
	a.namespaces[namespace] = own
}

func (a *Answers) askDefault(ctx context.Context, namespace *plan.Namespace) {
	a.askingDefault.Lock()
	defer a.askingDefault.Unlock()
	if a.About(namespace, nil).Default != "" {
		return
	}
	level, known := a.server.defaultLevel(ctx, namespace.Name)
	lifetime := guessLifetime
	if known {
		lifetime = answerLifetime
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.level, a.known, a.levelExpires = level, known, time.Now().Add(lifetime)
}
