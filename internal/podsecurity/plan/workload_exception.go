package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/guard"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/internal/words"
)

// WorkloadException is an entry of a policy's spec.workloadExceptions, as it stands in its namespace at some time.
type WorkloadException struct {
	ServiceAccount string                `json:"serviceAccount"`
	Checks         []podsecurity.CheckID `json:"checks"`
	// Images are empty if it is for any.
	Images podsecurity.Images `json:"images,omitempty"`
	// Until is zero if it has no end.
	Until  time.Time `json:"until,omitzero"`
	Reason string    `json:"reason"`
	// Active is false once it has ended.
	Active bool `json:"active"`
	// Unused says that the workloads have been read, and none needs it.
	Unused bool `json:"unused,omitempty"`
}

func (e WorkloadException) String() string {
	checks := make([]string, len(e.Checks))
	for i, check := range e.Checks {
		checks[i] = string(check)
	}
	text := "account " + e.ServiceAccount + " may fail " + strings.Join(checks, ", ")
	if len(e.Images) > 0 {
		text += " with " + words.Some(e.Images, 3)
	}
	if !e.Until.IsZero() {
		text += " until " + words.Time(e.Until)
	}
	return text + " (" + e.Reason + ")"
}

func (e WorkloadException) images() podsecurity.Images {
	if len(e.Images) == 0 {
		return podsecurity.Images{podsecurity.AnyImage}
	}
	return e.Images
}

// indexWorkloadExceptions also refuses what the API server would, since a policy from a file has not been through one.
func (p *Policy) indexWorkloadExceptions() error {
	p.workloadExceptions = map[string][]WorkloadException{}
	for i, entry := range p.WorkloadExceptions {
		e, err := newWorkloadException(entry)
		if err != nil {
			return fmt.Errorf("spec.workloadExceptions[%d]: %w", i, err)
		}
		p.workloadExceptions[entry.Namespace] = append(p.workloadExceptions[entry.Namespace], e)
	}
	for _, namespace := range slices.Sorted(maps.Keys(p.workloadExceptions)) {
		all := p.WorkloadExceptionsFor(namespace, time.Time{})
		if err := guard.CheckSize(allowancesOf(all)); err != nil {
			return fmt.Errorf("spec.workloadExceptions: in namespace %s, %w", namespace, err)
		}
	}
	if !guard.Fits(append([]string{buildController}, p.ExemptUsers...)) {
		return errors.New("spec.exemptUsers: the names are too long together")
	}
	return nil
}

func newWorkloadException(entry v1alpha1.WorkloadException) (WorkloadException, error) {
	e := WorkloadException{ServiceAccount: entry.ServiceAccount, Images: entry.Images, Reason: entry.Reason}
	if entry.Namespace == "" || len(entry.Checks) == 0 || entry.Reason == "" {
		return e, errors.New("it needs a namespace, a serviceAccount, checks and a reason")
	}
	if len(content.IsDNS1123Subdomain(entry.ServiceAccount)) > 0 {
		return e, fmt.Errorf("serviceAccount %q is not the name of one", entry.ServiceAccount)
	}
	for _, check := range entry.Checks {
		if podsecurity.LevelOfCheck(podsecurity.CheckID(check)) == "" {
			return e, fmt.Errorf("%q is no check: use the id of a finding, such as hostNamespaces", check)
		}
		e.Checks = append(e.Checks, podsecurity.CheckID(check))
	}
	if entry.Images != nil && len(entry.Images) == 0 {
		return e, errors.New("images is empty: name some, or leave it out for any image")
	}
	for _, image := range entry.Images {
		if !podsecurity.IsImagePattern(image) {
			return e, fmt.Errorf("%q is no image: use letters, digits and - . _ / : @ *", image)
		}
	}
	var err error
	e.Until, err = parseEnd(entry.Until)
	return e, err
}

// WorkloadExceptionsFor returns a namespace's workload exceptions, ended or not.
func (p *Policy) WorkloadExceptionsFor(namespace string, now time.Time) []WorkloadException {
	entries := slices.Clone(p.workloadExceptions[namespace])
	for i, e := range entries {
		entries[i].Active = e.Until.IsZero() || now.Before(e.Until)
	}
	return entries
}

// allowancesOf sums up the active ones of some exceptions.
func allowancesOf(entries []WorkloadException) podsecurity.Allowances {
	allowances := podsecurity.Allowances{}
	for _, e := range entries {
		if e.Active {
			for _, check := range e.Checks {
				allowances.Add(e.ServiceAccount, check, e.images())
			}
		}
	}
	return allowances
}

// readExceptions puts a namespace's workload exceptions in the situation.
func (s *Situation) readExceptions() {
	s.Namespace.recallGuard(s.Record)
	// An opt-in wakes OpenShift's syncer, which knows no exception.
	if len(s.Policy.workloadExceptions[s.Namespace.Name]) > 0 && !s.Namespace.MayOptIn() {
		s.WorkloadExceptions = s.Policy.WorkloadExceptionsFor(s.Namespace.Name, s.Now)
		s.allowances = allowancesOf(s.WorkloadExceptions)
	}
}

// excuse returns some workloads under the active exceptions.
func (s *Situation) excuse(workloads []podsecurity.Workload) []podsecurity.Workload {
	if len(s.allowances) == 0 {
		return workloads
	}
	return s.allowances.Excuse(workloads)
}

// isExcusedNow reports whether recent work was noted before its exception, and so says too much.
func (s *Situation) isExcusedNow(work podsecurity.RecentWork) bool {
	judge := s.Policy.Judge(s.Server)
	return len(s.allowances) > 0 && slices.ContainsFunc(s.stored, func(w podsecurity.Workload) bool {
		return w.IsExcused() && w.Kind == work.Kind && w.Name == work.Name && judge.NextLevel(&w) != work.Level
	})
}

// markUnused goes by restricted, so that an exception is not called unused in a namespace that is yet to be tightened.
func (s *Situation) markUnused() {
	if len(s.WorkloadExceptions) == 0 || !s.WorkloadsRead || len(s.Unread) > 0 {
		return
	}
	byAccount := map[string][]podsecurity.Workload{}
	ended := slices.DeleteFunc(slices.Clone(s.stored), func(w podsecurity.Workload) bool { return w.Ended == 0 })
	for _, w := range slices.Concat(s.Workloads, ended) {
		byAccount[w.Account()] = append(byAccount[w.Account()], w)
	}
	judge := s.Policy.Judge(s.Server)
	for i, e := range s.WorkloadExceptions {
		s.WorkloadExceptions[i].Unused = !slices.ContainsFunc(byAccount[e.ServiceAccount], func(w podsecurity.Workload) bool {
			// Nothing shows which checks a refused pod would need.
			mayNeedIt := w.IsRefusedUnseen() && !w.IsUnseen()
			return mayNeedIt || slices.ContainsFunc(e.Checks, func(check podsecurity.CheckID) bool {
				return judge.Relies(w, check, e.images(), nil)
			})
		})
	}
}

// HeldGrants is Granted without the grants of excepted accounts, whose pods are held to the others' level but for their
// checks. A grant to every account is no one's own.
func (s *Situation) HeldGrants() scc.Verdict {
	held := s.Granted
	if len(s.allowances) == 0 || held.Level == "" {
		return held
	}
	held.Grants = slices.DeleteFunc(slices.Clone(held.Grants), func(grant scc.Grant) bool {
		return s.allowances[grant.Account] != nil
	})
	held.Level = podsecurity.Restricted
	for _, grant := range held.Grants {
		held.Level = podsecurity.Loosest(held.Level, grant.Need.Level)
	}
	return held
}
