package assess

import (
	"fmt"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/internal/words"
)

// Step is what stands between a namespace and a stricter level.
type Step struct {
	Level    podsecurity.Level     `json:"level"`
	Blockers []podsecurity.Blocker `json:"blockers"`
	// Changes are all needed, and are to be made in their order.
	Changes []string `json:"changes"`
}

// A stepWriter words the changes that lead to a level. It takes away grants rather than edit SCCs, which other
// namespaces share, and only those that the review of SCCs calls needless.
type stepWriter struct {
	Explanation

	level podsecurity.Level
	// stated are the workloads as they were read.
	stated []podsecurity.Workload

	additions, revocations, awaited []string
	// changed has the accounts whose grants change. held has those that keep an SCC which the level does not allow.
	changed map[string]AccountReview
	held    map[string]bool
}

func (e Explanation) stepTo(level podsecurity.Level, stated []podsecurity.Workload) Step {
	w := stepWriter{
		Explanation: e, level: level, stated: stated, changed: map[string]AccountReview{}, held: map[string]bool{},
	}
	for _, account := range e.Accounts {
		w.addAccount(account)
	}
	w.addUnreviewed()
	step := Step{Level: level, Blockers: e.blockers(level), Changes: []string{}}
	step.Changes = append(step.Changes, slices.Concat(w.additions, w.revocations, w.awaited)...)
	stored := slices.DeleteFunc(slices.Clone(step.Blockers), func(b podsecurity.Blocker) bool {
		return b.Remembered() != nil
	})
	step.Changes = append(step.Changes, w.edits(stored)...)
	if len(stored) < len(step.Blockers) {
		step.Changes = append(step.Changes, "forget the work that has ended: "+e.situation.ForgetCommand())
	}
	return step
}

func (w *stepWriter) addAccount(account AccountReview) {
	if !slices.ContainsFunc(account.Grants, func(g GrantChain) bool { return podsecurity.Looser(g.Level, w.level) }) {
		return
	}
	if account.Change != nil {
		w.changed[account.Name] = account
		for _, binding := range account.Change.RoleBindings {
			const message = "create RoleBinding %s, which posture report scc -n %s prints"
			w.additions = words.AppendNew(w.additions, fmt.Sprintf(message, binding.Name, w.Name))
		}
		for _, revocation := range account.Change.Revoke {
			w.revocations = words.AppendNew(w.revocations, revocation.String())
		}
	}
	var kept, reasons []string
	rootInRange := w.situation.Granted.RootInRange
	for _, s := range account.after {
		need := scc.NeedOf(w.judge(), s, rootInRange)
		if slices.Contains(account.Needed, s.Name) && podsecurity.Looser(need.Level, w.level) {
			kept = append(kept, s.Name)
		}
	}
	if len(kept) == 0 {
		return
	}
	for _, reason := range account.Reasons {
		reasons = append(reasons, reason.Message)
	}
	w.held[account.Name] = true
	w.awaited = append(w.awaited, fmt.Sprintf("change the work of account %s, which must keep SCC %s until then (%s)",
		account.Name, strings.Join(kept, " and "), strings.Join(reasons[:min(len(reasons), 3)], "; ")))
}

// addUnreviewed names the grants of which one namespace cannot tell whether they are needed.
func (w *stepWriter) addUnreviewed() {
	for _, grant := range w.situation.Granted.GrantsAbove(w.level) {
		hasIt := func(account AccountReview) bool { return slices.Contains(account.Granted, grant.SCC) }
		if !slices.ContainsFunc(w.Accounts, hasIt) {
			grant.Need = scc.Need{}
			w.awaited = words.AppendNew(w.awaited,
				"find out what needs this grant in other namespaces, and replace it with narrower ones: "+grant.String())
		}
	}
}

// edits are for the blockers that remain under the SCCs that their accounts are left with. Those of a held account get
// none, since the SCC that it keeps may refuse the very fields that the level asks for.
func (w *stepWriter) edits(blockers []podsecurity.Blocker) []string {
	var remaining []podsecurity.Blocker
	mended := map[podsecurity.Ref]bool{}
	for _, blocker := range blockers {
		if w.held[blocker.Account()] {
			continue
		}
		after := w.afterChange(blocker)
		remaining = append(remaining, after...)
		if blocker.Kind != podsecurity.KindPod && blocker.Ref() == blocker.Top() {
			mended[blocker.Top()] = len(after) == 0
		}
	}
	var edits []string
	for _, group := range podsecurity.GroupBlockers(remaining) {
		isMended := func(b podsecurity.Blocker) bool { return mended[b.Top()] && b.Top().String() == group.Name }
		switch {
		case slices.ContainsFunc(remaining, isMended):
			edits = append(edits, "restart "+group.Name+", so that its new SCC fills in its pods")
		case group.OnlyAsAdmitted:
			edits = append(edits, fmt.Sprintf("harden or except what admission adds to %s (%s)",
				group.Name, strings.Join(group.Checks(), ", ")))
		default:
			edits = append(edits, fmt.Sprintf("fix %s (%s)", group.Name, strings.Join(group.Checks(), ", ")))
		}
	}
	return edits
}

// afterChange returns the blocker as it is once its account's grants have changed, or nothing if it passes then.
func (w *stepWriter) afterChange(blocker podsecurity.Blocker) []podsecurity.Blocker {
	account, changes := w.changed[blocker.Account()]
	if !changes || blocker.Kind == podsecurity.KindPod {
		return []podsecurity.Blocker{blocker}
	}
	key := keyOf(blocker.Workload)
	at := slices.IndexFunc(w.stated, func(stated podsecurity.Workload) bool { return keyOf(stated) == key })
	admission := scc.Admit(account.after, w.situation.Namespace.ForSCCs(), w.stated[at].Shape().Template())
	if !admission.Admitted() {
		return []podsecurity.Blocker{blocker}
	}
	return w.judge().Blockers(w.level, []podsecurity.Workload{blocker.WithShape(podsecurity.ShapeOf(admission.Pod))})
}
