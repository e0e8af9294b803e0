package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/posture-operator/posture/internal/files/gitops"
)

// entry is an object with the root that it comes from. For one that no root has, that is its own standalone.
type entry struct {
	Object

	root *standalone
}

// cluster holds the objects that have reached one destination.
type cluster struct {
	all    []entry
	byKind map[string][]entry
}

func (c *cluster) add(e entry) {
	c.all = append(c.all, e)
	c.byKind[e.Kind] = append(c.byKind[e.Kind], e)
}

func (c *cluster) ofKind(kind string) []entry {
	if c == nil {
		return nil
	}
	return c.byKind[kind]
}

// patience says what becomes of a deployer that refers to an object which is not in its cluster.
type patience int

const (
	// It waits, since another deployer may bring the object.
	wait patience = iota
	// It takes one that nothing deploys, once all those that may be meant have been read.
	settle
	// It takes one that nothing deploys, of those that have been read so far.
	guess
)

var errLater = errors.New("what it refers to may still come")

// clusterView is a gitops.Cluster for one deployer.
type clusterView struct {
	*round

	asker    entry
	patience patience
	// wanted are the texts for which it would have had the standalones searched.
	wanted []string
}

func (v *clusterView) destination() string { return v.asker.Source.Deployed().Destination }

// deployedThere returns the matching objects of the asker's cluster.
func (v *clusterView) deployedThere(kind string, matches func(Object) bool) []entry {
	var found []entry
	for _, e := range v.clusters[v.destination()].ofKind(kind) {
		if matches(e.Object) {
			found = append(found, e)
		}
	}
	return found
}

// undeployed returns the matching objects that nothing deploys, and that are not meant for another cluster.
func (v *clusterView) undeployed(kind string, matches func(Object) bool) []entry {
	var found []entry
	for _, s := range v.all {
		if s.Destination != "" && s.Destination != v.destination() || len(v.users[s.file.real]) > 0 {
			continue
		}
		for _, r := range s.results {
			if r.fault == nil && r.object.Kind == kind && matches(r.object) {
				found = append(found, entry{r.object, s})
			}
		}
	}
	return found
}

// mustWait reports whether an object with some text in it may still turn up.
func (v *clusterView) mustWait(text string) bool {
	if v.patience == settle && !v.searched[text] {
		v.wanted = append(v.wanted, text)
		return true
	}
	return v.patience == wait
}

func isNamed(namespace, name string) func(Object) bool {
	return func(o Object) bool {
		return o.Name == name && (o.Namespace == namespace || o.Namespace == "" || namespace == "")
	}
}

func (v *clusterView) Find(kind, namespace, name string) (Object, error) {
	found := v.deployedThere(kind, isNamed(namespace, name))
	if len(found) == 0 && v.mustWait(name) {
		return Object{}, errLater
	}
	if len(found) == 0 {
		found = v.undeployed(kind, isNamed(namespace, name))
	}
	return v.choose(found)
}

func (v *clusterView) Peek(kind, namespace, name string) (Object, bool) {
	matches := isNamed(namespace, name)
	found := slices.Concat(v.deployedThere(kind, matches), v.undeployed(kind, matches))
	if len(found) == 0 {
		return Object{}, false
	}
	return found[0].Object, true
}

// choose prefers the object that is nearest to the asker, and refuses to choose among equally near ones that differ.
func (v *clusterView) choose(found []entry) (Object, error) {
	if len(found) == 0 {
		return Object{}, gitops.ErrNotFound
	}
	distance := func(e entry) int {
		switch {
		case e.Source.Unit == v.asker.Source.Unit:
			return 0
		case e.root == v.asker.root:
			return 1
		default:
			return 2
		}
	}
	best := slices.MinFunc(found, func(a, b entry) int { return distance(a) - distance(b) })
	for _, e := range found {
		if e.root != best.root && distance(e) == distance(best) && !bytes.Equal(e.JSON(), best.JSON()) {
			const message = "%s %s is given in both %s and %s: leave one out with --exclude"
			return Object{}, fmt.Errorf(message, e.Kind, e.Name, best.File(), e.File())
		}
	}
	return best.Object, nil
}

func (v *clusterView) Search(kind, text string) ([]Object, error) {
	if v.mustWait(text) {
		return nil, errLater
	}
	return v.Known(kind, text), nil
}

func (v *clusterView) Known(kind, text string) []Object {
	hasText := func(o Object) bool { return bytes.Contains(o.JSON(), []byte(text)) }
	var objects []Object
	seen := map[identity]bool{}
	deployed := v.deployedThere(kind, hasText)
	// An overlay that nothing uses may have another form of a deployed object, in another namespace.
	others := slices.DeleteFunc(v.undeployed(kind, hasText), func(other entry) bool {
		return slices.ContainsFunc(deployed, func(e entry) bool { return e.Name == other.Name })
	})
	for _, e := range slices.Concat(deployed, others) {
		if !seen[identityOf(e.Object)] {
			seen[identityOf(e.Object)] = true
			objects = append(objects, e.Object)
		}
	}
	return objects
}

// search reads the standalones that nothing has deployed so far, and in which one of some texts stands.
func (r *round) search(ctx context.Context, texts []string) error {
	unread := slices.DeleteFunc(slices.Clone(r.all), func(s *standalone) bool {
		return s.isRead || len(r.users[s.file.real]) > 0
	})
	for _, text := range texts {
		r.searched[text] = true
	}
	return r.readAhead(ctx, withSign(unread, func(content []byte) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(content, []byte(text)) })
	}))
}
