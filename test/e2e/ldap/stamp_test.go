//go:build e2e

package ldap_test

import (
	"fmt"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/suite"
)

var _ = Describe("A stamp with groups from LDAP", Ordered, ContinueOnFailure, func() {
	var (
		cluster  *controlplane.ControlPlane
		operator *controlplane.Operator
		metrics  string

		scene *stamping.Scene
		spec  *v1alpha1.LDAPDirectory
		// user is in the request's group dev, and in a group of the directory.
		name, stamp string
		user        *stamping.Person
	)
	kubectl := func(args ...string) string {
		GinkgoHelper()
		return manifests.Must(cluster.Kubectl(ctx, append([]string{"-n", controlplane.Namespace}, args...)...))
	}
	storeSecret := func(dn, password string) {
		GinkgoHelper()
		Expect(cluster.Apply(ctx, kubectl("create", "secret", "generic", spec.BindSecretName, "--dry-run=client", "-o", "yaml",
			"--from-literal=username="+dn, "--from-literal=password="+password))).To(Succeed())
	}
	// grantSecret is as in docs/usergroupresolution.md.
	grantSecret := func() {
		GinkgoHelper()
		secret := spec.BindSecretName
		kubectl("create", "role", secret, "--verb=get", "--resource=secrets", "--resource-name="+secret)
		kubectl("create", "rolebinding", secret, "--role="+secret, "--serviceaccount="+controlplane.Namespace+":posture-operator")
	}
	cover := func() {
		GinkgoHelper()
		storeSecret(reader, password)
		grantSecret()
		scene.Cover(ctx)
	}

	BeforeAll(func() {
		cluster, metrics = suite.StartControlPlane(controlplane.Options{}), manifests.Must(controlplane.FreeAddress())
		operator = suite.StartOperator(cluster, controlplane.OperatorOptions{Args: []string{"--metrics-bind-address", metrics, "-v=4"}})
	})
	BeforeEach(func() {
		name = "user-" + rand.String(6)
		server.addUser(name, "of-"+name)
		stamp = fmt.Sprintf(`{"user":%q,"groups":["dev","of-%s"]}`, name, name)
		spec = &v1alpha1.LDAPDirectory{
			URL: "ldap://" + server.plain, CA: server.ca, BindSecretName: name, UserSearch: v1alpha1.LDAPUserSearch{BaseDN: people},
		}
		scene = stamping.NewScene(ctx, cluster)
		scene.Policy.Spec.Groups.Sources = []v1alpha1.GroupSource{v1alpha1.GroupsFromRequest, v1alpha1.GroupsFromLDAP}
		scene.Policy.Spec.Groups.LDAP = spec
		user = scene.As(name, "dev")
	})

	It("merges the sources, and asks once for a user, and never for system users or inherited pods", func() {
		cover()
		var burst sync.WaitGroup
		for range 20 {
			burst.Go(func() {
				defer GinkgoRecover()
				Expect(user.TryPod(ctx)).To(Equal(stamp))
				Expect(scene.As("stranger", "dev").TryPod(ctx)).To(Equal(`{"user":"stranger","groups":["dev"]}`))
			})
		}
		burst.Wait()
		heir := scene.Heir(ctx, user)
		Expect(scene.As("system:admin").TryPod(ctx)).To(Equal(`{"user":"system:admin","groups":["nogroup"]}`))

		By("new settings start with an empty cache")
		scene.Policy.Spec.Groups.LDAP.NestingDepth = 1
		scene.Cover(ctx)
		Expect(heir()).To(Equal(stamp))
		Expect([]int{server.searchesFor(name), server.searchesFor("stranger"), server.searchesFor("system")}).To(Equal([]int{1, 1, 0}))
		Eventually(scene.Metrics(ctx, metrics)).Should(And(
			MatchRegexp(`posture_ldap_lookup_duration_seconds_count{result="found"} [1-9]`),
			MatchRegexp(`posture_ldap_cache_requests_total{result="hit"} [1-9]`)))
	})

	It("names a missing permission or Secret, and follows a change of password", func() {
		spec.Cache.TTL, spec.Cache.MaxStale = duration(0), duration(0)
		account, secret := server.addAccount("cn="+name+","+suffix), spec.BindSecretName
		scene.Store(ctx)
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonPermissionDenied, "resourceNames: ["+secret+"], verbs: [get]"))
		refusal := func() error {
			_, err := user.TryPod(ctx)
			return err
		}
		grantSecret()
		Eventually(refusal).Should(MatchError(ContainSubstring(`"` + secret + `" not found`)))
		storeSecret(account, "")
		Expect(refusal()).To(MatchError(ContainSubstring("needs the keys username and password")))
		storeSecret(account, password+"\n")
		Expect(user.TryPod(ctx)).To(Equal(stamp))

		server.replace(account, "userPassword", "renewed-s3cret")
		Expect(refusal()).To(MatchError(ContainSubstring("Invalid Credentials")))
		storeSecret(account, "renewed-s3cret")
		Expect(user.TryPod(ctx)).To(Equal(stamp))
		Expect(operator.Log() + kubectl("get", "events,ugr", "-A", "-o", "json")).NotTo(ContainSubstring("s3cret"))
	})

	// newUsersAtOnce has many users who were never seen create a pod each, and returns the errors.
	newUsersAtOnce := func(count int) []error {
		errs := make([]error, count)
		var burst sync.WaitGroup
		for i := range errs {
			newcomer := scene.As(fmt.Sprint("new-", i, "-", name))
			burst.Go(func() { _, errs[i] = newcomer.TryPod(ctx) })
		}
		burst.Wait()
		return errs
	}

	It("tries a stale password once, however many users wait, and again when the Secret changes", func() {
		account := server.addAccount("cn=" + name + "," + suffix)
		storeSecret(account, password)
		grantSecret()
		scene.Cover(ctx)
		before := server.bindsAs(account)
		Expect(before).NotTo(BeZero())
		server.replace(account, "userPassword", "renewed-s3cret")
		// Binds are let through side by side for a second after one has succeeded.
		time.Sleep(time.Second)

		Expect(newUsersAtOnce(30)).To(HaveEach(MatchError(ContainSubstring("Invalid Credentials"))))
		scene.Policy.Spec.Groups.LDAP.NestingDepth = 1
		scene.Store(ctx)
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonDirectoryUnavailable, "or when the Secret changes"))
		Expect(newUsersAtOnce(30)).To(HaveEach(HaveOccurred()))
		Expect(server.bindsAs(account)).To(Equal(before + 1))

		storeSecret(account, "renewed-s3cret")
		Expect(user.TryPod(ctx)).To(Equal(stamp))
	})

	It("is given to 100 new users at once by a directory that takes a second", func() {
		slow := stamping.StartRelay()
		slow.Open(server.plain, time.Second)
		spec.URL = "ldap://" + slow.Address
		cover()
		Expect(newUsersAtOnce(100)).To(HaveEach(Succeed()))
	})

	It("comes from the cache when maxStale is raised in an outage", func() {
		network := stamping.StartRelay()
		network.Open(server.plain, 0)
		spec.URL, spec.Cache.TTL, spec.Cache.MaxStale = "ldap://"+network.Address, duration(0), duration(0)
		cover()
		Expect(user.TryPod(ctx)).To(Equal(stamp))
		network.Cut()
		Expect(user.TryPod(ctx)).Error().To(MatchError(ContainSubstring("the directory")))
		scene.Policy.Spec.Groups.LDAP.Cache.MaxStale = duration(24 * time.Hour)
		scene.Store(ctx)
		Eventually(user.TryPod).WithContext(ctx).Should(Equal(stamp))
	})

	It("comes from a stale answer while the server hangs, and is otherwise refused or warned of", func() {
		spec.Cache.TTL, spec.Timeout = duration(0), duration(2*time.Second)
		cover()
		heir, newcomer := scene.Heir(ctx, user), scene.As("newcomer", "dev")
		resume := server.hang()

		Expect(user.TryPod(ctx)).To(Equal(stamp))
		Expect(heir()).To(Equal(stamp))
		// Only the webhook words it so. Had the API server's own timeout come first, it would say "failed calling webhook".
		cause := "the directory " + spec.URL + ": no answer within 2s"
		Expect(newcomer.TryPod(ctx)).Error().To(MatchError(ContainSubstring("denied the request: the creator cannot be recorded: " + cause)))
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonDirectoryUnavailable, cause))

		manifests.Must(cluster.Kubectl(ctx, "patch", "ugr", scene.Policy.Name, "--type=merge", "-p", `{"spec":{"failurePolicy":"Ignore"}}`))
		Eventually(newcomer.TryPod).WithContext(ctx).Should(Equal(`{"user":"newcomer","groups":["dev"]}`))
		Expect(newcomer.Warnings()).To(ConsistOf("the stamp lacks groups: " + cause))

		resume()
		server.addUser("newcomer", "joined")
		Eventually(newcomer.TryPod).WithContext(ctx).Should(Equal(`{"user":"newcomer","groups":["dev","joined"]}`))
		Eventually(scene.Outcome).WithContext(ctx).Should(HaveField("Condition", v1alpha1.ConditionReady))
	})
})
