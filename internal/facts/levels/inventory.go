package levels

import (
	"context"
	"errors"
	"fmt"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// Scope says what to take stock of.
type Scope struct {
	// Namespace is one namespace's name, or empty for all.
	Namespace string
	// Source is what to judge by. If it is empty, a namespace's policy decides, and with none: SCCs if there are any.
	Source v1alpha1.LevelSource
}

var errNoSCCs = errors.New("--source SCC needs SecurityContextConstraints, and there are none")

// FromCluster lists each resource that is needed once, however many namespaces there are.
func FromCluster(ctx context.Context, c client.WithWatch, server podsecurity.Server, scope Scope) (*podsecurity.Inventory, error) {
	var (
		policies v1alpha1.PodSecurityPolicySyncList
		sccs     securityv1.SecurityContextConstraintsList
	)
	err := feed.Together(ctx,
		feed.ListIfServed(c, "podsecuritypolicysyncs.posture-operator.io", &policies),
		feed.ListIfServed(c, "securitycontextconstraints.security.openshift.io", &sccs, client.Limit(1)))
	if err != nil {
		return nil, err
	}
	if scope.Source == v1alpha1.SourceSCC && len(sccs.Items) == 0 {
		return nil, errNoSCCs
	}
	inventory := &podsecurity.Inventory{Server: server, Source: scope.Source}
	inventory.SetPolicies(policies.Items)

	in := client.InNamespace(scope.Namespace)
	bySCC := len(sccs.Items) > 0 && scope.Source != v1alpha1.SourceWorkloads
	// Where only pods are judged, the other workloads still lead from a pod to the Deployment that someone can edit.
	workloads, access := NewWorkloads(c, in), NewSCCAccess(c, in)
	feeds := workloads.Feeds()
	if bySCC {
		feeds = append(feeds, access.Feeds()...)
	}
	reads := []func(context.Context) error{readNamespaces(inventory, c, scope.Namespace)}
	for _, f := range feeds {
		reads = append(reads, f.Load)
	}
	if err := feed.Together(ctx, reads...); err != nil {
		return nil, err
	}
	inventory.Workloads = workloads.In
	if bySCC {
		inventory.Access, inventory.Local = access.Cluster(), access.Local
	}
	return inventory, nil
}

func readNamespaces(i *podsecurity.Inventory, c client.WithWatch, only string) func(context.Context) error {
	return func(ctx context.Context) error {
		if only == "" {
			f := NewNamespaces(c)
			err := f.Load(ctx)
			i.Namespaces = f.In("")
			return err
		}
		// Whoever works in one namespace may often get it, but not list them all.
		var namespace corev1.Namespace
		if err := c.Get(ctx, client.ObjectKey{Name: only}, &namespace); err != nil {
			return fmt.Errorf("reading namespace %s: %w", only, err)
		}
		i.Namespaces = []*podsecurity.Namespace{new(podsecurity.NewNamespace(&namespace))}
		return nil
	}
}
