package facts

import (
	"context"
	"errors"
	"sync"
	"time"

	userv1 "github.com/openshift/api/user/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube/feed"
)

// groupsLoadTimeout is how long a request waits for the groups to be listed, at a start or after an expired watch.
const groupsLoadTimeout = 2 * time.Second

// OpenShiftGroups indexes OpenShift's Group objects by member.
type OpenShiftGroups struct {
	*feed.Feed[openShiftGroup]

	mu sync.Mutex
	// byUser is dropped on a change and built on the next question, so that a sync of all groups costs one build.
	byUser map[string][]string
}

type openShiftGroup struct {
	name  string
	users []string
}

func newOpenShiftGroups(live client.WithWatch) *OpenShiftGroups {
	g := &OpenShiftGroups{
		Feed: feed.New(feed.Source{Client: live, Resource: "groups.user.openshift.io", List: &userv1.GroupList{}},
			func(group *userv1.Group) (openShiftGroup, bool) { return openShiftGroup{group.Name, group.Users}, true }),
	}
	forget := func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.byUser = nil
	}
	g.OnChange(func(feed.Change[openShiftGroup]) { forget() })
	g.OnRefresh(forget)
	return g
}

// Of returns the groups that list a user.
func (g *OpenShiftGroups) Of(ctx context.Context, user string) ([]string, error) {
	if errors.Is(g.Err(), feed.ErrLoading) {
		loaded := func(context.Context) (bool, error) { return !errors.Is(g.Err(), feed.ErrLoading), nil }
		_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, groupsLoadTimeout, false, loaded) // Err tells.
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.byUser == nil {
		g.byUser = map[string][]string{}
		for _, group := range g.In("") {
			for _, member := range group.users {
				g.byUser[member] = append(g.byUser[member], group.name)
			}
		}
	}
	if err := g.Err(); err != nil {
		return nil, err
	}
	return g.byUser[user], nil
}
