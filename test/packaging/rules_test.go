package packaging_test

import (
	"context"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"

	. "github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/olm"
)

func shippedGrants() []Grant { return Must(ShippedGrants()) }

var quoted = regexp.MustCompile("`([^`]+)`")

// documentedGrants reads the tables under "The ClusterRole" and "The Role": resources, names, verbs, reason.
func documentedGrants() []Grant {
	var grants []Grant
	var role string
	for line := range strings.Lines(contents("docs/permissions.md")) {
		if heading, ok := strings.CutPrefix(strings.TrimSpace(line), "## "); ok {
			role = strings.TrimPrefix(heading, "The ")
		}
		if !strings.HasPrefix(line, "| `") || (role != "ClusterRole" && role != "Role") {
			continue
		}
		cells := strings.Split(line, "|")
		Expect(len(strings.Fields(cells[4]))).To(BeNumerically(">", 2), "this row gives no reason: %s", line)
		rule := rbacv1.PolicyRule{Verbs: strings.Fields(strings.ReplaceAll(cells[3], ",", " "))}
		for _, name := range quoted.FindAllStringSubmatch(cells[2], -1) {
			rule.ResourceNames = append(rule.ResourceNames, name[1])
		}
		for _, written := range quoted.FindAllStringSubmatch(cells[1], -1) {
			// As `posture who-can` takes it: RESOURCE[.GROUP][/SUBRESOURCE].
			qualified, subresource, _ := strings.Cut(written[1], "/")
			resource, group, _ := strings.Cut(qualified, ".")
			rule.APIGroups, rule.Resources = []string{group}, []string{strings.TrimSuffix(resource+"/"+subresource, "/")}
			grants = append(grants, Grants(role, rule)...)
		}
	}
	return grants
}

func missingFrom(have, want []Grant) []string {
	var missing []string
	for _, grant := range want {
		if !slices.Contains(have, grant) {
			missing = append(missing, grant.String())
		}
	}
	return missing
}

var _ = Describe("The operator's rules", func() {
	It("are the same on every route", func(ctx context.Context) {
		Expect(Must(Chart(ctx)).RoleGrants("posture-operator")).To(Equal(shippedGrants()))
		install := Must(olm.Plan("openshift-operators", "posture-operator.v1", "image"))
		Expect(append(install.ClusterRBAC, install.Shared...).RoleGrants("posture-operator")).To(Equal(shippedGrants()))
	})

	It("have no wildcard, and no verb that leads to other permissions", func() {
		for _, grant := range shippedGrants() {
			Expect(grant.String()).NotTo(ContainSubstring("*"))
			Expect(grant.Verb).NotTo(BeElementOf("escalate", "bind", "impersonate"), grant.String())
		}
	})

	It("reach Secrets by name, and only in the operator's namespace", func() {
		var secrets []Grant
		Expect(shippedGrants()).To(ContainElement(HaveField("Resource", "secrets"), &secrets))
		Expect(secrets).To(HaveEach(And(HaveField("Role", "Role"), HaveField("Name", "posture-webhook-cert"))))
	})

	It("write no webhook configuration or admission policy but the operator's own", func() {
		var writes []Grant
		Expect(shippedGrants()).To(ContainElement(And(
			HaveField("Group", "admissionregistration.k8s.io"), HaveField("Verb", Not(BeElementOf("get", "list", "watch")))), &writes))
		Expect(writes).To(HaveEach(Or(
			And(HaveField("Resource", "mutatingwebhookconfigurations"), HaveField("Name", "posture")),
			And(HaveField("Resource", HavePrefix("validatingadmissionpolic")),
				HaveField("Name", BeElementOf("posture-dry-runs-only", "posture-policy-authors",
					"posture-workload-exceptions", "posture-workload-exceptions-labels"))),
		)))
	})

	It("each have their reason in docs/permissions.md", func() {
		Expect(missingFrom(documentedGrants(), shippedGrants())).To(BeEmpty(), "shipped, but not in the docs")
		Expect(missingFrom(shippedGrants(), documentedGrants())).To(BeEmpty(), "in the docs, but not shipped")
	})
})
