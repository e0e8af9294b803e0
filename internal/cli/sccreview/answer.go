package sccreview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/internal/words"
)

// reasonsShown bounds one account's reasons in the table. The other formats hold them all.
const reasonsShown = 5

type answer struct {
	Accounts []assess.AccountReview `json:"accounts"`
	// Namespaces are those of the accounts.
	Namespaces []assess.SCCReview `json:"namespaces"`
	// Everyone is what every account may use, which is not reviewed.
	Everyone []assess.GrantChain `json:"everyone"`
	// Commands make every account's change in a cluster, in their order. CustomCommands may follow them.
	Commands       []string          `json:"commands,omitempty"`
	CustomCommands []string          `json:"customCommands,omitempty"`
	NotJudged      []files.NotJudged `json:"notJudged,omitempty"`
	Unread         []string          `json:"unread,omitempty"`

	warnings []string
	// first is made from the accounts' changes, and custom from what their custom SCCs add to that.
	first, custom stage
	// places is nil for a cluster.
	places map[assess.Holder]fieldpath.Position
}

func newAnswer(reviews []assess.SCCReview) answer {
	a := answer{Accounts: []assess.AccountReview{}, Namespaces: []assess.SCCReview{}, Everyone: []assess.GrantChain{}}
	for _, review := range reviews {
		if len(review.Everyone) > 0 {
			a.Everyone = review.Everyone
		}
		if len(review.Accounts) > 0 {
			a.Accounts = append(a.Accounts, review.Accounts...)
			a.Namespaces = append(a.Namespaces, review)
		}
	}
	a.first, a.custom = stagesOf(a.Accounts)
	return a
}

func (a answer) Describe(text *output.Text) {
	if len(a.Accounts) == 0 {
		text.Line("No service account may use more SCCs than every account may.")
	} else {
		rows := [][]string{{"NAMESPACE", "ACCOUNT", "GRANTED", "NEEDED", "VERDICT", "THROUGH"}}
		for _, account := range a.Accounts {
			rows = append(rows, []string{
				account.Namespace, account.Name, words.Some(account.Granted, 3), words.Some(account.Needed, 3),
				string(account.Verdict), words.Some(through(account.Grants), 2),
			})
		}
		text.Table("", rows)
	}
	for _, grant := range a.Everyone {
		if grant.Level != podsecurity.Restricted {
			text.Section("! Every account may use SCC %s, which needs %s, through %s. The verdicts count on that.",
				grant.SCC, grant.Level, through([]assess.GrantChain{grant})[0])
		}
	}
	a.describeReasons(text)
	a.describeStage(text, a.first, "First add what the accounts need:")
	a.describeLevels(text)
	a.describeStage(text, a.custom, "After that, a custom SCC can replace one that allows privileged containers:")
	output.DescribeNotJudged(text, a.NotJudged)
}

func through(grants []assess.GrantChain) []string {
	var ways []string
	for _, grant := range grants {
		way := cmp.Or(grant.Binding, "SCC "+grant.SCC+" itself")
		if grant.Group != "" {
			way += " (group " + grant.Group + ")"
		}
		ways = words.AppendNew(ways, way)
	}
	return ways
}

func (a answer) describeReasons(text *output.Text) {
	hasUnseenImage := false
	for _, account := range a.Accounts {
		if len(account.Reasons) > 0 {
			text.Section("%s/%s:", account.Namespace, account.Name)
		}
		for i, reason := range account.Reasons {
			hasUnseenImage = hasUnseenImage || reason.Kind == scc.UnseenImage
			if i < reasonsShown {
				text.Line("  %s.", reason.Message)
			}
		}
		if len(account.Reasons) > reasonsShown {
			text.Line("  and %d more; -o json lists them all", len(account.Reasons)-reasonsShown)
		}
	}
	if hasUnseenImage {
		text.Section("To settle an image, read its user with --inspect-images. Or try a copy under the SCC that would serve.")
		text.Line("If that works, let the account use that SCC, and name it in the pods' openshift.io/required-scc.")
	}
}

func (a answer) describeStage(text *output.Text, s stage, heading string) {
	revoke := "Revoke:"
	if len(s.manifests) > 0 {
		revoke = "Then revoke:"
		text.Section("%s", heading)
		text.Gap()
		added := s.yaml()
		if a.places == nil {
			added = s.addCommand()
		}
		for line := range strings.Lines(added) {
			text.Line("%s", strings.TrimSuffix(line, "\n"))
		}
	}
	if len(s.revokeCommands) > 0 {
		text.Section("%s", revoke)
		text.Gap()
		revoke = "And by hand:"
	}
	for _, command := range s.revokeCommands {
		text.Line("%s", command)
	}
	byHand := slices.DeleteFunc(slices.Clone(s.revoke), func(r revocation) bool {
		return a.places == nil && r.OtherRights == ""
	})
	if len(byHand) > 0 {
		text.Section("%s", revoke)
	}
	for _, r := range byHand {
		at := ""
		if place := a.places[r.From]; place.File != "" && place.File != files.StandardInput {
			at = fmt.Sprintf(" (%s:%d)", place.File, place.Line)
		}
		text.Line("  in %s, %s%s", r.namespace, r, at)
	}
}

func (a answer) describeLevels(text *output.Text) {
	if len(a.Namespaces) == 0 {
		return
	}
	rows := [][]string{{"NAMESPACE", "LEVEL NOW", "AFTERWARDS"}}
	for _, namespace := range a.Namespaces {
		rows = append(rows, []string{namespace.Name, string(namespace.Level), string(namespace.LevelAfter)})
	}
	text.Gap()
	text.Table("", rows)
}

func (a answer) Rows() [][]string {
	rows := [][]string{{
		"namespace", "account", "granted", "needed", "verdict", "through", "reasons", "add", "revoke", "level_after",
	}}
	for _, namespace := range a.Namespaces {
		for _, account := range namespace.Accounts {
			var reasons, added, revoked []string
			for _, reason := range account.Reasons {
				reasons = append(reasons, reason.Message)
			}
			change := cmp.Or(account.Change, &assess.SCCChange{})
			for _, binding := range change.RoleBindings {
				added = append(added, "RoleBinding "+binding.Name)
			}
			for _, r := range change.Revoke {
				revoked = append(revoked, r.String())
			}
			rows = append(rows, []string{
				account.Namespace, account.Name, strings.Join(account.Granted, " "), strings.Join(account.Needed, " "),
				string(account.Verdict), strings.Join(through(account.Grants), ", "), strings.Join(reasons, ". "),
				strings.Join(added, ", "), strings.Join(revoked, ", "), string(namespace.LevelAfter),
			})
		}
	}
	return rows
}
