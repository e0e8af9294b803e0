package podsecurity

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// That the pod by which a runtime class was found to be exempt is still there:
// +kubebuilder:rbac:groups="",resources=pods,verbs=get

const (
	// admissionLifetime is how long an answer about the API server's configuration is used. That changes only with a restart.
	admissionLifetime = 10 * time.Minute
	// guessLifetime is how long it is before a default that could not be told is asked for again.
	guessLifetime = 5 * time.Second
	// maxWitnesses bounds the namespaces that are asked for the default, since the API server lists the pods of each.
	maxWitnesses = 5
	// unusedVersion makes the API server check the pods, which it does only if the level or the version changes. It judges
	// by its own version then.
	unusedVersion = "v1.999"
)

// admissionProbe learns the API server's own default and exemptions, which no API shows. It sends a namespace's enforce
// label as a dry run, and reads the warnings. A dry run of a pod would be plainer, but needs the right to create pods.
type admissionProbe struct {
	core rest.Interface

	classesMu sync.Mutex
	// classes has when each runtime class was last seen to be exempt.
	classes map[string]time.Time

	// mu lets one pass ask for the default while the others wait.
	mu      sync.Mutex
	level   podsecurity.Level
	known   bool
	expires time.Time
}

// dryRunAnswer is what the warnings of a dry run say.
type dryRunAnswer struct {
	// level is the one that pods fail, or that an exempt namespace would have. It is empty if there was no such warning.
	level  podsecurity.Level
	exempt bool
	// silent says that all pods were checked, and none fails.
	silent bool
}

var levelInWarning = regexp.MustCompile(`(?:enforce level "|enforce=)(restricted|baseline):`)

// dryRun tries an enforce level. With none, the API server's default is what it tries.
func (a *admissionProbe) dryRun(ctx context.Context, namespace string, level podsecurity.Level) dryRunAnswer {
	levelKey, versionKey := plan.LabelKeys(v1alpha1.ModeEnforce)
	value := "null"
	if level != "" {
		value = strconv.Quote(string(level))
	}
	result := a.core.Patch(types.MergePatchType).Resource("namespaces").Name(namespace).Param("dryRun", metav1.DryRunAll).
		Body(fmt.Appendf(nil, `{"metadata":{"labels":{%q:%s,%q:%q}}}`, levelKey, value, versionKey, unusedVersion)).Do(ctx)
	if err := result.Error(); err != nil {
		ctrl.LoggerFrom(ctx).V(1).Info("A dry run told nothing of the API server's configuration", "cause", err.Error())
		return dryRunAnswer{}
	}
	answer := dryRunAnswer{silent: true}
	for _, warning := range result.Warnings() {
		if match := levelInWarning.FindStringSubmatch(warning.Text); match != nil {
			answer.level = podsecurity.Level(match[1])
		}
		answer.exempt = answer.exempt || strings.Contains(warning.Text, "is exempt from Pod Security")
		answer.silent = false
	}
	return answer
}

// serverDefault returns the level that is enforced where there is no label, or else the strictest that it may be.
func (p *labelPass) serverDefault(ctx context.Context) (level podsecurity.Level, known bool) {
	a := &p.admission
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Now().Before(a.expires) {
		return a.level, a.known
	}
	a.level, a.known = podsecurity.Restricted, false
	for _, witness := range p.witnesses() {
		byDefault := a.dryRun(ctx, witness, "")
		switch {
		case byDefault.level != "":
			a.level, a.known = byDefault.level, true
		case !byDefault.silent && !byDefault.exempt:
		case a.dryRun(ctx, witness, podsecurity.Baseline).level != "":
			a.level, a.known = podsecurity.Privileged, true // The default admits what baseline does not.
		case a.dryRun(ctx, witness, podsecurity.Restricted).level != "":
			a.level = podsecurity.Baseline
		}
		if a.known {
			a.expires = time.Now().Add(admissionLifetime)
			return a.level, true
		}
	}
	a.expires = time.Now().Add(guessLifetime)
	return a.level, false
}

// witnesses are the namespaces most likely to reveal the default: one that is exempt, or has a pod that needs privileged.
func (p *labelPass) witnesses() []string {
	names, workloads := []string{p.namespace.Name, metav1.NamespaceSystem}, p.workloads.Load()
	for _, name := range workloads.PodNamespaces() {
		if len(names) == maxWitnesses {
			break
		}
		if in, _ := workloads.In(name, nil); !slices.Contains(names, name) && plan.FailsBaseline(p.rules.server, in) {
			names = append(names, name)
		}
	}
	return names
}

// exemptionAnswer is what the API server last said of one namespace.
type exemptionAnswer struct {
	asked  time.Time
	exempt bool
	// classes are the runtime classes that were in the way then.
	classes []string
}

func (e exemptionAnswer) holds(now time.Time) bool {
	return e.exempt && now.Sub(e.asked) < admissionLifetime
}

func (a *admissionProbe) exemptClasses(now time.Time) []string {
	a.classesMu.Lock()
	defer a.classesMu.Unlock()
	maps.DeleteFunc(a.classes, func(_ string, seen time.Time) bool { return now.Sub(seen) > admissionLifetime })
	return slices.Collect(maps.Keys(a.classes))
}

func (a *admissionProbe) noteExempt(class string, now time.Time) {
	a.classesMu.Lock()
	defer a.classesMu.Unlock()
	a.classes[class] = now
}

// askExemptions finds out whether the API server exempts what stands in a plan's way, and reports whether it does.
func (p *labelPass) askExemptions(ctx context.Context, d decision, into *plan.Admission) bool {
	classes, inTheWay := d.MayBeExempt(d.Plan)
	if last := p.entry.exemption; !inTheWay || p.now.Sub(last.asked) < admissionLifetime && slices.Equal(classes, last.classes) {
		return false
	}
	p.entry.exemption = exemptionAnswer{asked: p.now, classes: classes}
	learned := false
	for _, level := range []podsecurity.Level{podsecurity.Restricted, podsecurity.Baseline} {
		pods := d.PodsByClass(level)
		if len(pods) == 0 && level == podsecurity.Baseline {
			break
		}
		answer := p.admission.dryRun(ctx, p.namespace.Name, level)
		if answer.exempt {
			p.entry.exemption.exempt, into.ExemptNamespace = true, true
			return true
		}
		for class, pod := range pods {
			// A pod that has gone since our cache saw it would leave the server silent too.
			if answer.silent && p.stillThere(ctx, pod) {
				p.admission.noteExempt(class, p.now)
				into.ExemptClasses, learned = append(into.ExemptClasses, class), true
			}
		}
	}
	if learned {
		p.entry.exemption.asked = time.Time{} // The answer about the classes has a lifetime of its own.
	}
	return learned
}

func (p *labelPass) stillThere(ctx context.Context, pod podsecurity.Object) bool {
	var stored corev1.Pod
	return p.Live.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: pod.Name}, &stored) == nil && stored.UID == pod.UID
}
