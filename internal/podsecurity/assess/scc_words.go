package assess

import (
	"fmt"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/internal/words"
)

// SCCReason is why an account keeps an SCC, or what has not been seen.
type SCCReason struct {
	Kind scc.ReasonKind `json:"kind"`
	// Workload is the topmost owner.
	Workload  podsecurity.Ref `json:"workload,omitzero"`
	SCC       string          `json:"scc,omitempty"`
	Container string          `json:"container,omitempty"`
	Faults    []scc.Fault     `json:"faults,omitempty"`
	Message   string          `json:"message"`
}

func newSCCReason(reason scc.Reason) SCCReason {
	shown := SCCReason{Kind: reason.Kind, SCC: reason.SCC, Container: reason.Container, Faults: reason.Faults}
	if reason.Kind != scc.UnreadWorkloads {
		shown.Workload = reason.Workload.Top()
	}
	shown.Message = describeReason(reason)
	return shown
}

func describeReason(reason scc.Reason) string {
	workload := reason.Workload.Top()
	switch reason.Kind {
	case scc.StatedFields:
		if len(reason.Faults) == 0 {
			return fmt.Sprintf("%s needs %s, since no SCC is open to every account", workload, reason.SCC)
		}
		return fmt.Sprintf("%s needs %s: %s", workload, reason.SCC, statedFields(reason.Faults))
	case scc.ImageUser:
		return fmt.Sprintf("%s needs %s: container %s %s", workload, reason.SCC, reason.Container, imageUser(reason.UID))
	case scc.FilledIn:
		return fmt.Sprintf("%s needs %s for what that fills in, such as its user or a capability", workload, reason.SCC)
	case scc.UnseenImage:
		const message = "%s runs container %s as its image's user. If the image works under an assigned UID, %s serves"
		return fmt.Sprintf(message, workload, reason.Container, reason.SCC)
	case scc.NotAdmitted:
		return fmt.Sprintf("%s is admitted by no SCC of its account: %s", workload, statedFields(reason.Faults))
	case scc.CreatorsSCC:
		const message = "Pod %s/%s runs under %s, which its own account may not use. Find out whether this one creates it"
		return fmt.Sprintf(message, reason.Workload.Namespace, reason.Workload.Name, reason.SCC)
	default:
		return "Not every workload could be read, and one of those may need the grant"
	}
}

func statedFields(faults []scc.Fault) string {
	var fields []string
	for _, fault := range faults {
		field := fault.String()
		if fault.Kind == scc.NotAllowed || fault.Kind == scc.NotUsable {
			field = fault.Field.String() + " is " + fault.Value
		}
		fields = words.AppendNew(fields, field)
	}
	return words.Some(fields, 4)
}

func imageUser(uid *int64) string {
	switch {
	case uid == nil:
		return "runs as its image's user. State that user's number as runAsUser, and a stricter SCC may serve"
	case *uid == 0:
		return "runs as root, its image's user"
	default:
		return fmt.Sprintf("runs as its image's user. State runAsUser: %d, and a stricter SCC may serve", *uid)
	}
}

// String says what to do.
func (r Revocation) String() string {
	who, list := "group "+r.Group, "groups"
	if accounts, _ := r.Subject().Accounts(); accounts.Name != "" {
		who, list = "account "+accounts.Name, "users"
	}
	place := r.From.Kind + " " + r.From.Name
	if r.From.Kind == KindSCC {
		place = "the " + list + " of SCC " + r.From.Name
	}
	if r.OtherRights != "" {
		const message = "give %s what else it needs of %s through a role without SCCs, then remove it from %s"
		return fmt.Sprintf(message, who, r.OtherRights, place)
	}
	return fmt.Sprintf("remove %s from %s", who, place)
}
