package cli_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/controlplane"
)

// people gives users their rules, as "VERB,VERB RESOURCE[.GROUP][/SUBRESOURCE] [NAME...]" with semicolons between them. A
// rule that starts with "cluster" is bound cluster-wide, and any other in the scene's namespace.
type people map[string]string

// A scene is a namespace with a Secret called db, and users with certificates of their own. Its roles end with the spec.
type scene struct {
	ctx       SpecContext
	namespace string
	users     map[string]controlplane.User
}

var scenes int

func newScene(ctx SpecContext, cast people) *scene {
	GinkgoHelper()
	scenes++
	s := &scene{ctx: ctx, namespace: fmt.Sprint("scene-", scenes), users: map[string]controlplane.User{}}
	Expect(cluster.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}})).To(Succeed())
	s.create(&corev1.Secret{ObjectMeta: s.meta("db"), StringData: map[string]string{"password": "sesame"}})
	for name, rules := range cast {
		s.give(rbacv1.Subject{Kind: "User", Name: name}, name, rules)
		user, err := cluster.AddUser(name)
		Expect(err).NotTo(HaveOccurred())
		s.users[name] = user
	}
	s.awaitAuthorizer()
	return s
}

func (s *scene) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

// fill puts the scene's namespace in the place of NS.
func (s *scene) fill(text string) string { return strings.ReplaceAll(text, "NS", s.namespace) }

func (s *scene) create(objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Expect(cluster.Client.Create(s.ctx, object)).To(Succeed())
		DeferCleanup(func(ctx SpecContext) {
			Expect(client.IgnoreNotFound(cluster.Client.Delete(ctx, object, client.GracePeriodSeconds(0)))).To(Succeed())
		})
	}
}

// give binds rules to a subject, through roles and bindings of one name.
func (s *scene) give(subject rbacv1.Subject, name, rules string) {
	GinkgoHelper()
	var local, everywhere []rbacv1.PolicyRule
	for text := range strings.SplitSeq(s.fill(rules), "; ") {
		if text, isCluster := strings.CutPrefix(text, "cluster "); isCluster {
			everywhere = append(everywhere, parseRule(text))
		} else {
			local = append(local, parseRule(text))
		}
	}
	subjects := []rbacv1.Subject{subject}
	if len(local) > 0 {
		s.create(&rbacv1.Role{ObjectMeta: s.meta(name), Rules: local},
			&rbacv1.RoleBinding{ObjectMeta: s.meta(name), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name}, Subjects: subjects})
	}
	if meta := (metav1.ObjectMeta{Name: s.namespace + "-" + name}); len(everywhere) > 0 {
		s.create(&rbacv1.ClusterRole{ObjectMeta: meta, Rules: everywhere},
			&rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name}, Subjects: subjects})
	}
}

func parseRule(text string) rbacv1.PolicyRule {
	fields := strings.Fields(text)
	rule := rbacv1.PolicyRule{Verbs: strings.Split(fields[0], ",")}
	if strings.HasPrefix(fields[1], "/") {
		rule.NonResourceURLs = fields[1:]
		return rule
	}
	target, subresource, _ := strings.Cut(fields[1], "/")
	resource := schema.ParseGroupResource(target)
	rule.APIGroups, rule.Resources = []string{resource.Group}, []string{strings.TrimSuffix(resource.Resource+"/"+subresource, "/")}
	rule.ResourceNames = fields[2:]
	return rule
}

// awaitAuthorizer waits until the authorizer's caches hold all that was made so far, so that a refusal is a real one.
// Each cache fills in order, so it is enough to see one more object of each kind.
func (s *scene) awaitAuthorizer() {
	GinkgoHelper()
	scenes++
	marker := fmt.Sprint("marker-", scenes)
	s.give(rbacv1.Subject{Kind: "User", Name: marker}, marker, "get markers; cluster list markers")
	for _, verb := range []string{"get", "list"} {
		Eventually(func() bool {
			review := authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User: marker, ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: s.namespace, Verb: verb, Resource: "markers"},
			}}
			Expect(cluster.Client.Create(s.ctx, &review)).To(Succeed())
			return review.Status.Allowed
		}).WithPolling(10 * time.Millisecond).Should(BeTrue())
	}
}

// An attempt is what a user does. It returns nil if that worked, and else the server's refusal.
type attempt func(s *scene, name string, user controlplane.User) error

// succeeding returns the users for whom an attempt works.
func (s *scene) succeeding(try attempt) []string {
	GinkgoHelper()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.users)), func(name string) bool {
		err := try(s, name, s.users[name])
		if err != nil {
			Expect(apierrors.IsForbidden(err)).To(BeTrue(), "%s failed for another reason than a refusal: %v", name, err)
		}
		return err != nil
	})
}

// among returns the scene's users that are in a list, sorted.
func (s *scene) among(listed []string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.users)), func(name string) bool { return !slices.Contains(listed, name) })
}

// either works if one of the attempts does.
func either(attempts ...attempt) attempt {
	return func(s *scene, name string, user controlplane.User) (err error) {
		for _, try := range attempts {
			if err = try(s, name, user); !apierrors.IsForbidden(err) {
				break
			}
		}
		return err
	}
}
