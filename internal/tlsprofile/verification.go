package tlsprofile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/words"
)

// Check is a kubelet that a policy verifies.
type Check struct {
	Node Node
	Pool string
	// State is that of the pool, or of the one that it inherits from.
	State    v1alpha1.PoolState
	Expected *Expectation
}

// Checks returns the nodes of the pools in a policy's plan, and of those that inherit from them. Pools on which another
// policy acts are left to that one.
func (c *Cluster) Checks(policy *v1alpha1.TLSProfilePolicy, plan *Plan) []Check {
	expected := plan.Profile.Expect(Origin{policyKind, policy.Name})
	byPool := map[string]Check{}
	for _, planned := range plan.Pools {
		if planned.State == v1alpha1.PoolOverlap {
			continue
		}
		for _, name := range append(c.poolsThatInherit(c.pool(planned.Name)), planned.Name) {
			if name == planned.Name || c.ActingPolicy(c.pool(name)) == nil {
				byPool[name] = Check{Pool: name, State: planned.State, Expected: c.On(name, *expected)}
			}
		}
	}
	var checks []Check
	for _, node := range c.Nodes {
		if check, found := byPool[c.PoolOfNode(node)]; found {
			check.Node = node
			checks = append(checks, check)
		}
	}
	return checks
}

// question is equal for checks that one answer serves. After a reboot or a rollout, a kubelet may answer otherwise.
func (c Check) question() [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendln(nil,
		c.Node.Address, c.Node.BootID, c.Pool, c.State, c.Expected.Settings, c.Expected.FIPS))
}

// Answer is the result of one check.
type Answer struct {
	// Time is when the kubelet was asked.
	Time time.Time
	// Unreachable says whether Problem is an error, or a list of differences. With no Problem the kubelet matches.
	Unreachable bool
	Problem     string

	question [sha256.Size]byte
	// expires is when the kubelet's certificate does, and with it a match.
	expires time.Time
}

// Answer compares a kubelet with what is expected of it. If some handshakes failed, it may still be seen to differ.
func (c Check) Answer(server Server, err error, now time.Time) Answer {
	answer := Answer{Time: now, question: c.question(), expires: server.Expires()}
	differences := server.Differences(*c.Expected)
	if err != nil {
		differences = server.Excess(*c.Expected)
	}
	answer.Problem = strings.Join(differences, "; ")
	if err != nil && len(differences) == 0 {
		answer.Unreachable, answer.Problem = true, err.Error()
	}
	answer.Problem = words.Shorten(answer.Problem, maxMessage)
	return answer
}

// problemRecheck is how soon a kubelet that did not match is asked again, so that a fix shows before a long interval
// ends.
const problemRecheck = 5 * time.Minute

// Answers are the latest of one policy's kubelets, by node.
type Answers map[string]Answer

// For returns the answers that still apply to some checks.
func (a Answers) For(checks []Check) Answers {
	kept := Answers{}
	for _, check := range checks {
		if answer, found := a[check.Node.Name]; found && answer.question == check.question() {
			kept[check.Node.Name] = answer
		}
	}
	return kept
}

// Due returns the checks to make now, those that have waited longest first, and the time until the first of all is due.
// Once any is due, so are those that would be soon, which keeps the nodes in few rounds.
func (a Answers) Due(checks []Check, interval time.Duration, now time.Time) (due []Check, wait time.Duration) {
	left := func(check Check) time.Duration {
		answer, found := a[check.Node.Name]
		switch {
		case !found:
			return math.MinInt64
		case answer.Problem != "":
			return min(interval, problemRecheck) - now.Sub(answer.Time)
		case answer.expires.IsZero():
			return interval - now.Sub(answer.Time)
		default:
			// A certificate is valid through the whole of its last second.
			return min(interval-now.Sub(answer.Time), answer.expires.Add(time.Second).Sub(now))
		}
	}
	wait = interval
	for _, check := range checks {
		wait = min(wait, left(check))
	}
	if wait > 0 {
		return nil, wait
	}
	soon := min(interval, problemRecheck) / 5
	due = slices.DeleteFunc(slices.Clone(checks), func(check Check) bool { return left(check) > soon })
	slices.SortStableFunc(due, func(x, y Check) int { return cmp.Compare(left(x), left(y)) })
	return due, 0
}

