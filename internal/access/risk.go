package access

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// Risk is a kind of harm that a subject can do, or something about the subject that makes its roles unsafe.
type Risk string

// The risks.
const (
	ClusterAdmin        Risk = "ClusterAdmin"
	BecomesClusterAdmin Risk = "BecomesClusterAdmin"
	Escalates           Risk = "Escalates"
	Binds               Risk = "Binds"
	EntersNodes         Risk = "EntersNodes"
	ChangesAdmission    Risk = "ChangesAdmission"
	ChangesSCCs         Risk = "ChangesSCCs"
	ChangesPosture      Risk = "ChangesPosturePolicies"
	ChangesPodSecurity  Risk = "ChangesPodSecurityLabels"
	ReadsSecrets        Risk = "ReadsSecrets"
	Impersonates        Risk = "Impersonates"
	EntersPods          Risk = "EntersPods"
	// Everyone is a binding to a subject such as system:authenticated.
	Everyone Risk = "Everyone"
	// DoesNotExist is a binding to a service account that is not there. Whoever makes one of that name gets the role.
	DoesNotExist Risk = "DoesNotExist"
	// UnknownRole is a binding to a role whose rules are not all in the files.
	UnknownRole Risk = "UnknownRole"
)

// Risks has them all, worst first.
var Risks = []Risk{
	ClusterAdmin, BecomesClusterAdmin, Escalates, Binds, EntersNodes, ChangesAdmission, ChangesSCCs, ChangesPosture,
	ChangesPodSecurity, ReadsSecrets, Impersonates, EntersPods, Everyone, DoesNotExist, UnknownRole,
}

// IsAboutBinding reports whether the risk lies in the binding, whatever its role allows.
func (r Risk) IsAboutBinding() bool { return r == Everyone || r == DoesNotExist || r == UnknownRole }

// A power is a risk on one resource.
type power struct {
	risk Risk
	// checks are the requests of which any one does the harm. The first names the resource.
	checks []Question
	// indirect are the grants that do it by another request, each with its reason.
	indirect []Grant
}

func (x *index) powers() []power {
	all := Question{AllNamespaces: true}
	writes := []string{"update", "patch", "create", "delete", "deletecollection"}
	toSecrets := slices.Concat(
		withReason(WriteReturns, x.matching(all.each(secrets, "", "patch", "deletecollection")...)),
		x.readingMounts(all),
	)
	var labelling []Question
	for _, subresource := range []string{"", "status", "finalize"} { // Each of them takes a change of labels.
		labelling = append(labelling, all.each(namespaces, subresource, "update", "patch")...)
	}
	entering := slices.Concat(all.each(pods, "exec", "create"), all.each(pods, "attach", "create"), all.debugging())
	if x.Server.Minor < createsStreamsSince {
		entering = slices.Concat(entering, all.each(pods, "exec", "get"), all.each(pods, "attach", "get"))
	}
	asAccount := slices.Concat(all.each(accounts, "", "impersonate"), all.each(accounts, "token", "create"))
	powers := []power{
		{risk: Escalates, checks: all.each(clusterRoles, "", "escalate")},
		{risk: Escalates, checks: all.each(roles, "", "escalate")},
		{risk: Binds, checks: all.each(clusterRoles, "", "bind")},
		{risk: Binds, checks: all.each(roles, "", "bind")},
		{risk: EntersNodes, checks: all.each(nodes, "proxy", "get", "create")},
		{risk: EntersNodes, checks: all.each(persistentVolumes, "", "create")}, // One may be a path on the node.
		{risk: EntersNodes, checks: []Question{all.about("use", sccs, "").named("privileged")}},
		{risk: ChangesSCCs, checks: all.each(sccs, "", writes...)},
		{risk: ChangesPodSecurity, checks: labelling},
		{ReadsSecrets, all.each(secrets, "", "get", "list", "watch"), toSecrets},
		{risk: Impersonates, checks: all.each(users, "", "impersonate")},
		{risk: Impersonates, checks: all.each(groups, "", "impersonate")},
		{risk: Impersonates, checks: asAccount},
		{EntersPods, entering, withReason(ChangeImage, x.matching(all.each(pods, "", "update", "patch")...))},
	}
	addWrites := func(risk Risk, group string, resources ...string) {
		for _, resource := range resources {
			checks := all.each(schema.GroupResource{Group: group, Resource: resource}, "", writes...)
			for i := range checks {
				checks[i].ClusterScoped = true
			}
			powers = append(powers, power{risk: risk, checks: checks})
		}
	}
	addWrites(ChangesAdmission, mutatingWebhooks.Group,
		mutatingWebhooks.Resource, "mutatingadmissionpolicies", "mutatingadmissionpolicybindings",
		"validatingwebhookconfigurations", "validatingadmissionpolicies", "validatingadmissionpolicybindings")
	addWrites(ChangesPosture, v1alpha1.GroupVersion.Group,
		"podsecuritypolicysyncs", "tlsprofilepolicies", "usergroupresolutions")
	return powers
}
