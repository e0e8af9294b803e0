package sccreview

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
)

// A stage is the changes of several accounts as one: all that is added, and then all that is revoked.
type stage struct {
	// manifests are YAML documents.
	manifests []string
	revoke    []revocation
	// revokeCommands are for a cluster.
	revokeCommands []string
}

type revocation struct {
	assess.Revocation

	namespace string
}

// stagesOf returns the accounts' changes, and what their custom SCCs need on top of those.
func stagesOf(accounts []assess.AccountReview) (first, custom stage) {
	seen := stageFilter{manifests: map[string]bool{}, revoked: map[listing]bool{}}
	for _, account := range accounts {
		seen.add(&first, account.Namespace, account.Change)
	}
	for _, account := range accounts {
		seen.add(&custom, account.Namespace, account.Custom)
		seen.add(&custom, account.Namespace, outdatedByCustom(account))
	}
	return first, custom
}

// outdatedByCustom revokes the bindings that an account's change adds and its custom SCC replaces.
func outdatedByCustom(account assess.AccountReview) *assess.SCCChange {
	if account.Change == nil || account.Custom == nil {
		return nil
	}
	outdated := &assess.SCCChange{}
	for _, binding := range account.Change.RoleBindings {
		stays := func(other rbacv1.RoleBinding) bool { return other.Name == binding.Name }
		if binding.Subjects[0].Name == account.Name && !slices.ContainsFunc(account.Custom.RoleBindings, stays) {
			outdated.Revoke = append(outdated.Revoke, assess.Revocation{
				User: access.AccountUser(account.Namespace, account.Name), From: holderOf(binding),
			})
		}
	}
	return outdated
}

func holderOf(binding rbacv1.RoleBinding) assess.Holder {
	return assess.Holder{Kind: binding.Kind, Namespace: binding.Namespace, Name: binding.Name}
}

// A listing is one subject in one binding or SCC.
type listing struct {
	holder  assess.Holder
	subject access.Subject
}

// A stageFilter passes each object and each revocation once, since the changes of a group's accounts share them.
type stageFilter struct {
	manifests map[string]bool
	revoked   map[listing]bool
}

func (f stageFilter) add(s *stage, namespace string, change *assess.SCCChange) {
	if change == nil {
		return
	}
	if change.SCC != nil {
		f.addObject(s, change.SCC)
	}
	for _, role := range change.Roles {
		f.addObject(s, role)
	}
	for _, binding := range change.RoleBindings {
		f.addObject(s, binding)
	}
	for _, r := range change.Revoke {
		key := listing{r.From, r.Subject()}
		if !f.revoked[key] {
			f.revoked[key] = true
			s.revoke = append(s.revoke, revocation{r, namespace})
		}
	}
}

func (f stageFilter) addObject(s *stage, object any) {
	encoded, err := yaml.Marshal(object)
	if err != nil {
		panic(err) // Kubernetes's own types have no value that fails.
	}
	if !f.manifests[string(encoded)] {
		f.manifests[string(encoded)] = true
		s.manifests = append(s.manifests, string(encoded))
	}
}

func (s stage) yaml() string { return strings.Join(s.manifests, "---\n") }

// addCommand creates, since apply would replace an object that has one of the names and is about something else.
func (s stage) addCommand() string { return "kubectl create -f - <<'EOF'\n" + s.yaml() + "EOF" }

func (s stage) commands() []string {
	if len(s.manifests) == 0 {
		return s.revokeCommands
	}
	return append([]string{s.addCommand()}, s.revokeCommands...)
}

// holders returns the bindings and SCCs that lose a subject.
func (a answer) holders() map[assess.Holder]bool {
	holders := map[assess.Holder]bool{}
	for _, r := range slices.Concat(a.first.revoke, a.custom.revoke) {
		holders[r.From] = true
	}
	return holders
}

// writeCommands takes the subjects as the cluster has them, and changes them as the commands would.
func (a *answer) writeCommands(subjects map[assess.Holder][]podfacts.ListedSubject) {
	a.first.writeCommands(subjects)
	for _, account := range a.Accounts {
		if outdated := outdatedByCustom(account); outdated != nil {
			for _, r := range outdated.Revoke {
				subjects[r.From] = []podfacts.ListedSubject{{Subject: r.Subject()}}
			}
		}
	}
	a.custom.writeCommands(subjects)
	a.Commands, a.CustomCommands = a.first.commands(), a.custom.commands()
}

// writeCommands has one command for each binding or SCC. It has none for a role that gives other rights too.
func (s *stage) writeCommands(subjects map[assess.Holder][]podfacts.ListedSubject) {
	var holders []assess.Holder
	revoked := map[assess.Holder][]access.Subject{}
	for _, r := range s.revoke {
		if r.OtherRights != "" {
			continue
		}
		if revoked[r.From] == nil {
			holders = append(holders, r.From)
		}
		revoked[r.From] = append(revoked[r.From], r.Subject())
	}
	for _, holder := range holders {
		var gone, left []podfacts.ListedSubject
		removed := map[string]int{}
		for _, listed := range subjects[holder] {
			// The patch removes them in this order, and each removal moves the later ones up.
			listed.Index -= removed[listed.List]
			if slices.Contains(revoked[holder], listed.Subject) {
				gone = append(gone, listed)
				removed[listed.List]++
			} else {
				left = append(left, listed)
			}
		}
		subjects[holder] = left
		if len(gone) > 0 {
			s.revokeCommands = append(s.revokeCommands, revokeCommand(holder, gone, len(left)))
		}
	}
}

// revokeCommand deletes a binding that has no subject left. A patch tests each entry before it removes it, so that it
// fails if the list has changed meanwhile.
func revokeCommand(holder assess.Holder, gone []podfacts.ListedSubject, left int) string {
	object := quote(strings.ToLower(holder.Kind) + "/" + holder.Name)
	if holder.Namespace != "" {
		object += " -n " + holder.Namespace
	}
	if left == 0 && holder.Kind != assess.KindSCC {
		return "kubectl delete " + object
	}
	var steps []string
	for _, listed := range gone {
		const step = `{"op":"test","path":"/%s/%d","value":%s},{"op":"remove","path":"/%[1]s/%[2]d"}`
		steps = append(steps, fmt.Sprintf(step, listed.List, listed.Index, listed.Stored))
	}
	return "kubectl patch " + object + " --type=json -p " + quote("["+strings.Join(steps, ",")+"]")
}

var plainWord = regexp.MustCompile(`^[\w/:.-]+$`)

// quote makes one word for a shell. Whoever may write a binding chooses its name.
func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