// Verdict is the condition Verified, with its details.
type Verdict struct {
	Status          metav1.ConditionStatus
	Reason, Message string
	// Details is nil if no kubelet has been asked.
	Details *v1alpha1.TLSVerification
	// Partial means that some kubelets have yet to be asked.
	Partial bool
}

// CannotVerify is the verdict on a policy whose kubelets or profile are not known.
func CannotVerify(reason, message string) Verdict {
	return Verdict{Status: metav1.ConditionUnknown, Reason: reason, Message: words.Shorten(message, maxMessage)}
}

// Verdict sums up the answers to some checks.
func (a Answers) Verdict(checks []Check) Verdict {
	if len(checks) == 0 {
		return CannotVerify(v1alpha1.ReasonNoNodes,
			"The pools that the policy acts on have no node, so nothing was verified.")
	}
	details, rollingOut := a.count(checks)
	asked := details.Matching + details.Differing + details.Unreachable
	verdict := Verdict{Status: metav1.ConditionUnknown, Details: details, Partial: asked < details.Nodes}
	switch {
	case details.Differing > 0:
		verdict.Status, verdict.Reason = metav1.ConditionFalse, v1alpha1.ReasonKubeletsDiffer
	case details.Unreachable > 0:
		verdict.Reason = v1alpha1.ReasonKubeletsUnreachable
	case verdict.Partial:
		verdict.Reason = v1alpha1.ReasonVerifying
	default:
		verdict.Status, verdict.Reason = metav1.ConditionTrue, v1alpha1.ReasonKubeletsMatch
	}
	verdict.Message = fmt.Sprintf("Kubelets that accept just what the profile allows: %d of %d.",
		details.Matching, details.Nodes)
	if verdict.Partial {
		verdict.Message += fmt.Sprintf(" Yet to be asked: %d.", details.Nodes-asked)
	}
	if rollingOut {
		verdict.Reason = string(v1alpha1.PoolRollingOut)
		verdict.Message += " The profile is still rolling out."
	}
	if nodes := details.UnreachableNodes; len(nodes) > 0 {
		verdict.Message += fmt.Sprintf(" Not reached: %d, such as %s (%s).",
			details.Unreachable, nodes[0].Name, words.Shorten(nodes[0].Message, 256))
	}
	if nodes := details.DifferingNodes; len(nodes) > 0 {
		verdict.Message += fmt.Sprintf(" Different: %d, such as %s, which %s.",
			details.Differing, nodes[0].Name, words.Shorten(nodes[0].Message, 512))
	}
	if asked == 0 {
		verdict.Details = nil
	}
	return verdict
}

// count also reports whether there are problems, and all of them in pools that are rebooting into the profile.
func (a Answers) count(checks []Check) (details *v1alpha1.TLSVerification, rollingOut bool) {
	details, rollingOut = &v1alpha1.TLSVerification{}, true
	for _, check := range checks {
		details.Nodes++
		answer, found := a[check.Node.Name]
		if !found {
			continue
		}
		if details.Time.IsZero() || answer.Time.Before(details.Time.Time) {
			details.Time = metav1.NewTime(answer.Time.Truncate(time.Second))
		}
		if answer.Problem == "" {
			details.Matching++
			continue
		}
		rollingOut = rollingOut && check.State == v1alpha1.PoolRollingOut
		count, list := &details.Differing, &details.DifferingNodes
		if answer.Unreachable {
			count, list = &details.Unreachable, &details.UnreachableNodes
		}
		*count++
		if len(*list) < v1alpha1.MaxListed {
			*list = append(*list, v1alpha1.UnverifiedNode{Name: check.Node.Name, Pool: check.Pool, Message: answer.Problem})
		}
	}
	return details, rollingOut && details.Differing+details.Unreachable > 0
}
