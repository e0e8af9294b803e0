package packaging_test

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/olm"
)

func shippedGrants() []Grant { return Must(ShippedGrants()) }

const rbacMarker = "// +kubebuilder:rbac:"

// harmlessWrites are the resources that give no power over anything but posture's own objects.
var harmlessWrites = []string{"events", "leases", "policyreports", "reports", "subjectaccessreviews", "tokenreviews"}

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

	It("are named in docs/security.md if they can change the cluster", func() {
		for _, grant := range shippedGrants() {
			reads := slices.Contains([]string{"get", "list", "watch"}, grant.Verb)
			if reads || strings.HasSuffix(grant.Resource, "/status") || slices.Contains(harmlessWrites, grant.Resource) {
				continue
			}
			Expect(contents("docs/security.md")).To(ContainSubstring("`"+grant.Resource+"`"), grant.String())
		}
	})

	It("each have a reason in a comment above their marker", func() {
		var markers int
		for _, top := range []string{"controllers", "internal/operator"} {
			Expect(fs.WalkDir(os.DirFS(controlplane.Path()), top, func(name string, _ fs.DirEntry, err error) error {
				if strings.HasSuffix(name, ".go") {
					markers += strings.Count(contents(name), rbacMarker)
					Expect(strings.Contains(contents(name), "\n\n"+rbacMarker)).To(BeFalse(), "%s gives no reason", name)
				}
				return err
			})).To(Succeed())
		}
		Expect(markers).NotTo(BeZero())
	})
})
